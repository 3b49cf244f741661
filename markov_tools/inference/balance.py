"""Is the current real? A test of detailed balance that does not assume independent steps.

A real current turns the same way in every block of the data, and noise does not. So compare the
size of the total circulation with the sizes that come from reversing blocks at random.
"""

import numpy as np

from markov_tools.core.errors import whole_number
from markov_tools.core.paths import Paths
from markov_tools.core.seeds import Seed, random_generator
from markov_tools.engines.flipping import pvalues
from markov_tools.engines.resistors import Resistors
from markov_tools.inference.circulation import LINGERS, TOO_FEW, circulate
from markov_tools.inference.resampling import check_probability
from markov_tools.inference.steps import Steps, read_steps
from markov_tools.inference.verdicts import SIGNIFICANT, Verdict


def detailed_balance_test(
    paths: Paths,
    lag: int | None = None,
    seed: Seed = None,
    *,
    order: int = 1,
    burn_in: int = 0,
    false_discovery_rate: float = 0.05,
    flips: int = 1_999,
) -> Verdict:
    """Test whether the paths carry a net current round some cycle of states.

    The test is valid for stationary paths of any process, and for any starts of one chain. A large
    p-value does not prove equilibrium: a current may be too weak to show, or run within a state.

    Parameters
    ----------
    paths
        One path or a list of several; one `Jumps` or a list; or a list of eight or more `Counts`,
        each from its own paths or from its own long stretch of time.
    lag, burn_in, seed
        As for `count` and `simulate`.
    order
        Look at steps between histories of this many states, which can show a hidden current.
    false_discovery_rate
        The share of ``.edges`` that may be noise, on average.
    flips
        The number of random choices of signs. The smallest p-value is ``1 / (flips + 1)``.

    Returns
    -------
    Verdict
        Its conclusion is ``"current"``, ``"no evidence"``, ``"no cycle"`` or ``"cannot tell"``.
        The statistic is the squared size of the total circulation, where noise averages 1.
        ``.edges`` holds the ``(from, to)`` pairs, of states or of histories, with a clear flow.

    Raises
    ------
    MarkovError
        If the states are overlapping pairs, the order is too high, or the `Counts` are too few.

    See Also
    --------
    estimate_entropy_production, steps_to_detect, currents

    References
    ----------
    The test is our own. It builds on J. Hemerik, J. J. Goeman and L. Finos, J. R. Stat. Soc. B 82,
    841 (2020), for flipping signs; D. J. Wilson, PNAS 116, 1195 (2019), for combining p-values;
    and Y. Benjamini and Y. Hochberg, J. R. Stat. Soc. B 57, 289 (1995), for choosing edges.

    Examples
    --------
    >>> result = mt.detailed_balance_test(mt.simulate(mt.models.ring(), 5_000, seed=0), seed=0)
    >>> result
    The paths carry a current (p <= 0.0005): detailed balance is broken.
    >>> sorted(result.edges)
    [(0, 1), (1, 2), (2, 0)]
    """
    check_probability(false_discovery_rate, "false_discovery_rate", 0.05)
    flips, rng = whole_number(flips, "flips", 999), random_generator(seed)
    steps = read_steps(paths, lag, burn_in, order)
    network = Resistors(steps.between_nodes, len(steps.counts), steps.still_relaxing(rng))
    if not len(network.tails):
        verdict = (
            "The observed steps form no loop of three or more states, so no cycle can carry a "
            "current (p = 1); this does not show that the system is in equilibrium."
        )
        return Verdict("no cycle", verdict, 1.0, 0.0, steps.states)
    if (flow := circulate(network, steps, steps.blocks.table, rng)) is None:
        return Verdict.cannot_tell(TOO_FEW, states=steps.states)

    sizes = flow.flipped_sizes(flips, rng)
    # Judge each way of looking by its own p-value, and combine them so that the smallest leads.
    own = np.array([pvalues(each) for each in sizes])
    pvalue = float(pvalues((1 / own).sum(axis=0))[0])
    doubt = LINGERS if flow.lingers else pvalue <= SIGNIFICANT and flow.fades()
    if doubt and not _first_order(steps, pvalue):
        return Verdict.cannot_tell(doubt, states=steps.states)
    best = sizes[own[:, 0].argmin()]
    return Verdict.judge(
        pvalue,
        "current",
        "The paths carry a current (p): detailed balance is broken.",
        "No current stands out from noise (p); a weak or hidden one may remain.",
        statistic=float(best[0]),
        states=steps.states,
        notes=steps.notes,
        blocks=len(flow.apart),
        flipped=best[1:],
        edges=flow.clear_steps(false_discovery_rate) if pvalue <= SIGNIFICANT else (),
    )


def _first_order(steps: Steps, pvalue: float) -> bool:
    """Whether no memory shows, where any that could fake this p-value would have."""
    too_short = steps.lengths @ steps.lengths < 4 * steps.counts.lag * steps.lengths.sum()
    if too_short or steps.order > 1 or 0.002 < pvalue <= SIGNIFICANT:
        return False
    return steps.markov_pvalue > SIGNIFICANT
