"""Unpacks an answer or a sitemap piece by piece, in bounded memory, and notices when the stream lacks its end.

Scrapy's decoders need the whole body, and both they and aiohttp's take half a gzip stream for a whole one.
"""

import sys
import zlib
from collections.abc import Iterator
from typing import Any

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = "gzip, deflate, br, zstd"
ENCODINGS = frozenset({*ACCEPTED.split(", "), "x-gzip"})
_NO_ENCODING = ("", "identity", "none", "utf-8", "utf8")  # as sloppy servers put it
_MOST_ENCODINGS = 4
_PIECE = 1 << 18


class BrokenEncoding(ValueError):
    pass


def split_encodings(header: str) -> tuple[list[str], list[str]]:
    """The encodings that can be undone, the outermost first, and those that then remain."""
    listed = [name.strip().lower() for name in header.split(",")]
    others = [name for name in listed if name not in _NO_ENCODING]
    known = []
    while others and others[-1] in ENCODINGS:
        known.append(others.pop())
    return known, others


class Decoder:
    def __init__(self, *encodings: str) -> None:
        """The outermost comes first."""
        self._layers = [_Layer(encoding) for encoding in encodings[: _MOST_ENCODINGS + 1]]
        self._between = 0  # bytes that one layer has passed to the next
        self._out = 0

    def feed(self, data: bytes) -> Iterator[bytes]:
        if len(self._layers) > _MOST_ENCODINGS:
            raise BrokenEncoding(f"it has more than {_MOST_ENCODINGS} encodings")
        return self._through(0, data)

    def unpack(self, data: bytes, limit: int) -> Iterator[bytes]:
        """As `feed`, but it stops with the piece that takes the output past `limit`. 0 is no limit."""
        for piece in self.feed(data):
            yield piece
            if 0 < limit < self._out:
                return

    def _through(self, layer: int, data: bytes) -> Iterator[bytes]:
        for piece in self._layers[layer].feed(data):
            if layer + 1 == len(self._layers):
                self._out += len(piece)
                yield piece
                continue
            # Packed data is hardly larger than what it holds. Padding would take time, and count towards no limit.
            self._between += len(piece)
            if self._between > _MOST_ENCODINGS * (2 * self._out + 16 * _PIECE):
                raise BrokenEncoding("its inner encoding holds next to nothing")
            yield from self._through(layer + 1, piece)

    def finish(self) -> None:
        for layer in self._layers:
            layer.finish()


class _Layer:
    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._stream: Any = None
        self._ended = True

    def feed(self, data: bytes) -> Iterator[bytes]:
        try:
            yield from self._brotli(data) if self._encoding == "br" else self._frames(data)
        except (zlib.error, brotli.error, zstd.ZstdError) as error:
            raise BrokenEncoding(f"its {self._encoding} encoding is damaged: {error}") from error

    def finish(self) -> None:
        if not self._ended:
            raise BrokenEncoding(f"its {self._encoding} encoding lacks its end")

    def _brotli(self, data: bytes) -> Iterator[bytes]:
        self._stream = self._stream or brotli.Decompressor()
        while piece := self._stream.process(data, output_buffer_limit=_PIECE):
            yield piece
            data = b""
        self._ended = self._stream.is_finished()

    def _frames(self, data: bytes) -> Iterator[bytes]:
        """gzip and zstd may come as several streams in a row. Other bytes after the end are ignored."""
        while data:
            if self._ended:
                if self._stream and not data.startswith((b"\x1f", b"\x28")):
                    return
                self._stream = self._new_stream(data)
            while True:
                piece = self._stream.decompress(data, _PIECE)
                yield piece
                data = getattr(self._stream, "unconsumed_tail", b"")
                if self._stream.eof or (len(piece) < _PIECE and not data):
                    break
            self._ended = self._stream.eof
            data = self._stream.unused_data if self._ended else b""

    def _new_stream(self, start: bytes) -> Any:
        if self._encoding == "zstd":
            return zstd.ZstdDecompressor()
        headless = self._encoding == "deflate" and start[0] & 0x0F != 8  # as some servers send it
        return zlib.decompressobj(-zlib.MAX_WBITS if headless else zlib.MAX_WBITS | 32)
