"""Promise 2: robots.txt is read first, and obeyed."""

import logging
from contextlib import suppress

from scrapy import Request, signals
from scrapy.exceptions import CloseSpider, IgnoreRequest, NotSupported
from scrapy.http import Response

from politespiders import _compat
from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.exceptions import Failed, Stopped, with_failure
from politespiders.middlewares.base import RunMiddleware
from politespiders.policy.failures import Failure
from politespiders.policy.urls import needs_no_network

logger = logging.getLogger(__name__)


class RobotsTxtMiddleware(RunMiddleware):
    async def process_request(self, request: Request) -> None:
        if needs_no_network(request.url):
            if request.url.startswith("file:") and not self.run.addresses.may_read_file(request):
                raise Failed(Failure("invalid_url", "a site cannot lead to a file of this machine"))
            return
        if download := request.meta.get(keys.ROBOTS_DOWNLOAD):
            if download.overtaken:
                raise IgnoreRequest("this robots.txt has been asked for directly")
            download.exchange = self.run.exchange(request)
        await self.run.robots.permit(request)


class AddonRobotsTxtMiddleware(RobotsTxtMiddleware):
    """For other people's spiders it also raises the alarms, and the signal, that Scrapy's does."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._start_crawled = False
        self._start_denied = False
        run.crawler.signals.connect(self.spider_idle, signals.spider_idle)
        run.crawler.signals.connect(run.addresses.note_scheduled, signals.request_scheduled)

    async def process_request(self, request: Request) -> None:
        try:
            await super().process_request(request)
        except Failed as error:
            if error.failure.reason == "robots_disallowed":
                self._forbidden(request)
            if error.failure.reason == "invalid_url" and not request.url.startswith("http"):
                message = f"Unsupported URL scheme '{request.url.partition(':')[0]}': {error.failure.detail}"
                raise with_failure(NotSupported(message), error.failure) from None
            reading = self.run.robots.known(request)
            if error.failure.reason == "robots_unreachable" and reading and reading.error_type:
                # An errback that tells dead sites apart must see what the request itself would have met.
                raise with_failure(reading.error_type(error.failure.detail), error.failure) from None
            raise

    def _forbidden(self, request: Request) -> None:
        crawler = self.run.crawler
        logger.debug("Forbidden by robots.txt: %s", request, extra={"spider": crawler.spider})
        crawler.stats.inc_value("robotstxt/forbidden")
        self._start_denied |= bool(request.meta.get("is_start_request"))

    async def process_response(self, request: Request, response: Response) -> Response:
        self._start_crawled |= bool(request.meta.get("is_start_request"))
        # A hit in the cache needs no permission, but a SitemapSpider still needs what robots.txt names.
        replayed = "cached" in response.flags and keys.PURPOSE not in request.meta and self.run.is_open
        if replayed and _compat.has_receivers(self.run.crawler, signals.robots_parsed):
            with suppress(Failed, Stopped):
                await self.run.robots.read(request)
        return response

    def spider_idle(self) -> None:
        if self._start_denied and not self._start_crawled:
            logger.error("Stopping the crawl: no start request could be crawled, and robots.txt forbids one or more.")
            raise CloseSpider("robotstxt_denied")
