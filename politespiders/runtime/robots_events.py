"""The stats and the signal of Scrapy's robots.txt middleware, on which spiders and monitors rely."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import TextResponse
from scrapy.utils.misc import build_from_crawler, load_object

from politespiders import internals
from politespiders.policy.urls import origin_of
from politespiders.runtime.robots_download import RobotsAnswer
from politespiders.store.sites import RobotsCopy


def count(crawler: Crawler, answer: RobotsAnswer) -> None:
    stats = crawler.stats
    stats.inc_value("robotstxt/request_count")
    if answer.response:
        stats.inc_value("robotstxt/response_count")
        stats.inc_value(f"robotstxt/response_status_count/{answer.response.status}")
    elif answer.error_type:
        stats.inc_value(f"robotstxt/exception_count/{answer.error_type}")


async def announce(crawler: Crawler, page: Request, origin: str, copy: RobotsCopy) -> None:
    """Send `robots_parsed`, from which SitemapSpider takes its sitemaps."""
    if not internals.has_receivers(crawler, signals.robots_parsed):
        return
    own = Request(origin + "/robots.txt")
    await crawler.signals.send_catch_log_async(
        signals.robots_parsed,
        robotparser=build_from_crawler(load_object(crawler.settings["ROBOTSTXT_PARSER"]), crawler, copy.body),
        request=page if origin_of(page.url) == origin else own,
        response=TextResponse(own.url, status=copy.status or 200, body=copy.body, request=own),
    )
