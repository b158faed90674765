"""The folder's readable copies of the database: requests.csv, pages.jsonl and the other tables.

A side file says how far each copy has got. A copy that does not match it, after a kill or an edit, is written afresh.
So is one whose last row the database lacks, as after a restore from a backup.
"""

import codecs
import csv
import io
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from filelock import FileLock

from politespiders.policy.errors import InputError
from politespiders.policy.failures import KINDS
from politespiders.policy.text import cell, iso_time
from politespiders.store import changes, coverage, files_table
from politespiders.store.collection import DATABASE_NAME, Collection
from politespiders.store.database import Row
from politespiders.store.keys import key_of
from politespiders.store.results import StoredLines

logger = logging.getLogger(__name__)
LOG_NAME = "requests.csv"
COVERAGE_NAME = "coverage.csv"
LOG_COLUMNS = (
    "time,run,method,url,purpose,attempt,source,status,failure_kind,failure_reason,detail,bytes,content_type,seconds,"
    "gap,required_gap,pace_rule,depth,referrer"
)
_NAMES = (LOG_NAME, "pages.jsonl", "records.jsonl", "files.csv", "changes.csv", COVERAGE_NAME)
_MARKS = ".copies.json"
_MOST_UNMARKED = 1 << 24
_BYTES_A_PART = 1 << 22
Parts = Iterator[tuple[int, bytes]]  # each with the last id in it
_LOG_ROW = "SELECT run, seq, time FROM requests WHERE id = ?"
_CHANGE_ROW = "SELECT run, time, url FROM changes WHERE id = ?"
_RESULT_ROW = "SELECT data, packed FROM results WHERE id = ?"


def check_free(folder: Path) -> None:
    """Refuse a folder in which our copies would overwrite somebody else's files."""
    if not (folder / _MARKS).exists() and not (folder / DATABASE_NAME).exists():
        for name in _NAMES:
            if (folder / name).exists():
                raise InputError(f"{folder} holds a {name} but no collection. Give POLITE_DIR a folder of its own.")


def name_of(kind: str) -> str:
    return f"{kind}.csv" if kind in ("files", "changes") else f"{kind}.jsonl"


def is_a_copy(path: Path) -> bool:
    return path.name.lower() in _NAMES and (path.parent / _MARKS).exists()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.new")
    try:
        with temporary.open("wb") as file:
            yield file
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


class Copies:
    def __init__(
        self,
        collection: Collection,
        folder: Path,
        log_file: Path | None = None,
        guard: Callable[[Path], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """Each file is written within `guard`, which may pass over its errors."""
        self.guard = guard
        self.collection = collection
        self.db = collection.db
        self.folder = folder
        self.log_file = log_file or folder / LOG_NAME
        self.lock = FileLock(folder / ".copies.lock")  # `scrapy export` may run during a crawl

    def catch_up(self, *, final: bool = False, afresh: bool = False) -> None:
        """Append what is new. Only a `final` pass corrects depths that have changed, as that means starting over."""
        with self.lock:
            marks = self._marks()
            before = dict(marks)
            identity = self.collection.note("identity")
            if marks.get("identity", identity) != identity:
                raise InputError(f"{self.folder} holds the files of another collection. Give POLITE_DIR a new folder.")
            marks["identity"] = identity
            revision = self.collection.note("revision", 0)
            stale = afresh or (final and marks.get("revision", 0) != revision)
            with self.guard(self.log_file):
                self._copy(marks, self.log_file, self._log, _LOG_ROW, (LOG_COLUMNS + "\r\n").encode(), afresh)
            for kind in self.collection.note("kinds", ()):
                path = self.folder / name_of(kind)
                if kind == "changes":
                    with self.guard(path):
                        self._spare_users_file(path, changes.COLUMNS)
                        head = _csv_lines([changes.COLUMNS])
                        self._copy(marks, path, self._changes, _CHANGE_ROW, codecs.BOM_UTF8 + head, afresh)
                elif kind != "files":
                    with self.guard(path):
                        self._copy(marks, path, partial(self._results, kind), _RESULT_ROW, b"", stale)
            if stale:
                marks["revision"] = revision
            if marks != before:
                with self.guard(self.folder / _MARKS), replacing(self.folder / _MARKS) as file:
                    file.write(json.dumps(marks).encode())

    def _marks(self) -> dict[str, object]:
        try:
            return dict(json.loads((self.folder / _MARKS).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    def _copy(
        self, marks: dict[str, object], path: Path, parts: Callable[[int], Parts], row: str, head: bytes, afresh: bool
    ) -> None:
        """`row` selects what tells one row from another that has its id."""
        ours = path.parent.resolve() == self.folder.resolve()
        name = path.name if ours else str(path.resolve())
        mark = marks.get(name)
        stamp = _stamp(path)
        last, size, changed, *digest = mark if isinstance(mark, list) and len(mark) >= 3 else (0, 0, -1)
        found = self._digest(row, last)
        diverged = bool(last) and (not found or digest not in ([], [found]))
        # A log elsewhere may hold other collections' rows, so it is only ever added to.
        if not ours:
            start_over = not stamp[0]
            if diverged:
                last = min(last, self.db.value("SELECT max(id) FROM requests") or 0)
        else:
            start_over = afresh or diverged or not digest or stamp != (size, changed)
            if diverged and stamp[0]:  # it may be the only record of what happened after a backup was made
                self._set_aside(path, "holds rows that the database lacks")
            if start_over:
                marks.pop(name, None)  # so that the next pass starts over too, should this one fail
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) if start_over else path.open("a+b") as file:
            if start_over:
                last = 0
                file.write(head)
            unmarked = b""
            if not start_over and size:  # a kill may have come between writing rows and marking them
                file.seek(size)
                unmarked = file.read(_MOST_UNMARKED)
                file.seek(0, io.SEEK_END)
            for last, data in parts(last):  # noqa: B007, B020
                there = unmarked[: len(data)]
                unmarked = unmarked[len(data) :]
                file.write(data.removeprefix(there))
        marks[name] = [last, *_stamp(path), self._digest(row, last)]

    def _digest(self, row: str, number: int) -> str:
        found = self.db.run(row, number)
        if not found:
            return ""
        return key_of(*[str(value) for value in found[0] if value is not None]).hex()

    def _spare_users_file(self, path: Path, columns: Sequence[str]) -> None:
        """0.1.0 left this name free."""
        with suppress(FileNotFoundError), path.open("rb") as file:
            start = file.read(200).removeprefix(codecs.BOM_UTF8)
            if not ",".join(columns).encode().startswith(start[: len(",".join(columns))]):
                file.close()
                self._set_aside(path, "is not ours")

    def _set_aside(self, path: Path, why: str) -> None:
        kept = self.folder / "replaced" / f"{path.stem}-{datetime.now(UTC):%Y-%m-%dT%H-%M-%S-%f}{path.suffix}"
        kept.parent.mkdir(exist_ok=True)
        path.rename(kept)
        logger.warning("%s %s. It is written afresh; the old one is %s", path.name, why, kept)

    def _log(self, after: int) -> Parts:
        for rows in self.db.pages(
            "SELECT id, time, run, method, url, purpose, attempt, source, status, reason, detail, bytes, content_type,"
            " seconds, gap, required_gap, pace_rule, depth, referrer FROM requests WHERE id > ?",
            after=after,
        ):
            yield rows[-1][0], _csv_lines(map(_log_line, rows))

    def _changes(self, after: int) -> Parts:
        for last, rows in changes.rows_after(self.db, after):
            yield last, _csv_lines(map(cell, row) for row in rows)

    def _results(self, kind: str, after: int) -> Parts:
        """A few megabytes at a time."""
        part = bytearray()
        for number, line in StoredLines(self.db).after(kind, after):
            part += line.encode(errors="backslashreplace")
            part += b"\n"
            if len(part) >= _BYTES_A_PART:
                yield number, bytes(part)
                part.clear()
        if part:
            yield number, bytes(part)

    def write_files_table(self) -> None:
        if "files" not in self.collection.note("kinds", ()):
            return
        names = files_table.columns(self.db)
        rows = ([row.get(name) for name in names] for row in files_table.rows(self.db, names))
        self._write_table(self.folder / name_of("files"), chain([names], rows))

    def write_coverage(self, seeds: coverage.Coverage) -> None:
        if self.collection.note("site"):
            path = self.folder / COVERAGE_NAME
            with self.guard(path):
                self._spare_users_file(path, coverage.COLUMNS)
            self._write_table(path, seeds.table())

    def _write_table(self, path: Path, rows: Iterable[Iterable[object]]) -> None:
        # Without the byte-order mark, spreadsheets misread the user's own columns.
        with (
            self.lock,
            self.guard(path),
            replacing(path) as file,
            io.TextIOWrapper(file, "utf-8-sig", "replace", newline="") as text,
        ):
            csv.writer(text).writerows(map(cell, row) for row in rows)


def _csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _stamp(path: Path) -> tuple[int, int]:
    """Its size, and when it was changed."""
    try:
        stat = path.stat()
    except FileNotFoundError:
        return 0, 0
    return stat.st_size, stat.st_mtime_ns


def _log_line(row: Row) -> Row:
    _, time, run, method, url, purpose, attempt, source, status, reason, detail, size, content_type, *rest = row
    *seconds, pace_rule, depth, referrer = rest
    request = (iso_time(time), run, cell(method), cell(url), purpose, attempt, source)
    answer = (status, KINDS.get(reason), reason, cell(detail), size, cell(content_type))
    rounded = [value and round(value, 3) for value in seconds]
    return (*request, *answer, *rounded, pace_rule, depth, cell(referrer))
