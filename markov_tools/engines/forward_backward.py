"""The loops of a hidden Markov model (Rabiner, 1989).

Every table has a row for each sample and a column for each hidden state. Path ``k`` fills the rows
``bounds[k]:bounds[k + 1]``, and no path is empty. Tables are made outside the loops, since NumPy
asks for large pages of memory, which are quicker to fill.
"""

import numpy as np

from markov_tools.core.compiled import kernel

# No chance is taken as less than this, so that no product of chances underflows.
LEAST_CHANCE = 1e-100
_NEGLIGIBLE = 1e-16  # A smaller share of a sum is lost in rounding, and need not be added.
_MANY = 12  # From this many states on, it is quicker to add whole rows, and skip the unlikely.


@kernel
def forward(
    table: np.ndarray, foreseen: np.ndarray, bounds: np.ndarray, initial: np.ndarray, P: np.ndarray
) -> float:
    """Turn each sample's densities into the chances of the states, given the samples up to it.

    Adds to zeros the same chances as `foreseen` from the sample before. Gives the log-likelihood.
    """
    n, faint = len(P), _NEGLIGIBLE * P.min()
    log_likelihood, product = 0.0, 1.0
    for k in range(len(bounds) - 1):
        foreseen[bounds[k]] = initial
        for t in range(bounds[k], bounds[k + 1]):
            total = 0.0
            for i in range(n):
                table[t, i] = foreseen[t, i] * max(table[t, i], LEAST_CHANCE)
                total += table[t, i]
            scale = 1 / total
            if t + 1 < bounds[k + 1] and n >= _MANY:
                for i in range(n):
                    share = table[t, i] * scale
                    if share > faint:
                        for j in range(n):
                            foreseen[t + 1, j] += share * P[i, j]
            elif t + 1 < bounds[k + 1]:
                for j in range(n):
                    chance = 0.0
                    for i in range(n):
                        chance += table[t, i] * P[i, j]
                    foreseen[t + 1, j] = chance * scale
            for i in range(n):
                table[t, i] *= scale
            product *= total
            if product < LEAST_CHANCE:  # A logarithm at every sample would double the time.
                log_likelihood, product = log_likelihood + np.log(product), 1.0
    return log_likelihood + np.log(product)


@kernel
def backward(
    table: np.ndarray, foreseen: np.ndarray, bounds: np.ndarray, P: np.ndarray, cuts: np.ndarray
) -> np.ndarray:
    """Turn the table that `forward` left into the chances of the states, given the whole path.

    Returns for each block ``cuts[b]:cuts[b + 1]`` the expected steps from ``i`` to ``j``, and in a
    last column the expected number of paths that start in ``i``.
    """
    n, block, into = len(P), len(cuts) - 2, P.T.copy()
    counts, revision, after = np.zeros((block + 1, n + 1, n)), np.empty(n), np.zeros(n)
    for k in range(len(bounds) - 2, -1, -1):
        for t in range(bounds[k + 1] - 1, bounds[k] - 1, -1):
            while t < cuts[block]:
                block -= 1
            if t + 1 == bounds[k + 1]:
                continue
            for j in range(n):
                revision[j] = table[t + 1, j] / foreseen[t + 1, j]
            if n >= _MANY:
                for j in range(n):
                    if table[t + 1, j] > _NEGLIGIBLE:
                        factor = revision[j]
                        for i in range(n):
                            counts[block, j, i] += table[t, i] * factor
                            after[i] += into[j, i] * factor
                for i in range(n):
                    table[t, i], after[i] = table[t, i] * after[i], 0
            else:
                for i in range(n):
                    before, total = table[t, i], 0.0
                    for j in range(n):
                        counts[block, j, i] += before * revision[j]
                        total += P[i, j] * revision[j]
                    table[t, i] = before * total
        for i in range(n):
            counts[block, n, i] += table[bounds[k], i]
    counts[:, :n] *= into
    return counts.transpose(0, 2, 1)


@kernel
def viterbi(
    table: np.ndarray, bounds: np.ndarray, initial: np.ndarray, P: np.ndarray
) -> np.ndarray:
    """The most likely hidden paths. The chances and densities come as logarithms."""
    n, path = len(P), np.empty(len(table), np.int64)
    for k in range(len(bounds) - 1):
        table[bounds[k]] += initial
        for t in range(bounds[k] + 1, bounds[k + 1]):
            for j in range(n):
                best = -np.inf
                for i in range(n):
                    best = max(best, table[t - 1, i] + P[i, j])
                table[t, j] += best
        for t in range(bounds[k + 1] - 1, bounds[k] - 1, -1):
            if t + 1 < bounds[k + 1]:
                for i in range(n):
                    table[t, i] += P[i, path[t + 1]]
            path[t] = table[t].argmax()
    return path


@kernel
def gaussian_table(
    table: np.ndarray, samples: np.ndarray, means: np.ndarray, deviations: np.ndarray
) -> float:
    """Add to zeros the log densities less each row's largest, and sum those. NaN is a gap."""
    n, taken = len(means), 0.0
    means, deviations = means.T.copy(), deviations.T.copy()  # States side by side run in SIMD.
    heights, scales = -np.log(deviations * np.sqrt(2 * np.pi)), np.sqrt(0.5) / deviations
    for t in range(len(samples)):
        for c in range(samples.shape[1]):
            x = samples[t, c]
            if not np.isnan(x):
                for i in range(n):
                    table[t, i] += heights[c, i] - ((x - means[c, i]) * scales[c, i]) ** 2
        largest = table[t, 0]
        for i in range(n):
            largest = max(largest, table[t, i])
        for i in range(n):
            table[t, i] = max(table[t, i] - largest, -230.0)  # Lower ones make exp slow.
        taken += largest
    return taken


@kernel
def gaussian_moments(samples: np.ndarray, posterior: np.ndarray, means: np.ndarray) -> np.ndarray:
    """For each state and column, the weighted sums of the powers 0, 1, 2 of sample less mean."""
    moments = np.zeros((len(means), means.shape[1], 3))
    for i, c in np.ndindex(means.shape):
        weight = first = second = 0.0
        for t in range(len(samples)):
            offset = samples[t, c] - means[i, c]
            if not np.isnan(offset):
                weight += posterior[t, i]
                first += posterior[t, i] * offset
                second += posterior[t, i] * offset**2
        moments[i, c] = weight, first, second
    return moments
