"""Looks up each host before its request takes a turn, as the address says which server that is."""

import asyncio
from ipaddress import ip_address
from math import inf
from typing import Self

from scrapy.crawler import Crawler

from politespiders import signals
from politespiders.config import Config
from politespiders.core.clock import Clock
from politespiders.core.parts import part
from politespiders.http.resolver import addresses_of
from politespiders.policy.location import Location
from politespiders.policy.urls import host_of, origin_of
from politespiders.politeness.pacer import Pacer

_LIFETIME = 300.0
_MOST_AT_ONCE = 100


class Locations:
    def __init__(self, timeout: float, pacer: Pacer, clock: Clock) -> None:
        self._timeout = timeout
        self._pacer = pacer
        self._clock = clock
        self._known: dict[str, Location] = {}  # by origin, as an address may serve only one of a host's ports
        self._under_way: dict[str, asyncio.Task[None]] = {}
        self._room = asyncio.Semaphore(_MOST_AT_ONCE)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        locations = cls(part(crawler, Config).connect_timeout, part(crawler, Pacer), part(crawler, Clock))
        crawler.signals.connect(locations.run_closing, signals.run_closing)
        return locations

    def of(self, url: str) -> Location | None:
        """None while it is looked up. Its site's next change says when to ask again."""
        origin = origin_of(url)
        location = self._known.get(origin)
        if location and location.expires > self._clock.monotonic():
            return location
        if _is_address(host_of(url)):
            self._known[origin] = Location([host_of(url)], inf)
            return self._known[origin]
        if origin not in self._under_way:
            self._under_way[origin] = asyncio.create_task(self._look_up(origin))
        return None

    async def _look_up(self, origin: str) -> None:
        try:
            async with self._room:
                if not self._pacer.capped:
                    self._known[origin] = await self._find(origin)
        finally:
            del self._under_way[origin]
        self._pacer.site(origin).changed()

    async def _find(self, origin: str) -> Location:
        before = self._known.get(origin)
        try:
            async with asyncio.timeout(self._timeout or None):
                found = await addresses_of(host_of(origin))
        except Exception as error:  # the download handler names it
            return Location((), self._clock.monotonic() + _LIFETIME, error)
        return Location(found, self._clock.monotonic() + _LIFETIME, in_use=before.address if before else "")

    def run_closing(self) -> None:
        for task in self._under_way.values():
            task.cancel()


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
