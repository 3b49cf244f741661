"""Confidence intervals for any property of a fitted model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from inspect import signature
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse

from markov_tools.core.errors import MarkovError, name_some, whole_number
from markov_tools.core.labels import is_pandas
from markov_tools.core.paths import Coded, Paths, encode
from markov_tools.core.records import is_timed
from markov_tools.core.results import Result
from markov_tools.core.seeds import Seed, random_generator
from markov_tools.core.storage import to_dense
from markov_tools.engines.bootstrap import percentile_limits
from markov_tools.inference import resampling
from markov_tools.inference.blocks import Observed, observed
from markov_tools.inference.counts import count
from markov_tools.inference.estimates import Estimate, estimate
from markov_tools.inference.order import HistoryEstimate, as_histories
from markov_tools.inference.rates import estimate_rates
from markov_tools.inference.unseen import Unseen

MOST_STORED_VALUES = 250_000_000
_MOST_SHOWN = (1_000, 20)  # Entries of a vector; rows and columns of a matrix.


@dataclass(frozen=True, eq=False, repr=False)
class Interval(Result):
    """An estimate with its confidence limits.

    Attributes
    ----------
    value, low, high
        Numbers, arrays, Series or DataFrames of one shape. A limit that the data cannot set is
        infinite.
    level
        How often such limits should hold the true value, for each entry on its own.
    states
        The states of the fitted chain, which give the order of a vector or a matrix.
    blocks
        The number of paths, or of stretches of time, that the limits rest on.
    failed
        The number of replicates on which the statistic was undefined.
    notes
        Anything that the reader must know. ``.note`` is the same in one string.
    unit, time_unit
        The unit of the value, where it is known, and that of any time or rate in it.
    histories
        For a chain with memory, the labels of the rows of its matrix.
    """

    value: Any
    low: Any
    high: Any
    level: float
    states: tuple[Any, ...]
    blocks: int
    failed: int = 0
    notes: tuple[str, ...] = ()
    unit: str = ""
    time_unit: str = ""
    histories: tuple[Any, ...] = ()

    @property
    def note(self) -> str:
        return " ".join(self.notes)

    @property
    def labels(self) -> list[list[Any]]:
        """The labels along each axis: the value's own, the states if they fit, or else numbers."""
        if is_pandas(self.value, "Series", "DataFrame"):
            return [list(axis) for axis in self.value.axes]
        known = {len(labels): labels for labels in (self.histories, self.states)}
        return [list(known.get(size, range(size))) for size in np.shape(self.value)]

    def _heading(self) -> str:
        name, unit = f"{100 * self.level:g}% interval", f" {self.unit}" * bool(self.unit)
        times = f"; any time is in {self.time_unit}" * bool(self.time_unit)
        if not (shape := np.shape(self.value)):
            return f"{self.value:.4g}{unit} ({name} {self.low:.4g} to {self.high:.4g}{times})"
        whole = max(shape) <= _MOST_SHOWN[1] if len(shape) == 2 else prod(shape) <= _MOST_SHOWN[0]
        part = f" (part of {' by '.join(f'{size:,}' for size in shape)})" * (not whole)
        return f"Estimates{f' in{unit}' * bool(unit)} with {name}s{times}{part}"

    def _table(self) -> list[list[str]]:
        if not (axes := self.labels):
            return []
        parts = [x if issparse(x) else np.asarray(x) for x in (self.value, self.low, self.high)]
        if len(axes) == 2:
            rows, columns = (labels[: _MOST_SHOWN[1]] for labels in axes)
            corners = [to_dense(part[: len(rows), : len(columns)]) for part in parts]
            cells = np.vectorize("{:.3g} ({:.3g} to {:.3g})".format, [object])(*corners)
            lines = ([str(label), *line] for label, line in zip(rows, cells, strict=True))
            return [["", *map(str, columns)], *lines]
        names = axes[0] if len(axes) == 1 else np.ndindex(np.shape(self.value))
        entries = zip(names, *(part.ravel()[: _MOST_SHOWN[0]] for part in parts), strict=False)
        lines = ([str(name), *(f"{x:.4g}" for x in numbers)] for name, *numbers in entries)
        return [["", "value", "low", "high"], *lines]


def interval(
    paths: Paths,
    statistic: Callable[[Any], Any],
    level: float = 0.95,
    seed: Seed = None,
    *,
    replicates: int | None = None,
    fit: Callable[..., Any] | None = None,
    weights: ArrayLike | None = None,
    allowed: Any = None,
    **options: Any,
) -> Interval:
    """A confidence interval for ``statistic(estimate(paths))``.

    Several paths are resampled whole, so the interval allows for differences between subjects,
    and is wide if there are few. One path is resampled in blocks of time. A step that was never
    seen in ``N`` visits may have a probability of up to about ``3 / N``, unless it is ruled out.

    Parameters
    ----------
    paths
        One path or a list of several; `Jumps` or `Visits`; or a list of `Counts`, one for each path
        or long stretch of time. A single `Counts` is taken to come from one chain with no memory.
    statistic
        A function from the fitted model to a real number, or to an array, Series or DataFrame of
        fixed shape. A replicate on which it raises `MarkovError` or gives NaN counts as lying
        beyond both limits.
    level
        The confidence level.
    seed
        Anything that `numpy.random.default_rng` takes.
    replicates
        More make the seed matter less. 200 by default, or more at a level above 0.95; 1,000 for a
        single small table, and where one of several paths is very unlike the rest.
    fit
        Another estimator, such as `estimate_hidden`, or any function from a list of paths to a
        model. The default is `estimate`, or `estimate_rates` for `Jumps` and `Visits`.
    weights
        A number for each path, as for `count`. A heavy path is still one subject.
    allowed
        The steps that can occur from one sample to the next: a list of ``(from, to)`` tuples,
        besides staying put, or a chain or matrix whose zeros are impossible. By default, all.
    **options
        Passed to the estimator: ``lag``, ``trim``, ``absorbing``, ``order`` and so on.

    Returns
    -------
    Interval

    Raises
    ------
    MarkovError
        If the fit fails, or the statistic does not give real numbers of one shape.

    See Also
    --------
    estimate, compare, estimate_entropy_production

    References
    ----------
    D. B. Rubin, "The Bayesian bootstrap", *Annals of Statistics* 9, 130-134 (1981).

    B. Efron, "Nonparametric standard errors and confidence intervals", *Canadian Journal of
    Statistics* 9, 139-158 (1981).

    Examples
    --------
    >>> path = mt.simulate([[0.9, 0.1], [0.2, 0.8]], 5_000, seed=0)
    >>> found = mt.interval(path, lambda chain: chain.matrix[0, 1], seed=0)
    >>> found.low < 0.1 < found.high < found.low + 0.03
    True
    """
    resampling.check_probability(level, "level", 0.95)
    number = max(200, round(10 / (1 - level))) if replicates is None else replicates
    number = whole_number(number, "replicates", round(2 / (1 - level)))
    if not (callable(statistic) and (fit is None or callable(fit))):
        raise MarkovError(
            "statistic must be a function of a chain, such as mt.stationary, and fit a function of "
            "paths, such as mt.estimate_hidden."
        )
    rng = random_generator(seed)
    estimator: Callable[..., Any] = fit or (estimate_rates if is_timed(paths) else estimate)

    # Fit the model. `data` is what it counted, if that is known.
    data: Observed | None
    if estimator is estimate:
        data = observed(paths, options.pop("states", None), options.pop("burn_in", 0), weights)
        model = estimate(data, **options)
        if isinstance(model, HistoryEstimate):
            data = as_histories(encode(data), model.order, model.lag)
    else:
        offered = {"seed": rng} | ({} if allowed is None else {"allowed": allowed})
        options |= {key: x for key, x in offered.items() if key in signature(estimator).parameters}
        estimator = partial(estimator, **options)
        model = estimator(paths) if weights is None else estimator(paths, weights=weights)
        data = _looped_paths(model, paths, options.get("burn_in", 0))
    counted = isinstance(model, Estimate | HistoryEstimate)
    if allowed is not None and not (counted or "allowed" in options):
        raise MarkovError("This fit does not take allowed.")
    unseen = Unseen(model, allowed, level) if counted else None

    # Vary it.
    notes: tuple[str, ...] = ()
    if data is not None and unseen:
        vary = partial(resampling.recounted, unseen.refit, data, model.counts)
        notes = fitting_notes(model)
    elif hasattr(model, "replicates"):
        vary = model.replicates
    elif options.get("burn_in"):
        raise MarkovError("With this fit, burn_in would cut every block. Cut the paths first.")
    else:
        vary = partial(resampling.redrawn, estimator, paths, weights)
    if (varied := vary(number, level, rng)).wants_more and replicates is None:
        varied = vary(number := max(number, 1_000), level, rng)
    varied = varied._replace(notes=(*notes, *varied.notes))
    return _measure(statistic, model, varied, unseen, number, level)


def _looped_paths(model: Any, paths: Paths, burn_in: int) -> Coded | None:
    """The paths, if the model loops them and they are too few to be drawn whole.

    Cutting them into stretches would make the fit invent a step at every cut.
    """
    if not (isinstance(model, Estimate) and model.added):
        return None
    try:
        coded = encode(paths, burn_in=burn_in)
    except MarkovError:  # The fit turns measurements into states.
        return None
    if len(coded.bounds) - 1 >= resampling.FEWEST_DRAWN_PATHS or coded.states != model.states:
        return None
    return coded if np.array_equal(count(coded).pairs, model.counts.pairs) else None


def fitting_notes(model: Estimate | HistoryEstimate) -> tuple[str, ...]:
    """What the fit left out of the paths, or added to them."""
    if isinstance(model, HistoryEstimate) or model.added:
        return model.notes
    return (f"Trimmed {name_some(model.dropped)}.",) * bool(model.dropped)


def _measure(
    statistic: Callable[[Any], Any],
    model: Any,
    varied: resampling.Replicates,
    unseen: Unseen | None,
    number: int,
    level: float,
) -> Interval:
    """Evaluate the statistic on the model and on `number` replicates, and set the limits."""
    template, notes = statistic(model), list(varied.notes)
    states = tuple(getattr(model, "states", ()))
    layout = template
    if issparse(template) and unseen and unseen.allowed is not None:
        everything = unseen.probe(*unseen.steps(np.arange(unseen.layers)))
        layout = abs(template) + abs(statistic(unseen.refit(everything)))
    elif issparse(template) and unseen:
        notes.append(
            "Only the stored entries have limits. A step that was never seen in N visits may have "
            "a probability of up to 3/N: ask for that entry, or name the step in allowed=."
        )
    value = _as_numbers(template, layout)
    by_position = len(states) in np.shape(template) and not is_pandas(template, "Series")

    def evaluate(refit: Callable[[Any], Any], draw: Any) -> np.ndarray:
        try:
            replicate = refit(draw)
            if by_position and tuple(replicate.states) != states:
                raise MarkovError("This replicate lacks a state.")
            result = statistic(replicate)
        except MarkovError:
            return np.full_like(value, np.nan)
        return _as_numbers(result, layout)

    draws = resampling.progress(varied.draws, "interval", number)
    moving, table = _collect(map(partial(evaluate, varied.refit), draws), value, number)
    low, high = np.full_like(value, -np.inf), np.full_like(value, np.inf)
    if len(table):
        low, high = value.copy(), value.copy()
        low[moving], high[moving] = percentile_limits(table, value[moving], level, varied.stretch)
        for found in map(partial(evaluate, varied.refit), varied.probes):
            low, high = np.fmin(low, found), np.fmax(high, found)
        if unseen:
            notes += unseen.widen(partial(evaluate, unseen.refit), low, high)
        elif varied.blind and (stuck := low == high).any():
            low[stuck], high[stuck] = -np.inf, np.inf
            notes.append("Cannot tell where this fit gives the same value on every replicate.")
    if failed := int(np.isnan(table).any(axis=1).sum()):
        notes.append(
            f"The statistic was undefined on {failed} of {len(table)} replicates, which count as "
            "lying beyond both limits."
        )
    if (unknown := ~np.isfinite(value)).any():
        low[unknown], high[unknown] = -np.inf, np.inf
        notes.append(
            "Cannot tell where the estimate itself is not finite. For entropy production, use "
            "estimate_entropy_production."
        )
    value, low, high = (_shaped_like(layout, part) for part in (value, low, high))
    unit = getattr(model, "unit", "steps")
    unit = "" if unit in ("steps", "samples") and getattr(model, "lag", 1) == 1 else unit
    histories = getattr(model, "histories", ())
    return Interval(
        value, low, high, level, states, varied.blocks, failed, (*notes,), "", unit, histories
    )


def _collect(
    draws: Iterator[np.ndarray], value: np.ndarray, number: int
) -> tuple[np.ndarray, np.ndarray]:
    """The entries that ever differ from `value`, and a table of their replicates."""
    if len(value) <= 1_000:
        rows = list(draws)
        return np.arange(len(value)), np.reshape(rows, (len(rows), len(value)))
    # Most entries of a large matrix are always 0, and would fill the memory.
    moving, table = np.empty(0, int), np.empty((number, 0))
    fixed, done = np.ones(len(value), bool), 0
    for done, draw in enumerate(draws, 1):
        if len(new := np.flatnonzero((draw != value) & fixed)):
            if number * (len(moving) + len(new)) > MOST_STORED_VALUES:
                raise MarkovError(
                    f"{number} replicates of {len(moving) + len(new):,} numbers exceed the "
                    f"limit of {MOST_STORED_VALUES:,}. Let the statistic return fewer."
                )
            moving, fixed[new] = np.append(moving, new), False
            table = np.hstack([table, np.tile(value[new], (number, 1))])
        table[done - 1] = draw[moving]
    return moving, table[:done]


def _as_numbers(result: Any, layout: Any) -> np.ndarray:
    """What the statistic returned, as a flat array. Of a sparse matrix, the stored entries."""
    if is_pandas(result, "Series", "DataFrame") and not all(
        mine.equals(other) for mine, other in zip(result.axes, layout.axes, strict=True)
    ):
        result = result.reindex_like(layout)
    try:
        numbers = np.asarray(result.data if issparse(result) else result)
    except ValueError:  # Parts of unequal length.
        numbers = np.asarray(None)
    if numbers.dtype.kind not in "biuf":
        raise MarkovError(
            f"The statistic must return real numbers, not {result!r:.60}. Pick out one field, as "
            "in lambda chain: mt.spectrum(chain, 2).timescales[0]."
        )
    if np.shape(result) != np.shape(layout):
        raise MarkovError(
            f"The statistic changed shape between replicates, from {np.shape(layout)} to "
            f"{np.shape(result)}. Fix its size, for example with n= in phases."
        )
    if issparse(layout):
        cells = layout.tocoo()
        numbers = csr_array(result)[cells.row, cells.col]
    return numbers.astype(float, copy=False).ravel()


def _shaped_like(layout: Any, numbers: np.ndarray) -> Any:
    if issparse(layout):
        cells = layout.tocoo()
        return csr_array((numbers, (cells.row, cells.col)), layout.shape)
    if is_pandas(layout, "Series", "DataFrame"):
        return type(layout)(numbers.reshape(layout.shape), *layout.axes)
    return numbers.reshape(np.shape(layout)) if np.ndim(layout) else float(numbers[0])
