"""The Baum-Welch algorithm, and the search for its best start.

A *model* is an array with a row for each of ``n`` hidden states: ``n`` roots of transition
probabilities, the root of the chance to start there, and then the law's row for its outputs.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from markov_tools.engines.forward_backward import backward, forward
from markov_tools.inference.hidden_outputs import Law, from_roots, to_roots
from markov_tools.inference.hidden_samples import Record

FEWEST_SAMPLES = 5  # In any state.
SEARCHED_SAMPLES = 10_000
MOST_CYCLES = 1_000
_PATIENCE = 100  # Cycles in which a climb, at its present pace, must be able to reach its goal.


class Fit(NamedTuple):
    model: np.ndarray
    log_likelihood: float
    counts: np.ndarray  # The expected steps, and in a last column the expected starts.
    following: np.ndarray  # The model after one more step of the algorithm.
    settled: bool = False

    @property
    def visits(self) -> np.ndarray:
        return self.counts[:, :-1].sum(axis=0) + self.counts[:, -1]

    @property
    def merit(self) -> tuple[bool, float]:
        """Any fit that uses all its states beats any that does not."""
        return bool(self.counts[:, :-1].sum(axis=1).min() >= FEWEST_SAMPLES), self.log_likelihood


def parts(model: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The initial distribution, the transition matrix and the law's rows."""
    n = len(model)
    return from_roots(model[:, n]), from_roots(model[:, :n]), model[:, n + 1 :]


def assemble(initial: np.ndarray, steps: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.column_stack([to_roots(steps), to_roots(initial), rows])


def _filter(model: np.ndarray, record: Record) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    initial, P, rows = parts(model)
    table, taken = record.law.densities(rows, record.samples)
    foreseen = np.zeros(table.shape)
    return forward(table, foreseen, record.bounds, initial, P) + taken, table, foreseen, P


def score(model: np.ndarray, record: Record) -> float:
    return _filter(model, record)[0]


def expect(
    model: np.ndarray, record: Record, cuts: np.ndarray | None = None
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log-likelihood, the posterior, and the expected counts in each block between `cuts`."""
    log_likelihood, table, foreseen, P = _filter(model, record)
    cuts = record.bounds[[0, -1]] if cuts is None else cuts
    return log_likelihood, table, backward(table, foreseen, record.bounds, P, cuts)


def maximize(model: np.ndarray, law: Law, counts: np.ndarray, tally: np.ndarray) -> np.ndarray:
    return assemble(counts[:, -1], counts[:, :-1], law.maximize(model[:, len(model) + 1 :], tally))


def step(model: np.ndarray, record: Record) -> Fit:
    """One step of the Baum-Welch algorithm."""
    log_likelihood, posterior, (counts,) = expect(model, record)
    tally = record.law.tally(model[:, len(model) + 1 :], record.samples, posterior)
    return Fit(model, log_likelihood, counts, maximize(model, record.law, counts, tally))


def climb(
    fit: Fit, record: Record, cycles: int, tolerance: float = 0.02, goal: float = -np.inf
) -> Fit:
    """Take two steps, and leap on along their curve: SQUAREM (Varadhan and Roland, 2008).

    It gives up if the log-likelihood rises too slowly to reach a `goal`.
    """
    longest = 4.0
    for _ in range(0 if fit.settled else cycles):
        start, fit = fit, step(fit.following, record)
        first = fit.model - start.model
        bend = fit.following - fit.model - first
        steps_left = np.linalg.norm(first) / (np.linalg.norm(bend) + 1e-300)
        promise = steps_left * abs(fit.log_likelihood - start.log_likelihood)
        if (reach := min(steps_left, longest)) > 1.5 and promise > tolerance:
            leap = step(start.model + 2 * reach * first + reach**2 * bend, record)
            leap = step(leap.following, record)
            gained = leap.log_likelihood > fit.log_likelihood
            fit, longest = (leap, max(longest, 3 * reach)) if gained else (fit, max(2, reach / 3))
            if not gained:
                continue
        if (rise := fit.log_likelihood - start.log_likelihood) < tolerance:
            return fit._replace(settled=True)
        if fit.log_likelihood + _PATIENCE * rise < goal:
            break
    return fit


def race(starts: list[np.ndarray], record: Record, goal: float = -np.inf) -> Fit:
    """Climb a little from each start, drop the worse half, and so on until one is left."""
    fits, cycles = [step(step(start, record).following, record) for start in starts], 2
    # Steps are dear when there are many states, so fewer starts stay in the race.
    fits = sorted(fits, key=lambda fit: fit.merit)[-1 - 13_000 // len(starts[0]) ** 3 :]
    while len(fits) > 1:
        fits = [climb(fit, record, cycles, goal=goal) for fit in fits]
        fits = sorted(fits, key=lambda fit: fit.merit)[(len(fits) + 1) // 2 :]
        cycles *= 2
    return climb(fits[0], record, 100, goal=goal)


def search(record: Record, n: int, rng: np.random.Generator) -> Fit:
    """The best of some random starts, improved by moving states to where they are needed."""
    number = max(4, (48 if record.samples.ndim == 2 else 96) // max(n, 4))
    starts = []
    for k in range(number):
        # Half of the starts expect states that last, and the rest expect anything.
        steps = rng.exponential(size=(n, n)) ** 2 if k % 2 else 1 + 9 * n * np.eye(n)
        starts.append(assemble(np.ones(n), steps, record.law.guess(n, record.samples, rng)))
    best = race(starts, record)
    for _ in range(2 * n - 2):
        goal = best.log_likelihood if best.merit[0] else -np.inf
        rival = race(list(_moves(best, record, rng)), record, goal)
        if rival.merit <= (best.merit[0], best.log_likelihood + 0.5):
            return max(best, rival, key=lambda fit: fit.merit)
        best = rival
    return best


def _moves(fit: Fit, record: Record, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Delete a needless state, and split another (Ueda and others, 2000)."""
    n, rows = len(fit.model), parts(fit.model)[2]
    needless = by_need(fit, record)
    for rank, split in product(range(np.clip(24 // n, 1, 4)), range(n)):
        gone = needless[needless != split][rank % (n - 1)]
        model = keep(fit, record.law, np.where(np.arange(n) == gone, split, np.arange(n)))
        model[[gone, split], n + 1 :] = record.law.split(rows[split], rng)
        model[[gone, split], [split, gone]] *= rng.uniform(0.1, 1, 2)
        yield model


def by_need(fit: Fit, record: Record) -> np.ndarray:
    """The states, starting with the one whose outputs would be missed least."""
    shares = from_roots(np.sqrt(fit.visits))
    table = record.law.densities(parts(fit.model)[2], record.samples)[0] * shares
    rest = 1 - table / table.sum(axis=1, keepdims=True)
    return np.argsort(-np.log((rest + 1e-12) / (1 + 1e-12 - shares)).sum(axis=0))


def keep(fit: Fit, law: Law, states: np.ndarray | slice = slice(None)) -> np.ndarray:
    """A start with these states of the fit, in which nothing is ruled out."""
    steps = fit.counts[states, :-1][:, states] + 0.1
    rows = law.loosen(parts(fit.model)[2][states], np.sqrt(0.1 / (fit.visits.mean() + 1)))
    return assemble(fit.counts[states, -1] + 0.5, steps, rows)


def excerpt(record: Record, size: int) -> Record:
    """Stretches from all over a long record, with those that hold its rarest outputs."""
    if len(record.samples) <= 2 * size:
        return record
    cuts = record.cuts(len(record.samples) // 250)
    filled = np.flatnonzero(np.logical_or.reduceat(record.seen, cuts[:-1]))
    chosen = np.zeros(len(cuts) - 1, bool)
    chosen[filled[:: max(1, 250 * len(filled) // size)]] = True
    if record.samples.ndim == 2:
        for extreme in (np.fmax.reduceat(side * record.samples, cuts[:-1]) for side in (1, -1)):
            chosen[np.argsort(-extreme, axis=0)[:2]] = True
    return record.part(cuts, chosen)


def best_fit(record: Record, n: int, rng: np.random.Generator) -> tuple[Fit, float]:
    """The fit, and about how much log-likelihood would be lost with one state fewer."""
    size = max(SEARCHED_SAMPLES, 20 * n * (n + record.law.free))
    clear = 3 * chance_gain(record, n)
    while True:
        part = excerpt(record, size)
        fit, gain = search(part, n, rng), np.inf
        if n > 1:
            fewer = [np.delete(np.arange(n), state) for state in by_need(fit, part)[:3]]
            goal = fit.log_likelihood - clear
            rival = race([keep(fit, part.law, states) for states in fewer], part, goal)
            gain = fit.log_likelihood - rival.log_likelihood
        if part is record or (fit.merit[0] and gain > clear):
            break
        size *= 5  # This much of the record shows no clear use for every state.
    model = fit.model if part is record else keep(fit, record.law)
    return climb(step(model, record), record, MOST_CYCLES, 0.01), gain


def in_order(fit: Fit, law: Law) -> Fit:
    """The same fit, with the states in the order of their outputs."""
    order = law.order(parts(fit.model)[2])
    model, counts = fit.model[order], fit.counts[order]
    model[:, : len(order)], counts[:, :-1] = model[:, order], counts[:, order]
    return fit._replace(model=model, counts=counts)


def chance_gain(record: Record, n: int) -> float:
    """More than state `n` gains by fitting noise: the penalty of Hannan and Quinn (1979)."""
    return (2 * n - 2 + record.law.free) * np.log(np.log(len(record.samples) + 15))


def linear_refit(
    model: np.ndarray, record: Record, cuts: np.ndarray
) -> tuple[Callable[[np.ndarray], np.ndarray], np.ndarray]:
    """From a weight for each block to the fit with those weights, with no more passes of the data.

    New weights move one step of the algorithm by some push. Each later step moves on by the slope
    ``J`` times the move before, so that all the moves add up to the push times ``inv(I - J)``.
    Also returns that matrix's diagonal: about how much the hiding inflates each variance.
    """
    _, posterior, counts = expect(model, record, cuts)
    rows, blocks = parts(model)[2], [slice(*ends) for ends in pairwise(cuts)]
    tallies = np.array([record.law.tally(rows, record.samples[b], posterior[b]) for b in blocks])

    def following(weights: np.ndarray) -> np.ndarray:
        return maximize(
            model, record.law, *(np.tensordot(weights, x, 1) for x in (counts, tallies))
        )

    centre, slope = following(np.ones(len(counts))), np.empty((model.size, model.size))
    for k in range(model.size):
        nudged = model.copy()
        nudged.flat[k] += 1e-6
        slope[k] = (step(nudged, record).following - centre).ravel() / 1e-6
    onward = np.linalg.inv(np.eye(model.size) - slope)

    def refit(weights: np.ndarray) -> np.ndarray:
        return model + ((following(weights) - centre).ravel() @ onward).reshape(model.shape)

    return refit, onward.diagonal().reshape(model.shape)
