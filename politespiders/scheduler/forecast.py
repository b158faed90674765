"""What would become of a request if it were handed out now."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders.config import CacheMode, Config
from politespiders.core.parts import part
from politespiders.middlewares.httpcache import HttpCacheMiddleware
from politespiders.politeness.admission import Admission, Decision


class Forecast:
    def __init__(self, admission: Admission, cache: HttpCacheMiddleware | None, only_cache: bool) -> None:
        self._admission = admission
        self._cache = cache
        self._only_cache = only_cache

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        cache = crawler.get_downloader_middleware(HttpCacheMiddleware)
        return cls(part(crawler, Admission), cache, only_cache=part(crawler, Config).cache is CacheMode.ONLY)

    def of(self, request: Request, *, behind_others: bool) -> Decision | None:
        """None if it ends at the cache, and so needs neither permission nor a turn."""
        if self._only_cache or (self._cache and self._cache.has(request)):
            return None
        return self._admission.decide(request, behind_others=behind_others)
