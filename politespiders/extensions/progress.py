"""Live progress: a few lines that redraw on a terminal, and a plain line now and then anywhere else."""

import heapq
import logging
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from math import inf
from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from politespiders.core.state import Run
from politespiders.core.ticker import Ticker
from politespiders.policy.text import duration, printable

_SITES_SHOWN = 3
_RULES = {
    "busy": "its answer",
    "download_delay": "DOWNLOAD_DELAY",
    "crawl_delay": "its Crawl-delay",
    "request_rate": "its Request-rate",
    "visit_time": "its Visit-time",
    "retry_after": "its Retry-After",
    "rate_limit": "its rate limit",
    "autothrottle": "AutoThrottle",
    "backoff": "the pause after a failure",
    "site_down": "the pause after many failures",
    "robots_reread": "DOWNLOAD_DELAY",
    "another_crawl": "another crawl",
}


class Progress:
    def __init__(self, run: Run, interval: float) -> None:
        self.run = run
        self._interval = 0.5 if run.voice.on_terminal else interval
        self._started = time.monotonic()
        self._drawn = 0  # lines now on the terminal
        run.on_open.append(self._open)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run, interval = Run.of(crawler), crawler.settings.getfloat("LOGSTATS_INTERVAL")
        if run.voice.silent or not interval:
            raise NotConfigured
        return cls(run, interval)

    def _open(self) -> None:
        self._ticker = Ticker(self._show, self._interval, self.run.fail)
        self.run.on_break_off.append(self._close)
        if self.run.voice.on_terminal:
            self.run.voice.before_line = self._erase
            for handler in logging.root.handlers:
                handler.addFilter(self._erase)

    async def _close(self) -> None:
        await self._ticker.stop()
        self._erase()
        for handler in logging.root.handlers:
            handler.removeFilter(self._erase)

    def _erase(self, record: logging.LogRecord | None = None) -> bool:
        """Makes room for any other line."""
        if self._drawn:
            self.run.voice.write(f"\x1b[{self._drawn}F\x1b[J")
            self._drawn = 0
        return True

    async def _show(self) -> None:
        if self.run.stopping:
            return
        lines = list(self.lines())
        if not self.run.voice.on_terminal:
            self.run.voice.say("; ".join(line.strip() for line in lines))
            return
        width = shutil.get_terminal_size().columns - 1
        self._erase()
        self.run.voice.write("".join(printable(line)[:width] + "\n" for line in lines))
        self._drawn = len(lines)

    def lines(self) -> Iterator[str]:
        run, now = self.run, time.monotonic()
        backlog: Counter[str] = Counter()
        for part in run.backlogs:
            backlog.update(part)
        aside = {lane for rota in run.rotas for lane in rota.aside}
        served = {site: count for site, count in backlog.items() if count > 0 and site not in aside}
        slowest = heapq.nlargest(_SITES_SHOWN, self._estimates(served))
        # Sites are crawled side by side, so the slowest decides, unless the machine does.
        done = run.tally["fetched"] + run.tally["redirected"]
        by_rate = sum(served.values()) * (now - self._started) / done if done > 100 else 0.0
        left = max(slowest[0][0], by_rate if slowest[0][0] < 1 else 0) if slowest else 0.0
        yield (
            f"{run.tally['fetched']:,} done, {(+backlog).total():,} queued, {run.tally['failed']:,} failed"
            + (f"; at least {duration(left)} left" if left else "")
            + (f"; {len(aside):,} set aside" if aside else "")
        )
        for _, site, wait, rule in slowest:
            pause = f", {duration(wait)} more" if 1 <= wait < inf else ""
            yield f"  {site}: {served[site]:,} queued, waiting for {_RULES.get(rule, rule)}{pause}"

    def _estimates(self, served: dict[str, int]) -> Iterator[tuple[float, str, float, str]]:
        """For each site: the seconds that its queue takes at its pace, and what it waits for now."""
        now, wall = time.monotonic(), self.run.pacer.wall()
        for name, count in served.items():
            if site := self.run.pacer.sites.get(name):
                turn = site.turn(now, wall)
                gap = max(site.stated(wall)[0], site.throttle)
                rule = "another_crawl" if self.run.pacer.leases.waited(site, now) > 1 else turn.rule
                yield (turn.wait if turn.wait < inf else gap) + (count - 1) * gap, name, turn.wait, rule
            else:
                yield count * self.run.pacer.limits.delay, name, 0.0, "robots.txt"
