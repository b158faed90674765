"""A long text is stored compressed. It has two columns: one for the text as it is, and `packed`."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_SHORTEST = 300  # characters. Less would hardly shrink
_LEVEL = 1


def pack(text: str) -> tuple[str, bytes | None]:
    if len(text) < _SHORTEST:
        return text, None
    return "", zstd.compress(text.encode(), _LEVEL)


def unpack(text: str, packed: bytes | None) -> str:
    if packed is None:
        return text
    return zstd.decompress(packed).decode()
