"""Measuring noise by fitting again and again.

Give each block of the data a random weight, fit the model again, and see how far a statistic
moves. Each such fit is a *replicate*. No weight is ever zero, so no state ever vanishes. This is
Rubin's Bayesian bootstrap, applied to blocks.
"""

import sys
from collections.abc import Callable, Iterable
from itertools import pairwise
from math import isqrt
from typing import Any, NamedTuple, TypeVar

import numpy as np

from markov_tools.core.errors import MarkovError
from markov_tools.core.paths import Coded, Paths, first_of, split, stated
from markov_tools.core.records import Jumps, Timed
from markov_tools.core.storage import Entries
from markov_tools.engines import bootstrap
from markov_tools.inference.blocks import FEWEST_BLOCKS, MOST_BLOCKS, Observed, by_path, by_time
from markov_tools.inference.counts import Counts

PATIENCE = 3  # Seconds before a progress bar appears.
FEWEST_DRAWN_PATHS = 5
TOO_FEW = "Cannot tell: there are too few steps to measure the noise."
ONE_TABLE = (
    "A single table cannot show how paths differ, so this assumes that all its steps come from one "
    "chain, with no memory."
)
Item = TypeVar("Item")


class Replicates(NamedTuple):
    """How to vary a fit: ``refit(draw)`` is one replicate, for each of `draws`.

    A fitted model that has a method ``replicates(number, level, rng)`` returns one of these, and
    `interval` then has no need to call the estimator again.

    Attributes
    ----------
    draws
        Empty if the noise cannot be measured. `notes` then says why.
    blocks
        The number of independent parts of the data.
    stretch
        The factor by which the draws overstate the noise, to allow for few blocks.
    probes
        More draws, which are not random, and whose statistics the limits must cover too.
    blind
        Nothing is known of the model, so a value that never varies may still be uncertain.
    wants_more
        By default there should be more draws: they cost little, or one odd subject gives them a
        long tail, in which the last few would set the limit.
    """

    refit: Callable[[Any], Any]
    draws: Iterable[Any]
    blocks: int
    stretch: float = 1.0
    notes: tuple[str, ...] = ()
    probes: Iterable[Any] = ()
    blind: bool = False
    wants_more: bool = False


def reweighted(
    refit: Callable[[np.ndarray], Any],
    sizes: np.ndarray,
    number: int,
    level: float,
    rng: np.random.Generator,
) -> Replicates:
    """Replicates of a fit that takes a weight for each block. `sizes` is their amounts of data.

    No weights lead beyond the most extreme block. So with fewer than about eight, it is better to
    take the weights to the power ``1 / stretch``, and to stretch the fitted parameters instead.
    """
    shares = np.asarray(sizes) / np.sum(sizes)
    if (blocks := int(np.count_nonzero(shares))) < 2:
        return Replicates(refit, (), blocks, notes=(TOO_FEW,))
    stretch = bootstrap.widening(shares, level)
    weights = bootstrap.stretched(bootstrap.random_weights(shares, number, rng), stretch)
    return Replicates(refit, (weights / (shares @ weights)).T, blocks, stretch)


def recounted(
    refit: Callable[[Entries], Any],
    data: Observed,
    counts: Counts,
    number: int,
    level: float,
    rng: np.random.Generator,
) -> Replicates:
    """Replicates of a fit that takes counts: of whole paths if there are several, else of time."""
    blocks = None if isinstance(data, Coded) and len(data.bounds) == 2 else by_path(data, counts)
    if blocks is None or (isinstance(data, Coded) and len(blocks.noise) < 2):
        stretches = min(MOST_BLOCKS, isqrt(round(counts.total / counts.grain)))
        blocks, more = by_time(data, counts, max(stretches, 1)), False
        if len(blocks.noise) < FEWEST_BLOCKS:
            return Replicates(refit, (), len(blocks.noise), notes=(TOO_FEW,))
    else:
        more = bootstrap.has_odd_block(blocks.table) if len(blocks.noise) > 1 else len(counts) <= 20
    single, (rows, columns, values) = len(blocks.noise) == 1, counts.pairs
    stretch = 1 if single else bootstrap.widening(blocks.shares, level, blocks.noise)
    factors = bootstrap.varied_counts(blocks.table, rows, counts.grain, stretch, number, rng)
    draws = ((rows, columns, values * factor) for factor in factors)
    notes = (ONE_TABLE,) * single
    return Replicates(refit, draws, len(blocks.noise), stretch, notes, wants_more=more)


def redrawn(
    fit: Callable[..., Any],
    paths: Paths,
    weights: Any,
    number: int,
    level: float,
    rng: np.random.Generator,
) -> Replicates:
    """Replicates of any estimator at all: call it on paths that are drawn with replacement."""
    if isinstance(first_of(paths), Timed | Counts) or np.ndim(first_of(paths)) == 2:
        parts = list(paths) if isinstance(paths, list | tuple) else [paths]
    else:
        parts = split(paths)
    weights, notes = stated(paths, "weights", weights), []
    owners = np.arange(len(parts))
    if len(parts) < FEWEST_DRAWN_PATHS and not isinstance(parts[0], Counts):
        notes += ["With so few paths, this assumes that they share one model."] * (len(parts) > 1)
        samples = sum(map(len, parts))
        length = samples // min(MOST_BLOCKS, isqrt(samples))
        cut = [_stretches(part, max(round(len(part) / length), 1)) for part in parts]
        parts = [stretch for stretches in cut for stretch in stretches]
        owners = owners.repeat(list(map(len, cut)))

    def refit(chosen: np.ndarray) -> Any:
        options = {} if weights is None else {"weights": np.asarray(weights)[owners[chosen]]}
        return fit([parts[k] for k in chosen], **options)

    if len(parts) < FEWEST_DRAWN_PATHS:
        return Replicates(refit, (), len(parts), notes=(TOO_FEW,))
    # Drawing fewer than there are makes the noise as large as Student's t asks.
    drawn = max(round((len(parts) - 1) / bootstrap.student_factor(len(parts) - 1, level) ** 2), 1)
    draws = rng.permutation(np.arange(number * drawn) % len(parts)).reshape(number, drawn)
    return Replicates(refit, draws, len(parts), np.sqrt(len(parts) / drawn), (*notes,), blind=True)


def _stretches(path: Any, number: int) -> list[Any]:
    cuts = np.linspace(0, len(path), number + 1).astype(int)
    spans = [slice(start, stop + 1) for start, stop in pairwise(cuts)]
    if not isinstance(path, Timed):
        return [path[span] for span in spans]
    cut = [type(path)(path.times[span], path.states[span], unit=path.unit) for span in spans]
    if isinstance(path, Jumps):
        cut[-1] = Jumps(cut[-1].times, cut[-1].states, path.end, unit=path.unit)
    return cut


def check_probability(value: object, name: str, example: float) -> None:
    """Refuse a level such as 95, which should be 0.95."""
    if not (isinstance(value, float | np.floating) and 0 < value < 1):
        raise MarkovError(f"{name} must lie between 0 and 1, such as {example}, not {value!r}.")


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Show a progress bar if the loop lasts long, in a terminal or a notebook but not in a log."""
    from tqdm import tqdm

    # None asks whether it is a terminal. Left unsaid, it lets the book's build set TQDM_DISABLE.
    options: dict[str, Any] = {} if "ipykernel" in sys.modules else {"disable": None}
    return tqdm(items, description, total, leave=False, delay=PATIENCE, **options)
