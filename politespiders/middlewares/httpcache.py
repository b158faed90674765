"""Scrapy's cache middleware, in the modes of POLITE_CACHE. With `only`, the pace middleware turns a miss away."""

import time
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import httpcache
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from politespiders.config import CacheMode, Config
from politespiders.core.context import BodyPlace, context_of
from politespiders.core.large_answers import LargeAnswers
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.http.failures import lacks_its_end
from politespiders.policy.errors import InputError
from politespiders.policy.failures import Kind, Reason
from politespiders.policy.purpose import SITE_FILES
from politespiders.politeness.known_rules import LIFETIME

_NEVER_STORED = (Reason.CHALLENGE, Reason.INVALID_CONTENT, Reason.TOO_LARGE)


class HttpCacheMiddleware(httpcache.HttpCacheMiddleware):
    _large_answers: LargeAnswers

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        mode = part(crawler, Config).cache
        state = part(crawler, RunState)
        try:
            middleware = super().from_crawler(crawler)
        except (NotConfigured, OSError) as error:
            if mode is not CacheMode.OFF:  # the crawl would go to the network instead
                state.note_problem(InputError(f"The cache cannot be used: {error}"))
            raise NotConfigured from None
        middleware.storage = _GuardedStorage(middleware.storage, mode, state)
        middleware._large_answers = part(crawler, LargeAnswers)
        return middleware

    async def process_request(self, request: Request) -> Request | Response | None:  # type: ignore[override]
        task = context_of(request).task
        if task:
            await self._large_answers.wait_for_room(task, self.storage.size_of(request))
        return await super().process_request(request)

    def has(self, request: Request) -> bool:
        """Whether the request is likely to be answered from here."""
        return bool(self.storage.has(self.crawler.spider, request))


class _GuardedStorage:
    """What may be read from, and written to, whichever HTTPCACHE_STORAGE is in use."""

    def __init__(self, storage: Any, mode: CacheMode, state: RunState) -> None:
        self._storage = storage
        self._mode = mode
        self._state = state
        self._is_ours = hasattr(storage, "size_of")  # only that one takes files
        self.open_spider = storage.open_spider
        self.close_spider = storage.close_spider

    def has(self, spider: Spider, request: Request) -> bool:
        if self._mode is CacheMode.REFRESH or request.meta.get("dont_cache") or request.meta.get("body_file"):
            return False
        if self._is_ours:
            return bool(self.size_of(request))
        return self._storage.retrieve_response(spider, request) is not None

    def size_of(self, request: Request) -> int:
        """0 if it is not known."""
        if not self._is_ours or self._mode is CacheMode.REFRESH:
            return 0
        return int(self._storage.size_of(request))

    def retrieve_response(self, spider: Spider, request: Request) -> Response | None:
        if self._mode is CacheMode.REFRESH:
            return None
        response: Response | None = self._storage.retrieve_response(spider, request)
        # In this mode robots.txt is only read because something is about to be sent, and that needs today's rules.
        must_be_fresh = self._mode is CacheMode.USE and context_of(request).purpose in SITE_FILES
        if must_be_fresh and time.time() - request.meta.get("cache_timestamp", 0) >= LIFETIME:
            return None
        return response

    def store_response(self, spider: Spider, request: Request, response: Response) -> None:
        if not self._may_store(request, response):
            return
        try:
            self._storage.store_response(spider, request, response)
        except OSError as error:
            self._state.fail(error)

    def _may_store(self, request: Request, response: Response) -> bool:
        context = context_of(request)
        if context.failure and (context.failure.kind is Kind.TRANSIENT or context.failure.reason in _NEVER_STORED):
            return False
        if context.reservation or response.status == 304 or lacks_its_end(response):
            return False
        place = context.body.place if context.body else BodyPlace.MEMORY
        if response.status == 206 and place is not BodyPlace.FILE:
            return False
        return place is BodyPlace.MEMORY or self._is_ours
