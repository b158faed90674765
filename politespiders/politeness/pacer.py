"""All sites' clocks in this crawl, with the two things they do not know: the request cap and the leases."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf
from typing import Self

from scrapy.crawler import Crawler

from politespiders import signals
from politespiders.config import Config
from politespiders.core.clock import Clock
from politespiders.core.parts import part
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.pace import Limits, PaceRule, Turn
from politespiders.policy.stated_pace import StatedPace
from politespiders.policy.urls import site_of
from politespiders.politeness.leases import Leases
from politespiders.politeness.site import Site

_LEAST_PATIENCE = 30.0  # with another crawl, which hands a site on after each answer


class Pacer:
    def __init__(self, limits: Limits, pace_by: str, cap: int | None, leases: Leases, clock: Clock) -> None:
        self.limits = limits
        self.pace_by = pace_by
        self.cap = cap
        self.sites: dict[str, Site] = {}
        self.sent = 0
        self.in_flight = 0
        self._leases = leases
        self._clock = clock
        self._hosts: dict[str, Site] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        config = part(crawler, Config)
        pacer = cls(config.limits, config.pace_by, config.cap, part(crawler, Leases), part(crawler, Clock))
        crawler.signals.connect(pacer.wake_all, signals.run_stopping)
        return pacer

    def keep_pace(self, earlier: Mapping[str, str]) -> dict[str, str]:
        """Of an earlier run's settings, keep a slower DOWNLOAD_DELAY, and POLITE_PACE_BY. Returns those kept."""
        kept = {}
        delay = earlier.get("DOWNLOAD_DELAY", "0")
        if float(delay) > self.limits.delay:
            self.limits = replace(self.limits, delay=float(delay))
            kept["DOWNLOAD_DELAY"] = delay
        pace_by = earlier.get("POLITE_PACE_BY", self.pace_by).lower()
        if pace_by != self.pace_by:
            self.pace_by = pace_by
            kept["POLITE_PACE_BY"] = pace_by
        return kept

    def name_of(self, url: str) -> str:
        return site_of(url, self.pace_by)

    def site(self, url: str) -> Site:
        name = self.name_of(url)
        if name not in self.sites:
            self.sites[name] = Site(name, self.limits.for_site(name))
        return self.sites[name]

    def clocks(self, url: str) -> tuple[Site, ...]:
        """The site's clock and, if that is a whole domain's, the host's too: crawls that pace by host share it."""
        site = self.site(url)
        if self.pace_by == "host":
            return (site,)
        host = site_of(url)
        if host == site.site:
            return (site,)
        if host not in self._hosts:
            self._hosts[host] = Site(host, self.limits.for_site(host), part_of=site)
        return site, self._hosts[host]

    @property
    def capped(self) -> bool:
        return self.cap is not None and self.sent >= self.cap

    def turn(self, clocks: tuple[Site, ...], *, robots: bool = False, promised: int = 0) -> Turn:
        if self.capped:
            hold = Failure(Reason.REQUEST_CAP, f"the cap of {self.sent} requests is reached")
            return Turn(inf, PaceRule.REQUEST_CAP, hold=hold)
        now = self._clock.monotonic()
        turn = self._turn(clocks[0], now, robots, promised)
        # Always the domain first, or two crawls could each have what the other waits for.
        if len(clocks) == 1 or turn.hold or turn.rule is PaceRule.ANOTHER_CRAWL:
            return turn
        of_host = self._turn(clocks[1], now, robots, 0)
        if of_host.wait > turn.wait:
            turn = of_host
        if not turn.hold:
            _keep_for_one_request(clocks, now, turn.wait)
        return turn

    def _turn(self, site: Site, now: float, robots: bool, promised: int) -> Turn:
        if site.down or self._leases.may_send(site, now):
            return site.turn(now, self._clock.wall(), robots=robots, promised=promised)
        if self._leases.waited(site, now) > max(site.limits.max_wait, _LEAST_PATIENCE):
            hold = Failure(Reason.LONG_WAIT, "another crawl is using this site")
            return Turn(_LEAST_PATIENCE, PaceRule.ANOTHER_CRAWL, hold=hold)
        return Turn(inf, PaceRule.ANOTHER_CRAWL)

    def own_turn(self, site: Site) -> Turn:
        """By its clock alone, whatever the cap or the lease. For showing, not for sending."""
        return site.turn(self._clock.monotonic(), self._clock.wall())

    def waited_for_another_crawl(self, site: Site) -> float:
        return self._leases.waited(site, self._clock.monotonic())

    def send(self, clocks: tuple[Site, ...]) -> None:
        for clock in clocks:
            clock.in_flight += 1
            clock.keep_until = 0.0
        self.sent += 1
        self.in_flight += 1
        if self.capped:
            self.wake_all()

    def not_sent_after_all(self, clocks: tuple[Site, ...]) -> None:
        for clock in clocks:
            clock.in_flight -= 1
        self.sent -= 1
        self.in_flight -= 1

    def answered(self, clocks: tuple[Site, ...], now: float, *, reread: bool) -> None:
        for clock in clocks:
            clock.answered(now, self._clock.wall(), reread=reread)
        self.in_flight -= 1

    def obey(self, url: str, stated_by: str, pace: StatedPace, fetched_at: float) -> None:
        """The pace that a robots.txt states."""
        fetched = self._clock.monotonic() - (self._clock.wall() - fetched_at)
        for clock in self.clocks(url):
            clock.obey(stated_by, pace, fetched)
            if pace.longest:
                self._leases.save(clock)

    def note_key(self, url: str, has_key: bool | None) -> None:
        """Before the site is leased: a key has an allowance of its own."""
        for clock in self.clocks(url):
            clock.has_key = has_key

    def share_pause(self, url: str) -> None:
        """The site's pause has grown. It binds other crawls too, and outlives a kill."""
        site = self.site(url)
        for clock in self.clocks(url):
            clock.pause(site.paused_until, site.pause_rule)
            clock.keyless_until = max(clock.keyless_until, site.keyless_until)
            self._leases.save(clock)

    def wake_all(self) -> None:
        for site in list(self.sites.values()):
            site.changed()


def _keep_for_one_request(clocks: tuple[Site, ...], now: float, wait: float) -> None:
    """A lease that has just been gained must last while its one request waits for the other clock."""
    until = now + 1
    if wait < inf:
        until += wait
    for clock in clocks:
        if clock.keep_until:
            clock.keep_until = max(clock.keep_until, until)
