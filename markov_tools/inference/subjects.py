"""Do the subjects differ? A check for the report, where the Markov test fails."""

import numpy as np

from markov_tools.core.paths import Coded, Paths, encode
from markov_tools.core.seeds import Seed, random_generator
from markov_tools.engines.flipping import distances, random_signs, rank
from markov_tools.inference.blocks import effective_number
from markov_tools.inference.counts import count
from markov_tools.inference.residuals import ratio, residuals
from markov_tools.inference.verdicts import SIGNIFICANT, Verdict
from markov_tools.inference.windows import BlockedPaths, equal_windows

_FLIPS, _WINDOWS, _MOST_SUBJECTS, _FEWEST_MOVES = 499, 16, 500, 50
_KEPT = 0.6  # The share of a subject's agreement with itself that must outlast distance.
_TOO_FEW = "this needs two or more paths of at least 8 steps, and dozens of moves"
_FADING = (
    "each path resembles itself even half its length later, but less than it does sooner. Either "
    "the subjects differ, or their memory lasts that long"
)


def subjects_test(paths: Paths, seed: Seed = None, *, lag: int = 1) -> Verdict:
    """Test whether the paths have matrices of their own. The finding is ``"different"``.

    Memory makes the windows of a path agree, but less with distance. We ask for agreement at a
    quarter to a half of the paths' length, and for most of that to remain beyond that.
    """
    coded = encode(paths)
    lag = count(coded, lag).lag
    stepped, sizes = np.flatnonzero(coded.steps(lag)), np.diff(coded.bounds)
    chosen = stepped[:: 1 + (len(stepped) - 1) // _MOST_SUBJECTS]
    codes = coded.codes[np.isin(np.arange(len(sizes)), chosen).repeat(sizes)]
    weights = None if coded.weights is None else coded.weights[chosen]
    coded = Coded(codes, np.append(0, sizes[chosen].cumsum()), coded.states, weights)
    turns = equal_windows(coded, lag, _WINDOWS, tick=lag)[:-1]
    subjects = BlockedPaths(coded, count(coded, lag), coded.bounds[:-1], np.arange(len(chosen)))
    _, taken, chances = subjects.tally(turns, len(turns))
    excess = residuals(taken, chances)  # Each window has its own matrix, so drift does not count.
    excess = ratio(excess, np.sqrt((excess**2).sum(axis=(0, 1))))
    products, apart = excess @ excess.transpose(0, 2, 1), distances(taken.shape[1])
    far = 2 * apart >= len(apart)
    middle = (4 * apart >= len(apart)) & ~far
    if len(apart) < _WINDOWS / 2 or taken.sum() < _FEWEST_MOVES or not products[:, far].any():
        return Verdict.cannot_tell(_TOO_FEW, states=coded.states)

    # Residuals add up to 0 over the subjects, so few subjects partly repeat each other's noise.
    inflation = (1 - 1 / max(effective_number(coded.steps(lag)), 2)) ** -0.5
    signs, tests = random_signs(random_generator(seed), len(chosen), _FLIPS, len(apart)), []
    for contrast in (middle, far, far / far.sum() - _KEPT * middle / middle.sum()):
        flipped = inflation * np.einsum("sfw,sfw->f", signs @ (products * contrast), signs)
        statistic = float((products * contrast).sum())
        tests.append((rank(statistic, flipped), statistic, flipped))
    pvalue, statistic, flipped = max(tests, key=lambda test: test[:2])
    if max(tests[0][0], tests[1][0]) <= SIGNIFICANT < pvalue:
        return Verdict.cannot_tell(_FADING, states=coded.states)
    sentences = "The subjects differ (p).", "No evidence that the subjects differ (p)."
    details = {"statistic": statistic, "states": coded.states, "flipped": flipped}
    return Verdict.judge(pvalue, "different", *sentences, blocks=len(chosen), **details)
