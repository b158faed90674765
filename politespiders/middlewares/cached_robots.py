"""A hit in the cache needs no permission, but its signals are in the robots.txt that was cached with it."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders.core.context import RequestContext
from politespiders.core.parts import part
from politespiders.http.redirects import Redirects
from politespiders.middlewares.httpcache import HttpCacheMiddleware
from politespiders.policy.redirects import RedirectChain
from politespiders.policy.robots import RobotsRules
from politespiders.policy.robots_status import RobotsStatus
from politespiders.policy.urls import origin_of
from politespiders.politeness.known_rules import KnownRules


class CachedRobots:
    def __init__(self, crawler: Crawler, known: KnownRules, redirects: Redirects) -> None:
        self._crawler = crawler
        self._known = known
        self._redirects = redirects
        self._rules: dict[tuple[str, str], RobotsRules] = {}  # by origin and product token

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, part(crawler, KnownRules), part(crawler, Redirects))

    async def rules_for(self, page: Request) -> RobotsRules:
        """Of any age, and without rules if the cache lacks it. Nothing is sent."""
        origin = origin_of(page.url)
        token = self._known.token_of(page)
        if (origin, token) not in self._rules:
            end = await self._redirects.follow(RedirectChain([origin + "/robots.txt"], True), self._from_cache)
            has_rules = RobotsStatus.of(end.response.status) is RobotsStatus.RULES
            self._rules[origin, token] = RobotsRules.parse(end.response.body if has_rules else b"", token)
        return self._rules[origin, token]

    async def _from_cache(self, chain: RedirectChain) -> Response:
        cache = self._crawler.get_downloader_middleware(HttpCacheMiddleware)
        request = Request(chain.url, meta=RequestContext().meta())
        response: Response | None = None
        if cache:
            response = cache.storage.retrieve_response(self._crawler.spider, request)
        return response or Response(chain.url, status=404)
