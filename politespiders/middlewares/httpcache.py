"""Scrapy's cache middleware, in the modes of POLITE_CACHE. With `only`, the gate turns a miss away."""

import time
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import httpcache
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.policy.errors import InputError
from politespiders.politeness.robots import LIFETIME

_NEVER_STORED = ("challenge", "invalid_content", "too_large")


class HttpCacheMiddleware(httpcache.HttpCacheMiddleware):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = Run.of(crawler)
        try:
            middleware = super().from_crawler(crawler)
        except (NotConfigured, OSError) as error:
            if run.config.cache != "off":  # the crawl would go to the network instead
                run.problem = run.problem or InputError(f"The cache cannot be used: {error}")
            raise NotConfigured from None
        middleware.storage = storage = _Storage(run, middleware.storage)
        run.is_cached = storage.has
        return middleware


class _Storage:
    """What may be read from, and written to, whichever HTTPCACHE_STORAGE is in use."""

    def __init__(self, run: Run, storage: Any) -> None:
        self._run = run
        self._storage = storage
        self.open_spider = storage.open_spider
        self.close_spider = storage.close_spider
        self._holds_files = hasattr(storage, "has")

    def has(self, request: Request) -> bool:
        if self._run.config.cache == "refresh" or request.meta.get("dont_cache") or request.meta.get("body_file"):
            return False
        if self._holds_files:
            return bool(self._storage.has(request))
        return self._storage.retrieve_response(self._run.crawler.spider, request) is not None

    def retrieve_response(self, spider: Spider, request: Request) -> Response | None:
        mode = self._run.config.cache
        response: Response | None = None if mode == "refresh" else self._storage.retrieve_response(spider, request)
        if response and mode == "use" and request.meta.get(keys.PURPOSE) == "robots":
            # It is only read because something is about to be sent, and that needs today's rules.
            return response if time.time() - request.meta.get("cache_timestamp", 0) < LIFETIME else None
        return response

    def store_response(self, spider: Spider, request: Request, response: Response) -> None:
        meta, intake = request.meta, request.meta.get(keys.INTAKE)
        place = intake.place if intake else "memory"
        if meta.get(keys.FAILURE_KIND) == "transient" or meta.get(keys.FAILURE_REASON) in _NEVER_STORED:
            return
        if response.status == 304 or (response.status == 206 and place != "file") or "dataloss" in response.flags:
            return
        if "download_stopped" not in response.flags and (place == "memory" or self._holds_files):
            try:
                self._storage.store_response(spider, request, response)
            except OSError as error:
                self._run.fail(error)
