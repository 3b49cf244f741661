"""The result of a statistical test."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from markov_tools.core.results import Result

SIGNIFICANT = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Result):
    """The result of a test. Printing it gives the verdict.

    Attributes
    ----------
    conclusion
        The finding, such as ``"current"`` or ``"memory"``, if p is at most 0.05. Otherwise
        ``"no evidence"``, or ``"cannot tell"`` if the data are too few for the test.
    verdict
        The same in a sentence, with the reason.
    pvalue
        The chance of so large a statistic if there is nothing to find. NaN if it cannot tell.
    statistic
        What the test measured.
    states, notes
        The states of the data, and anything else that the reader must know.
    degrees
        The degrees of freedom, if the statistic is judged by the chi-square law.
    blocks, flipped
        If it is judged by flipping or shuffling blocks of the data at random: their number, and
        the statistic after each such change.
    edges
        The ``(from, to)`` steps in which the finding stands out from noise, the clearest first.
    """

    conclusion: str
    verdict: str
    pvalue: float = np.nan
    statistic: float = np.nan
    states: tuple[Hashable, ...] = ()
    notes: tuple[str, ...] = ()
    degrees: float = np.nan
    blocks: int = 0
    flipped: np.ndarray = field(default_factory=lambda: np.empty(0))
    edges: tuple[tuple[Hashable, Hashable], ...] = ()

    @classmethod
    def judge(cls, pvalue: float, finding: str, if_so: str, if_not: str, **details: Any) -> Self:
        """The `finding` or else "no evidence", each with its sentence. "(p)" is filled in."""
        found = pvalue <= SIGNIFICANT
        result = cls(finding if found else "no evidence", "", pvalue, **details)
        before, _, after = (if_so if found else if_not).rpartition("(p)")
        return replace(result, verdict=f"{before}({result.p_text}){after}")

    @classmethod
    def cannot_tell(cls, reason: str, **details: Any) -> Self:
        """The verdict on data that do not suffice."""
        return cls("cannot tell", f"Cannot tell: {reason}.", **details)

    @property
    def p_text(self) -> str:
        """The p-value for a sentence. One from random draws has a floor, which it says."""
        return written(self.pvalue, len(self.flipped))

    def _heading(self) -> str:
        return self.verdict


def written(pvalue: float, draws: int = 0) -> str:
    if draws and pvalue <= 1 / (draws + 1):
        return f"p <= {pvalue:.2g}"
    return f"p = {pvalue:.2g}" if pvalue >= 1e-4 else "p < 0.0001"
