"""All sites' clocks in this crawl, with the two things they do not know: the request cap and the leases."""

import time
from math import inf

from politespiders.config import Config
from politespiders.policy.failures import Failure
from politespiders.policy.pace import Turn
from politespiders.policy.urls import site_of
from politespiders.politeness.leases import Leases, Site

_LEAST_PATIENCE = 30.0  # with another crawl, which hands a site on after each answer


class Pacer:
    leases: Leases  # from when the run is open

    def __init__(self, config: Config) -> None:
        # A collection may bring its own two, before the first request.
        self.limits = config.limits
        self.pace_by = config.pace_by
        self.sites: dict[str, Site] = {}
        self.sent = 0
        self.in_flight = 0
        self.clock_error = 0.0  # a shared database's clock, less ours
        self._cap = config.cap
        self._hosts: dict[str, Site] = {}

    def wall(self) -> float:
        return time.time() + self.clock_error

    def site(self, url: str) -> Site:
        name = site_of(url, self.pace_by)
        site = self.sites.get(name)
        if site is None:
            site = self.sites[name] = Site(name, self.limits)
        return site

    def clocks(self, url: str) -> tuple[Site, ...]:
        """The site's clock and, if that is a whole domain's, the host's too: crawls that pace by host share it."""
        site = self.site(url)
        if self.pace_by == "host" or (name := site_of(url)) == site.site:
            return (site,)
        if name not in self._hosts:
            self._hosts[name] = Site(name, self.limits, part_of=site)
        return site, self._hosts[name]

    @property
    def capped(self) -> bool:
        return self._cap is not None and self.sent >= self._cap

    def turn(self, clocks: tuple[Site, ...], *, robots: bool = False, promised: int = 0) -> Turn:
        if self.capped:
            return Turn(inf, "request_cap", hold=Failure("request_cap", f"the cap of {self.sent} requests is reached"))
        now = time.monotonic()
        turn = self._turn(clocks[0], now, robots, promised)
        # Always the domain first, or two crawls could each hold what the other waits for.
        if len(clocks) == 1 or turn.hold or turn.rule == "another_crawl":
            return turn
        of_host = self._turn(clocks[1], now, robots, 0)
        if of_host.wait > turn.wait:
            turn = of_host
        for clock in clocks:
            if clock.keep_until and not turn.hold:  # its one request must be able to wait for the other clock
                clock.keep_until = max(clock.keep_until, now + 1 + (turn.wait if turn.wait < inf else 0))
        return turn

    def _turn(self, site: Site, now: float, robots: bool, promised: int) -> Turn:
        if site.down or self.leases.holds(site, now):
            if (error := self.leases.clock_error) is not None and abs(error - self.clock_error) > 1:
                self.clock_error = error  # this machine's clock has been set
            return site.turn(now, self.wall(), robots=robots, promised=promised)
        if self.leases.waited(site, now) > max(site.limits.max_wait, _LEAST_PATIENCE):
            return Turn(_LEAST_PATIENCE, "another_crawl", hold=Failure("long_wait", "another crawl is using this site"))
        return Turn(inf, "another_crawl")

    def send(self, clocks: tuple[Site, ...]) -> None:
        for clock in clocks:
            clock.in_flight += 1
            clock.keep_until = 0.0
        self.sent += 1
        self.in_flight += 1
        if self.capped:
            self.wake_all()

    def answered(self, clocks: tuple[Site, ...], now: float, *, reread: bool) -> None:
        for clock in clocks:
            clock.answered(now, self.wall(), reread=reread)
        self.in_flight -= 1

    def wake_all(self) -> None:
        for site in list(self.sites.values()):
            site.changed()
