"""AutoThrottle keeps its delay on Scrapy's slot. The site's clock applies it, so nothing waits after its turn."""

from functools import cached_property
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.extensions.throttle import AutoThrottle
from scrapy.signals import spider_opened

from politespiders import _compat
from politespiders.core.parts import part
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.site import Site


class Throttle:
    def __init__(self, crawler: Crawler, pacer: Pacer) -> None:
        self._crawler = crawler
        self._pacer = pacer

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        throttle = cls(crawler, part(crawler, Pacer))
        crawler.signals.connect(throttle.spider_opened, spider_opened)
        return throttle

    def spider_opened(self) -> None:
        """Its floor, DOWNLOAD_DELAY, would undo a lower delay of DOWNLOAD_SLOTS. Each clock has a floor of its own."""
        if self._autothrottle:
            self._autothrottle.mindelay = min([self._autothrottle.mindelay, *self._pacer.limits.site_delays.values()])

    @cached_property
    def _autothrottle(self) -> AutoThrottle | None:
        return self._crawler.get_extension(AutoThrottle)

    def follow(self, request: Request, status: int | None, clocks: tuple[Site, ...]) -> None:
        downloader = self._crawler.engine.downloader
        name = request.meta.get("download_slot", "")
        slot = downloader.slots.get(name)
        if not slot:
            return
        latency = request.meta.get("download_latency")
        is_exempt = request.meta.get("autothrottle_dont_adjust_delay")
        # It speeds up again only after a 200, which a resolver of DOIs or an unchanged site never gives.
        if self._autothrottle and latency and not is_exempt and status and 300 <= status < 400:
            _compat.adjust_as_after_success(self._autothrottle, slot, latency)
        # It would also shorten a delay that the user has set in DOWNLOAD_SLOTS.
        slot.delay = max(slot.delay, downloader.per_slot_settings.get(name, {}).get("delay", 0))
        for clock in clocks:
            clock.throttle = slot.delay
