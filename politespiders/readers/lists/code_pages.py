"""The encoding of a list, which its file does not state."""

import logging
from functools import partial
from pathlib import Path

from politespiders.policy.errors import InputError
from politespiders.policy.text import printable

logger = logging.getLogger(__name__)

_UNICODE = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32"
_WINDOWS = "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp874 cp932 gb18030 cp949 big5"
_SAMPLE_BYTES = 200_000


def encoding_of(path: Path) -> str:
    sample = _telling_lines(path)
    if not sample:
        return "utf-8"
    import chardet  # slow to import

    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=f"{_UNICODE} {_WINDOWS}".split())
    found = max(guesses, key=lambda guess: _likelihood(guess["encoding"], guess["confidence"]))["encoding"]
    if not found:
        raise InputError("it is not text. Save the list as text, CSV, XLSX or JSON Lines.")
    if not found.lower().startswith("utf"):
        logger.warning(
            "%s is not Unicode, and is read as %s. If its letters come out wrong, add -a encoding=NAME.",
            printable(str(path)),
            found,
        )
    return found


def _likelihood(encoding: str | None, confidence: float) -> float:
    """Windows-1252 is by far the most common, and would lose one list in twenty to another by a hair."""
    if encoding == "Windows-1252":
        return confidence * 1.5 + 0.005
    return confidence


def _telling_lines(path: Path) -> bytes:
    """Most lines of a list are plain ASCII, and would drown the few that show its encoding."""
    sample = bytearray()
    with path.open("rb") as file:
        for line in iter(partial(file.readline, _SAMPLE_BYTES), b""):
            if not line.isascii() or 0 in line:
                sample += line
                if len(sample) > _SAMPLE_BYTES:
                    break
    return bytes(sample)
