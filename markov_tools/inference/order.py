"""Chains with memory: fitting one, and choosing how far back it should look.

Give each sample the label of its *history*, the last few states. That path has no memory left, so
the ordinary estimate applies to it.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np

from markov_tools.core.errors import MarkovError, name_some, whole_number
from markov_tools.core.options import option
from markov_tools.core.paths import GAP, Coded, Paths, encode
from markov_tools.core.results import Result
from markov_tools.core.seeds import Seed
from markov_tools.core.wording import percent, plural
from markov_tools.engines.graph import class_numbers, leads_to
from markov_tools.engines.words import held_out_scores, number_words
from markov_tools.inference.absorption import never_left
from markov_tools.inference.blocks import (
    FEWEST_BLOCKS,
    MOST_BLOCKS,
    by_path,
    by_time,
    effective_number,
)
from markov_tools.inference.counts import Counts, count
from markov_tools.inference.estimates import Estimate, estimate
from markov_tools.theory.histories import HistoryChain

HIGHEST_ORDER = 30
MOST_UNREPEATED = 0.25  # The share of steps that may follow a history seen only once.
MOST_LOST = 0.1  # The share of steps that may be left out unless the user asks to trim.
CLEAR_GAIN = 2.5  # In standard errors.


class HistoryEstimate(HistoryChain):
    """A chain with memory, fitted to paths by ``estimate(paths, order=k)``.

    Every call of the theory takes it, and answers in the original states.

    Attributes
    ----------
    order, histories, matrix
        ``matrix[h, j]`` is the probability that ``histories[h]``, a tuple of `order` states with
        the oldest first, is followed by ``states[j]``. A one-way process also has shorter
        histories, for the starts of its paths.
    counts, log_likelihood
        The steps from one history to the next. A higher order always fits them better.
    dropped
        The states in which no kept history ends.
    base
        The first-order `Estimate` whose states are the histories.
    """

    def __init__(self, base: Estimate, seen: tuple[Hashable, ...]) -> None:
        kept = {history[-1] for history in base.states}
        weights = base.counts.departures
        super().__init__(base, tuple(s for s in seen if s in kept), np.where(weights, weights, 1))
        self.base, self._states_seen, self.order = base, seen, max(map(len, base.states))
        self.dropped = tuple(state for state in seen if state not in kept)
        lost = sum(len(history) == self.order for history in base.dropped)
        self.notes = (
            *[f"Left out {plural(lost, 'history', 'histories')} with no way on or back."][:lost],
            *[f"Dropped {name_some(self.dropped)}."][: len(self.dropped)],
        )

    @property
    def counts(self) -> Counts:
        return self.base.counts

    @property
    def log_likelihood(self) -> float:
        return self.base.log_likelihood

    def rebuilt(self, base: Estimate) -> "HistoryEstimate":
        """The same model round another estimate on the same histories."""
        return HistoryEstimate(base, self._states_seen)


def as_histories(coded: Coded, order: int, lag: int) -> Coded:
    """The paths, with each sample labelled by its last `order` states, or as many as there are."""
    numbers, words = _words(coded, order, lag, "order")
    # It does not matter how a state that is never left was reached, so give it one history.
    final = never_left(coded)[words[:, -1]]
    if final.any():
        words = np.where(final[:, None], words[:, -1:], words)
        words, place = np.unique(words, axis=0, return_inverse=True)
        numbers = np.append(place, GAP).astype(np.int32)[numbers]
    labels = [tuple(coded.states[code] for code in word if code != GAP) for word in words.tolist()]
    return coded._replace(codes=numbers, states=tuple(labels))


def _words(coded: Coded, order: int, lag: int, name: str, extra: int = 0) -> tuple[np.ndarray, ...]:
    starts, stops = coded.pieces()
    if (longest := (stops - starts).max(initial=0)) <= order * lag:
        raise MarkovError(
            f"{name}={order} is too high for these paths: it needs {order * lag + 1:,} samples in "
            f"a row, and the longest run has {longest:,}."
        )
    if order > HIGHEST_ORDER:
        raise MarkovError(f"{option(name, order)} is too high: the limit is {HIGHEST_ORDER}.")
    return number_words(coded.codes, coded.step_starts(lag), len(coded.states), order + extra, lag)


def refuse_if_unrepeated(steps: Counts, order: int, remedy: str = "") -> None:
    """Stop if so many histories were seen only once that a fit would just replay the paths."""
    visits = steps.departures[[len(history) == order for history in steps.states]]
    if (share := np.count_nonzero(visits == 1) / max(visits.sum(), 1)) > MOST_UNREPEATED:
        raise MarkovError(
            f"{option('order', order)} is too high for these data: {percent(share)} of the steps "
            "follow a history that was seen only once, so the fit would replay the paths. Choose "
            f"a lower order (select_order finds one), merge states, or record more.{remedy}"
        )


def estimate_with_memory(
    coded: Coded,
    order: int,
    lag: int,
    absorbing: Iterable[Hashable] = (),
    trim: bool = False,
    reducible: bool = False,
    reversible: bool = False,
) -> HistoryEstimate:
    """The fit behind ``estimate(paths, order=order)``."""
    if reversible:
        raise MarkovError("reversible=True fits first-order chains only. Leave out order.")
    # The states must be connected as the options say. Histories may then be trimmed without asking,
    # since the last one of a path often occurs nowhere else.
    plain = estimate(coded, lag, absorbing=absorbing, trim=trim, reducible=reducible)
    ends = [(state,) * order for state in plain.labels_at(np.flatnonzero(plain.select(absorbing)))]
    histories = as_histories(coded, order, lag)
    ends = [history for history in ends if history in histories.states]
    steps = count(histories._replace(weights=None), lag, absorbing=ends)
    rows, columns, _ = steps.pairs
    if reducible:
        numbers, lasting = class_numbers(steps.graph), steps.select(ends)
        lasting[rows[numbers[rows] == numbers[columns]]] = True
        histories = histories.restrict(steps.labels_at(leads_to(steps.graph, lasting).nonzero()[0]))
    else:
        remedy = f" To take the counts as they are, pass {option('reducible', True)}."
        refuse_if_unrepeated(steps, order, remedy)
    base = estimate(histories, lag, absorbing=ends, trim=not reducible, reducible=reducible)
    full = np.array([len(history) == order for history in steps.states])
    lost = steps.departures @ (full & ~steps.select(list(base.states))) / (steps.departures @ full)
    if lost > MOST_LOST and not trim:
        raise MarkovError(
            f"{option('order', order)} is too high for these data: {percent(lost)} of the steps "
            "follow histories that do not connect with the rest. Choose a lower order "
            f"(select_order finds one), or drop those steps with {option('trim', True)}."
        )
    return HistoryEstimate(base, coded.states)


@dataclass(frozen=True, eq=False, repr=False)
class OrderSelection(Result):
    """The result of `select_order`.

    Attributes
    ----------
    order
        The lowest order, from 1 up, that no higher one clearly beats.
    orders, scores
        The orders 0, 1, ..., and the held-out log-likelihood of each, in nats a step.
    errors
        The standard error of each score's difference from that of the chosen order.
    blocks
        The number of blocks that were held out in turn.
    """

    order: int
    orders: np.ndarray
    scores: np.ndarray
    errors: np.ndarray
    states: tuple[Any, ...]
    blocks: int
    notes: tuple[str, ...] = ()

    def _heading(self) -> str:
        return f"Order {self.order}, by held-out log-likelihood in nats a step"

    def _table(self) -> list[list[str]]:
        rows = [
            [str(k), f"{score:.4f}", f"{score - self.scores[self.order]:+.4f}", f"{error:.4f}"]
            for k, score, error in zip(self.orders, self.scores, self.errors, strict=True)
        ]
        rows[self.order][2:] = "chosen", ""
        return [["order", "score", "gain", "error"], *rows]


def select_order(
    paths: Paths, max_order: int = 4, seed: Seed = None, *, lag: int = 1, burn_in: int = 0
) -> OrderSelection:
    """Choose how many past states the next one depends on.

    Each block of the data is predicted from the others, and the choice is the lowest order that no
    higher one clearly beats. More data may show a longer memory: that of hidden states never ends.

    Parameters
    ----------
    paths, lag, burn_in
        As for `count`.
    max_order
        The highest order to try.
    seed
        Not used: all checks can be called alike, but this one draws no random numbers.

    Returns
    -------
    OrderSelection
        The ``.order``, and the ``.scores`` of the orders from 0 to `max_order`.

    Raises
    ------
    MarkovError
        If there are fewer than 64 steps, or no path has three samples.

    See Also
    --------
    estimate, markov_test, dwell_times, plots.order_scores

    References
    ----------
    D. J. C. MacKay and L. C. B. Peto, Natural Language Engineering 1, 289 (1995), for letting a
    rare history lean on a shorter one.

    Examples
    --------
    >>> mt.select_order("aabb" * 100).order
    2
    """
    asked = whole_number(max_order, "max_order", 1)
    coded = encode(paths, burn_in=burn_in)._replace(weights=None)
    counts, (starts, stops) = count(coded, lag), coded.pieces()
    highest = min(asked, max(int((stops - starts).max() - 1) // counts.lag, 2))
    numbers, words = _words(coded, highest, counts.lag, "max_order", extra=1)
    ends_step = np.append(words[:, -2] != GAP, False)
    blocks = [block[ends_step[block]] for block in np.split(numbers, _cuts(coded, counts))]
    sizes = np.array([len(block) for block in blocks])
    scores = held_out_scores(words, blocks, len(coded.states)) / sizes.sum()
    shares = sizes / sizes.sum()

    def gains_over(order: int) -> tuple[np.ndarray, np.ndarray]:
        gains = scores - scores[order]
        scatter = (gains - np.outer(gains.sum(axis=1), shares)) ** 2
        return gains.sum(axis=1), np.sqrt(scatter.sum(axis=1) / (1 - shares @ shares))

    def beaten(order: int) -> bool:
        gains, errors = gains_over(order)
        # Where the lower order is already certain, rounding can gain a steady trifle.
        return bool((gains > np.maximum(CLEAR_GAIN * errors, 2 / sizes.sum()))[order:].any())

    order = next(k for k in range(1, highest + 1) if not beaten(k))
    notes = []
    if not beaten(0):
        notes.append("Order 0 predicts about as well: these data show no dependence at all.")
    if highest < asked:
        notes.append(f"The paths are too short to try an order above {highest}.")
    elif order == highest:
        notes.append(
            "The highest order tried is the best, so the memory may be longer. Raise max_order, "
            "or look for hidden states with estimate_hidden."
        )
    orders, means, errors = np.arange(highest + 1), scores.sum(axis=1), gains_over(order)[1]
    return OrderSelection(order, orders, means, errors, coded.states, len(blocks), tuple(notes))


def _cuts(coded: Coded, counts: Counts) -> np.ndarray:
    """Where one block ends and the next begins: between paths if there are enough, else in time."""
    if effective_number(coded.steps(counts.lag)) >= FEWEST_BLOCKS:
        return by_path(coded, counts).cuts[1:-1]
    cuts = by_time(coded, counts, min(isqrt(counts.total // counts.lag) or 1, MOST_BLOCKS)).cuts
    if len(cuts) <= FEWEST_BLOCKS:
        steps = plural(counts.total, "step")
        raise MarkovError(f"With {steps}, there are too few to hold some out.")
    return cuts[1:-1]
