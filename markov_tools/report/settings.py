"""What the caller asked of a report."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.seeds import Seed
from markov_tools.core.wording import listing


@dataclass(frozen=True)
class Settings:
    """The options of `analyze`, which documents them."""

    lag: int = 1
    absorbing: Iterable[Hashable] = ()
    trim: bool = False
    reducible: bool = False
    close: bool = False
    seed: Seed = 0
    burn_in: int = 0
    order: int = 1
    hidden: int | None = None
    phases: int | None = None
    allowed: Iterable[tuple[Hashable, Hashable]] | None = None
    exact: Iterable[Hashable] = ()

    def given(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        return {key: x for key, x in vars(self).items() if repr(x) != repr(getattr(Settings, key))}

    def refuse(self, names: str, why: str) -> None:
        if clashing := [option(name) for name in names.split() if name in self.given()]:
            raise MarkovError(f"{why}, so it cannot be combined with {listing(clashing)}")
