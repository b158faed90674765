"""The Referer of our own requests, which do not pass Scrapy's middleware for that."""

from typing import Self

from scrapy.crawler import Crawler

from politespiders.policy.referer import referer_for


class Referer:
    def __init__(self, is_sent: bool) -> None:
        self._is_sent = is_sent

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        has_their_own = "referer" in map(str.lower, settings.getdict("DEFAULT_REQUEST_HEADERS"))
        return cls(settings.getbool("REFERER_ENABLED") and not has_their_own)

    def header(self, url: str, page: str | None) -> dict[str, str]:
        """For a request to which this page has led, if one has."""
        value = referer_for(url, page) if page and self._is_sent else ""
        return {"Referer": value} if value else {}
