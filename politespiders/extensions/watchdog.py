"""Watches for what no signal announces: that Scrapy has begun to close, and that our leases have lapsed."""

from typing import Self

from scrapy.crawler import Crawler

from politespiders import _compat, signals
from politespiders.config import Config
from politespiders.core.clock import Clock
from politespiders.core.console import Console
from politespiders.core.parts import part
from politespiders.core.state import RunState, is_closing
from politespiders.core.ticker import Ticker
from politespiders.politeness.leases import Leases

_LOOK_EVERY = 0.1
_MOST_LAPSED_LOOKS = 10  # in which a worker that was merely busy renews its leases
_LOOKS_BEFORE_EXPLAINING = 15


class Watchdog:
    def __init__(
        self, crawler: Crawler, shares_database: bool, state: RunState, leases: Leases, console: Console, clock: Clock
    ) -> None:
        self._crawler = crawler
        self._shares_database = shares_database
        self._state = state
        self._leases = leases
        self._console = console
        self._clock = clock
        self._ticker = Ticker(self._look, _LOOK_EVERY, clock, state.fail)
        self._lapsed_looks = 0
        self._stopping_looks = 0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        watchdog = cls(
            crawler,
            bool(part(crawler, Config).database),
            part(crawler, RunState),
            part(crawler, Leases),
            part(crawler, Console),
            part(crawler, Clock),
        )
        crawler.signals.connect(watchdog._ticker.start, signals.run_opened)
        crawler.signals.connect(watchdog._ticker.stop, signals.run_closing)
        return watchdog

    async def _look(self) -> None:
        self._follow_engine()
        if self._shares_database:
            self._check_leases()

    def _follow_engine(self) -> None:
        """Scrapy would wait for every request that waits for its turn."""
        if _compat.is_stopping_fast(self._crawler.engine):
            self._state.halt()
        elif is_closing(self._crawler):
            self._state.stop()
            self._stopping_looks += 1
            if self._stopping_looks == _LOOKS_BEFORE_EXPLAINING:
                self._explain_slow_stop()

    def _explain_slow_stop(self) -> None:
        awaited = sum(not self._state.drops(request) for request in self._crawler.engine.downloader.active)
        if awaited:
            self._console.say(
                f"Stopping once the requests that your code waits for are answered ({awaited:,} now), at their"
                " sites' pace. Another Ctrl-C gives them up for good."
            )

    def _check_leases(self) -> None:
        """A worker that is cut off from the database must be gone from its sites before others take them over."""
        if not self._leases.lapsed_since(self._clock.monotonic()):
            self._lapsed_looks = 0
            return
        self._lapsed_looks += 1
        if self._lapsed_looks > _MOST_LAPSED_LOOKS:
            self._crawler.signals.send_catch_log(signals.leases_lapsed)
