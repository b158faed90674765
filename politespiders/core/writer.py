"""Everything that a run writes to its collection goes through here, and is committed in groups."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, ParamSpec, Protocol, Self, TypeVar

from scrapy.crawler import Crawler

from politespiders import signals
from politespiders.core.clock import Clock
from politespiders.core.parts import part
from politespiders.core.pending_rows import PendingRows, RowBatch
from politespiders.core.state import RunState
from politespiders.core.ticker import Ticker
from politespiders.exceptions import Stopped
from politespiders.store import requests
from politespiders.store.collection import Collection
from politespiders.store.database import StoreError, Unavailable

logger = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")
_INTERVAL = 0.2
_LIFE_SIGN_EVERY = 2.0
_PATIENCE_WHEN_STOPPING = 1.5  # with a database that is away


class Batch(Protocol):
    """A contributor's share of one transaction. Both methods may run in the database's thread, and more than once."""

    def read(self) -> None:
        """Just before the transaction, while other workers can still write."""

    def write(self) -> None:
        """Inside the transaction, before its rows and its jobs."""


class Contributor(Protocol):
    """Has a say in each commit. Both methods run on the event loop."""

    def next_batch(self) -> Batch | None: ...

    def committed(self, batch: Any) -> None: ...


class _Job(NamedTuple):
    work: Callable[[], Any]
    waiter: asyncio.Future[Any] | None


class Writer:
    def __init__(self, clock: Clock, on_error: Callable[[Exception], None]) -> None:
        """After an error nothing more is committed, but for the request log at the close."""
        self._clock = clock
        self._on_error = on_error
        self._ticker = Ticker(self.flush, _INTERVAL, clock, on_error)
        self._contributors: list[Contributor] = []
        self._jobs: list[_Job] = []
        self._one_at_a_time = asyncio.Lock()
        self._commits = 0
        self._last_life_sign = clock.monotonic()
        self._stopping_since: float | None = None
        self._database_away = False
        self._ended = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        writer = cls(part(crawler, Clock), part(crawler, RunState).fail)
        crawler.signals.connect(writer.run_stopping, signals.run_stopping)
        return writer

    def open(self, collection: Collection, run: int, spider: str) -> None:
        self.collection = collection
        self.db = collection.db
        self.run = run
        self.rows = PendingRows(self.db, run, spider)
        self._ticker.start()

    def add_contributor(self, contributor: Contributor) -> None:
        self._contributors.append(contributor)

    def hurry(self) -> None:
        self._ticker.hurry()

    def later(self, work: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
        """Call `work` in the next transaction."""
        self._jobs.append(_Job(partial(work, *args, **kwargs), None))

    async def commit(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `work` in the next transaction, after all that came before it, and give its result."""
        if self._ended:
            raise Stopped
        waiter: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.append(_Job(partial(work, *args, **kwargs), waiter))
        self.hurry()
        return await waiter

    async def read(self, query: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `query` now, outside any transaction. A database that cannot answer is left to the next commit."""
        try:
            return await self.db.call(partial(query, *args, **kwargs))
        except StoreError:
            return await self.commit(query, *args, **kwargs)

    async def walk(self, step: Callable[[int], int]) -> None:
        """A long job in steps, between which the crawl stays alive. Each says where the next goes on, or 0."""
        after = await self.commit(step, 0)
        while after:
            after = await self.commit(step, after)

    async def flush(self) -> None:
        async with self._one_at_a_time:
            if not self._ended:
                await self._flush()

    async def _flush(self) -> None:
        batches = self._collect_batches()
        now = self._clock.monotonic()
        life_sign_due = now - self._last_life_sign > _LIFE_SIGN_EVERY
        if not (batches or life_sign_due or self.rows or self._jobs):
            return
        rows = self.rows.take()
        jobs = self._jobs
        self._jobs = []
        try:
            results = await self._transact(list(batches.values()), rows, jobs, life_sign_due)
        except Exception as error:
            self.rows.put_back(rows)
            self._jobs += jobs
            self._end()
            self._on_error(error)
            return
        self.rows.committed(rows)
        self._database_away = False
        if life_sign_due:
            self._last_life_sign = now
        for contributor, batch in batches.items():
            contributor.committed(batch)
        for job, result in zip(jobs, results, strict=True):
            if job.waiter and not job.waiter.done():
                job.waiter.set_result(result)

    def _collect_batches(self) -> dict[Contributor, Batch]:
        offered = {contributor: contributor.next_batch() for contributor in self._contributors}
        return {contributor: batch for contributor, batch in offered.items() if batch}

    async def _transact(self, batches: list[Batch], rows: RowBatch, jobs: list[_Job], life_sign: bool) -> list[Any]:
        """Tried again and again while the database is away. Returns the jobs' results."""
        self._commits += 1
        results: list[Any] | None = None

        def read() -> None:
            for batch in batches:
                batch.read()

        def write() -> list[Any]:
            nonlocal results
            if results is not None and self.collection.commits(self.run) == self._commits:
                return results  # only the answer to our COMMIT was lost
            for batch in batches:
                batch.write()
            self.rows.write(rows)
            results = [job.work() for job in jobs]
            if life_sign or self.db.shared:
                self.collection.beat(self.run, self._commits)
            return results

        return await self.db.commit(write, self._give_up, read)

    def run_stopping(self) -> None:
        """From now on a database that is away is not awaited for long."""
        self.db.stop_waiting()
        if self._stopping_since is None:
            self._stopping_since = self._clock.monotonic()

    def _give_up(self, error: Unavailable) -> bool:
        if not self._database_away:
            logger.warning("Waiting for the database (%s)", error)
        self._database_away = True
        if self._stopping_since is None:
            return False
        return self._clock.monotonic() - self._stopping_since > _PATIENCE_WHEN_STOPPING

    def _end(self) -> None:
        self._ended = True
        for job in self._jobs:
            if job.waiter and not job.waiter.done():
                job.waiter.set_exception(Stopped())

    async def close(self, outcome: str) -> None:
        """The rows of requests are small, so they are tried even when results can no longer be stored."""
        await self._ticker.stop()
        await self.flush()
        self._end()
        rows = self.rows.take_last()

        def write() -> None:
            self.rows.write(rows)
            self.collection.end_run(self.run, outcome)
            requests.adopt_open(self.db)

        await self.db.commit(write, self._give_up)
