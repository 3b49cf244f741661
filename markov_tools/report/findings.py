"""The results that a report holds. Every time and rate among them is in the recording's unit."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from markov_tools.core.errors import MarkovError
from markov_tools.core.storage import to_dense
from markov_tools.inference.counts import Counts, ObservedClass
from markov_tools.inference.dwell import DwellTimes
from markov_tools.inference.groups import Comparison
from markov_tools.inference.homogeneity import Change
from markov_tools.inference.intervals import Interval
from markov_tools.inference.lags import ImpliedTimescales
from markov_tools.inference.order import OrderSelection
from markov_tools.inference.verdicts import Verdict
from markov_tools.reading.recording import Recording
from markov_tools.report.fitting import Fit
from markov_tools.report.settings import Settings
from markov_tools.theory.coarse import Coarse
from markov_tools.theory.phases import Phases


@dataclass(eq=False, repr=False)
class Findings:
    """The results. Each is None if it is not available, and `unavailable` then says why."""

    fit: Fit
    asked: Settings
    source: Recording
    groups: list[Hashable] | None
    title: str
    command: str

    stationary: np.ndarray | None = None
    slowest_timescale: float | None = None
    intervals: dict[str, Interval] = field(default_factory=dict)
    markov: Verdict | None = None
    memory: OrderSelection | None = None
    stays: DwellTimes | None = None
    subjects: Verdict | None = None
    change: Change | None = None
    comparison: Comparison | None = None
    timescales: ImpliedTimescales | None = None
    phases: Phases | None = None
    coarse: Coarse | None = None
    passage_times: np.ndarray | None = None
    cycles: list[tuple[tuple[Hashable, ...], float]] | None = None
    detailed_balance: Verdict | None = None
    entropy_production: Interval | None = None
    absorption_times: np.ndarray | None = None
    absorption_chances: dict[Hashable, np.ndarray] = field(default_factory=dict)
    unavailable: dict[str, str] = field(default_factory=dict)

    @property
    def continuous(self) -> bool:
        return self.fit.kind in ("jumps", "visits")

    @property
    def counted(self) -> str:
        """What `occupancy` holds the shares of."""
        return {"jumps": "time", "visits": "visits", "counts": "steps"}.get(
            self.fit.kind, "samples"
        )

    @property
    def settles(self) -> bool:
        """Whether there is a long run that is shared among several states."""
        return self.stationary is not None and self.stationary.max() < 1

    @cached_property
    def unit(self) -> str:
        """The one unit of time."""
        if self.continuous:
            return self.fit.data[0].unit or "time units"
        clockless = self.source.unit == "samples" and self.fit.paths is None
        return (self.fit.counts or self.fit.chain).unit if clockless else self.source.unit

    @property
    def dt(self) -> float:
        """The time between samples. A matrix, jumps and visits carry their own times."""
        return 1 if self.continuous or self.fit.kind == "matrix" else self.source.dt

    def on_the_clock(self, chain: Any) -> Any:
        """A fitted chain, with its times in the report's unit."""
        return chain if self.continuous else chain.timed(self.dt, self.unit)

    @cached_property
    def chain(self) -> Any:
        return None if self.fit.chain is None else self.on_the_clock(self.fit.chain)

    @property
    def table(self) -> Any:
        """The chain or, if there is none, the counts."""
        return self.chain or self.fit.counts

    @property
    def states(self) -> tuple[Any, ...]:
        return self.table.states

    @cached_property
    def counts(self) -> Counts | None:
        whole = self.fit.counts
        return whole and whole.restrict(whole.select(list(self.states)))

    @cached_property
    def occupancy(self) -> np.ndarray | None:
        """The share of all samples, trimmed ones included, that lie in each state."""
        whole, seen = self.fit.counts, self.fit.seen
        if whole is None or seen is None:
            return None
        return seen[whole.select(list(self.states))] / (seen.sum() or 1)

    @property
    def classes(self) -> list[tuple[ObservedClass, float]]:
        """The classes of the observed steps, each with its share of the samples."""
        whole, seen = self.fit.counts, self.fit.seen
        if whole is None or seen is None:
            return []
        shares = dict(zip(whole.states, seen / (seen.sum() or 1), strict=True))
        return [(each, sum(map(shares.__getitem__, each.states))) for each in whole.classes]

    @property
    def weights(self) -> np.ndarray:
        """What orders the states by importance, where only a few can be listed."""
        known = [each for each in (self.occupancy, self.stationary) if each is not None]
        return known[0] if known and known[0].max() < 1 else np.ones(len(self.states))

    @cached_property
    def cells(self) -> dict[str, tuple[np.ndarray, ...]]:
        """The rows and columns that the intervals "matrix" and "unseen" refer to."""
        matrix = self.chain.matrix
        if self.continuous:
            steps = [list(map(self.chain.index, step)) for step in self.chain.allowed]
            return {"matrix": tuple(np.reshape(steps, (-1, 2)).T.astype(int))}
        if self.counts is None or self.fit.kind == "hidden" or self.asked.order > 1:
            cells = {"matrix": matrix.nonzero()}
        else:
            cells = {"matrix": self.counts.pairs[:2]}
        return cells | (
            {"unseen": np.nonzero(to_dense(matrix) == 0)} if matrix.shape[0] <= 20 else {}
        )

    @contextmanager
    def part(self, *names: str) -> Iterator[None]:
        """A part that fails is explained, and the rest goes on."""
        try:
            yield
        except (MarkovError, np.linalg.LinAlgError) as error:
            self.unavailable |= dict.fromkeys(names, str(error))
