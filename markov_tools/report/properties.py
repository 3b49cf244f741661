"""The properties of a report's chain, with their intervals."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from markov_tools.core.errors import MarkovError
from markov_tools.engines.graph import width
from markov_tools.inference.intervals import interval
from markov_tools.report.findings import Findings
from markov_tools.theory.chain import Process
from markov_tools.theory.coarse import coarse_grain
from markov_tools.theory.currents import cycles
from markov_tools.theory.hitting import hitting_probabilities, hitting_times
from markov_tools.theory.pathways import local_equilibrium, mean_times
from markov_tools.theory.phases import Phases, phases
from markov_tools.theory.spectrum import spectrum, timescales_of
from markov_tools.theory.stationary import classes, stationary

CYCLING_PARTS = ("timescales", "phases", "cycles", "detailed_balance")
MOST_CYCLES = 10
MOST_ENDINGS = 12
MOST_PHASES = 6

# An interval fits the chain hundreds of times. These sizes keep a report to seconds. They count
# work and not time, so that one seed gives one report on any machine.
MOST_STEP_KINDS_FOR_INTERVALS = 100_000
MOST_WORK = {"many searches": 2e7, "many solves": 1e8, "lags": 3e9, "modes": 1e11, "solve": 2e12}
Statistic = Callable[[Any], Any]


def work_of(chain: Process) -> float:
    """About how many operations one solve takes. Below some size, each state's own cost rules."""
    moves = chain.stepwise.moves
    densest = len(moves) if isinstance(moves, np.ndarray) else 2 * width(moves)
    return float(max(min(densest, moves.shape[0]) ** 3, 5_000 * moves.shape[0]))


def afford(work: float, kind: str, call: str) -> None:
    if work > MOST_WORK[kind]:
        raise MarkovError(
            f"Left out, as it is slow with this many states. Use fewer, or call {call} in Python."
        )


def add_properties(found: Findings, work: float) -> tuple[Any, ...]:
    """Fill in what follows from the chain. Returns the states among which it keeps moving."""
    chain, final = found.chain, found.fit.options.get("absorbing")
    statistics: dict[str, tuple[Statistic, str]] = {}
    with found.part("stationary"):
        if found.change is not None and found.change.clear and not final:
            raise MarkovError("Withheld, since the matrix changes with time.")
        afford(work, "solve", "stationary(chain)")
        found.stationary, statistics["stationary"] = stationary(chain), (stationary, "many solves")
    if final:
        with found.part("absorption"):
            afford(work, "solve", "hitting_times(chain, targets)")
            found.absorption_times = hitting_times(chain, final)
            statistics["absorption"] = partial(hitting_times, targets=final), "many solves"
            for state in final[:MOST_ENDINGS]:
                found.absorption_chances[state] = hitting_probabilities(chain, [state])
    with found.part("slowest_timescale"):
        if len(chain) < 2:
            raise MarkovError("There is only one state.")
        afford(work, "modes", "spectrum(chain, 2)")
        found.slowest_timescale = _slowest(chain)
        # Proving that no mode was missed can take seconds. Once will do, if the short cut agrees.
        agrees = np.isclose(_slowest_unproved(chain), found.slowest_timescale)
        statistics["slowest_timescale"] = _slowest_unproved if agrees else _slowest, "many searches"

    lasting = {s for c in classes(chain) if c.recurrent and len(c.states) > 1 for s in c.states}
    if not lasting:
        reason = "The chain ends up in a single state, so no phases or currents last."
        found.unavailable |= dict.fromkeys(CYCLING_PARTS, reason)
    else:
        with found.part("phases"):
            afford(work, "modes", "phases(chain)")
            found.phases = phases(chain, found.asked.phases)
        with found.part("cycles"):
            afford(work, "modes", "cycles(chain)")
            found.cycles = cycles(chain)[:MOST_CYCLES]
    if (split := found.phases) is not None and split.grouped and split.n <= MOST_PHASES:
        with found.part("coarse"):
            found.coarse = coarse_grain(chain, split)
            found.passage_times = _passages(chain, split)
            statistics["passage_times"] = partial(_passages, split=split), "many searches"
    _add_intervals(found, statistics, work)
    return tuple(state for state in chain.states if state in lasting)


def _slowest(model: Process) -> float:
    return float(spectrum(model, 2).timescales[0])


def _slowest_unproved(model: Process) -> float:
    return float(timescales_of(model.stepwise, 1, 2, checked=False)[0])


def _entries(chain: Process, cells: tuple[np.ndarray, ...]) -> np.ndarray:
    return chain.matrix[cells]


def _passages(model: Process, split: Phases) -> np.ndarray:
    """`passage_time` between each two phases, with one solve for each target."""
    chain = model.stepwise
    sets = [chain.rows_of(list(members)) for members in split.members]
    starts = [local_equilibrium(chain, inside) for inside in sets]
    return np.transpose([mean_times(chain, starts, inside) for inside in sets])


def _add_intervals(
    found: Findings, statistics: dict[str, tuple[Statistic, str]], work: float
) -> None:
    """All the intervals come from one set of replicates, since refitting is the costly part."""
    fit, wanted = found.fit, {}
    for name, cells in found.cells.items():
        statistics[name] = partial(_entries, cells=cells), "solve"
    for name, (statistic, cost) in statistics.items():
        with found.part(f"{name}_interval"):
            if fit.counts is None:
                raise MarkovError("A matrix does not say how many steps it rests on.")
            if found.asked.close and len(fit.counts.classes) > 1:
                raise MarkovError("The chain rests on added steps, which have no sampling error.")
            many = len(found.cells["matrix"][0]) > MOST_STEP_KINDS_FOR_INTERVALS
            afford(np.inf if many else work, cost, "interval(paths, statistic)")
            wanted[name] = statistic, np.asarray(statistic(found.chain))

    def together(replicate: Process) -> np.ndarray:
        chain, parts = found.on_the_clock(replicate), []
        for statistic, value in wanted.values():
            try:
                parts.append(np.ravel(statistic(chain)))
            except MarkovError:
                parts.append(np.full(value.size, np.nan))
        return np.concatenate(parts)

    if not wanted:
        return
    with found.part(*(f"{name}_interval" for name in wanted)):
        whole, stop = interval(fit.data, together, 0.95, found.asked.seed, **fit.options), 0
        for name, (_, value) in wanted.items():
            part = slice(stop, stop := stop + value.size)
            low, high = (side[part].reshape(value.shape)[()] for side in (whole.low, whole.high))
            found.intervals[name] = replace(
                whole, value=value[()], low=low, high=high, time_unit=found.unit
            )
