"""Numbers and times for a person."""

from collections.abc import Sequence
from datetime import UTC, datetime


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def seconds(value: float | None) -> str:
    """To the millisecond, which is what the audit goes by."""
    return "–" if value is None else f"{value:,.3f}".rstrip("0").rstrip(".") + " s"


def size(value: float) -> str:
    for unit, length in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if value >= length:
            return f"{value / length:,.1f} {unit}"
    return count(int(value), "byte")


def moment(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S} UTC"


def some(names: Sequence[object], most: int = 5) -> str:
    listed = ", ".join(map(str, names[:most]))
    return listed if len(names) <= most else f"{listed} and {len(names) - most:,} more"


def numbered(runs: Sequence[int]) -> str:
    return f"run{'s' * (len(runs) > 1)} {some(runs)}"
