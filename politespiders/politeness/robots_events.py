"""The stats, log line and signal of Scrapy's robots.txt middleware, on which spiders and monitors rely."""

import logging

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import TextResponse
from scrapy.utils.misc import build_from_crawler, load_object

from politespiders import _compat
from politespiders.core.console import level_of
from politespiders.policy.urls import origin_of
from politespiders.politeness.robots_download import RobotsAnswer
from politespiders.store.sites import RobotsCopy

logger = logging.getLogger(__name__)


def report(crawler: Crawler, answer: RobotsAnswer) -> None:
    stats = crawler.stats
    stats.inc_value("robotstxt/request_count")
    if answer.response:
        stats.inc_value("robotstxt/response_count")
        stats.inc_value(f"robotstxt/response_status_count/{answer.response.status}")
    elif answer.error_type:
        stats.inc_value(f"robotstxt/exception_count/{answer.error_type}")
        level = level_of(crawler.settings["RETRY_GIVE_UP_LOG_LEVEL"])
        logger.log(level, "Error downloading <GET %s/robots.txt>: %s", answer.origins[0], answer.problem)


async def announce(crawler: Crawler, page: Request, origin: str, copy: RobotsCopy) -> None:
    """Send `robots_parsed`, from which SitemapSpider takes its sitemaps."""
    if not _compat.has_receivers(crawler, signals.robots_parsed):
        return
    own = Request(origin + "/robots.txt")
    await crawler.signals.send_catch_log_async(
        signals.robots_parsed,
        robotparser=build_from_crawler(load_object(crawler.settings["ROBOTSTXT_PARSER"]), crawler, copy.body),
        request=page if origin_of(page.url) == origin else own,
        response=TextResponse(own.url, status=copy.status or 200, body=copy.body, request=own),
    )
