"""Entropy production from a path, without the upward bias of the plain formula.

The plain formula multiplies each net flow by a log-ratio taken from the same steps, so noise is
multiplied by itself and always adds. Here each block's flow meets log-ratios from other blocks.

With memory, the sum over steps between histories measures how far runs of ``order + 1`` states
differ from their reverses. The entropy of one step is that, less the same for runs of ``order``.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack

from markov_tools.core.errors import name_some
from markov_tools.core.paths import Paths
from markov_tools.core.seeds import Seed, random_generator
from markov_tools.engines.crossfit import EdgeTable, cross_fit, one_way_beyond_chance
from markov_tools.engines.flipping import marks
from markov_tools.engines.resistors import Resistors
from markov_tools.inference.blocks import effective_number
from markov_tools.inference.circulation import LINGERS, TOO_FEW, Circulation, circulate
from markov_tools.inference.estimates import estimate
from markov_tools.inference.intervals import Interval
from markov_tools.inference.resampling import check_probability
from markov_tools.inference.steps import Steps, read_steps
from markov_tools.inference.verdicts import SIGNIFICANT
from markov_tools.theory.stationary import stationary

_ONE_STRETCH = "one stretch holds nearly all the time, so its noise is unknown"


def estimate_entropy_production(
    paths: Paths,
    lag: int | None = None,
    level: float = 0.95,
    seed: Seed = None,
    *,
    order: int = 1,
    burn_in: int = 0,
) -> Interval:
    """Estimate the entropy production, with a confidence interval.

    The value is finite and corrected for sampling bias, so near equilibrium it can be slightly
    negative. It covers only what steps between these states show: hidden states can add more. To
    decide whether there is any current at all, `detailed_balance_test` has more power.

    Parameters
    ----------
    paths, lag, burn_in, order
        As for `detailed_balance_test`.
    level, seed
        As for `interval`.

    Returns
    -------
    Interval
        In nats a sample, or for `Jumps` in nats per unit of time. The upper limit is infinite if
        steps go one way only, more often than chance explains.

    Raises
    ------
    MarkovError
        If the states are overlapping pairs, the order is too high, or the `Counts` are too few.

    See Also
    --------
    entropy_production, entropy_bound, detailed_balance_test, select_order

    References
    ----------
    The correction and the limits are our own. For the quantity, see J. Schnakenberg, Rev. Mod.
    Phys. 48, 571 (1976), and E. Roldan and J. M. R. Parrondo, Phys. Rev. Lett. 105, 150607 (2010).

    Examples
    --------
    >>> ring = mt.models.ring()
    >>> found = mt.estimate_entropy_production(mt.simulate(ring, 50_000, seed=0), seed=0)
    >>> 0.05 < found.low < mt.entropy_production(ring) < found.high < 0.08
    True
    """
    check_probability(level, "level", 0.95)
    steps, rng = read_steps(paths, lag, burn_in, order), random_generator(seed)
    relaxing = steps.still_relaxing(rng)
    network = Resistors(steps.between_nodes, len(steps.counts), relaxing)
    # A cycle that was never closed can still carry about three steps in a record of this length.
    unseen = -np.log(1 - level) * np.log(steps.counts.total + 1) / steps.times.sum()
    if not len(network.tails):
        if len(steps.states) <= 2 and steps.order <= 2:
            note = "Two states form no cycle, so their steps show no entropy production."
            return steps.rate((0, 0, 0), level, note)
        note = "The observed steps form no cycle. The upper limit allows for an unseen one."
        return steps.rate((0, 0, unseen), level, note)

    steps, weights, notes = _settled(steps) if relaxing else (steps, np.ones(len(steps.counts)), [])
    weights *= steps.overlap / steps.counts.grain  # The scale of the paths' weights means nothing.
    (tails, heads, values), factors = steps.between_nodes, weights[steps.counts.pairs[0]]
    if relaxing or factors[0] != 1:
        network = Resistors((tails, heads, values * factors), len(steps.counts), relaxing)
    table = (steps.blocks.table * factors).tocsr()
    flow = circulate(network, steps, table, rng) if len(network.tails) else None
    if flow is None or effective_number(times := flow.merge @ (steps.times @ weights)) < 2:
        reason = TOO_FEW if flow is None else _ONE_STRETCH
        return steps.rate((np.nan, -np.inf, np.inf), level, *notes, f"Cannot tell: {reason}.")

    time, edges = times.sum(), _edge_table(flow, flow.merge @ table)
    value, low, high = cross_fit(edges, times / time, flow.apart, level) / time
    along, against = (values @ way / steps.counts.grain for way in (network.along, network.against))
    if one_way_beyond_chance(along, against):
        notes.append("Some frequent steps were never reversed, so the true value may be infinite.")
        high = np.inf
    # A reverse step that was never seen may be far rarer than half a step: by a nat, on average.
    # Allow for that, and for the standard error of the allowance. It may also be two nats more
    # common. Runs of three are mere chance.
    excess = ((along + against)[along * against == 0] * steps.overlap - 3).clip(0) / time
    high += excess.sum() + np.linalg.norm(excess) + unseen * (low == high)
    low = value - np.hypot(value - low, 2 * np.linalg.norm(excess))
    if doubt := _doubt(flow, low):
        notes.append(f"Cannot tell: {doubt}.")
        low, high = min(low, 0), np.inf
    return steps.rate((value, low, high), level, *notes, blocks=len(times))


def _settled(steps: Steps) -> tuple[Steps, np.ndarray, list[str]]:
    """Weights that give each state the share of the steps that it has in the long run."""
    chain = estimate(steps.counts, trim=True)
    notes = [
        "The paths end in other states than they start in, so this is the long-run value of the "
        "fitted chain, and holds only if they are Markov."
    ]
    if chain.dropped:
        notes.append(f"Trimmed {name_some(chain.dropped)}.")
    weights = stationary(chain) * chain.counts.total / chain.counts.departures
    return replace(steps, counts=chain.counts), weights, notes


def _edge_table(flow: Circulation, table: csr_array) -> EdgeTable:
    """The network's edges and, with memory, the histories themselves, which count against them."""
    steps, network, flows = flow.steps, flow.network, flow.rows
    along, against, signs = table @ network.along, table @ network.against, np.ones(flows.shape[1])
    if steps.order == 1:
        return EdgeTable(along, against, flows, network.variances, signs)
    rows, columns, _ = steps.counts.pairs
    own = np.arange(n := len(steps.counts))
    # Each step holds half of a visit to the history at either end. A palindrome has no direction.
    visits = (marks(rows, n) + marks(columns, n)) / 2
    firsts = np.flatnonzero(own < steps.mirrors)
    mirror = marks(steps.mirrors[firsts], n + 1)[:, :n]
    forwards, backwards = visits[:, firsts], visits @ mirror.T
    kinds_on_edge = (network.along + network.against).sum(axis=0)
    carried = (network.along - network.against).T @ (forwards - backwards)
    forwards, backwards = table @ forwards, table @ backwards
    return EdgeTable(
        csr_array(hstack([along, forwards])),
        csr_array(hstack([against, backwards])),
        np.hstack([flows, flows / kinds_on_edge @ carried]),
        np.append(network.variances, (forwards + backwards).sum(axis=0).clip(1e-12) / 4),
        np.append(signs, -np.ones(len(firsts))),
    )


def _doubt(flow: Circulation, low: float) -> str:
    """The reason, if any, why memory may have made this value out of nothing."""
    if flow.lingers and not flow.steps.markov_pvalue > SIGNIFICANT:
        return LINGERS
    fading, unchecked = flow.fades() if low > 0 else "", isinstance(flow.steps.data, list)
    return fading if fading and (unchecked or flow.steps.markov_pvalue < 0.01) else ""
