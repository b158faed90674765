"""The rows of the request log on their way to the database, with the robots.txt copies that they rely on."""

import asyncio
from dataclasses import dataclass, field

from politespiders.store import endings, requests, sites
from politespiders.store.database import Database
from politespiders.store.endings import UrlEnding
from politespiders.store.requests import Exchange, Source
from politespiders.store.sites import RobotsCopy

_Robots = tuple[str, str, RobotsCopy]  # with its origin and site


@dataclass(slots=True)
class RowBatch:
    """For one transaction."""

    exchanges: list[Exchange] = field(default_factory=list)
    no_longer_open: list[int] = field(default_factory=list)  # numbers of exchanges
    endings: list[UrlEnding] = field(default_factory=list)
    robots: list[_Robots] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.exchanges or self.no_longer_open or self.endings or self.robots)


class PendingRows:
    def __init__(self, db: Database, run: int, spider: str) -> None:
        self._db = db
        self._run = run
        self._spider = spider
        self._next = RowBatch()
        self._open: set[Exchange] = set()  # written ahead, and without a row of their own so far
        self._unwritten: set[Exchange] = set()
        self._unwritten_robots: set[_Robots] = set()

    def __bool__(self) -> bool:
        return bool(self._next)

    async def write_ahead(self, exchange: Exchange) -> None:
        """Returns once a kill can no longer hide this request. Raises StoreError."""
        self._open.add(exchange)
        self._unwritten.add(exchange)
        try:
            await asyncio.sleep(0)  # others that have their turn now join in
            if exchange in self._unwritten:
                await self._db.call(self._write_unwritten)
        finally:
            self._unwritten.discard(exchange)

    def _write_unwritten(self) -> None:
        """One statement serves all who have come since the last, and waits for no other worker's transaction."""
        exchanges = list(self._unwritten)
        for copy in list(self._unwritten_robots):  # or after a kill the audit could not check these
            sites.save_robots(self._db, *copy)
            self._unwritten_robots.discard(copy)
        requests.add_open(self._db, self._run, exchanges)
        self._unwritten.difference_update(exchanges)

    def add(self, exchange: Exchange) -> None:
        self._next.exchanges.append(exchange)
        self.withdraw(exchange)

    def withdraw(self, exchange: Exchange) -> None:
        """Take back what was written ahead."""
        if exchange in self._open:
            self._open.remove(exchange)
            self._next.no_longer_open.append(exchange.seq)

    def add_robots(self, origin: str, site: str, copy: RobotsCopy) -> None:
        self._next.robots.append((origin, site, copy))
        self._unwritten_robots.add((origin, site, copy))

    def add_ending(self, ending: UrlEnding) -> None:
        self._next.endings.append(ending)

    def take(self) -> RowBatch:
        batch = self._next
        self._next = RowBatch()
        return batch

    def committed(self, batch: RowBatch) -> None:
        self._unwritten_robots.difference_update(batch.robots)

    def put_back(self, batch: RowBatch) -> None:
        """Its transaction has failed."""
        self._next.exchanges[:0] = batch.exchanges
        self._next.no_longer_open += batch.no_longer_open
        self._next.robots += batch.robots

    def take_last(self) -> RowBatch:
        """With the requests whose end the run will not see."""
        for exchange in sorted(self._open, key=lambda exchange: exchange.seq):
            if exchange.status is None:
                exchange.detail = exchange.detail or requests.NO_ANSWER_YET
            if exchange.source is Source.NETWORK:
                self.add(exchange)
        return self.take()

    def write(self, batch: RowBatch) -> None:
        """Inside a transaction."""
        for copy in batch.robots:
            sites.save_robots(self._db, *copy)
        requests.log(self._db, self._run, batch.exchanges)
        requests.remove_open(self._db, self._run, batch.no_longer_open)
        endings.record(self._db, self._spider, batch.endings)
