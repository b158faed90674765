"""The little that differs between SQLite and PostgreSQL. All other SQL in the store serves both."""

import asyncio
import shutil
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

T = TypeVar("T")
Row = tuple[Any, ...]
_ROWS_A_STATEMENT = 500


class StoreError(Exception):
    """The store cannot be read or written, for instance because the disk is full."""


class Unavailable(StoreError):
    """The database is busy or away. If it went away during a COMMIT, that may have taken effect."""


def patiently(work: Callable[[], T], seconds: float = 10.0) -> T:
    """Try again while another process keeps the database busy. It blocks, so it is for opening a store."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return work()
        except Unavailable:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def last_id(rows: Sequence[Row]) -> int:
    """Where a walk over a table goes on after this page of it; 0 at its end."""
    if not rows:
        return 0
    return int(rows[-1][0])


class Database(ABC):
    """One connection. SQL is written with `?` placeholders."""

    shared: bool  # whether other machines may write at the same time
    NOW: str  # SQL for the database's clock, in Unix seconds
    SIZE_OF: str  # SQL for the bytes in a text
    TYPES: dict[str, str]  # column types for the schema
    statements = 0  # sent so far
    round_trips = 0  # to a server
    seconds_writing = 0.0  # from asking for the writers' lock to giving it back
    _impatient = False
    rollbacks = 0  # whoever remembers what it wrote must forget that when this changes

    @abstractmethod
    def run(self, sql: str, *params: object) -> list[Row]: ...

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _begin(self) -> None:
        """Start a transaction as the only writer."""

    @abstractmethod
    def _commit(self) -> None: ...

    @abstractmethod
    def _abandon(self) -> None: ...

    def prepare(self) -> None:  # noqa: B027
        """Make room for tables, if the engine needs that."""

    def stop_waiting(self) -> None:
        """From now on, a server that has gone silent counts as unavailable."""
        self._impatient = True

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction. Writers take turns, so what it reads stays true until it ends."""
        started = time.monotonic()
        try:
            self._begin()
            yield
            self._commit()
        except BaseException:
            self.rollbacks += 1
            self._abandon()
            raise
        finally:
            self.seconds_writing += time.monotonic() - started

    async def call(self, work: Callable[[], T]) -> T:
        """Do `work`, which uses this database, without holding up the event loop for long."""
        return work()

    async def commit(
        self,
        work: Callable[[], T],
        give_up: Callable[[Unavailable], bool] = lambda error: False,
        before: Callable[[], object] = lambda: None,
    ) -> T:
        """Do `work` in a transaction, again and again while the database is unavailable.

        `before` is for reading that need not keep other writers waiting.
        """

        def transaction() -> T:
            before()
            with self.writing():
                return work()

        while True:
            try:
                return await self.call(transaction)
            except Unavailable as error:
                if give_up(error):
                    raise
                await asyncio.sleep(0.25)

    def value(self, sql: str, *params: object) -> Any:
        rows = self.run(sql, *params)
        return rows[0][0] if rows else None

    def now(self) -> float:
        return float(self.value(f"SELECT {self.NOW}"))

    def each(self, sql: str, rows: Sequence[Sequence[object]]) -> list[list[Row]]:
        """Run `sql` once with each row of parameters, in one round trip."""
        return [self.run(sql, *params) for params in rows]

    def bulk(self, sql: str, rows: Sequence[Sequence[object]], *params: object) -> list[Row]:
        """Run `sql` with `{rows}` standing for `(?, ?), (?, ?), ...`. Other parameters come before it."""
        one = f"({','.join('?' * len(rows[0]))})" if rows else ""
        return self._in_parts(sql, "{rows}", one, rows, params)

    def among(self, sql: str, values: Sequence[object], *params: object) -> list[Row]:
        """Run `sql` with `{list}` standing for `?, ?, ...`. Other parameters come before it."""
        return self._in_parts(sql, "{list}", "?", [(value,) for value in values], params)

    def _in_parts(self, sql: str, mark: str, one: str, rows: Sequence[Sequence[object]], params: Row) -> list[Row]:
        found = []
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            part = rows[start : start + _ROWS_A_STATEMENT]
            found += self.run(sql.replace(mark, ",".join([one] * len(part))), *params, *chain.from_iterable(part))
        return found

    def page(self, sql: str, *params: object, after: int, size: int = 2000) -> list[Row]:
        """One part of a long result. `sql` selects an id first and ends in `id > ?`, to which the order is added."""
        return self.run(f"{sql} ORDER BY 1 LIMIT {size}", *params, after)

    def pages(self, sql: str, *params: object, after: int = 0, size: int = 2000) -> Iterator[list[Row]]:
        while rows := self.page(sql, *params, after=after, size=size):
            yield rows
            if len(rows) < size:
                return
            after = rows[-1][0]


class Sqlite(Database):
    """Runs on the event loop: a statement takes microseconds, and a thread would wait longer than that for the GIL."""

    shared = False
    NOW = "((julianday('now') - 2440587.5) * 86400.0)"
    SIZE_OF = "length(CAST({} AS BLOB))"
    TYPES = {"id": "INTEGER PRIMARY KEY", "blob": "BLOB"}

    def __init__(self, path: Path, patience: float = 1.0) -> None:
        """`patience` is how long a statement holds up the event loop while another process writes."""
        self._path = path
        try:
            # Bulk statements come in every length, and each cached one is large.
            self._connection = sqlite3.connect(
                path, timeout=10, isolation_level=None, cached_statements=64, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise StoreError(f"{path}: {error}") from error
        try:
            patiently(lambda: self.run("PRAGMA journal_mode=WAL"))  # fails at once if two make the file together
            for pragma in ("synchronous=NORMAL", "cache_size=-32000", f"busy_timeout={int(patience * 1000)}"):
                self.run(f"PRAGMA {pragma}")
        except StoreError:
            self.close()
            raise

    def run(self, sql: str, *params: object) -> list[Row]:
        self.statements += 1
        try:
            return self._connection.execute(sql, params).fetchall()
        except sqlite3.DatabaseError as error:
            busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            raise (Unavailable if busy else StoreError)(f"{self._path}: {error}") from error

    def has_table(self, name: str) -> bool:
        return bool(self.run("SELECT 1 FROM sqlite_master WHERE name = ?", name))

    def close(self) -> None:
        self._connection.close()

    def _begin(self) -> None:
        self.run("BEGIN IMMEDIATE")

    def _commit(self) -> None:
        self.run("COMMIT")

    def _abandon(self) -> None:
        self._connection.rollback()


class ReadOnlySqlite(Sqlite):
    """For a file, or a folder, that cannot be written to."""

    def __init__(self, path: Path, *, copied: bool = False) -> None:
        """A database that is `copied` can be changed, and the changes are lost at its close."""
        self._path = path
        self._scratch: TemporaryDirectory[str] | None = None
        log = path.with_name(f"{path.name}-wal")
        lacks_index = not path.with_name(f"{path.name}-shm").exists()
        if copied or (log.exists() and lacks_index):  # SQLite cannot read the log without making that file beside it
            self._scratch = TemporaryDirectory(prefix="politespiders-")
            for part in filter(Path.exists, (path, log)):
                shutil.copyfile(part, Path(self._scratch.name, part.name))
            address = Path(self._scratch.name, path.name).as_uri()
        elif log.exists():
            address = f"{path.absolute().as_uri()}?mode=ro"
        else:  # then the file is whole, and needs no locks
            address = f"{path.absolute().as_uri()}?immutable=1"
        try:
            self._connection = sqlite3.connect(address, uri=True, timeout=10, isolation_level=None)
        except sqlite3.Error as error:
            raise StoreError(f"{path}: {error}") from error

    def close(self) -> None:
        super().close()
        if self._scratch:
            self._scratch.cleanup()
