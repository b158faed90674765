"""Promise 2: robots.txt is read first, and obeyed."""

import logging
from contextlib import suppress
from math import inf
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, IgnoreRequest, NotSupported
from scrapy.http import Response

from politespiders import _compat
from politespiders.core.context import context_of
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.exceptions import Failed, Stopped, with_failure
from politespiders.http.addresses import Addresses
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.urls import needs_no_network
from politespiders.politeness.known_rules import KnownRules
from politespiders.politeness.robots import Robots

logger = logging.getLogger(__name__)


class RobotsTxtMiddleware:
    def __init__(self, robots: Robots, addresses: Addresses) -> None:
        self._robots = robots
        self._addresses = addresses

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(part(crawler, Robots), part(crawler, Addresses))

    async def process_request(self, request: Request) -> None:
        if needs_no_network(request.url):
            if request.url.startswith("file:") and not self._addresses.may_read_file(request):
                raise Failed(Failure(Reason.INVALID_URL, "a site cannot lead to a file of this machine"))
            return
        watch = context_of(request).watch
        if watch:
            if watch.withdrawn:
                raise IgnoreRequest("this robots.txt has been asked for directly")
            watch.since = inf
        await self._robots.require_permission(request)


class AddonRobotsTxtMiddleware:
    """For other people's spiders it also raises the alarms, and the signal, that Scrapy's does."""

    def __init__(
        self, crawler: Crawler, plain: RobotsTxtMiddleware, state: RunState, known: KnownRules, robots: Robots
    ) -> None:
        self._crawler = crawler
        self._plain = plain
        self._state = state
        self._known = known
        self._robots = robots
        self._start_crawled = False
        self._start_denied = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        plain = RobotsTxtMiddleware.from_crawler(crawler)
        middleware = cls(crawler, plain, part(crawler, RunState), part(crawler, KnownRules), part(crawler, Robots))
        crawler.signals.connect(middleware.spider_idle, signals.spider_idle)
        return middleware

    async def process_request(self, request: Request) -> None:
        try:
            await self._plain.process_request(request)
        except Failed as error:
            if error.failure.reason is Reason.ROBOTS_DISALLOWED:
                self._forbidden(request)
            as_in_scrapy = self._scrapys_error(request, error.failure)
            if as_in_scrapy:
                raise with_failure(as_in_scrapy, error.failure) from None
            raise

    def _scrapys_error(self, request: Request, failure: Failure) -> Exception | None:
        if failure.reason is Reason.INVALID_URL and not request.url.startswith("http"):
            scheme = request.url.partition(":")[0]
            return NotSupported(f"Unsupported URL scheme '{scheme}': {failure.detail}")
        known = self._known.rules_for(request)
        if failure.reason is Reason.ROBOTS_UNREACHABLE and known and known.error_type:
            # An errback that tells dead sites apart must see what the request itself would have met.
            return known.error_type(failure.detail)
        return None

    def _forbidden(self, request: Request) -> None:
        logger.debug("Forbidden by robots.txt: %s", request, extra={"spider": self._crawler.spider})
        self._crawler.stats.inc_value("robotstxt/forbidden")
        self._start_denied |= bool(request.meta.get("is_start_request"))

    async def process_response(self, request: Request, response: Response) -> Response:
        self._start_crawled |= bool(request.meta.get("is_start_request"))
        # A hit in the cache needs no permission, but a SitemapSpider still needs what robots.txt names.
        replayed = "cached" in response.flags and not context_of(request).is_ours and self._state.is_open
        if replayed and _compat.has_receivers(self._crawler, signals.robots_parsed):
            with suppress(Failed, Stopped):
                await self._robots.read(request)
        return response

    def spider_idle(self) -> None:
        if self._start_denied and not self._start_crawled:
            logger.error("Stopping the crawl: no start request could be crawled, and robots.txt forbids one or more.")
            raise CloseSpider("robotstxt_denied")
