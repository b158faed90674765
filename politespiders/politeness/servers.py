"""Pace by server: which one a request goes to, and whether its site has one of the places there."""

from collections.abc import Collection, Mapping
from functools import partial
from math import inf
from typing import NamedTuple, Self

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders.core.backlog import Backlog
from politespiders.core.clock import Clock, Timer
from politespiders.core.context import Destination
from politespiders.core.parts import part
from politespiders.http.handlers import other_handlers
from politespiders.policy.places import Places
from politespiders.policy.urls import host_of, origin_of, registered_domain
from politespiders.politeness.locations import Locations
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.site import Site


class _Alarm(NamedTuple):
    at: float
    timer: Timer


class Servers:
    def __init__(
        self, other_schemes: Collection[str], locations: Locations, pacer: Pacer, backlog: Backlog, clock: Clock
    ) -> None:
        """`other_schemes` have a download handler that is not ours."""
        self._other_schemes = tuple(f"{scheme}:" for scheme in other_schemes)
        self._locations = locations
        self._pacer = pacer
        self._backlog = backlog
        self._clock = clock
        self._places: dict[str, Places] = {}  # by server
        self._alarms: dict[str, _Alarm] = {}
        self._last: dict[str, Destination] = {}  # by origin

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(
            other_handlers(crawler.settings),
            part(crawler, Locations),
            part(crawler, Pacer),
            part(crawler, Backlog),
            part(crawler, Clock),
        )

    def destination(self, request: Request) -> Destination | None:
        """For a request that has passed all middlewares. None while its host is looked up."""
        url = request.url
        if request.meta.get("proxy") or url.startswith(self._other_schemes):  # they look names up themselves
            destination = Destination(registered_domain(host_of(url)), None)
        else:
            location = self._locations.of(url)
            if not location:
                return None
            destination = Destination(location.address, location)
        self._last[origin_of(url)] = destination
        return destination

    def likely_destination(self, request: Request) -> Destination | None:
        """That of its origin's last request. A scheduler must look nothing up, as a proxy may yet be chosen."""
        return self._last.get(origin_of(request.url))

    def claim(self, server: str, site: Site, gap: float) -> bool:
        """Whether a site that is due may send. If not, its next change says when to ask again."""
        limits = self._pacer.limits
        if not server or not limits.places:
            return True
        if server not in self._places:
            self._places[server] = Places(limits.places, limits.delay)
        site.server = server
        queued = max(self._backlog.of(site.site), 1)
        if self._places[server].claim(site.site, self._clock.monotonic(), queued, gap):
            return True
        return site.site in self._hand_on(server)

    def send(self, server: str, site: Site) -> None:
        if server in self._places:
            self._places[server].send(site.site)

    def answered(self, server: str, site: Site, now: float) -> None:
        if server in self._places:
            gap, _ = site.stated(self._clock.wall())
            self._places[server].answered(site.site, now, max(gap, site.throttle))
            self._hand_on(server)

    def _hand_on(self, server: str) -> list[str]:
        places = self._places[server]
        now = self._clock.monotonic()
        given = places.hand_on(now) if places.next_change <= now else []
        self._set_alarm(server, places.next_change, now)
        for name in given:
            self._pacer.sites[name].changed()
        return given

    def _set_alarm(self, server: str, at: float, now: float) -> None:
        alarm = self._alarms.get(server)
        if at == inf or (alarm and alarm.at <= at):
            return
        if alarm:
            alarm.timer.cancel()
        self._alarms[server] = _Alarm(at, self._clock.call_later(max(at - now, 0.001), partial(self._ring, server)))

    def _ring(self, server: str) -> None:
        del self._alarms[server]
        self._hand_on(server)

    def has_in_line(self, site: Site) -> bool:
        return site.server in self._places and self._places[site.server].has_in_line(site.site)

    def longest_load(self, queued: Mapping[str, int]) -> float:
        """The seconds that the most crowded server's places take for these sites' URLs."""
        limits = self._pacer.limits
        rests: dict[str, float] = {}
        for name, urls in queued.items():
            site = self._pacer.sites.get(name)
            if site and site.server:
                rests[site.server] = rests.get(site.server, 0.0) + urls * min(limits.delay, site.limits.delay)
        return max(rests.values(), default=0.0) / max(limits.places, 1)
