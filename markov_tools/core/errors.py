"""The library's one error, and the checks that many calls share."""

from collections.abc import Hashable, Sequence
from numbers import Real

from markov_tools.core.wording import listing


class MarkovError(ValueError):
    """Bad input, or a result that cannot be computed accurately."""


def whole_number(value: object, name: str, least: int, most: float = float("inf")) -> int:
    """Return `value` as an int. A float such as 1e7 is accepted if it is whole."""
    if isinstance(value, bool) or not isinstance(value, Real) or value % 1 != 0 or value < least:
        raise MarkovError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if (number := int(value)) > most:  # type: ignore[call-overload]
        raise MarkovError(f"{name}={number:,} is beyond the limit of {most:,.0f}.")
    return number


def name_some(labels: Sequence[Hashable], most: int = 6) -> str:
    """Write a set of states for a message, cut short if there are many."""
    return "{" + listing([*map(repr, labels[:most]), *labels[most:]], most) + "}"


def positive_number(value: object, name: str, or_zero: bool = False) -> float:
    """Return a finite number above 0, as an int if it is whole."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else -1.0
    if not (0 < number < float("inf") or (or_zero and number == 0)):
        bound = "of at least" if or_zero else "above"
        raise MarkovError(f"{name} must be a finite number {bound} 0, not {value!r}.")
    return int(number) if number.is_integer() and number < 2**53 else number
