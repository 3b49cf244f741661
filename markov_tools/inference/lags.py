"""Two checks of a Markov model, both of which compare it with the data at longer lags."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markov_tools.core.errors import MarkovError, name_some, whole_number
from markov_tools.core.paths import Coded, Paths, encode
from markov_tools.core.results import Result
from markov_tools.core.seeds import Seed, random_generator
from markov_tools.core.storage import Entries
from markov_tools.engines.bootstrap import percentile_limits
from markov_tools.inference.absorption import named, never_left
from markov_tools.inference.counts import count
from markov_tools.inference.estimates import Estimate, estimate, with_endings
from markov_tools.inference.intervals import fitting_notes, interval
from markov_tools.inference.resampling import Replicates, check_probability, progress, recounted
from markov_tools.theory.phases import phases
from markov_tools.theory.spectrum import spectrum, timescales_of

MOST_SETS = 6
FEWEST_ENDINGS = 3  # A state in which fewer paths end may just be where the record stopped.


@dataclass(frozen=True, eq=False, repr=False)
class ImpliedTimescales(Result):
    """The result of `implied_timescales`.

    Attributes
    ----------
    lags, timescales
        ``timescales[a, k]`` is the ``k``-th slowest at ``lags[a]``, or NaN if it was not found.
    low, high
        Confidence limits, or None if no level was asked for.
    notes
        What was trimmed or taken as absorbing, and why a timescale is missing.
    states, unit
        The states of the paths, and the unit of the lags and timescales.
    """

    lags: np.ndarray
    timescales: np.ndarray
    low: np.ndarray | None
    high: np.ndarray | None
    notes: tuple[str, ...]
    states: tuple[Any, ...] = ()
    unit: str = "samples"

    def _heading(self) -> str:
        return f"Implied timescales, in {self.unit}"

    def _table(self) -> list[list[str]]:
        cells = np.vectorize("{:.4g}".format, [object])(self.timescales)
        if self.low is not None:
            cells += np.vectorize(" ({:.3g} to {:.3g})".format, [object])(self.low, self.high)
        rows = ([f"{lag:g}", *row] for lag, row in zip(self.lags, cells, strict=True))
        return [["lag", *(f"t{k + 1}" for k in range(cells.shape[1]))], *rows]


def implied_timescales(
    paths: Paths,
    lags: Iterable[int],
    k: int,
    *,
    level: float | None = None,
    seed: Seed = None,
    burn_in: int = 0,
    reversible: bool = False,
    absorbing: Iterable[Hashable] | None = None,
    weights: ArrayLike | None = None,
) -> ImpliedTimescales:
    """The `k` slowest timescales of the chain estimated at each lag.

    For a Markov chain they do not depend on the lag, so choose a lag from which they level off.
    Each estimate is trimmed as by ``estimate(trim=True)``, and ``.notes`` says so.

    Parameters
    ----------
    paths, burn_in, reversible, weights
        As for `estimate`. Counts will not do, since they hold one lag only.
    lags
        The lags to try.
    k
        How many timescales. A chain of ``n`` states has ``n - 1``.
    level, seed
        Give a level, such as 0.95, to get limits from `interval` too. That takes much longer.
    absorbing
        As for `estimate`. By default, the states that end three paths or more and are never left.

    Returns
    -------
    ImpliedTimescales

    Raises
    ------
    MarkovError
        If no lag gives a timescale.

    See Also
    --------
    chapman_kolmogorov, markov_test, spectrum

    References
    ----------
    W. C. Swope, J. W. Pitera and F. Suits, "Describing protein folding kinetics by molecular
    dynamics simulations. 1. Theory", *Journal of Physical Chemistry B* 108, 6571-6581 (2004).

    Examples
    --------
    >>> path = mt.simulate([[0.95, 0.05], [0.05, 0.95]], 100_000, seed=0)
    >>> found = mt.implied_timescales(path, [1, 2, 4], k=1)
    >>> bool(abs(found.timescales - 9.5).max() < 0.5)
    True
    """
    coded, lags = encode(paths, None, burn_in, weights), _whole_numbers(lags, "lags")
    if (k := whole_number(k, "k", 1)) >= (n := len(coded.states)):
        raise MarkovError(f"k={k} is too many: {n} states have {n - 1} timescales.")
    if level is not None:
        check_probability(level, "level", 0.95)
        seed = random_generator(seed)  # One stream serves all the lags.
    final, notes = _final_states(coded, () if reversible and absorbing is None else absorbing)
    options: dict[str, Any] = {"trim": True, "reversible": reversible, "absorbing": final}
    statistic = partial(_timescales, k=k)
    times, low, high = np.full((3, len(lags), k), np.nan)
    for a, lag in enumerate(progress(lags.tolist(), "lags")):
        try:
            if level is None:
                chain = estimate(coded, lag, **options)
                times[a] = statistic(chain)
                note = " ".join(fitting_notes(chain))
            else:
                found = interval(coded, statistic, level, seed, lag=lag, **options)
                times[a], low[a], high[a], note = found.value, found.low, found.high, found.note
        except MarkovError as error:
            note = str(error)
        notes += [f"Lag {lag}: {note}"] if note else []
    if np.isnan(times).all():
        raise MarkovError(f"No lag gives a timescale. {' '.join(notes[:2])}")
    lows, highs = (low, high) if level else (None, None)
    return ImpliedTimescales(lags, times, lows, highs, tuple(notes), coded.states)


def _timescales(chain: Estimate, k: int) -> np.ndarray:
    endless = max(len(chain.absorbing), 1)  # Each absorbing state has a mode that never decays.
    found = timescales_of(chain, endless, endless + k)
    return np.append(found, np.full(k - len(found), np.nan))


def _final_states(coded: Coded, absorbing: Any) -> tuple[list[Any], list[str]]:
    """The absorbing states, with a note if it was the paths that showed them."""
    if absorbing is not None:
        return list(named(absorbing, coded.states)), []
    if np.count_nonzero(np.diff(coded.bounds)) < FEWEST_ENDINGS:
        return [], []
    starts, stops = coded.pieces()
    arrived = coded.codes[starts] != (lasts := coded.codes[stops - 1])
    common = np.bincount(lasts[arrived], minlength=len(coded.states)) >= FEWEST_ENDINGS
    final = [coded.states[code] for code in np.flatnonzero(common & never_left(coded))]
    return final, [f"Took {name_some(final)} as absorbing: paths end there."] * bool(final)


@dataclass(frozen=True, eq=False, repr=False)
class ChapmanKolmogorov(Result):
    """The result of `chapman_kolmogorov`.

    Attributes
    ----------
    times, observed, predicted
        ``observed[m, a, b]`` is the chance of being in set ``b``, ``times[m]`` after set ``a``, and
        `predicted` is the same from the model. NaN means that no step was seen.
    sets
        The states of each set, by its name.
    low, high
        Confidence limits for `observed`.
    notes
        What was trimmed or taken as absorbing, and why a time is missing.
    states, unit
        The states of the model, and the unit of the times.
    """

    times: np.ndarray
    sets: dict[Any, tuple[Any, ...]]
    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray
    notes: tuple[str, ...]
    states: tuple[Any, ...] = ()
    unit: str = "samples"

    def _heading(self) -> str:
        sets = [
            f"{name}: {name_some(states)}"
            for name, states in self.sets.items()
            if states != (name,)
        ]
        return "\n".join(["Chance of being in the same set later, observed / predicted", *sets])

    def _table(self) -> list[list[str]]:
        rows = [[f"time ({self.unit})", *map(str, self.sets)]]
        for time, seen, due in zip(self.times, self.observed, self.predicted, strict=True):
            cells = (f"{seen[a, a]:.3f} / {due[a, a]:.3f}" for a in range(len(self.sets)))
            rows.append([f"{time:g}", *cells])
        return rows


def chapman_kolmogorov(
    paths: Paths,
    lag: int,
    multiples: int | Iterable[int],
    *,
    sets: Mapping[Hashable, Any] | Iterable[Any] | None = None,
    level: float = 0.95,
    seed: Seed = None,
    burn_in: int = 0,
    absorbing: Iterable[Hashable] | None = None,
    weights: ArrayLike | None = None,
) -> ChapmanKolmogorov:
    """Compare ``m`` steps of the chain estimated at `lag` with what the paths do in ``m * lag``.

    The limits hold the noise of the observations only, so this is a picture and not a formal test.

    Parameters
    ----------
    paths, lag, burn_in, absorbing, weights
        As for `implied_timescales`.
    multiples
        The values of ``m``. A single number means 1 up to that number.
    sets
        The sets of states to follow: a list of lists of labels, or a dict that names them. By
        default, the sets that the chain is slowest to leave: each state if there are up to six;
        else its phases, if it has two to six; else the two sides of its slowest mode.
    level, seed
        As for `interval`.

    Returns
    -------
    ChapmanKolmogorov

    Raises
    ------
    MarkovError
        If the sets overlap, or the paths are too short for every multiple.

    See Also
    --------
    implied_timescales, markov_test, phases

    References
    ----------
    J.-H. Prinz and others, "Markov models of molecular kinetics: generation and validation",
    *Journal of Chemical Physics* 134, 174105 (2011).

    Examples
    --------
    >>> mt.chapman_kolmogorov("aabb" * 200, lag=1, multiples=2, seed=0)
    Chance of being in the same set later, observed / predicted
    time (samples)              a              b
                 1  0.500 / 0.500  0.501 / 0.501
                 2  0.000 / 0.499  0.000 / 0.501
    """
    check_probability(level, "level", 0.95)
    if not isinstance(multiples, Iterable):
        multiples = range(1, whole_number(multiples, "multiples", 1) + 1)
    multiples = _whole_numbers(multiples, "multiples")
    coded, rng = encode(paths, None, burn_in, weights), random_generator(seed)
    final, notes = _final_states(coded, absorbing)
    chain = estimate(coded, lag, trim=True, absorbing=final)
    notes += fitting_notes(chain)
    names, inside = _memberships(chain, _slow_sets(chain) if sets is None else sets)
    coded = coded.restrict(chain.states)  # A path cannot leave the states kept and come back.
    group = np.where(inside.any(axis=1), inside.argmax(axis=1), len(names))
    between = partial(_between_sets, group, len(names))

    predicted, observed, low, high = np.full((4, len(multiples), len(names), len(names)), np.nan)
    arrived, taken = inside, 0
    for m in progress(multiples.argsort().tolist(), "multiples"):
        time = int(multiples[m]) * chain.lag
        try:
            counts = with_endings(count(coded, time, absorbing=final), final)
        except MarkovError as error:
            notes.append(str(error))
            continue
        for _ in range(multiples[m] - taken):
            arrived, taken = chain.matrix @ arrived, taken + 1
        starts = inside.T * counts.departures
        predicted[m] = _shares(starts @ arrived, starts.sum(axis=1))
        observed[m] = between(counts.pairs)
        varied = recounted(between, coded, counts, 200, level, rng)
        visits = counts.departures @ inside / counts.grain
        low[m], high[m] = _limits(observed[m], varied, visits, level)
        notes += [f"Time {time}: {note}" for note in varied.notes]
    if not taken:
        raise MarkovError(notes[-1])
    members = {name: chain.labels_at(inside[:, a].nonzero()[0]) for a, name in enumerate(names)}
    return ChapmanKolmogorov(
        multiples * chain.lag, members, predicted, observed, low, high, tuple(notes), chain.states
    )


def _limits(
    chances: np.ndarray, varied: Replicates, visits: np.ndarray, level: float
) -> np.ndarray:
    """Low and high, with room for what never or always happened. NaN where there are none."""
    if not (table := [varied.refit(draw).ravel() for draw in varied.draws]):
        return np.full(2, np.nan)
    limits = percentile_limits(np.array(table), chances.ravel(), level, varied.stretch)
    low, high = np.where(np.isfinite(limits), limits, np.nan).reshape(2, *chances.shape)
    room = (low == high) * (1 - (1 - level) ** (1 / np.maximum(visits, 1)[:, None]))
    return np.array([np.minimum(low, 1 - room), np.maximum(high, room)])


def _memberships(chain: Estimate, sets: Any) -> tuple[list[Any], np.ndarray]:
    """The names of the sets, and a column for each that is 1 on its states."""
    if not isinstance(sets, Mapping):
        sets = {f"set {a}": labels for a, labels in enumerate(sets)}
    inside = np.array([chain.select(labels) for labels in sets.values()], float).T
    if not inside.size or inside.sum(axis=1).max() > 1 or not inside.any(axis=0).all():
        raise MarkovError("Each of the sets needs at least one state, and no two may share one.")
    return list(sets), inside


def _between_sets(group: np.ndarray, size: int, pairs: Entries) -> np.ndarray:
    """The chance of a step from each set to each. States in no set have the group `size`."""
    rows, columns, values = pairs
    table = np.bincount(group[rows] * (size + 1) + group[columns], values, (size + 1) ** 2)
    table = table.reshape(size + 1, size + 1)
    return _shares(table[:size, :size], table[:size].sum(axis=1))


def _shares(table: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return table / np.where(totals > 0, totals, np.nan)[:, None]


def _slow_sets(chain: Estimate) -> dict[Any, list[Any]]:
    going = [label for label in chain.states if label not in chain.absorbing]
    if len(going) <= MOST_SETS:
        return {label: [label] for label in going}
    if chain.absorbing:
        return {"not absorbed": going}
    try:
        found = phases(chain)
        name, sides = "phase", found.assignment if 2 <= found.n <= MOST_SETS else None
    except MarkovError:
        sides = None
    if sides is None:
        mode = spectrum(chain, 2).vectors[:, 1]
        mode = (mode / mode[abs(mode).argmax()]).real
        name, sides = "side", (mode > 0).astype(int)
    return {f"{name} {a}": [*chain.labels_at(np.flatnonzero(sides == a))] for a in np.unique(sides)}


def _whole_numbers(values: Any, name: str) -> np.ndarray:
    values = list(values) if isinstance(values, Iterable) else [values]
    if not values:
        raise MarkovError(f"{name} is empty. Give a list such as [1, 2, 5, 10].")
    return np.array([whole_number(value, f"Each of the {name}", 1) for value in values])
