"""Is the path Markov? A test of first order against second.

In a first-order chain, where a visit to a state goes next says nothing of where it came from. So
look at pairs of visits to one state: do those that came the same way also leave the same way more
often than they would if the exits were shuffled? The mean and variance under shuffling are known
exactly, however sparse the counts, which is where the textbook chi-square test goes wrong.
"""

import numpy as np
import scipy

from markov_tools.core.paths import GAP, Coded, Paths
from markov_tools.core.seeds import Seed
from markov_tools.engines.triples import excess_likeness, triples
from markov_tools.inference.absorption import never_left
from markov_tools.inference.counts import count
from markov_tools.inference.dwell import read_sequence
from markov_tools.inference.verdicts import SIGNIFICANT, Verdict


def markov_test(paths: Paths, lag: int = 1, seed: Seed = None, *, burn_in: int = 0) -> Verdict:
    """Test whether the next state depends on the previous one, given the present one.

    Subjects that follow different chains, or a chain that drifts, also show as memory.

    Parameters
    ----------
    paths, burn_in
        As for `count`; or one `Jumps` or a list, whose sequence of states is tested.
    lag
        The test uses every `lag`-th sample, as overlapping steps would not be independent.
    seed
        Not used: all tests can be called alike, but this one draws no random numbers.

    Returns
    -------
    Verdict
        Its conclusion is ``"memory"``, ``"no evidence"`` or ``"cannot tell"``. The statistic and
        its ``.degrees`` are those of a chi-square test; with ample counts they are Pearson's.

    Raises
    ------
    MarkovError
        If given `Counts`, which have lost the order of the steps.

    See Also
    --------
    dwell_times, select_order, implied_timescales

    References
    ----------
    T. W. Anderson and L. A. Goodman, Ann. Math. Statist. 28, 89 (1957), for ample counts. The form
    for sparse counts is our own, with the centring of G. J. Szekely and M. L. Rizzo, Ann. Statist.
    42, 2382 (2014).

    Examples
    --------
    >>> mt.markov_test("aabb" * 10).conclusion
    'memory'
    """
    coded = read_sequence(paths, lag, burn_in)[0]
    lag, n = count(coded, lag).lag, len(coded.states)  # Counting refuses a lag with no step.
    looks = np.insert(coded.codes, coded.bounds, GAP) if lag == 1 else _thinned(coded, lag)
    excess, degrees, visits = excess_likeness(n, *triples(looks, n))
    statistic = max(excess + max(degrees, 1), 0)
    pvalue = float(scipy.special.chdtrc(max(degrees, 1), statistic))
    if pvalue > SIGNIFICANT and (degrees < 0.02 or visits < 50):
        reason = "too few visits are to states that were reached and left in several ways"
        return Verdict.cannot_tell(reason, states=coded.states)
    at_lag = f" at lag {lag}" * (lag > 1)
    return Verdict.judge(
        pvalue,
        "memory",
        f"The paths are not one first-order Markov chain{at_lag} (p): the next state depends on "
        "the previous one too.",
        f"No second-order memory shows{at_lag} (p); weaker or longer memory may remain.",
        statistic=statistic,
        states=coded.states,
        degrees=max(degrees, 1),
    )


def _thinned(coded: Coded, lag: int) -> np.ndarray:
    """Every `lag`-th sample of each unbroken piece, with a gap between the pieces."""
    starts, stops = coded.pieces()
    lengths = watched = stops - starts
    # A path that stops on being absorbed is still there at the next look. That look counts only if
    # all other paths were watched as long, or the absorbed would be too many.
    absorbed = never_left(coded)[coded.codes[stops - 1]]
    if absorbed.all():
        watched = lengths + lag - 1
    elif lengths[~absorbed].min() == lengths.max():
        watched = np.minimum(lengths + lag - 1, lengths.max())
    looks = -(-watched // lag)
    ages = np.arange(looks.sum()) - (looks.cumsum() - looks).repeat(looks)
    places = np.minimum(starts.repeat(looks) + ages * lag, stops.repeat(looks) - 1)
    return np.insert(coded.codes[places], looks.cumsum(), GAP)
