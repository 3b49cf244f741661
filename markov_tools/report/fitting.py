"""Choose the chain that a report rests on, or withhold it when the counts are disconnected."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.paths import Coded, Paths, encode, split, stated
from markov_tools.core.records import gather, is_timed
from markov_tools.core.table import Table
from markov_tools.core.wording import listing, percent, plural
from markov_tools.engines.tallying import add_up
from markov_tools.inference.absorption import named
from markov_tools.inference.counts import Counts, DisconnectedError, count
from markov_tools.inference.estimates import Estimate, estimate, reverse_ergodic
from markov_tools.inference.hidden import estimate_hidden
from markov_tools.inference.rates import estimate_rates
from markov_tools.inference.unseen import allowed_steps
from markov_tools.reading import capacity
from markov_tools.reading.labels import find_state
from markov_tools.report import disconnected
from markov_tools.report.settings import Settings
from markov_tools.theory.chain import MarkovChain

LOOSE_ENDS = 0.01  # the share of steps below which the starts of paths are trimmed unasked


@dataclass
class Fit:
    """A chain, or None with the reason in `problem`."""

    kind: str  # "paths", "hidden", "jumps", "visits", "counts" or "matrix"
    data: Any  # what `interval` takes, with `options`
    counts: Counts | None = None  # of everything observed, before any trimming
    seen: np.ndarray | None = None  # the samples, or the time, in each state of `counts`
    paths: Coded | None = None
    chain: Any = None
    options: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problem: str = ""
    choices: dict[str, str] = field(default_factory=dict)


def fit_chain(paths: Paths, states: Iterable[Hashable] | None, asked: Settings) -> Fit:
    """Fit the model that suits this kind of data."""
    if asked.trim:
        asked.refuse("reducible", f"{option('trim', True)} drops the one-way steps")
    if isinstance(table := stated(paths, "table") or paths, Table):
        if states is not None:
            raise MarkovError("A table has its own order of states. Give states= where it is made.")
        return _from_table(table, asked)
    if is_timed(paths):
        return _from_records(paths, stated(paths, "states", states), asked)
    asked.refuse("exact", "This recording is in equal steps")
    if asked.hidden is not None:
        return _with_hidden_states(paths, asked)
    coded = encode(paths, states, asked.burn_in)
    if len(coded.states) > capacity.MAX_STATES:
        raise MarkovError(
            f"The paths have {len(coded.states):,} states, over the limit of "
            f"{capacity.MAX_STATES:,}. Merge them, or bin measurements with discretize."
        )
    options: dict[str, Any] = _named_states(asked, coded.states) | {"lag": asked.lag}
    counts = count(coded, asked.lag, absorbing=options["absorbing"])
    _check_allowed(options, counts)
    weights = (
        coded.weights if coded.weights is None else coded.weights.repeat(np.diff(coded.bounds))
    )
    seen = np.bincount(coded.codes + 1, weights, len(counts) + 1)[1:]
    fit = Fit("paths", coded, counts, seen, coded, options=options)
    if asked.close:
        why = f"{option('close', True)} joins single steps into one loop"
        asked.refuse("absorbing trim reducible lag order", why)
        fit.chain = reverse_ergodic(coded)
        fit.notes.append(_added(fit.chain, len(counts.classes) > 1))
        return fit
    free = not (options["absorbing"] or asked.trim or asked.reducible)
    options |= {"order": asked.order} if asked.order != 1 else {}
    # The counts alone will do, and save counting again, unless the fit needs the order of steps.
    source = counts if asked.order == 1 and not asked.reducible else coded
    return _estimated(fit, source, asked, unasked=free and _only_starts_are_loose(coded, counts))


def _from_table(table: Table, asked: Settings) -> Fit:
    asked.refuse("lag close burn_in order hidden exact", "A table has lost the order of its steps")
    if isinstance(table, Counts):
        options = _named_states(asked, table.states)
        _check_allowed(options, table)
        return _estimated(
            Fit("counts", table, table, table.departures, options=options), table, asked
        )
    if not isinstance(table, MarkovChain):
        raise MarkovError("A report starts from paths, counts or a matrix of probabilities.")
    asked.refuse("trim allowed", "A matrix is taken as it is")
    final = table.labels_at(np.flatnonzero(table.moves.sum(axis=1) == 0)) if len(table) > 1 else ()
    if wrong := set(_named_states(asked, table.states)["absorbing"]) - set(final):
        raise MarkovError(f"{listing(wrong)} cannot be absorbing: the matrix leaves it.")
    return Fit("matrix", None, chain=table, options={"absorbing": final}, notes=[*table.notes])


def _from_records(records: Paths, states: Iterable[Hashable] | None, asked: Settings) -> Fit:
    asked.refuse("lag trim close burn_in order hidden", "This recording is in continuous time")
    spans = gather(records, states)
    n, ended, weights = len(spans.states), spans.target >= 0, stated(records, "weights")
    if not (ended & (spans.target != spans.source)).any():
        raise MarkovError("No change of state was seen, so there is no rate to fit.")
    pairs = add_up(spans.source[ended], spans.target[ended], np.ones(ended.sum(), int), n)
    counts, options = Counts.from_pairs(pairs, spans.states, 1), _named_states(asked, spans.states)
    exact = [find_state(label, spans.states, "exact") for label in named(asked.exact, spans.states)]
    final = options["absorbing"] = list(dict.fromkeys(options["absorbing"] + exact))
    options |= {"exact": exact, "states": spans.states, "weights": weights}
    seen = np.bincount(spans.source, spans.length, n)
    if not spans.of_jumps:
        seen = encode([record.states for record in spans.records], spans.states).visits()
    fit = Fit("jumps" if spans.of_jumps else "visits", spans.records, counts, seen, options=options)

    if not spans.of_jumps and counts.changes == counts.total >= 20:
        fit.notes.append(
            "No visit repeats the state of the one before. If there is a row for every change, "
            f"read the data with {option('jumps', True)}: as visits, the rates come out too high."
        )

    def rates() -> Any:
        if not asked.reducible:
            estimate(counts, absorbing=final)  # This refuses counts that are disconnected.
        return estimate_rates(spans, **options)

    if (chain := _attempt(fit, counts, rates, asked)) is not None:
        fit.notes += chain.notes
        if chain.unfixed:
            fit.problem = f"The data cannot fix every rate. Rule jumps out with {option('allowed')}"
    return fit


def _with_hidden_states(paths: Paths, asked: Settings) -> Fit:
    why = "A hidden chain is fitted to every sample, with every step possible"
    asked.refuse("lag absorbing trim reducible close order allowed", why)
    if stated(paths, "weights") is not None:
        raise MarkovError(f"A hidden chain takes no weights. Give {option('weight', 'none')}.")
    outputs = "gaussian" if getattr(paths, "measured", False) else None
    if asked.burn_in:
        paths = (
            [path[asked.burn_in :] for path in paths] if outputs else split(paths, asked.burn_in)
        )
    model = estimate_hidden(paths, asked.hidden or 0, asked.seed, outputs=outputs)
    decoded = encode(model.decode(paths), model.states)
    notes = ["The states are hidden. Counts and shares are those of the likeliest hidden path."]
    options = {"fit": lambda _: model}
    counts, seen = count(decoded), decoded.visits()
    return Fit("hidden", paths, counts, seen, decoded, model, options, [*notes, *model.notes])


def _named_states(asked: Settings, states: tuple[Hashable, ...]) -> dict[str, Any]:
    """The options that name states. A command line can only say '3', not 3."""
    final = [find_state(label, states, "absorbing") for label in named(asked.absorbing, states)]
    options: dict[str, Any] = {"absorbing": list(dict.fromkeys(final))}
    if asked.allowed is not None:
        steps = [tuple(find_state(x, states, "allowed") for x in step) for step in asked.allowed]
        options["allowed"] = steps
    return options


def _check_allowed(options: dict[str, Any], counts: Counts) -> None:
    """Refuse a step that was seen but is ruled out. Only the intervals would notice it later."""
    if "allowed" in options:
        allowed_steps(options["allowed"], counts)


def _estimated(fit: Fit, source: Paths, asked: Settings, unasked: bool = False) -> Fit:
    assert fit.counts is not None
    fit.options |= {"trim": asked.trim or unasked, "reducible": asked.reducible}
    options = {key: value for key, value in fit.options.items() if key != "allowed"}
    chain = _attempt(fit, fit.counts, lambda: estimate(source, **options), asked)
    if chain is not None and chain.dropped:
        total = fit.counts.total
        lost = total - fit.counts.restrict(fit.counts.select(list(chain.states))).total
        why = (
            "seen only where the recording starts or stops" if unasked else "cut off from the rest"
        )
        fit.notes.append(
            f"Trimmed {plural(len(chain.dropped), 'state')} {why} ({listing(chain.dropped)}), with "
            f"{plural(round(lost), 'step')}: {percent(lost / total)} of all."
        )
    return fit


def _attempt(fit: Fit, counts: Counts, fitting: Callable[[], Any], asked: Settings) -> Any:
    """Fit the chain and note what was assumed, or else say why there is none."""
    try:
        fit.chain = fitting()
    except DisconnectedError as error:
        final = fit.options["absorbing"]
        fit.problem = disconnected.problem(counts, final, asked.reducible) or str(error)
        fit.choices = disconnected.choices(counts, final, fit.kind)
        for name in asked.given():  # What was tried is no way out.
            fit.choices.pop(option(name, True), None)
        return None
    if final := fit.options["absorbing"]:
        fit.notes.append(f"Taken as absorbing, as asked: {listing(final)}.")
    if asked.reducible and len(counts.classes) > 1:
        fit.notes.append("One-way steps were taken as really one-way, as asked.")
    return fit.chain


def _only_starts_are_loose(coded: Coded, counts: Counts) -> bool:
    """Whether all that lies outside the main class is a short stretch at the start of a path.

    Where paths end outside it, the process may really end. The one exception is a single path that
    stops on its first sight of a state, since a recording must stop somewhere.
    """
    main, *others = counts.classes
    if not others or main.steps <= (1 - LOOSE_ENDS) * counts.total:
        return False
    starts, stops = coded.pieces()
    lasts = coded.codes[stops[stops - starts > counts.lag] - 1]
    strays = lasts[~counts.select(list(main.states))[lasts]]
    return not len(strays) or bool(len(lasts) == coded.visits()[strays[0]] == 1)


def _added(chain: Estimate, apart: bool) -> str:
    changes = sum(start != end for start, end in chain.added)
    share = changes / (changes + chain.counts.changes or 1)
    changes_first = sorted(chain.added, key=lambda step: step[0] == step[1])
    steps = listing((f"{start} -> {end}" for start, end in changes_first), 3)
    return (
        f"Added {plural(len(chain.added), 'step')} that nobody observed ({steps}): "
        f"{percent(share)} of all state changes. No interval or test uses added steps."
        + " The observed steps alone are not connected, so the long-run results below, and above "
        "all the slowest timescale, rest on what was invented." * apart
    )
