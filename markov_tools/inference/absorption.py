"""Counting at a lag above 1, when paths stop because they are absorbed.

A step at lag 5 looks at a *window* of five samples after its start. A path that stops on being
absorbed cuts its last windows short, so they are filled up: it stays where it is. But a path that
is only no longer watched (*censored*) cuts windows short too, and those are lost. The absorbed
would then be too many, so each is weighted by the chance that its window would have been watched
to the end. That gives the Kaplan-Meier estimate of absorption within one lag.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from markov_tools.core.errors import MarkovError, name_some
from markov_tools.core.paths import Coded
from markov_tools.core.storage import Entries
from markov_tools.engines.tallying import count_pairs


class Endings(NamedTuple):
    """``windows[start, end][k - 1]`` counts windows from `start` that ended after ``k`` samples.

    `end` is one of the `absorbing` states, or None for windows that were censored.
    """

    absorbing: tuple[Any, ...]
    windows: dict[tuple[Any, Any], np.ndarray]


def named(labels: Any, states: tuple[Any, ...]) -> tuple[Any, ...]:
    """A list of labels, a single one or None, as a tuple."""
    if labels is None:
        return ()
    single = isinstance(labels, str) or not isinstance(labels, Iterable)
    return (labels,) if single or (isinstance(labels, tuple) and labels in states) else (*labels,)


def never_left(coded: Coded) -> np.ndarray:
    """Mask of the states that no path was seen to leave."""
    n = len(coded.states)
    rows, columns, _ = count_pairs([(coded.codes, coded.bounds)], n, 1)
    return np.bincount(rows[rows != columns], minlength=n) == 0


def endings_of(coded: Coded, absorbing: Iterable[Hashable], lag: int) -> Endings:
    """Count the windows that are absorbed or censored, by how soon that happens."""
    absorbing, n = named(absorbing, coded.states), len(coded.states)
    if lag == 1 or not absorbing:
        return Endings((), {})
    final = _mask(coded.states, absorbing)
    if (left := np.flatnonzero(final & ~never_left(coded))).size:
        labels = name_some([coded.states[code] for code in left])
        raise MarkovError(f"{labels} cannot be absorbing: the paths leave it.")
    starts, stops, stays = _final_stays(coded, final)
    lasts, weights = stops - np.maximum(stays, 1), coded.weight_at(starts)
    ends = np.where(stays > 0, coded.codes[lasts], n)
    reach = np.minimum(lasts - starts, lag - (stays == 0))
    piece = np.arange(len(reach)).repeat(reach)
    ahead = np.arange(reach.sum()) - (reach.cumsum() - reach)[piece]
    cells = coded.codes[lasts[piece] - ahead - 1] * np.int64(n + 1) + ends[piece]
    cells, kind = np.unique(cells, return_inverse=True)
    table = np.bincount(kind * lag + ahead, weights[piece], len(cells) * lag).reshape(-1, lag)
    label = [*coded.states, None]
    keys = [(label[cell // (n + 1)], label[cell % (n + 1)]) for cell in cells.tolist()]
    return Endings(absorbing, dict(zip(keys, table, strict=True)))


def add_endings(parts: Sequence[Endings | None], weight: float = 1) -> Endings | None:
    """The endings of the sum of several counts. Only a state that all call absorbing is so."""
    known = [part for part in parts if part is not None]
    if not known:
        return None
    windows: dict[tuple[Any, Any], np.ndarray] = {}
    for part in known:
        for key, numbers in part.windows.items():
            windows[key] = windows.get(key, 0) + weight * numbers
    shared = [end for end in known[0].absorbing if all(end in part.absorbing for part in known)]
    return Endings(tuple(shared), windows)


def stay_absorbed(coded: Coded, endings: Endings | None, lag: int) -> Coded:
    """The paths, with each absorbed one drawn out until every window that reaches it is full."""
    if endings is None or not endings.absorbing:
        return coded
    _, stops, stays = _final_stays(coded, _mask(coded.states, endings.absorbing))
    places = stops.repeat(np.where(stays > 0, np.maximum(lag - stays, 0), 0))
    codes = np.insert(coded.codes, places, coded.codes[places - 1])
    return coded._replace(
        codes=codes, bounds=coded.bounds + places.searchsorted(coded.bounds, side="right")
    )


def allow_for_censoring(pairs: Entries, states: tuple[Any, ...], endings: Endings) -> Entries:
    """The counts, with each absorbed window weighted by its chance of not being censored."""
    rows, columns, values = pairs
    final, windows = _mask(states, endings.absorbing), endings.windows
    survivors = np.bincount(rows, values * ~final[columns], len(states))
    corrected = values.astype(float)
    for k in np.flatnonzero(final[columns] & ~final[rows]):
        start, end = states[rows[k]], states[columns[k]]
        if (start, None) in windows and (start, end) in windows:
            censored = windows[start, None]
            absorbed = sum(windows.get((start, each), 0) for each in endings.absorbing)
            later = (absorbed + censored)[::-1].cumsum()[::-1] - absorbed
            at_risk = survivors[rows[k]] + later
            kept = 1 - censored / np.where(at_risk > 0, at_risk, 1)
            watched = np.maximum(kept, 1e-9)[::-1].cumprod()[::-1]
            corrected[k] *= np.average(watched, weights=windows[start, end])
    return rows, columns, values if np.array_equal(corrected, values) else corrected


def _mask(states: tuple[Any, ...], labels: tuple[Any, ...]) -> np.ndarray:
    return np.array([state in labels for state in states], bool)


def _final_stays(coded: Coded, final: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each piece starts and stops, and how many of its samples are absorbed."""
    starts, stops = coded.pieces()
    absorbed = np.flatnonzero(np.append(final, False)[coded.codes])
    return starts, stops, absorbed.searchsorted(stops) - absorbed.searchsorted(starts)
