"""The files in archive/. Each run writes its own, and only ever adds whole records to the last of them.

While a file is open, a hidden mark beside it says how much of it was whole a moment ago.
"""

import io
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

FOLDER_NAME = "archive"
SUFFIX = ".warc.gz"
_MARK = ".open"
_MARK_EVERY = 8 << 20  # bytes, which is all that a repair has to read
_CHUNK = 1 << 16
_REQUEST_START = b"WARC/1.1\r\nWARC-Type: request\r\n"


class Place(NamedTuple):
    file: int  # its number among the run's
    offset: int


def file_name(identity: str, run: int, number: int) -> str:
    """With the collection's identity, so that several collections' files can share a folder."""
    return f"{identity[:8]}-run{run:05}-{number:05}{SUFFIX}"


class ArchiveFiles:
    def __init__(self, folder: Path, identity: str, run: int, first_record: Callable[[str], bytes]) -> None:
        """`first_record` starts the file with that name. No file is made before it is needed."""
        self.size = 0  # of the open file
        self._folder = folder / FOLDER_NAME
        self._identity = identity
        self._run = run
        self._first_record = first_record
        self._number = 0
        self._file: io.FileIO | None = None
        self._marked = 0

    def add(self, records: bytes) -> Place:
        """All of them, or none and OSError."""
        if not self._file:
            self._open()
        if not self.size:
            self._append(self._first_record(self._path.name))
        place = Place(self._number, self.size)
        self._append(records)
        if self.size - self._marked > _MARK_EVERY:
            _mark_of(self._path).write_text(str(self.size))
            self._marked = self.size
        return place

    @property
    def _path(self) -> Path:
        return self._folder / file_name(self._identity, self._run, self._number)

    def _open(self) -> None:
        self._folder.mkdir(exist_ok=True)
        self._number += 1
        while self._path.exists():  # a database that was restored from a backup counts its runs again
            self._number += 1
        _mark_of(self._path).touch()
        self._file = self._path.open("ab", buffering=0)
        self._marked = 0

    def _append(self, records: bytes) -> None:
        assert self._file
        rest = memoryview(records)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            self._file.truncate(self.size)
            raise
        self.size += len(records)

    def close(self) -> Path | None:
        """Returns the file that is now complete, if there is one. The next record starts another."""
        if not self._file:
            return None
        self._file.close()
        self._file = None
        size = self.size
        self.size = 0
        _finish(self._path, size)
        return self._path if size else None


def repair(folder: Path) -> None:
    """Cut the file of a killed run back to its last whole answer. The caller holds the folder's lock."""
    for mark in (folder / FOLDER_NAME).glob(f".*{SUFFIX}{_MARK}"):
        path = mark.with_name(mark.name[1:].removesuffix(_MARK))
        whole = 0
        with suppress(FileNotFoundError), path.open("rb") as file:
            whole = _whole_up_to(file, _marked_size(mark)) or _whole_up_to(file, 0)
        _finish(path, whole)


def _mark_of(path: Path) -> Path:
    return path.with_name(f".{path.name}{_MARK}")


def _marked_size(mark: Path) -> int:
    try:
        return int(mark.read_bytes())
    except ValueError:
        return 0


def _finish(path: Path, size: int) -> None:
    if size:
        with path.open("r+b") as file:
            file.truncate(size)
    else:
        path.unlink(missing_ok=True)
    _mark_of(path).unlink(missing_ok=True)


def _whole_up_to(file: IO[bytes], start: int) -> int:
    """0 if no whole answer follows `start`: after a power cut the mark can be ahead of the file."""
    file.seek(start)
    whole = 0
    with suppress(zlib.error, EOFError):
        while True:
            if not _pass_record(file).startswith(_REQUEST_START):
                whole = file.tell()
    return whole


def _pass_record(file: IO[bytes]) -> bytes:
    """Read one gzip member to its end, and return its start."""
    inflater = zlib.decompressobj(wbits=31)
    start = b""
    while not inflater.eof:
        packed = file.read(_CHUNK)
        if not packed:
            raise EOFError
        unpacked = inflater.decompress(packed)
        start = start or unpacked[: len(_REQUEST_START)]
    file.seek(-len(inflater.unused_data), io.SEEK_CUR)
    return start
