"""Hidden Markov models: a chain that is seen only through noisy outputs."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from math import isqrt
from typing import Any

import numpy as np

from markov_tools.core.errors import MarkovError, whole_number
from markov_tools.core.paths import Paths
from markov_tools.core.seeds import Seed, random_generator
from markov_tools.core.storage import freeze
from markov_tools.core.wording import plural
from markov_tools.engines.forward_backward import viterbi
from markov_tools.inference import hidden_fitting as fitting
from markov_tools.inference.blocks import FEWEST_BLOCKS, MOST_BLOCKS
from markov_tools.inference.hidden_outputs import Categorical, Gaussian, from_roots
from markov_tools.inference.hidden_samples import Record, read, read_like
from markov_tools.inference.resampling import Replicates, reweighted
from markov_tools.theory.chain import MarkovChain

MOST_STATES = 50
MOST_VARIED = 3_000
_FOLDS = 3


class HiddenModel(MarkovChain):
    """A chain on the hidden states 0, 1, 2, ..., and their outputs. Made by `estimate_hidden`.

    Attributes
    ----------
    chain
        The hidden chain alone. Calls that take a chain also take the model itself.
    means, deviations
        For Gaussian outputs: a number for each state or, with several columns, a row. The states
        are in order of the first column's mean.
    outputs, labels
        For labels: ``outputs[i, k]`` is the probability that state ``i`` puts out ``labels[k]``.
        States that favour the earlier labels come first.
    log_likelihood
        The maximum that the fit reached.
    initial
        The chance that a path starts in each state. It counts the states' overall shares as one
        more path, so `score` of the fitted paths falls short of `log_likelihood`, by less than 1.
    held_out
        After a choice among several ``n``: the held-out log-likelihood of each.
    """

    def __init__(
        self,
        fit: fitting.Fit,
        record: Record,
        step: float = 1,
        unit: str | None = None,
        notes: tuple[str, ...] = (),
        held_out: dict[int, float] | None = None,
    ) -> None:
        _, P, rows = fitting.parts(fit.model)
        # The algorithm only ever approaches a probability of zero.
        super().__init__(P * (fit.counts[:, :-1] > 1e-6), None, step, unit, normalize=True)
        self._fit, self._record, self.notes, self.held_out = fit, record, notes, held_out or {}
        self.log_likelihood, starts = float(fit.log_likelihood), fit.counts[:, -1]
        self.initial = freeze((starts + fit.visits / fit.visits.sum()) / (starts.sum() + 1))
        self._model = fitting.assemble(self.initial, self.matrix, rows)
        if isinstance(law := record.law, Gaussian):
            found = (part[:, 0] if part.shape[1] == 1 else part for part in law.unpack(rows))
            self.means, self.deviations = map(freeze, found)
        else:
            self.outputs, self.labels = freeze(from_roots(rows)), law.labels

    @cached_property
    def chain(self) -> MarkovChain:
        return MarkovChain(self.matrix, None, self.lag, self._unit)

    def decode(self, paths: Paths) -> Any:
        """The most likely hidden path (Viterbi's), gaps included; for several paths, a list."""
        record, bounds = read_like(self._record, paths)
        initial, P, rows = fitting.parts(self._model)
        table = np.log(record.law.densities(rows, record.samples)[0])
        return _by_path(viterbi(table, record.bounds, np.log(initial), np.log(P)), bounds, paths)

    def posterior(self, paths: Paths) -> Any:
        """The chance of each state (columns) at each sample (rows); for several paths, a list."""
        record, bounds = read_like(self._record, paths)
        return _by_path(fitting.expect(self._model, record)[1], bounds, paths)

    def score(self, paths: Paths) -> float:
        """The log-likelihood of any path, or the sum for several."""
        return float(fitting.score(self._model, read_like(self._record, paths, mend=False)[0]))

    def replicates(self, number: int, level: float, rng: np.random.Generator) -> Replicates:
        """For `interval`: the fit with random weights on whole paths, or on stretches of one."""
        record, fit, n = self._record, self._fit, len(self)
        if fit.model.size > MOST_VARIED:
            raise MarkovError(
                f"Intervals are limited to models of {MOST_VARIED:,} numbers, and this has "
                f"{fit.model.size:,}. Merge rare labels, or fit fewer states."
            )
        seen = np.append(0, record.seen.cumsum())
        if len(np.unique(seen[record.bounds])) > 2:
            cuts = record.bounds
            if len(cuts) > MOST_BLOCKS + 1:
                cuts = cuts[np.linspace(0, len(cuts) - 1, MOST_BLOCKS + 1).astype(int)]
        else:
            blocks = np.clip(isqrt(seen[-1]) // 2, FEWEST_BLOCKS, MOST_BLOCKS)
            cuts = seen.searchsorted(np.linspace(0, seen[-1], blocks + 1).astype(int))
        cuts = np.append(np.unique(seen.searchsorted(seen[cuts]))[:-1], len(record.samples))
        refit, inflation = fitting.linear_refit(fit.model, record, cuts)

        def rebuilt(model: np.ndarray) -> HiddenModel:
            steps = fitting.parts(model)[1] * fit.visits[:, None]
            varied = fit._replace(model=model, counts=np.column_stack([steps, fit.counts[:, n]]))
            return HiddenModel(varied, record, self.lag, self._unit)

        def probes() -> Iterator[np.ndarray]:
            # No weight can move a step or a label that was never seen, so try it at its limit.
            expected = fit.model**2 * fit.visits[:, None]
            expected[:, n : n + 1 if isinstance(record.law, Categorical) else None] = np.inf
            for i, j in np.argwhere(expected < 1):
                most = expected[i, j] - np.log((1 - level) / 2) * max(inflation[i, j], 1)
                model = fit.model.copy()
                model[i, j] = np.sqrt(most / fit.visits[i])
                yield model

        found = reweighted(refit, np.diff(seen[cuts]), number, level, rng)
        # Stretch the fit, not the weights: no weights lead beyond the most extreme subject.
        moves = (refit(draw ** (1 / found.stretch)) - fit.model for draw in found.draws)
        models = (fit.model + found.stretch * move for move in moves)
        return found._replace(refit=rebuilt, draws=models, probes=probes())

    def _heading(self) -> str:
        size = plural(int(self._record.seen.sum()), "sample")
        return f"{super()._heading()}, from {size}: log-likelihood {self.log_likelihood:.1f}"

    def _table(self) -> list[list[str]]:
        if isinstance(self._record.law, Gaussian):
            columns = [f" {c}" for c in range(self.means.shape[1])] if self.means.ndim > 1 else [""]
            names = [name + column for name in ("mean", "deviation") for column in columns]
            values = np.column_stack([self.means, self.deviations])
        else:
            names, values = [f"P({label})" for label in self.labels], self.outputs.round(4)
        rows = np.hstack([values, self.matrix])
        header = ["state", *names, *(f"to {state}" for state in self.states)]
        return [header, *([str(i), *(f"{x:.4g}" for x in row)] for i, row in enumerate(rows))]


def _by_path(values: np.ndarray, bounds: np.ndarray, paths: Paths) -> Any:
    first = paths[0] if isinstance(paths, list) else None
    nested = isinstance(first, list) or getattr(first, "ndim", 0) > 0
    return np.split(values, bounds[1:-1]) if nested or len(bounds) > 2 else values


def estimate_hidden(
    paths: Paths,
    n: int | Iterable[int],
    seed: Seed = None,
    *,
    outputs: str | None = None,
    labels: Iterable[Hashable] | None = None,
    step: float = 1,
    unit: str | None = None,
) -> HiddenModel:
    """Fit a hidden Markov model by maximum likelihood.

    The starts are chosen for you. No state can shrink onto a few samples or one repeated value.

    Parameters
    ----------
    paths
        One path, or a list of several. A 2-D array or DataFrame is one path, with a column for each
        measurement. None and NaN are gaps, through which the hidden chain runs on.
    n
        The number of hidden states, up to 50. Given several, such as ``range(1, 6)``, it takes the
        least whose held-out likelihood is within one standard error of the best.
    seed
        For the random starts.
    outputs
        ``"gaussian"`` or ``"labels"``. By default floats are Gaussian, with columns that are
        independent given the state, and all else is labels.
    labels
        The labels in the order wanted. By default those seen, sorted.
    step, unit
        The time between samples, and the name of its unit.

    Returns
    -------
    HiddenModel
        With ``.chain``, ``.decode(path)``, ``.posterior(path)`` and ``.score(paths)``. Its
        ``.notes`` say if fewer states fit about as well.

    Raises
    ------
    MarkovError
        If there are too few samples for `n` states, or a state would be all but empty.

    See Also
    --------
    interval : with ``fit=mt.estimate_hidden, n=3``, limits for any function of the model.
    select_order, dwell_times

    References
    ----------
    L. E. Baum, T. Petrie, G. Soules and N. Weiss, Ann. Math. Statist. 41, 164 (1970), and L. R.
    Rabiner, Proc. IEEE 77, 257 (1989).

    Examples
    --------
    >>> current = mt.datasets.ion_channel()
    >>> model = mt.estimate_hidden(current, 2, seed=0)
    >>> model.means.round(1)
    array([-0.8,  1.1])
    >>> model.decode(current)[:3]
    array([0, 0, 0])
    """
    sizes = sorted({whole_number(k, "n", 1) for k in (n if isinstance(n, Iterable) else [n])})
    if not sizes or sizes[-1] > MOST_STATES:
        raise MarkovError(f"n must be a number of states from 1 to {MOST_STATES}, or several.")
    rng, held_out = random_generator(seed), None
    record, notes = read(paths, outputs, labels)
    _check_size(record, chosen := sizes[0])
    if len(sizes) > 1:
        chosen, held_out = _choose(record, sizes, rng)
        scores = ", ".join(f"{score:.1f} with {k}" for k, score in held_out.items())
        notes += (f"Chosen by held-out log-likelihood: {scores}.",)
        notes += ("That is the most states tried, so more may fit better.",) * (chosen == sizes[-1])
    fit, gain = fitting.best_fit(record, chosen, rng)
    if not fit.merit[0]:
        raise MarkovError(
            f"The data do not support {chosen} hidden states: in every fit, one of them has fewer "
            f"than {fitting.FEWEST_SAMPLES} steps. Ask for fewer, or pass n=range(1, {chosen})."
        )
    if gain < fitting.chance_gain(record, chosen):
        notes += (
            f"The data do not support {chosen} hidden states: with one fewer the log-likelihood is "
            f"only {max(gain, 0):.1f} lower, which noise can explain. Pass a range for n.",
        )
    if not fit.settled:
        notes += ("The likelihood was still rising when the search stopped.",)
    return HiddenModel(fitting.in_order(fit, record.law), record, step, unit, notes, held_out)


def _most_states(record: Record) -> int:
    """The most for which there are two samples for each parameter, and a few for each state."""
    n = np.arange(1, MOST_STATES + 1)
    needed = n * np.maximum(2 * (n - 1 + record.law.free), 2 * fitting.FEWEST_SAMPLES)
    return int(np.sum(needed <= record.seen.sum()))


def _check_size(record: Record, n: int) -> None:
    if n > (most := _most_states(record)):
        wide = record.samples[0].size > len(record.samples)
        remedy = " If each row of the table is a path, pass list(array)." * wide
        raise MarkovError(
            f"The data do not support {plural(n, 'hidden state')}: with "
            f"{plural(int(record.seen.sum()), 'sample')}, and {record.law.free} numbers to learn "
            f"for the outputs of each state, at most {most} can be fitted.{remedy}"
        )
    if len(record.bounds) > len(record.samples):
        raise MarkovError("Every path has one sample, so there is no step to learn from.")


def _choose(record: Record, sizes: list[int], rng: np.random.Generator) -> tuple[int, dict]:
    """Fit to two thirds of the stretches and score the others, three times over."""
    cuts = record.cuts(_FOLDS * min(10, 1 + len(record.samples) // 300))
    blocks = np.arange(len(cuts) - 1)
    scores = {n: np.zeros(len(blocks)) for n in sizes if n <= _most_states(record)}
    for fold in range(_FOLDS):
        taught = record.part(cuts, blocks % _FOLDS != fold)
        tested = {b: record.part(cuts, blocks == b) for b in blocks[fold::_FOLDS]}
        for n, found in scores.items():
            fit = fitting.search(part := fitting.excerpt(taught, 30_000), n, rng)
            if part is not taught:
                fit = fitting.climb(
                    fitting.step(fitting.keep(fit, taught.law), taught), taught, 100
                )
            model = fitting.keep(fit, record.law)
            found[list(tested)] = [fitting.score(model, block) for block in tested.values()]
    best = max(scores.values(), key=np.sum)
    close = (n for n, s in scores.items() if (best - s).sum() <= (best - s).std() * len(s) ** 0.5)
    return next(close), {n: float(found.sum()) for n, found in scores.items()}
