"""Records, and the jumps that the user allows, checked against each other."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csgraph

from markov_tools.core.errors import MarkovError, name_some
from markov_tools.core.labels import check_states
from markov_tools.core.options import option
from markov_tools.core.paths import GAP, check_weights, stated
from markov_tools.core.records import Spans, gather
from markov_tools.core.storage import assemble
from markov_tools.core.wording import plural
from markov_tools.inference.absorption import named
from markov_tools.inference.rates_fitting import MOST_STATES_FOR_UNSEEN, FromJumps, FromVisits

Pair = tuple[Hashable, Hashable]


class Problem(NamedTuple):
    """What is to be fitted.

    `weights` and `paths` have an entry for each span of the data. The user's weights are `scale`
    times these, which add up to the number of equal spans that would tell as much.
    """

    states: tuple[Any, ...]
    unit: str | None
    method: FromJumps | FromVisits
    weights: np.ndarray
    scale: float
    paths: np.ndarray
    summary: str
    notes: tuple[str, ...]


def pose(
    paths: Any,
    allowed: Iterable[Pair] | None,
    absorbing: Any,
    exact: Any,
    states: Iterable[Hashable] | None,
    weights: ArrayLike | None,
) -> Problem:
    """Check the arguments of `estimate_rates`, and turn them into arrays."""
    states, pairs = stated(paths, "states", states), _as_pairs(allowed)
    spans, notes = gather(paths, states), []
    exact = check_states(named(exact, spans.states))
    absorbing = check_states(named(absorbing, spans.states)) + exact
    labels = check_states(dict.fromkeys(chain(spans.states, absorbing, *pairs)))
    if unseen := labels[len(spans.states) :]:
        if states is not None:
            raise MarkovError(f"{option('states')} does not list {name_some(unseen)}.")
        notes.append(f"No record has {name_some(unseen)}.")
        with suppress(TypeError):
            labels = tuple(sorted(labels))  # type: ignore[type-var]
        spans = gather(spans.records, labels)
    n, place = len(spans.states), {label: k for k, label in enumerate(spans.states)}
    final, timed = (np.isin(range(n), [place[x] for x in some]) for some in (absorbing, exact))

    _refuse_life_after_absorption(spans, final, timed)
    if not spans.of_jumps and (repeats := int(final[spans.source].sum())):
        notes.append(f"Left out {plural(repeats, 'visit')} that only repeated an absorbing state.")
    records, weights = len(spans.records), stated(paths, "weights", weights)
    each = (np.ones(records) if weights is None else check_weights(weights, records))[spans.path]
    kept = (each > 0) & ~final[spans.source]
    spans, each = spans.only(kept), each[kept]
    if not spans.length.any():
        raise MarkovError("No time passes in these records. One of them needs at least two rows.")

    changed = (spans.target != GAP) & (spans.target != spans.source)
    changes = np.where(changed, spans.source * np.int64(n) + spans.target, GAP)
    if allowed is not None:
        cells = np.unique([place[tail] * n + place[head] for tail, head in pairs]).astype(int)
    elif (unwatched := ~final & (np.bincount(spans.source, spans.length, n) == 0)).any():
        last = name_some([spans.states[k] for k in np.flatnonzero(unwatched)])
        raise MarkovError(
            f"No record goes on after {last}, so the data cannot fix the rates out of it. If it is "
            f"never left, name it with {option('absorbing')}. Otherwise replace it with a gap."
        )
    elif spans.of_jumps and n > MOST_STATES_FOR_UNSEEN:
        cells = np.unique(changes[changed])
        notes.append("Among so many states, a jump that was never seen is taken as impossible.")
    else:
        cells = np.arange(n * n)
    tails, heads = np.divmod(cells, n)
    tails, heads = (ends[(tails != heads) & ~final[tails]] for ends in (tails, heads))
    if not len(tails):
        raise MarkovError("There is no rate to fit: no jump between two states is possible.")

    method: FromJumps | FromVisits
    if spans.of_jumps:
        method, seen = FromJumps(spans, tails, heads), plural(int(changed.sum()), "jump")
        possible = np.isin(changes, tails * n + heads)
    else:
        method = FromVisits(spans, tails, heads, timed)
        seen = f"{plural(len(changed), 'pair')} of visits"
        distances = csgraph.shortest_path(assemble(tails, heads, np.ones(len(tails)), n, False))
        possible = np.isfinite(distances)[spans.source, spans.target]
    if (wrong := changed & ~possible).any():
        start, end = (spans.states[ends[wrong][0]] for ends in (spans.source, spans.target))
        cause = f"which the jumps of {option('allowed')} cannot produce"
        raise spans.error(f"The state changes from {start!r} to {end!r}, {cause}.", wrong.argmax())
    summary, scale = f"{seen} in {plural(records, 'record')}", float(each @ each / each.sum())
    return Problem(
        spans.states, spans.unit, method, each / scale, scale, spans.path, summary, (*notes,)
    )


def _as_pairs(allowed: Any) -> list[Pair]:
    with suppress(TypeError, ValueError):
        pairs = [] if allowed is None else list(allowed)
        if not any(isinstance(pair, str) for pair in pairs):
            return list(dict.fromkeys((tail, head) for tail, head in pairs))
    raise MarkovError("allowed must list (from, to) pairs of states, as in [('well', 'ill')].")


def _refuse_life_after_absorption(spans: Spans, final: np.ndarray, exact: np.ndarray) -> None:
    source, target = spans.source, spans.target
    if spans.of_jumps:  # Look across the gaps too.
        target = np.where(np.diff(spans.path, append=-1), GAP, np.roll(source, -1))
    wrong = final[source] & (target != GAP) & ((target != source) | exact[source])
    if wrong.any():
        span = wrong.argmax()
        kind = "exact" if exact[source[span]] else "absorbing"
        raise spans._replace(target=target).error(
            f"{spans.states[target[span]]!r} comes after absorption in "
            f"{spans.states[source[span]]!r}, which {option(kind)} says is the end.",
            span,
        )
