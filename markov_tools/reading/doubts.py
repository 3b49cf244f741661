"""No column that could change the reading is ignored: if one has no role, we ask about it."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.wording import listing, quote
from markov_tools.reading.cells import is_number, split_path
from markov_tools.reading.columns import each, refuse, sample, to_floats
from markov_tools.reading.layout import HEAD_ROWS
from markov_tools.reading.roles import COUNT, COUNTER, DURATION, Roles, named

_LIKE_ID = re.compile(r".*[ .-]id|(visitor|client|account|device|cookie|member)(id)?")
_DOUBTS = {
    "id": "may tell subjects apart",
    "time": "runs steadily, and may be the clock",
    "weight": "may say how often each row occurs",
    "spells": "may say how long each stay lasts",
    "pairs": "holds the same labels as the states, so each row may be a step",
}


def ask_about_columns(roles: Roles, subjects: np.ndarray) -> None:
    for role, column, answer in _doubts(roles, subjects):
        cells = listing(dict.fromkeys(sample(roles.cells[column])), 3)
        raise MarkovError(
            f"{roles.table.name}: column {quote(column)} ({cells}) {_DOUBTS[role]}. If so, give "
            f"{option(role, answer)}; if not, {option(role, 'none')}."
        )


def _doubts(roles: Roles, subjects: np.ndarray) -> Iterator[tuple[str, str, str]]:
    """A role that the user has not spoken of, a column that may have it, and how to say so."""
    options, cells, shape, free = roles.options, roles.cells, roles.shape, roles.free
    numeric = roles.holding(free)
    if shape in ("wide", "split", "pairs") and options.weight is None and not roles.weight:
        listed_once = shape == "pairs" and not cells.duplicated(roles.state).any()
        for c in numeric if listed_once else named(numeric, COUNT):
            if not _counts_up(np.diff(to_floats(cells[c]))) or named([c], COUNT):
                yield "weight", c, c
    if shape in ("long", "spells") and options.id is None and not (roles.id and roles.time):
        calendar = named(free, COUNTER) if roles.time else []
        yield from (("id", c, c) for c in free if c not in calendar and _splits(cells[c], subjects))
    if shape == "long" and options.time is None and not roles.time:
        yield from (("time", c, c) for c in numeric if _may_be_clock(cells[c], subjects))
        yield from (("spells", c, c) for c in named(numeric, DURATION) if options.spells is None)
    if shape == "long" and not (
        options.pairs or options.jumps or options.visits or roles.state[1:]
    ):
        state, pair = roles.state[0], roles.named_pair(roles.state + free)
        if state in pair and roles.share_labels(*pair):
            yield "pairs", pair[pair[0] == state], ",".join(pair)
        # Rows with a time are samples, and the user who named the states saw the rest.
        for c in free if options.state is None and not roles.time else ():
            same = roles.labels(c) == roles.labels(state)  # Small numbers overlap by chance.
            if same or (c not in numeric and roles.share_labels(state, c)):
                yield "pairs", c, f"{state},{c}"


def _splits(column: pd.Series, subjects: np.ndarray) -> bool:
    """Whether a column divides the subjects further: in blocks (aabb), or in rotation (abab)."""
    for rows in (slice(HEAD_ROWS), slice(None)):  # Most columns fail on their first rows.
        values, distinct = pd.factorize(column.iloc[rows])
        codes, keys = pd.factorize((subjects[rows] * np.int64(len(distinct)) + values)[values >= 0])
        in_blocks = (np.diff(codes) >= 0).all()
        in_rotation = (codes == np.arange(len(codes)) % max(len(keys), 1)).all()
        in_turns = len(codes) >= 2 * len(keys) and (in_blocks or in_rotation)
        if not (in_turns or named([str(column.name)], _LIKE_ID)):
            return False
    return subjects.max() + 1 < len(keys) < len(codes)


def _is_even(changes: np.ndarray) -> np.ndarray:
    return np.isclose(changes, np.median(changes), rtol=0.01, atol=0) & (changes != 0)


def _counts_up(changes: np.ndarray) -> bool:
    """Whether numbers rise evenly, so that going by them would change nothing."""
    return len(changes) > 0 and changes[0] > 0 and bool(_is_even(changes).all())


def _may_be_clock(column: pd.Series, subjects: np.ndarray) -> bool:
    """Whether the numbers go one way, count up and start again, or are an even clock shuffled."""
    for rows in (slice(HEAD_ROWS), slice(None)):
        cells = column.iloc[rows]
        if "," in "".join(sample(cells)):
            cells = each(cells, lambda cell: str(cell).replace(",", "."))
        numbers = pd.Series(to_floats(cells)).dropna()
        changes, ticks = (
            series.groupby(subjects[series.index]).diff().dropna().to_numpy()
            for series in (numbers, numbers.sort_values())
        )
        moves = changes[changes != 0]
        one_way = 2 * len(moves) > len(changes) > 1 and abs(np.sign(moves).mean()) > 0.8
        shuffled = len(ticks) > 3 and ticks.all() and _is_even(ticks).mean() > 0.8
        if not (one_way or shuffled or (len(ticks) > 3 and _is_even(changes).mean() > 0.6)):
            return False
    return not _counts_up(changes)


def ask_about_whole_paths(column: pd.Series) -> None:
    """Many different cells made of a few recurring parts are paths, and not states."""
    values = column.cat.categories
    cells = [text for text in values[:2000] if not is_number(text)]
    mostly_unique = 2 * len(values) > len(column)
    for mark in ("->", ">", ",", ";", "|", "-", "/", "_", ":", "space", "letters"):
        paths = [[part.strip() for part in split_path(text, mark)] for text in cells]
        paths = [path for path in paths if all(path)]
        parts = {part for path in paths for part in path}
        starts = {path[0] for path in paths}
        longest = max(map(len, paths), default=0)
        if mark == "letters":
            likely = mostly_unique and "".join(parts).isalpha() and longest > 1.5 * len(parts) + 2
        else:
            returns = mostly_unique and any(len(set(path)) < len(path) for path in paths)
            likely = ">" in mark or (longest > 2 and (returns or len(paths) >= len(parts)))
            likely = likely and any(starts.intersection(path[1:]) for path in paths)
        if likely:
            refuse(
                column,
                column == max(cells, key=len),
                f"looks like a whole path. If each cell is one, give {option('split', mark)}; if "
                f"these are states, {option('split', 'none')}.",
            )
