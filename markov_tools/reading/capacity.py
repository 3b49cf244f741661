"""The largest inputs that are accepted. docs/input-formats.md lists them for users."""

from markov_tools.core.errors import MarkovError

MAX_FILE_BYTES = 2_000_000_000  # after unpacking, for gzip and xlsx
MAX_SAMPLES = 200_000_000
MAX_STATES = 100_000


def check_samples(number: float, source: str, remedy: str = "Count it in parts.") -> None:
    if number > MAX_SAMPLES:
        raise MarkovError(
            f"{source} gives {number:,.0f} samples, over the limit of {MAX_SAMPLES:,}. {remedy}"
        )


def check_bytes(size: int, file: object) -> None:
    if size > MAX_FILE_BYTES:
        raise MarkovError(
            f"{file} holds more than the limit of {MAX_FILE_BYTES / 1e9:g} GB. Keep only the "
            "columns that you need, or count it in parts with markov_tools.count."
        )
