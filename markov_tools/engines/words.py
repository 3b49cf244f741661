"""The *words* of coded paths: runs of a few samples, each a fixed lag after the one before."""

from math import prod

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

# How many steps' worth of trust a history puts in the prediction of the next shorter one.
_TRUSTS = 2.0 ** np.arange(-3, 17)


def number_words(
    codes: np.ndarray, starts: np.ndarray, n: int, size: int, lag: int
) -> tuple[np.ndarray, np.ndarray]:
    """The number of the word that ends at each sample, and a row of codes for each word.

    Steps begin at the samples `starts`. A word that reaches back further than the steps do has -1
    in those places. A gap has the number -1.
    """
    follows = np.zeros(len(codes), bool)
    follows[starts + lag] = True
    letters, numbers = codes + 1, np.zeros(len(codes), np.int64)
    words = np.empty((1, 0), np.int32)
    while words.shape[1] < size:
        shape = [len(words)]  # Put as many older letters in front of each word as a number holds.
        while words.shape[1] + len(shape) <= size and prod(shape) * (n + 1) < 2**62:
            numbers += np.multiply(letters, prod(shape), dtype=np.int64)
            letters, shape = np.roll(letters, lag) * follows, [n + 1, *shape]
        kinds, numbers = _renumber(numbers, prod(shape))
        *older, rest = np.unravel_index(kinds, shape)
        words = np.column_stack([*np.subtract(older, 1), words[rest]])
    gaps = int(words[0, -1] < 0)  # The word of a gap is all -1, so it comes first.
    return numbers.astype(np.int32) - gaps, words[gaps:]


def _renumber(keys: np.ndarray, bound: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order, and the place of each key among them."""
    if bound > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    seen = np.bincount(keys) > 0  # Much quicker than sorting.
    return np.flatnonzero(seen), (seen.cumsum() - 1)[keys]


def look_like_pairs(rows: np.ndarray, columns: np.ndarray, n: int) -> bool:
    """Whether these steps are those of the words ``(x[t], x[t + 1])`` of a path that can turn back.

    Each step joins the second letter of one word to the first of the next, so the letters can be
    found without reading any label.
    """
    steps = np.array([rows, columns + n], np.int32)
    letters, letter = connected_components(csr_array((np.ones(len(rows)), steps), (2 * n, 2 * n)))
    seconds, firsts = np.split(letter.astype(np.int64), 2)
    words, mirrors = firsts * letters + seconds, seconds * letters + firsts
    forks = np.count_nonzero(np.bincount(firsts) > 1)
    turns_back = ((words[columns] == mirrors[rows]) & (rows != columns)).any()
    distinct = len(np.unique(words)) == n
    return bool(distinct and forks > 1 and turns_back and np.isin(mirrors, words).mean() > 0.8)


def held_out_scores(words: np.ndarray, blocks: list[np.ndarray], n: int) -> np.ndarray:
    """The log-likelihood of each block's last letters, as the other blocks predict them.

    Each block lists the numbers of its words. The result has a row for each order from 0 up. Each
    order starts from the prediction of the one below, and leaves it as far as the counts warrant.
    """
    tallies = [np.unique(block, return_counts=True) for block in blocks]
    word, times = map(np.concatenate, zip(*tallies, strict=True))
    block = np.arange(len(blocks)).repeat([len(seen) for seen, _ in tallies])
    times = times.astype(float)

    def elsewhere(kind: np.ndarray) -> np.ndarray:
        """How often words of the same kind occur in the other blocks."""
        here = [np.bincount(kind[seen], often)[kind[seen]] for seen, often in tallies]
        return np.bincount(kind[word], times)[kind[word]] - np.concatenate(here)

    history, chances, scores = np.zeros(len(words), np.int64), np.full(len(word), 1 / n), []
    for order in range(words.shape[1]):
        if order:
            history = _renumber(history * (n + 1) + words[:, -1 - order] + 1, len(words) * n)[1]
        whole = words[word, -1 - order] >= 0
        hits = elsewhere(_renumber(history * n + words[:, -1], len(words) * n)[1]) * whole
        tries = elsewhere(history) * whole
        blends = ((hits + trust * chances) / (tries + trust) for trust in _TRUSTS)
        chances = max(blends, key=lambda blend: times @ np.log(blend))
        scores.append(np.bincount(block, times * np.log(chances), len(blocks)))
    return np.array(scores)
