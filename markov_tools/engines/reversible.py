"""The most likely chain that obeys detailed balance.

Of the steps between states ``i`` and ``j``, in either direction, such a chain expects the *share*
``q = expit(u[i] - u[j])`` to go from ``i`` to ``j``. The likelihood is concave in ``u``, and its
Hessian is a graph Laplacian, so Newton's method needs only a few eliminations.

The estimate is that of B. Trendelkamp-Schroer, H. Wu, F. Paul and F. Noe, "Estimation and
uncertainty of reversible Markov models", J. Chem. Phys. 143, 174101 (2015).
"""

import numpy as np
import scipy

from markov_tools.core.errors import MarkovError
from markov_tools.core.storage import Entries, assemble, suits_dense
from markov_tools.engines.elimination import eliminate
from markov_tools.engines.tallying import add_up


def reversible_counts(pairs: Entries, n: int) -> Entries:
    """The counts that the best reversible chain expects. They must be strongly connected."""
    rows, columns, values = pairs
    values = values.astype(float)
    mirrored = np.concatenate([rows, columns]), np.concatenate([columns, rows])
    tails, heads, totals = add_up(*mirrored, np.concatenate([values, values]), n)
    observed = np.zeros(len(totals))
    observed[np.searchsorted(tails * n + heads, rows * n + columns)] = values
    moving = tails != heads
    shares = fit_shares(tails[moving], heads[moving], observed[moving], totals[moving], n)
    observed[moving] = shares * totals[moving]
    return tails, heads, observed


def fit_shares(
    tails: np.ndarray, heads: np.ndarray, observed: np.ndarray, totals: np.ndarray, n: int
) -> np.ndarray:
    """The fitted share ``q`` of each arrow.

    Every edge is listed in both directions, in reading order. `observed` counts the steps along
    the arrow, and `totals` adds those against it.
    """
    expit, log_expit = scipy.special.expit, scipy.special.log_expit
    anchor = np.zeros(n)
    anchor[np.bincount(tails, totals, n).argmax()] = 1  # Only differences of u matter.
    tilt = np.zeros(len(tails))  # u[tail] - u[head]
    for _ in range(200):
        shares, against = expit(tilt), expit(-tilt)
        gradient = np.bincount(tails, observed * against - (totals - observed) * shares, n)
        hessian = assemble(tails, heads, totals * shares * against, n, suits_dense(n, len(tails)))
        change = eliminate(hessian, anchor).solve(gradient)
        step = change[tails] - change[heads]
        largest = abs(step).max(initial=0)
        if largest < 1e-6:  # Convergence is quadratic, so this last step leaves about 1e-12.
            return expit(tilt + step)
        # A long step can overshoot. One below 1/2 changes the curvature too little for that.
        while largest > 0.5 and observed @ (log_expit(tilt + step) - log_expit(tilt)) < 0:
            step, largest = step / 2, largest / 2
        tilt += step * min(1, 10 / largest)
    raise MarkovError("The reversible fit did not converge. Use the plain estimate instead.")
