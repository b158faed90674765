"""The HTTP answers in a WARC file, plain or gzipped.

Records are framed here, because a damaged record must be counted and cost no other. FastWARC takes a record with a
wrong length, or a cut gzip member, for a whole one, and cannot go on inside a file that was gzipped as a whole.
"""

import io
import mmap
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from politespiders.readers.compression import BrokenEncoding, Decoder, split_encodings

MAX_HEADER_BYTES = 64 * 1024

_GZIP = b"\x1f\x8b\x08"
_GZIP_START = re.compile(re.escape(_GZIP))
_RECORD_START = re.compile(rb"WARC/[01]\.\d+\r?\n")
_STATUS = re.compile(rb"HTTP/[\d.]+ +(\d{3})\b")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_WARC_FIELD = re.compile(rb"\n(content-length|warc-type|warc-target-uri|warc-date):([^\n]*)", re.IGNORECASE)
_HTTP_FIELD = re.compile(rb"\n(location|transfer-encoding|content-encoding):([^\n]*)", re.IGNORECASE)
_CHUNK = 64 * 1024


class Answer(NamedTuple):
    url: str
    date: str
    status: int
    location: str
    body: bytes
    head: bytes = b""  # its status line and headers


class _DamagedError(Exception):
    pass


def is_warc(path: Path) -> bool:
    """Known by content. Only a file whose start is damaged needs its name."""
    with path.open("rb") as file:
        head = file.read(4096)
    return _starts_record(head) or path.name.lower().endswith((".warc", ".warc.gz"))


def _starts_record(head: bytes) -> bool:
    with suppress(zlib.error):
        start = zlib.decompressobj(wbits=31).decompress(head, 16) if head.startswith(_GZIP) else head
        return bool(_RECORD_START.match(start))
    return False


class WarcReader:
    """Reads a file, or a stretch of it. Bodies are cut at `max_body` bytes, counted after decompression."""

    def __init__(self, path: Path, max_body: int, wanted: Callable[[str], bool] = bool) -> None:
        self._path = path
        self._max_body = max_body
        self._wanted = wanted
        self.size = path.stat().st_size
        with path.open("rb") as file:
            head = file.read(5)
        self.gzipped = head.startswith(_GZIP) or (head != b"WARC/" and path.suffix.lower() == ".gz")
        self.damaged = 0
        """Records that could not be read. Neighbours that lost their starts count as one."""
        self.stopped_at = 0

    def next_start(self, offset: int, end: int | None = None) -> int:
        """The first place from `offset` on that looks like the start of a record; else `end`, or the file's size."""
        end = self.size if end is None else min(end, self.size)
        if offset >= end:
            return end
        with self._path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            while found := (_GZIP_START if self.gzipped else _RECORD_START).search(data, offset, end):
                if _starts_record(data[found.start() : found.start() + 4096]):
                    return found.start()
                offset = found.end()
        return end

    def answers(self, start: int = 0, end: int | None = None) -> Iterator[Answer]:
        """The wanted answers among the records that start from `start`, which must be a record's, and before `end`."""
        end = self.size if end is None else min(end, self.size)
        with self._path.open("rb", buffering=_CHUNK) as file:
            file.seek(start)
            while (at := file.tell()) < end:
                try:
                    if self.gzipped:
                        yield from self._member(file)
                    elif answer := self._record(file):
                        yield answer
                except (_DamagedError, zlib.error):
                    self.damaged += 1
                    file.seek(self.next_start(at + 1))
            self.stopped_at = file.tell()

    def _member(self, file: IO[bytes]) -> Iterator[Answer]:
        """A gzip member holds one record, or all of them if the file was gzipped as a whole."""
        stream = io.BufferedReader(_Member(file))
        lost = False
        while ahead := stream.peek(1):
            if ahead[0] in b"\r\n":  # a blank line does not show that we have found a record again
                stream.read(1)
                continue
            try:
                answer = self._record(stream)
            except _DamagedError:
                lost = True
                continue
            self.damaged += lost
            lost = False
            stream.peek(1)  # at the member's end, this checks its CRC
            if answer:
                yield answer
        self.damaged += lost

    def _record(self, stream: IO[bytes]) -> Answer | None:
        head = stream.readline(MAX_HEADER_BYTES)
        if head.isspace():
            return None
        if not _RECORD_START.match(head):
            raise _DamagedError
        while (line := stream.readline(MAX_HEADER_BYTES)) not in (b"\r\n", b"\n"):
            head += line
            if not line or len(head) > MAX_HEADER_BYTES or (b"WARC/" in line and _RECORD_START.search(line)):
                raise _DamagedError
        fields = _fields(_WARC_FIELD, head)
        length = fields.get(b"content-length", "")
        if not length.isdecimal() or len(length) > 12:
            raise _DamagedError
        url = fields.get(b"warc-target-uri", "").strip("<>")
        is_answer = fields.get(b"warc-type") == "response" and url[:4].lower() == "http" and self._wanted(url)
        # Twice the limit leaves room for chunk framing.
        block = stream.read(min(int(length), 2 * self._max_body + MAX_HEADER_BYTES)) if is_answer else b""
        _skip(stream, int(length) - len(block))
        if stream.read(4) != b"\r\n\r\n":
            raise _DamagedError
        if not is_answer:
            return None
        answer = self._http(url, fields.get(b"warc-date", ""), block)
        self.damaged += answer is None
        return answer

    def _http(self, url: str, date: str, block: bytes) -> Answer | None:
        status = _STATUS.match(block)
        if not status:
            return None
        head, body, *_ = *_BLANK_LINE.split(block, maxsplit=1), b""
        fields = _fields(_HTTP_FIELD, head)
        if "chunked" in fields.get(b"transfer-encoding", "").lower():
            from warcio.bufferedreaders import ChunkedDataReader  # type: ignore[import-untyped]

            body = ChunkedDataReader(io.BytesIO(body)).read()
        encodings, _ = split_encodings(fields.get(b"content-encoding", ""))
        if encodings:
            try:
                body = self._decoded(body, encodings)
            except BrokenEncoding:
                return None
        return Answer(url, date, int(status[1]), fields.get(b"location", ""), body[: self._max_body], head)

    def _decoded(self, body: bytes, encodings: list[str]) -> bytes:
        """A body that lacks its end is kept, since archives cut long ones."""
        return b"".join(Decoder(*encodings).unpack(body, self._max_body - 1))  # it stops once past that


def _fields(pattern: re.Pattern[bytes], head: bytes) -> dict[bytes, str]:
    return {name.lower(): value.strip().decode(errors="replace") for name, value in pattern.findall(head)}


def _skip(stream: IO[bytes], count: int) -> None:
    if stream.seekable():
        stream.seek(count, io.SEEK_CUR)
    else:
        while count and (skipped := len(stream.read(min(count, _CHUNK)))):
            count -= skipped


class _Member(io.RawIOBase):
    """One gzip member's content. At its end the file stands at the next member, which `gzip` does not offer."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._inflater = zlib.decompressobj(wbits=31)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        inflater, data = self._inflater, b""
        while not data and not inflater.eof:
            packed = inflater.unconsumed_tail or self._file.read(4096)
            if not packed:
                raise zlib.error("the file ends inside a member")
            data = inflater.decompress(packed, len(buffer))
            if inflater.eof:
                self._file.seek(-len(inflater.unused_data), io.SEEK_CUR)
        buffer[: len(data)] = data
        return len(data)
