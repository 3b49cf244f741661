"""Turn a column of cells into state labels and gaps."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.wording import listing, plural, quote
from markov_tools.reading import capacity
from markov_tools.reading.cells import MISSING_WORDS, as_number, canonical, is_number, to_float
from markov_tools.reading.columns import each, refuse, to_floats
from markov_tools.reading.options import Options, as_list

SUSPECT_WORDS = MISSING_WORDS | {"none", "missing", "?", "-", "."}
MOST_UNQUESTIONED = 20  # different values, which are taken as states with no check
SUSPECT_NUMBERS = (-1, -9, -99, -999, -9999, 99, 999, 9999)
_ERROR = re.compile(r"#[A-Z/0]+[!?]")  # a spreadsheet's #VALUE! or #DIV/0!


def _spelling(label: object) -> tuple[str, ...]:
    parts = label if isinstance(label, tuple) else str(label).strip("()").split(",")
    return tuple(map(canonical, parts))


def find_state(label: object, states: Iterable[Hashable], name: str) -> Any:
    """Find the state that an option names. A command line can only say '3', not 3."""
    wanted = _spelling(label)
    matches = [s for s in states if s == label] or [s for s in states if _spelling(s) == wanted]
    if len(matches) != 1:
        raise MarkovError(
            f"{option(name.lstrip('-'))} names {quote(label)}, which is none of the states "
            f"{listing(states)}."
        )
    return matches[0]


def in_order(states: list[Hashable], order: object, notes: list[str]) -> tuple[Hashable, ...]:
    """The states in the order that the user gave."""
    listed = order.split(",") if isinstance(order, str) else as_list(order)
    unplaced = {_spelling(state): state for state in states}
    if unseen := [label for label in listed if _spelling(label) not in unplaced]:
        notes.append(f"Listed among the states, but never seen: {listing(unseen)}.")
    ordered = tuple(unplaced.pop(key) for key in map(_spelling, listed) if key in unplaced)
    if unplaced:
        raise MarkovError(
            f"The data hold {listing(map(quote, unplaced.values()))}, which {option('states')} "
            f"does not list. List every state, or mark gaps with {option('missing')}."
        )
    return ordered


def _renamings(rename: object) -> list:
    if isinstance(rename, Mapping):
        return list(rename.items())
    items = []
    for text in map(str, as_list(rename)):
        items += text.split(",") if text.count("=") > 1 else [text]
    pairs = [item.split("=", 1) for item in items]
    if not all(len(pair) == 2 and pair[1].strip() for pair in pairs):
        raise MarkovError(f"{option('rename')} takes OLD=NEW, as in 0=dry, not {listing(items)}.")
    return pairs


def new_names(states: list[Hashable], rename: object) -> dict[Hashable, Hashable]:
    """The name of each state after renaming."""
    new = {find_state(old, states, "rename"): name for old, name in _renamings(rename)}
    return dict(zip(states, as_labels(new.get(state, state) for state in states), strict=True))


def as_labels(values: Iterable[object]) -> list:
    """All numbers where they can be, else all text."""
    texts = list(map(canonical, values))
    numbers = list(map(as_number, texts))
    return texts if None in numbers else numbers


def as_name(value: object) -> str | None:
    """7 and 7.0 are one subject, but 1.1 and 1.10 are two."""
    name = canonical(value)
    return str(value).strip() if "." in name and is_number(name) else name or None


def without_missing(
    column: pd.Series, measured: bool, options: Options, notes: list[str]
) -> pd.Series:
    """Empty the cells that the user calls missing, and NA among numbers."""
    name, numbers = f"column {quote(column.name)}", to_floats(column) if measured else np.nan
    if not measured:
        refuse_too_many(column)
    # Among labels, 007 is a name. Among measurements it is 7, and only the words need a look.
    words = each(column.mask(np.isfinite(numbers)) if measured else column, canonical)
    gaps = (words == "").to_numpy(copy=True)
    for marker in filter(None, map(canonical, as_list(options.missing))):
        marker = canonical(marker.replace(",", ".")) if is_number(marker) else marker
        gaps |= (found := (words == marker).to_numpy() | (numbers == to_float(marker)))
        notes.append(f"{plural(found.sum(), 'cell')} of {name} held {quote(marker)}: read as gaps.")
    left = [word for word in words[~gaps].dropna().unique() if not is_number(word)]
    blanks = [word for word in left if word.lower() in MISSING_WORDS]
    if blanks and (measured or blanks == left) and "" not in as_list(options.missing):
        gaps |= (found := words.isin(blanks).to_numpy())
        notes.append(
            f"{plural(found.sum(), 'cell')} among the numbers of {name} held {listing(blanks)}: "
            f"read as gaps ({option('missing', '')} keeps such words as states)."
        )
    column = column.mask(gaps) if gaps.any() else column
    if column.isna().all():
        raise MarkovError(f"Every state in {name} is empty or missing.")
    return column


def ask_about_codes(column: pd.Series, numbers: np.ndarray, options: Options) -> None:
    """A -1 or 999 far from the other `numbers` often means 'not recorded'. Only the user knows."""
    if "" in as_list(options.missing) or options.gives("states"):
        return
    for code in set(SUSPECT_NUMBERS) - {to_float(old) for old, _ in _renamings(options.rename)}:
        if not (found := numbers == code).any() or found.all():
            continue
        others = np.nan_to_num(numbers[~found])  # A word counts as 0.
        if code == -1:
            apart = others.min() >= 0 and (others.max() > 1 or np.isnan(numbers).any())
        else:
            apart = abs(code) > 2 * (others * np.sign(code)).max()
        refuse(
            column,
            (to_floats(column) == code) & apart,
            f"lies apart from the other values. Give {option('missing', code)} if it means "
            f"'not recorded', or {option('missing', '')} if it is a real value.",
        )


def to_labels(column: pd.Series, options: Options, notes: list[str]) -> pd.Series:
    """A categorical column of labels: all numbers, or all text."""
    torn = [x for x in column.unique() if "\n" in str(x) and (column == x).sum() == 1]
    refuse(column, column.isin(torn), "runs over several lines. Look for a stray quote there.")
    column = each(column, canonical)
    words = column.cat.categories
    if None not in map(as_number, words):
        return each(column, as_number)
    notes += [
        f"{quote(word)} is a state. If it means 'not recorded', give {option('missing', word)}"
        for word in words
        if options.missing is None and (word.lower() in SUSPECT_WORDS or _ERROR.match(word))
    ]
    return settle_spellings(column, options, notes)


def refuse_too_many(column: pd.Series) -> None:
    if (n := column.nunique()) > capacity.MAX_STATES:
        raise MarkovError(
            f"There are {n:,} different values in column {quote(column.name)}, over the limit of "
            f"{capacity.MAX_STATES:,} states. Cut a measurement into a few states with "
            f"{option('bins')}, or choose another column with {option('state')}."
        )


def refuse_if_not_states(column: pd.Series, path: np.ndarray) -> None:
    """Stop an ID or a measurement from passing as states. `path` holds codes in time order."""
    if (n := len(values := column.cat.categories)) <= MOST_UNQUESTIONED:
        return
    seen = path[path >= 0].astype(np.int64)
    fractions = any(isinstance(value, float) for value in values)
    steps = len(pd.unique(seen[:-1] * n + seen[1:])) if n > 200 else np.nan
    scattered = isinstance(values[0], int) and n > 1000 and steps > 0.8 * len(seen)
    never_revisited = n > 50 and 1 + np.count_nonzero(np.diff(seen)) < 1.1 * n
    always_same_order = steps < 1.02 * n
    if fractions or scattered or never_revisited or always_same_order or n > 0.8 * len(seen):
        raise MarkovError(
            f"The {plural(len(seen), 'sample')} in column {quote(column.name)} have {n:,} "
            f"different values ({listing(values, 3)}), like an ID or a measurement. Cut a "
            f"measurement into states with {option('bins')}, choose another column with "
            f"{option('state')}, or give {option('discrete', True)} if these really are the states."
        )


def settle_spellings(column: pd.Series, options: Options, notes: list[str]) -> pd.Series:
    """Walk, walk and 'walk.' are probably the same; A and a may well differ."""
    words, choice = column.cat.categories.tolist(), options.spelling
    keys = {
        word: unicodedata.normalize("NFKC", word).casefold().rstrip(".") or word for word in words
    }
    if choice == "keep" or len(set(keys.values())) == len(keys):
        return column
    usual: dict[str, str] = {}
    pairs = []
    for word in column.value_counts(sort=False).sort_values(ascending=False, kind="stable").index:
        if (commoner := usual.setdefault(keys[word], word)) != word:
            pairs.append(f"{commoner}/{word}")
            refuse(
                column,
                choice is None and len(commoner) > 2 and column == word,
                f"is spelled {quote(commoner)} elsewhere. Give {option('spelling', 'merge')} if "
                f"they are the same, or {option('spelling', 'keep')} if they differ.",
            )
    done = "Merged" if choice else f"Kept apart ({option('spelling', 'merge')} joins them)"
    notes.append(f"{done}: {listing(pairs)}.")
    return each(column, lambda word: usual[keys[word]]) if choice else column
