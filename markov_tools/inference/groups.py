"""Do groups of paths follow the same chain?

Steps of one subject are not independent evidence, so we shuffle whole paths between the groups.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from math import lgamma, log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, vstack

from markov_tools.core.errors import MarkovError, name_some
from markov_tools.core.labels import as_python, is_gap
from markov_tools.core.paths import Coded, Paths, check_weights
from markov_tools.core.records import is_timed
from markov_tools.core.seeds import Seed, random_generator
from markov_tools.core.storage import MOST_DENSE_STATES, assemble
from markov_tools.engines.flipping import rank
from markov_tools.inference.absorption import named
from markov_tools.inference.blocks import Observed, each_path, observed
from markov_tools.inference.contrasts import Contrast, by_matrix, by_statistic
from markov_tools.inference.counts import Counts, count
from markov_tools.inference.estimates import estimate, with_endings
from markov_tools.inference.intervals import Interval
from markov_tools.inference.rates import estimate_rates
from markov_tools.inference.resampling import check_probability
from markov_tools.inference.residuals import ratio, visits
from markov_tools.inference.verdicts import SIGNIFICANT, Verdict

SHUFFLES = 4_999
MOST_GROUPS = 50
_MOST_BLOCKS = 128
_A_PATH_EACH = (
    "Give a path for each subject. To compare the parts of one path, use homogeneity_test."
)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Verdict):
    """A `Verdict` of ``"different"``, ``"no evidence"`` or ``"cannot tell"``, and the differences.

    Attributes
    ----------
    values
        For each group, in order of first appearance, its matrix or its value of the statistic.
    differences
        For each group but the first, an `Interval` for its value minus that of the first. Where a
        group never stepped from a state, the entries are NaN and the limits infinite.
    rows
        Each ``(group, name, difference, low, high)`` that is shown: of a matrix, the clearest.
    """

    values: dict[Hashable, Any] = field(default_factory=dict)
    differences: dict[Hashable, Interval] = field(default_factory=dict)
    rows: tuple[tuple[Hashable, str, float, float, float], ...] = ()

    def _table(self) -> list[list[str]]:
        first, level = next(iter(self.values)), next(iter(self.differences.values())).level
        table = [["", "group", f"minus {first}", f"{100 * level:g}% interval"]] + [
            [name, str(group), f"{value:+.3g}", f"{low:.3g} to {high:.3g}"]
            for group, name, value, low, high in self.rows
        ]
        return table if self.rows else []


class _Study(NamedTuple):
    """The paths in blocks, with a mask of each group's `members`, and a `fit` to any such mask.

    Where only the plain matrices are compared, each block's `tallied` steps stand in for fits.
    """

    names: list[Hashable]
    members: np.ndarray
    states: tuple[Hashable, ...]
    fit: Callable[[np.ndarray], Any]
    tallied: tuple[csr_array, Counts] | None = None
    notes: tuple[str, ...] = ()


def compare(
    paths: Paths,
    groups: Iterable[Hashable],
    statistic: Callable[[Any], Any] | None = None,
    seed: Seed = None,
    *,
    level: float = 0.95,
    lag: int | None = None,
    states: Iterable[Hashable] | None = None,
    burn_in: int = 0,
    weights: ArrayLike | None = None,
    **fit_options: Any,
) -> Comparison:
    """Test whether two or more groups of paths have the same matrix, or the same statistic.

    The paths must be independent of each other. They may have memory, subjects may differ, and the
    groups may be unequal in size and in spread.

    Parameters
    ----------
    paths
        A path for each subject, or a `Counts`, `Jumps` or `Visits` for each.
    groups
        A label for each path. The first label is the group that the others are measured from.
    statistic
        A function from a group's fitted chain to a number or an array. By default, the matrix
        of probabilities or of rates.
    seed, level
        As for `interval`.
    lag, states, burn_in, weights
        As for `count`.
    **fit_options
        Passed to `estimate`, or for timed records to `estimate_rates`: ``absorbing`` and so on.

    Returns
    -------
    Comparison
        ``.pvalue``, and the ``.values`` and ``.differences`` of the groups.

    Raises
    ------
    MarkovError
        If there is not a label for each path, or one group, or over 50, or a group of one path.

    See Also
    --------
    homogeneity_test, interval

    References
    ----------
    E. Chung and J. P. Romano, Ann. Statist. 41, 484 (2013), for studentized permutation tests.

    Examples
    --------
    >>> nights, groups = mt.datasets.sleep_groups()
    >>> found = mt.compare(nights, groups, seed=0)
    >>> found.conclusion, found.pvalue < 0.001
    ('different', True)
    """
    check_probability(level, "level", 0.95)
    if not (statistic is None or callable(statistic)):
        raise MarkovError("statistic must be a function of a chain, such as mt.stationary.")
    if fit_options.pop("order", 1) != 1:
        raise MarkovError("compare fits first-order chains. Its test allows for memory anyway.")
    if not is_timed(paths):
        data = observed(paths, states, burn_in, weights)
        study = _of_steps(data, groups, lag, statistic is not None, fit_options)
    elif lag or burn_in:
        raise MarkovError("Timed records have no steps, so lag and burn_in do not apply.")
    else:
        study = _of_records(paths, groups, states, weights, fit_options)
    if study.tallied:
        contrast = by_matrix(*study.tallied, study.members, level)
    else:
        measure = statistic or (lambda chain: chain.matrix)
        contrast = by_statistic(study.fit, measure, study.members, study.states, level)

    scores = _shuffled(contrast, study.members, random_generator(seed))
    details = _differences(study, contrast, level, statistic is None)
    details |= {"statistic": float(scores[0]), "flipped": scores[1:]}
    if np.isnan(scores[0]):
        unshared, undefined = "the groups share no state with moves", "the statistic is not finite"
        return Comparison.cannot_tell(unshared if study.tallied else undefined, **details)
    sizes = study.members.sum(axis=1).tolist()
    splits = lgamma(sum(sizes) + 1) - sum(lgamma(n + 1) for n in [*sizes, *Counter(sizes).values()])
    if splits < -log(SIGNIFICANT):
        return Comparison.cannot_tell("there are too few paths to shuffle", **details)
    pvalue = max(rank(scores[0], scores[1:]), contrast.pvalue)
    sentences = "The groups differ (p).", "No evidence that the groups differ (p)."
    return Comparison.judge(pvalue, "different", *sentences, **details)


def _shuffled(contrast: Contrast, members: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The score of the groups as they are, and then as they are dealt at random."""
    group, numbers = members.argmax(axis=0), np.arange(len(members))[:, None]
    orders = np.vstack([group, rng.permuted(np.tile(group, (SHUFFLES, 1)), axis=1)])
    dealt = ((some[:, None] == numbers).astype(float) for some in np.split(orders, 20))
    return np.concatenate([contrast.score(some) for some in dealt])


def _of_records(
    records: Paths, groups: Any, states: Any, weights: ArrayLike | None, options: dict[str, Any]
) -> _Study:
    several = isinstance(records, list | tuple)
    own = np.ones(len(records) if several else 1)
    own = own if weights is None else check_weights(weights, len(own))
    names, block, members = _bundle(groups, own > 0)
    states = estimate_rates(records, states=states, **options).states

    def fit(chosen: np.ndarray) -> Any:
        return estimate_rates(records, states=states, weights=chosen @ block * own, **options)

    return _Study(names, members, states, fit)


def _of_steps(
    data: Observed, groups: Any, lag: int | None, needs_chain: bool, options: dict[str, Any]
) -> _Study:
    absorbing = named(options.get("absorbing", ()), ())
    counts = count(data, lag, absorbing=absorbing)
    if counts.select(absorbing)[counts.pairs[0][counts.pairs[0] != counts.pairs[1]]].any():
        raise MarkovError(f"{name_some(absorbing)} cannot all be absorbing: a path leaves one.")
    if needs_chain := needs_chain or bool(set(options) - {"absorbing"}):
        pooled = estimate(counts, **options)
        counts = pooled.counts
    table, (rows, columns, totals) = each_path(data, counts).table, counts.pairs
    names, block, members = _bundle(groups, table.sum(axis=1) > 0)
    table = block @ table
    if absorbing and counts.lag != 1:
        parts = [table[own] * _censoring(data, own @ block, counts, absorbing) for own in members]
        table = csr_array(vstack(parts))
    left = members @ visits(table, counts) > 0
    notes = tuple(
        f"Group {name!r} never steps from {name_some(counts.labels_at(np.flatnonzero(unseen)))}, "
        "so its steps from there cannot be compared. A statistic takes them from the other groups."
        for name, unseen in zip(names, left.any(axis=0) & ~left, strict=True)
        if unseen.any()
    )

    def fit(chosen: np.ndarray) -> Any:
        steps = chosen @ table
        steps = np.where(np.bincount(rows, steps)[rows] > 0, steps, totals)
        return pooled.refit((rows[steps > 0], columns[steps > 0], steps[steps > 0]))

    tallied = None if needs_chain else (table / counts.grain, counts)
    return _Study(names, members, counts.states, fit, tallied, notes)


def _bundle(groups: Any, used: np.ndarray) -> tuple[list[Hashable], csr_array, np.ndarray]:
    """The groups' names, the paths in each block, and a mask of the blocks in each group.

    A block is one path or, if there are very many, several paths of one group.
    """
    if len(used) == 1:
        raise MarkovError(f"There is only one path. {_A_PATH_EACH}")
    labels = [as_python(label) for label in groups] if isinstance(groups, Iterable) else []
    if len(labels) != len(used) or isinstance(groups, dict | set):
        raise MarkovError(f"groups must list a label for each of the {len(used):,} paths.")
    if missing := [k for k, x in enumerate(labels) if not isinstance(x, Hashable) or is_gap(x)]:
        raise MarkovError(f"Paths {name_some(missing)} have no label, such as a name, in groups.")
    number = {name: k for k, name in enumerate(dict.fromkeys(labels))}
    names = list(number)
    if not 2 <= len(names) <= MOST_GROUPS:
        raise MarkovError(f"Compare 2 to {MOST_GROUPS} groups, not {name_some(names)}.")
    group = np.array([number[label] for label in labels])[used]
    sizes = np.bincount(group, minlength=len(names))
    if sizes.min() < 2:
        raise MarkovError(
            f"Group {names[sizes.argmin()]!r} has {'only one' if sizes.min() else 'no'} path with "
            "steps, so a difference between groups cannot be told from one between subjects. "
            + _A_PATH_EACH
        )
    blocks = np.minimum(sizes, np.maximum(-(-sizes * _MOST_BLOCKS // len(group)), 10))
    # Dealing the paths out in turn gives each block of a group a like share.
    block = (blocks.cumsum() - blocks)[group] + group.argsort(stable=True).argsort() % blocks[group]
    marked = np.ones(len(group)), (block, np.flatnonzero(used))
    members = np.eye(len(names), dtype=bool).repeat(blocks, axis=1)
    return names, csr_array(marked, (blocks.sum(), len(used))), members


def _censoring(
    data: Observed, chosen: np.ndarray, counts: Counts, absorbing: tuple[Hashable, ...]
) -> np.ndarray:
    """The factor on each of a group's counts that allows for its own paths' early ends."""
    if isinstance(data, Coded) and data.weights is not None:
        chosen = chosen * data.weights
    own = count(data, counts.lag, weights=chosen, absorbing=absorbing)
    both = [own, with_endings(own, [label for label in absorbing if label in own.states])]
    raw, corrected = each_path(both, counts).table.toarray()
    return ratio(corrected, raw)


def _differences(study: _Study, contrast: Contrast, level: float, of_moves: bool) -> dict[str, Any]:
    """The fields of a `Comparison` that hold whatever the verdict."""
    states, n, blocks, notes = study.states, len(study.states), study.members.shape[1], study.notes
    if not (study.tallied or np.isfinite(contrast.limits).all()):
        notes += ("Left out of the test: where the statistic is undefined, or rests on one path.",)
    shape = contrast.values.shape[1:]
    cells = study.tallied[1].pairs[:2] if study.tallied else np.indices(shape)
    labels = states if of_moves or set(shape) == {n} else range(max(shape, default=0))

    def shaped(numbers: np.ndarray) -> Any:
        if study.tallied:
            return assemble(cells[0], cells[1], numbers, n, n <= MOST_DENSE_STATES)
        return numbers if numbers.ndim else float(numbers)

    differences, rows = {}, []
    for name, limits in zip(study.names[1:], contrast.limits, strict=True):
        value, low, high = map(shaped, limits)
        differences[name] = Interval(value, low, high, level, states, blocks)
        value, low, high = limits.reshape(3, -1)
        shown = np.arange(len(value))
        if of_moves:  # Show the eight whose difference is largest for the width of its interval.
            shown = shown[(cells[0] != cells[1]).ravel() & np.isfinite(value) & (low != high)]
            clarity = ratio(abs(value), np.where(value > 0, value - low, high - value))
            shown = shown[np.argsort(-clarity[shown])[:8]]
        for k in shown:
            entry = " -> ".join(str(labels[axis.flat[k]]) for axis in cells) or "statistic"
            rows.append((name, entry, value[k], low[k], high[k]))
    values = dict(zip(study.names, map(shaped, contrast.values), strict=True))
    shared = {"states": states, "notes": notes, "blocks": blocks}
    return shared | {"values": values, "differences": differences, "rows": tuple(rows)}
