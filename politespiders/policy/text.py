"""Text from users and sites stays text in a terminal and in a spreadsheet."""

import re
from datetime import UTC, datetime

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with control characters written out so that no terminal obeys them."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def printable_lines(text: str) -> str:
    """As `printable`, but line breaks and tabs stay."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in "\n\t" else printable(found[0]), text)


def storable(text: str) -> str:
    """As every database takes it."""
    return text.replace("\0", "").encode(errors="replace").decode()


def cell(value: object) -> object:
    """A CSV cell that no spreadsheet runs as a formula."""
    if isinstance(value, str) and (value.lstrip()[:1] in ("=", "+", "-", "@") or value[:1] in ("\t", "\r")):
        return value if re.fullmatch(r"[+-]?\d+([.,]\d+)?", value) else "'" + value
    return value


def iso_time(seconds: float) -> str:
    """Unix time as ISO 8601, in UTC."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def duration(seconds: float) -> str:
    """For a person: `45 s`, `12 min`, `3.5 h`, `9 days`."""
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size, 1 if seconds < 10 * size else None):,g} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"
