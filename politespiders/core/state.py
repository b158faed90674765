"""One run of one spider: what the Scrapy components share."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from itertools import count
from math import inf
from typing import Any
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.utils.misc import load_object

from politespiders.config import Config
from politespiders.core import context as keys
from politespiders.core.awaited import is_awaited_by_project
from politespiders.core.logs import Voice
from politespiders.core.writer import Journal
from politespiders.http.addresses import Addresses
from politespiders.http.headers import header
from politespiders.http.open_files import connection_limit
from politespiders.policy.errors import InputError
from politespiders.policy.failures import Failure
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.robots import Robots
from politespiders.store import sites
from politespiders.store.collection import Collection, key_of
from politespiders.store.database import StoreError
from politespiders.store.folder import Folder
from politespiders.store.requests import Exchange

logger = logging.getLogger(__name__)
_ATTRIBUTE = "polite_run"
_GRACE = 0.7  # seconds that answers under way get once the crawl is stopping


class Run:
    # From when the Lifecycle extension has opened it:
    folder: Folder
    collection: Collection
    journal: Journal

    def __init__(self, crawler: Crawler, config: Config, built_in: bool, problem: InputError | None) -> None:
        self.crawler = crawler
        self.config = config
        self.built_in = built_in
        self.problem: Exception | None = problem
        self.is_open = self.stopping = self.halted = False
        self.voice = Voice(crawler.settings)
        self.pacer = Pacer(config)
        self.addresses = Addresses(own_file_handler=bool(crawler.settings.getdict("DOWNLOAD_HANDLERS").get("file")))
        self.robots = Robots(crawler, config, self.pacer, self.addresses, self.drops)
        self.is_cached: Callable[[Request], bool] = lambda request: False
        self.has_own_scheduler = False  # the project's, which may well outlive the run
        self.warnings: list[str] = []  # for the start of the run
        self.rotas: list[Any] = []
        self.deadlines: dict[asyncio.Timeout, Request] = {}  # of our own transfers, which a stop breaks off
        self.on_open: list[Callable[[], None]] = []
        self.before_summary: list[Callable[[], None]] = []
        self.on_break_off: list[Callable[[], Awaitable[None]]] = []
        self.on_halt: list[Callable[[], Awaitable[None]]] = []  # for what awaited requests still need after a stop
        self.tally: Counter[str] = Counter()  # URLs that this run has fetched, failed and left queued
        self.backlogs: list[Counter[str]] = []  # how many URLs wait for each site
        self.remarks: list[str] = []  # for the closing lines
        self._exchanges: WeakKeyDictionary[Request, Exchange] = WeakKeyDictionary()
        self._numbers = count(1)
        self._endings: list[asyncio.Task[None]] = []

    @classmethod
    def attach(cls, crawler: Crawler, config: Config, built_in: bool, problem: InputError | None) -> None:
        setattr(crawler, _ATTRIBUTE, cls(crawler, config, built_in, problem))

    @staticmethod
    def of(crawler: Crawler) -> "Run":
        run: Run | None = getattr(crawler, _ATTRIBUTE, None)
        if run is None:
            raise InputError('politespiders needs its add-on: set ADDONS = {"politespiders.Addon": 0}')
        return run

    @property
    def spider_name(self) -> str:
        return self.crawler.spider.name if self.crawler.spider else ""

    @cached_property
    def most_connections(self) -> int:
        return connection_limit(self.crawler.settings, self.config.concurrency)

    @cached_property
    def retry_exceptions(self) -> tuple[type[BaseException], ...]:
        """RETRY_EXCEPTIONS, without OSError: unless a download handler raised that, it is some component's own."""
        listed = map(load_object, self.crawler.settings.getlist("RETRY_EXCEPTIONS"))
        return tuple(error for error in listed if error is not OSError)

    def exchange(self, request: Request) -> Exchange:
        """The log's row for this request's present pass through the downloader."""
        exchange = self._exchanges.get(request)
        if exchange is None:
            meta, url = request.meta, request.url
            if task := meta.get(keys.TASK):
                key, depth, referrer = task.key, task.depth, task.referrer or ""
            else:
                key, depth = key_of(self.spider_name, url), meta.get("depth")
                referrer = (meta.get("redirect_urls") or [header(request, "Referer")])[-1]
            exchange = self._exchanges[request] = Exchange(
                *(next(self._numbers), self.pacer.wall(), self.pacer.site(url).site, key, request.method, url),
                *(meta.get(keys.PURPOSE, "page"), meta.get("retry_times", 0) + 1, depth, referrer),
            )
        return exchange

    def has_exchange(self, request: Request) -> bool:
        return request in self._exchanges

    def end_exchange(self, request: Request) -> Exchange:
        exchange = self.exchange(request)
        del self._exchanges[request]
        return exchange

    def keeps(self, request: Request) -> bool:
        """Whether the request came from a queue that can keep it for a later run."""
        return any(rota.keeps and request in rota.out for rota in self.rotas)

    def needs_no_turn(self, request: Request) -> bool:
        """Whether it is known that the request will not be sent, whatever robots.txt says."""
        return bool(self.is_cached(request) or self.robots.barred(request) or self.config.cache == "only")

    def count_failure(self, failure: Failure) -> None:
        self.crawler.stats.inc_value(f"polite/failure_kind/{failure.kind}")
        self.crawler.stats.inc_value(f"polite/failure_reason/{failure.reason}")

    def note_hold(self, url: str, hold: Failure) -> None:
        """Record why a site is left for a later run, and when to come back."""
        clocks, wall, wait = self.pacer.clocks(url), self.pacer.wall(), inf
        if hold.reason in ("long_wait", "visit_time"):
            wait = max(clock.turn(time.monotonic(), wall).wait for clock in clocks)
        until = wall + wait if wait < inf else None
        self.journal.later(partial(sites.set_hold, self.collection.db, clocks[0].site, hold, until))

    def set_aside(self, request: Request, hold: Failure) -> None:
        """The request stays in its queue. Its row in the log speaks for the whole site."""
        exchange = self.end_exchange(request)
        exchange.failure = hold
        self.journal.log(exchange)
        self.count_failure(hold)
        self.note_hold(request.url, hold)

    def take_up(self, url: str) -> None:
        """The time has come for a site that was set aside."""
        self.journal.later(partial(sites.set_hold, self.collection.db, self.pacer.site(url).site, None))

    def drops(self, request: Request) -> bool:
        """Whether this request is given up, as the crawl is ending."""
        return self.stopping and (self.halted or not is_awaited_by_project(self.crawler, request))

    def stop(self) -> None:
        """Release whatever waits, and soon break off our own slow transfers. What the project awaits goes on."""
        if not self.stopping:
            self.stopping = True
            self._wind_down()

    def halt(self) -> None:
        """Stop, and give up even what the project awaits."""
        if not self.halted:
            self.stopping = self.halted = True
            self._wind_down()

    def _wind_down(self) -> None:
        if self.is_open:
            self.journal.impatient_since = self.journal.impatient_since or time.monotonic()
            self.pacer.wake_all()
            self._endings.append(asyncio.create_task(self.break_off(_GRACE)))

    async def break_off(self, after: float = 0.0) -> None:
        await asyncio.sleep(after)
        self.cut_transfers(self.drops)
        while self.on_break_off:
            await self.on_break_off.pop()()
        while self.halted and self.on_halt:
            await self.on_halt.pop()()

    def cut_transfers(self, which: Callable[[Request], bool] = lambda request: True) -> None:
        for deadline, request in self.deadlines.items():
            if which(request) and not deadline.expired():
                deadline.reschedule(0)

    def close_spider(self, reason: str, *, error: bool = False) -> None:
        self._endings.append(asyncio.create_task(self.crawler.engine.close_spider_async(reason=reason, error=error)))

    def note_problem(self, error: Exception) -> None:
        self.problem = self.problem or error
        if not isinstance(error, InputError | StoreError | OSError):
            logger.error("politespiders has hit a bug", exc_info=error)

    def fail(self, error: Exception) -> None:
        """End the run with one message and a non-zero exit status, unless a component has merely asked to end it."""
        if isinstance(error, CloseSpider):
            self.close_spider(error.reason, error=error.error)
            return
        if self.problem:
            return
        self.note_problem(error)
        if self.is_open:
            self.folder.free_reserve()
        self.halt()
        self.close_spider("error", error=True)
