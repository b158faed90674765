"""Sites that are on hold: their wait is too long to sit out, so their URLs are left for later."""

from math import inf
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders.core.clock import Clock
from politespiders.core.parts import part
from politespiders.core.writer import Writer
from politespiders.policy.failures import Failure, Reason
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.request_log import RequestLog
from politespiders.store import sites


class Holds:
    def __init__(self, pacer: Pacer, log: RequestLog, writer: Writer, clock: Clock) -> None:
        self.sites: dict[str, Failure] = {}  # those whose requests wait in a queue
        self._pacer = pacer
        self._log = log
        self._writer = writer
        self._clock = clock

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(part(crawler, Pacer), part(crawler, RequestLog), part(crawler, Writer), part(crawler, Clock))

    def put(self, request: Request, hold: Failure) -> None:
        """The request stays in its queue. One row in the log speaks for the whole site."""
        site = self._pacer.name_of(request.url)
        before = self.sites.get(site)
        self.sites[site] = hold
        if before and before.reason is hold.reason:
            return
        self._log.exchange(request).failure = hold
        self._log.add_row(self._log.finish(request))
        self.record(request.url, hold)

    def lift(self, request: Request) -> None:
        """If the site was on hold, its time has come."""
        if not self.sites:
            return
        site = self._pacer.name_of(request.url)
        if self.sites.pop(site, None):
            self._writer.later(sites.set_hold, self._writer.db, site, None)

    def record(self, url: str, hold: Failure) -> None:
        """In the collection: why the site is left, and when to come back."""
        until = None
        if hold.reason in (Reason.LONG_WAIT, Reason.VISIT_TIME):
            wait = max(self._pacer.own_turn(clock).wait for clock in self._pacer.clocks(url))
            if wait < inf:
                until = self._clock.wall() + wait
        self._writer.later(sites.set_hold, self._writer.db, self._pacer.name_of(url), hold, until)
