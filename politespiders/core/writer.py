"""Everything that a run writes goes through here, and is committed in groups several times a second."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, TypeVar

from politespiders.core.ticker import Ticker
from politespiders.exceptions import Stopped
from politespiders.store import requests
from politespiders.store.collection import Collection
from politespiders.store.database import Unavailable
from politespiders.store.requests import Exchange

logger = logging.getLogger(__name__)
T = TypeVar("T")
_INTERVAL = 0.2
_BEAT_EVERY = 2.0
_SLOW = 0.5  # a request under way for longer is written down before its answer


class Draft(Protocol):
    def read(self) -> None:
        """Just before the transaction."""

    def write(self) -> None:
        """Inside the transaction. Like `read`, perhaps in another thread, and again if the transaction is."""

    def apply(self) -> None:
        """On the event loop, once it is committed."""


class Journal:
    def __init__(self, collection: Collection, run: int, spider: str, fail: Callable[[Exception], None]) -> None:
        self.collection = collection
        self.run = run
        self.draft: Callable[[], Draft | None] = lambda: None  # the frontier's share of each commit
        self.open: set[Exchange] = set()  # sent, and not yet closed
        self._impatient_since: float | None = None
        self._commits = 0
        self._spider = spider
        self._fail = fail
        self._closed: list[Exchange] = []
        self._fates: list[Exchange] = []
        self._flights: set[Exchange] = set()
        self._jobs: list[tuple[Callable[[], Any], asyncio.Future[Any] | None]] = []
        self._beaten = time.monotonic()
        self._broken = self._away = False
        self._one_at_a_time = asyncio.Lock()
        self._ticker = Ticker(self.flush, _INTERVAL, fail)

    @property
    def impatient_since(self) -> float | None:
        """Once the crawl is stopping, a database that is away is not awaited."""
        return self._impatient_since

    @impatient_since.setter
    def impatient_since(self, moment: float) -> None:
        self._impatient_since, self.collection.db.impatient = moment, True

    def hurry(self) -> None:
        self._ticker.hurry()

    def log(self, exchange: Exchange, *, fate: bool = False) -> None:
        """Close a row. With `fate` it is also the last word on a URL that is in no queue of ours."""
        self.open.discard(exchange)
        self._closed.append(exchange)
        if fate:
            self.note_fate(exchange)

    def note_fate(self, exchange: Exchange) -> None:
        self._fates.append(exchange)

    def later(self, job: Callable[[], object]) -> None:
        """Do `job` in the next transaction."""
        self._jobs.append((job, None))

    async def commit(self, job: Callable[[], T]) -> T:
        """Do `job` in the next transaction, after all that came before it, and give its result."""
        if self._broken:
            raise Stopped
        result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.append((job, result))
        self.hurry()
        return await result

    async def walk(self, part: Callable[[int], int]) -> None:
        """A long job in parts, between which the crawl stays alive and can be stopped."""
        after = await self.commit(partial(part, 0))
        while after:
            after = await self.commit(partial(part, after))

    async def flush(self) -> None:
        async with self._one_at_a_time:
            if not self._broken:
                await self._flush()

    async def _flush(self) -> None:
        now, db = time.monotonic(), self.collection.db
        draft, beat = self.draft(), now - self._beaten > _BEAT_EVERY
        slow = [exchange for exchange in self.open - self._flights if now - exchange.started > _SLOW]
        if not (draft or beat or slow or self._closed or self._fates or self._jobs):
            return
        closed, fates, jobs = self._closed, self._fates, self._jobs
        self._closed, self._fates, self._jobs = [], [], []
        landed = [exchange.seq for exchange in closed if exchange in self._flights]

        self._commits += 1
        results: list[Any] = []
        written = False

        def work() -> None:
            nonlocal written
            if written and self.collection.commits(self.run) == self._commits:
                return  # only the answer to our COMMIT was lost
            if draft:
                draft.write()
            requests.log(db, self.run, closed)
            requests.note_fates(db, self._spider, fates)
            requests.land(db, self.run, landed)
            requests.log_flights(db, self.run, slow)
            results[:] = [job() for job, _ in jobs]
            if beat or db.shared:
                self.collection.beat(self.run, self._commits)
            written = True

        try:
            await db.commit(work, self._give_up, draft.read if draft else lambda: None)
        except Exception as error:
            self._closed += closed
            self._jobs += jobs
            self._break()
            self._fail(error)
            return
        self._away = False
        self._beaten = now if beat else self._beaten
        self._flights.update(slow)
        self._flights.difference_update(closed)
        if draft:
            draft.apply()
        for (_, waiter), result in zip(jobs, results, strict=True):
            if waiter and not waiter.done():
                waiter.set_result(result)

    def _break(self) -> None:
        self._broken = True
        for _, waiter in self._jobs:
            if waiter and not waiter.done():
                waiter.set_exception(Stopped())

    def _give_up(self, error: Unavailable) -> bool:
        if not self._away:
            logger.warning("Waiting for the database (%s)", error)
        self._away = True
        return self.impatient_since is not None and time.monotonic() - self.impatient_since > 1.5

    async def close(self, outcome: str) -> None:
        """The rows of requests are small, so they are tried even when results can no longer be stored."""
        await self._ticker.stop()
        await self.flush()
        self._break()
        for exchange in self.open:
            exchange.detail = exchange.detail or requests.NO_ANSWER_YET * (exchange.status is None)

        def work() -> None:
            requests.log(self.collection.db, self.run, [*self._closed, *self.open])
            self.collection.end_run(self.run, outcome)
            requests.adopt_flights(self.collection.db)

        await self.collection.db.commit(work, self._give_up)
