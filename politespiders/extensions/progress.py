"""Live progress: a few lines that redraw on a terminal, and a plain line now and then anywhere else."""

import heapq
import logging
from math import inf
from typing import NamedTuple, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from politespiders import signals
from politespiders.core.backlog import Backlog
from politespiders.core.clock import Clock
from politespiders.core.console import Console
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.core.ticker import Ticker
from politespiders.extensions.tally import Tally
from politespiders.policy.pace import PaceRule
from politespiders.policy.text import duration
from politespiders.politeness.holds import Holds
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.servers import Servers
from politespiders.store.rows import UrlState

_SITES_SHOWN = 3
_REDRAW_EVERY = 0.5
_WAITING_FOR = {
    PaceRule.BUSY: "its answer",
    PaceRule.DOWNLOAD_DELAY: "DOWNLOAD_DELAY",
    PaceRule.CRAWL_DELAY: "its Crawl-delay",
    PaceRule.REQUEST_RATE: "its Request-rate",
    PaceRule.PUBLISHED_TERMS: "the pace of its published terms",
    PaceRule.VISIT_TIME: "its Visit-time",
    PaceRule.RETRY_AFTER: "its Retry-After",
    PaceRule.RATE_LIMIT: "its rate limit",
    PaceRule.AUTOTHROTTLE: "AutoThrottle",
    PaceRule.BACKOFF: "the pause after a failure",
    PaceRule.SITE_DOWN: "the pause after many failures",
    PaceRule.ROBOTS_REREAD: "DOWNLOAD_DELAY",
    PaceRule.SERVER: "a place at the server that it shares",
    PaceRule.ANOTHER_CRAWL: "another crawl",
}


class _Estimate(NamedTuple):
    seconds: float  # that the site's queue takes at its pace
    site: str
    queued: int
    wait: float
    waiting_for: str

    def line(self) -> str:
        line = f"  {self.site}: {self.queued:,} queued, waiting for {self.waiting_for}"
        if 1 <= self.wait < inf:
            line += f", {duration(self.wait)} more"
        return line


class Progress:
    def __init__(
        self,
        interval: float,
        state: RunState,
        console: Console,
        tally: Tally,
        backlog: Backlog,
        holds: Holds,
        pacer: Pacer,
        servers: Servers,
        clock: Clock,
    ) -> None:
        self._state = state
        self._console = console
        self._tally = tally
        self._backlog = backlog
        self._holds = holds
        self._pacer = pacer
        self._servers = servers
        self._clock = clock
        self._ticker = Ticker(self._show, interval, clock, state.fail)
        self._started = clock.monotonic()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        console = part(crawler, Console)
        interval = crawler.settings.getfloat("LOGSTATS_INTERVAL")
        if console.silent or not interval:
            raise NotConfigured
        if console.on_terminal:
            interval = _REDRAW_EVERY
        progress = cls(
            interval,
            part(crawler, RunState),
            console,
            part(crawler, Tally),
            part(crawler, Backlog),
            part(crawler, Holds),
            part(crawler, Pacer),
            part(crawler, Servers),
            part(crawler, Clock),
        )
        crawler.signals.connect(progress.run_opened, signals.run_opened)
        crawler.signals.connect(progress.run_breaking_off, signals.run_breaking_off)
        return progress

    def run_opened(self) -> None:
        self._ticker.start()
        if self._console.on_terminal:
            for handler in logging.root.handlers:
                handler.addFilter(self._make_room)

    async def run_breaking_off(self) -> None:
        await self._ticker.stop()
        self._console.erase_status()
        for handler in logging.root.handlers:
            handler.removeFilter(self._make_room)

    def _make_room(self, record: logging.LogRecord) -> bool:
        self._console.erase_status()
        return True

    async def _show(self) -> None:
        if self._state.stopping:
            return
        lines = self._lines()
        if self._console.on_terminal:
            self._console.show_status(lines)
        else:
            self._console.say("; ".join(line.strip() for line in lines))

    def _lines(self) -> list[str]:
        backlog = self._backlog.by_site()
        estimates = [self._estimate(site, queued) for site, queued in backlog.items() if site not in self._holds.sites]
        slowest = heapq.nlargest(_SITES_SHOWN, estimates)
        urls = self._tally.urls
        line = f"{urls[UrlState.FETCHED]:,} done, {backlog.total():,} queued, {urls[UrlState.FAILED]:,} failed"
        left = self._time_left(estimates)
        if left:
            line += f"; at least {duration(left)} left"
        if self._holds.sites:
            line += f"; {len(self._holds.sites):,} set aside"
        return [line, *(estimate.line() for estimate in slowest)]

    def _time_left(self, estimates: list[_Estimate]) -> float:
        """Sites go side by side, so the slowest or the most crowded server decides, unless the machine does."""
        by_pace = max((estimate.seconds for estimate in estimates), default=0.0)
        by_pace = max(by_pace, self._servers.longest_load({each.site: each.queued for each in estimates}))
        done = self._tally.urls[UrlState.FETCHED] + self._tally.urls[UrlState.REDIRECTED]
        if by_pace >= 1 or done <= 100:
            return by_pace
        seconds_each = (self._clock.monotonic() - self._started) / done
        return max(by_pace, seconds_each * sum(estimate.queued for estimate in estimates))

    def _estimate(self, name: str, queued: int) -> _Estimate:
        site = self._pacer.sites.get(name)
        if not site:
            return _Estimate(queued * self._pacer.limits.delay_of(name), name, queued, 0.0, "robots.txt")
        turn = self._pacer.own_turn(site)
        stated, _ = site.stated(self._clock.wall())
        gap = max(stated, site.throttle)
        rule = turn.rule
        if self._servers.has_in_line(site):
            rule = PaceRule.SERVER
        if self._pacer.waited_for_another_crawl(site) > 1:
            rule = PaceRule.ANOTHER_CRAWL
        until_next = turn.wait if turn.wait < inf else gap
        return _Estimate(until_next + (queued - 1) * gap, name, queued, turn.wait, _WAITING_FOR[rule])
