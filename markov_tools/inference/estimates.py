"""Transition matrices estimated from observed paths."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markov_tools.core.errors import MarkovError, name_some, whole_number
from markov_tools.core.paths import Paths, encode, stated
from markov_tools.core.storage import (
    MOST_DENSE_STATES,
    Entries,
    Matrix,
    assemble,
    assemble_moves,
    freeze,
    off_diagonal,
    suits_dense,
)
from markov_tools.core.wording import plural
from markov_tools.engines.graph import leads_to
from markov_tools.engines.reversible import reversible_counts
from markov_tools.engines.tallying import add_entries
from markov_tools.inference.absorption import Endings, allow_for_censoring, named, never_left
from markov_tools.inference.counts import (
    Counts,
    DisconnectedError,
    as_tables,
    count,
    count_with_ends,
)
from markov_tools.theory.chain import MarkovChain
from markov_tools.theory.graph import share_classes


class Estimate(MarkovChain):
    """A chain fitted to paths, with a record of what the fit added to them or left out.

    Made by `estimate` and `reverse_ergodic`.

    Attributes
    ----------
    counts
        The observed steps between the states of the chain. Added steps are not among them.
    added
        The ``(from, to)`` steps that were invented to join the paths into a loop.
    dropped
        The labels of the states that were trimmed.
    absorbing
        The labels of the states that were taken as never left.
    """

    added: tuple[tuple[Any, Any], ...] = ()
    dropped: tuple[Any, ...] = ()
    absorbing: tuple[Any, ...] = ()
    _entries: Entries | None = None  # Not listed for a table with few zeros.

    def __init__(
        self, counts: Counts, invented: Entries | None = None, reversible: bool = False
    ) -> None:
        self.counts, self._invented, self._reversible = counts, invented, reversible
        self._states, self._lag, self._unit = counts.states, counts.lag, counts._unit
        n = len(counts)
        if counts.is_listed or invented or reversible:
            pairs = reversible_counts(counts.pairs, n) if reversible else counts.pairs
            rows, columns, values = add_entries(pairs, invented, n) if invented else pairs
            self._entries = rows, columns, values / np.bincount(rows, values, n)[rows]

    # Most statistics need only one of these two forms, so a replicate builds neither until asked.

    @cached_property
    def _matrix(self) -> Matrix:  # type: ignore[override]
        if self._entries is None:
            return freeze(self.counts.matrix / self.counts.departures[:, None].astype(float))
        return freeze(assemble(*self._entries, len(self), len(self) <= MOST_DENSE_STATES))

    @cached_property
    def moves(self) -> Matrix:
        if self._entries is None or suits_dense(len(self), len(self._entries[0])):
            return off_diagonal(self._matrix)
        return assemble_moves(*self._entries, len(self))

    def refit(self, pairs: Entries) -> "Estimate":
        """The same fit to other counts, in which no step that was seen has vanished."""
        chain = Estimate(self.counts.like(pairs), self._invented, self._reversible)
        chain.added, chain.dropped, chain.absorbing = self.added, self.dropped, self.absorbing
        if len(pairs[0]) == len(self.counts.pairs[0]) and pairs[2].all():
            share_classes(self, chain)
        return chain

    @cached_property
    def log_likelihood(self) -> float:
        """The log of the chance of the counted steps, each given its start."""
        rows, columns, values = self.counts.pairs
        return float(values @ np.log(self._matrix[rows, columns]))

    def _heading(self) -> str:
        return f"{super()._heading()}, from {round(self.counts.total, 2):,} observed steps"


def estimate(
    paths: Paths,
    lag: int | None = None,
    states: Iterable[Hashable] | None = None,
    burn_in: int = 0,
    absorbing: Iterable[Hashable] = (),
    trim: bool = False,
    reducible: bool = False,
    reversible: bool = False,
    *,
    weights: ArrayLike | None = None,
    order: int = 1,
) -> Any:
    """The maximum-likelihood chain: each row of observed counts, divided by its sum.

    If some state was never seen to lead to some other, the long-run behaviour of that chain would
    be an accident of where the paths ended. That is an error, unless an option says what to do.

    Parameters
    ----------
    paths
        One path, a list of paths, `Counts`, or a list of `Counts`.
    lag, states, burn_in, weights
        As for `count`. The lag is 1 by default, or that of the `Counts`.
    absorbing
        States that the process never leaves. Every other state must lead to one of them. A path
        that stops in one stays there, and paths that stop elsewhere are allowed for.
    trim
        Keep only the strongly connected set of states with the most steps, or with `absorbing`,
        the states that lead to one. ``.dropped`` lists the rest.
    reducible
        Accept one-way counts as they are.
    reversible
        Find the most likely chain in detailed balance. It has no currents, whatever the data say.
    order
        How many past states the next one depends on. Above 1, this needs the paths themselves.

    Returns
    -------
    Estimate
        A `MarkovChain` with ``.counts`` and ``.log_likelihood``. With `order`, a chain on histories
        that answers in the original states.

    Raises
    ------
    DisconnectedError
        A `MarkovError` whose ``.classes`` are the sets of states that lead to each other.

    See Also
    --------
    interval, reverse_ergodic, select_order, estimate_rates, estimate_hidden

    References
    ----------
    T. W. Anderson and L. A. Goodman, "Statistical inference about Markov chains", *Annals of
    Mathematical Statistics* 28, 89-110 (1957).

    Examples
    --------
    >>> mt.estimate([0, 1, 2, 1, 1, 2, 1], trim=True)
    Estimate with 2 states, from 5 observed steps
    from \\ to       1       2
            1  0.3333  0.6667
            2       1       0
    Dropped {0}: 20% of all state changes
    """
    if whole_number(order, "order", 1) > 1:
        from markov_tools.inference.order import estimate_with_memory  # It builds on this module.

        coded, lag = encode(paths, states, burn_in, weights), 1 if lag is None else lag
        return estimate_with_memory(coded, order, lag, absorbing, trim, reducible, reversible)
    if isinstance(given := stated(paths, "table"), MarkovChain):
        return given
    if trim and reducible:
        raise MarkovError("trim drops the one-way steps and reducible keeps them. Choose one.")
    ends = absorbing = list(absorbing) if hasattr(absorbing, "__next__") else absorbing
    if reducible and lag not in (None, 1) and not as_tables(paths, states, burn_in, weights):
        paths, weights = encode(paths, states, burn_in, weights), None
        stuck = [paths.states[code] for code in np.flatnonzero(never_left(paths))]
        ends = [*named(absorbing, paths.states), *stuck]
    whole = count(paths, lag, states, burn_in, weights=weights, absorbing=ends)
    if not whole.total:
        raise MarkovError("The counts are all zero, so there is nothing to estimate.")
    final = whole.select(absorbing)
    if reversible and (reducible or final.any()):
        raise MarkovError(
            "A reversible chain has no one-way steps, so reversible=True cannot be combined with "
            "absorbing or reducible. trim=True keeps the part that is connected both ways."
        )
    whole = with_endings(whole, whole.labels_at(np.flatnonzero(final)))
    keep = _usable_states(whole, final, trim, reducible)
    counts, stays = whole.restrict(keep), np.flatnonzero(final[keep])
    chain = Estimate(
        counts, (stays, stays, np.ones(len(stays))) if len(stays) else None, reversible
    )
    chain.absorbing, chain.notes = counts.labels_at(stays), whole.notes
    if not keep.all():
        chain.dropped = whole.labels_at(np.flatnonzero(~keep))
        share = _share(whole.changes - counts.changes, whole.changes)
        chain.notes += (f"Dropped {name_some(chain.dropped)}: {share}",)
    return chain


def reverse_ergodic(paths: Paths, burn_in: int = 0) -> Estimate:
    """Schulman's looped estimate: join the paths end to end in a loop, and divide the counts.

    The pieces between gaps are joined too, and one step leads from the last state to the first.
    The chain is then always irreducible, and its stationary vector is the visit frequencies. The
    price is invented steps, which ``.added`` lists. With many short paths, prefer `estimate`.

    Parameters
    ----------
    paths, burn_in
        As for `count`. Counts will not do, since they do not say where a path began and ended.

    Returns
    -------
    Estimate

    See Also
    --------
    estimate

    Examples
    --------
    >>> mt.reverse_ergodic("abac")
    Estimate with 3 states, from 3 observed steps
    from \\ to  a    b    c
            a  0  0.5  0.5
            b  1    0    0
            c  1    0    0
    Added 1 step ('c' -> 'a'): 25% of all state changes
    """
    counts, firsts, lasts = count_with_ends(paths, burn_in)
    firsts = np.roll(firsts, -1)
    chain = Estimate(counts, (lasts, firsts, np.ones(len(lasts))))
    chain.added = added = (*zip(counts.labels_at(lasts), counts.labels_at(firsts), strict=True),)
    steps = ", ".join(f"{start!r} -> {end!r}" for start, end in added[:4])
    changes = int(np.count_nonzero(lasts != firsts))
    chain.notes = (
        f"Added {plural(len(added), 'step')} ({steps}{', ...' * (len(added) > 4)}): "
        + _share(changes, changes + counts.changes),
    )
    return chain


def _share(part: float, whole: float) -> str:
    return f"{100 * part / whole if part else 0:.3g}% of all state changes"


def with_endings(counts: Counts, absorbing: Iterable[Hashable]) -> Counts:
    """The counts, put right for paths that stopped in the middle of a step."""
    if counts.endings is None or counts.lag == 1:
        return counts
    # If the paths went on being recorded after they were absorbed, nothing is missing.
    for label in absorbing:
        stays = counts.matrix[counts.index(label), counts.index(label)]
        if not (stays or label in counts.endings.absorbing):
            raise MarkovError(
                f"These counts at lag {counts.lag} lack the steps of paths that stopped in "
                f"{label!r}. Give absorbing= to count as well, or pass the paths themselves."
            )
    if not counts.endings.windows:
        return counts
    corrected = counts.like(allow_for_censoring(counts.pairs, counts.states, counts.endings))
    corrected.endings = Endings(counts.endings.absorbing, {})
    return corrected


def _usable_states(counts: Counts, final: np.ndarray, trim: bool, reducible: bool) -> np.ndarray:
    """Mask of the states to keep, or the error that explains why the counts will not do."""

    def names(mask: np.ndarray) -> str:
        return name_some(counts.labels_at(np.flatnonzero(mask)))

    def refusal(message: str) -> DisconnectedError:
        return DisconnectedError(message, counts.classes)

    if final.any():
        rows, columns, _ = counts.pairs
        if (left := final & (np.bincount(rows, rows != columns, len(counts)) > 0)).any():
            raise MarkovError(f"{names(left)} cannot be absorbing: the paths leave it.")
    unknown = (counts.departures == 0) & ~final
    if reducible:
        if unknown.any():
            raise refusal(
                f"No step starts from {names(unknown)}, so its row is unknown. If the process ends "
                "there, list it in absorbing=. Otherwise use trim=True or reverse_ergodic."
            )
        return np.ones(len(counts), bool)
    if final.any():
        keep = leads_to(counts.graph, final)
        if not (keep.all() or (trim and counts.restrict(keep).total)):
            raise refusal(
                f"{names(~keep)} was never seen to lead to an absorbing state. Add more states "
                "to absorbing=, drop these states with trim=True, or use reducible=True."
            )
        return keep
    main, *others = counts.classes
    if not others:
        return np.ones(len(counts), bool)
    if trim and not main.steps:
        raise refusal(
            "No state is ever revisited, so trimming would leave nothing. Record a longer path, "
            "or merge states into fewer."
        )
    if trim:
        return counts.select(list(main.states))
    cause = f"there is no way both to and from {name_some(others[0].states)}"
    raise refusal(
        "The counts are not strongly connected: "
        f"{f'{names(unknown)} is never left' if unknown.any() else cause}. Choose one of:\n"
        f"  trim=True        keep {name_some(main.states)}, with {main.steps / counts.total:.1%} "
        f"of the steps, and drop the other {len(counts) - len(main.states):,}\n"
        "  absorbing=[...]  name the states in which the process ends\n"
        "  reducible=True   the process really is one-way\n"
        "  reverse_ergodic  loop the path with an invented step"
    )
