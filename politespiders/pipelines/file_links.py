"""The page on which an item's files were found. A pipeline is not told of it, but a spider middleware is."""

from typing import Any, Self

from itemadapter import ItemAdapter, is_item
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from politespiders.core.parts import part

_REMEMBERED = 20_000  # another pipeline may drop an item, and then nobody asks for its files


class FileLinks:
    def __init__(self, urls_field: str) -> None:
        self._urls_field = urls_field
        self._pages: dict[str, str] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings.get("FILES_URLS_FIELD", "file_urls"))

    def urls_of(self, item: Any) -> list[str] | None:
        """None if it has no such field."""
        given = ItemAdapter(item).get(self._urls_field)
        if given is None:
            return None
        if isinstance(given, str):
            return [given]
        return [str(url) for url in given]

    def note(self, item: Any, page: str) -> None:
        # A generator could not be read again by the pipeline.
        if not is_item(item) or not isinstance(ItemAdapter(item).get(self._urls_field), str | list | tuple | set):
            return
        if len(self._pages) > _REMEMBERED:
            self._pages.clear()
        self._pages.update(dict.fromkeys(self.urls_of(item) or (), page))

    def take_page(self, url: str) -> str:
        """Empty if it is not known."""
        return self._pages.pop(url, "")


class FileLinksMiddleware(BaseSpiderMiddleware):
    def get_processed_item(self, item: Any, response: Response | None) -> Any:
        if response is not None:
            part(self.crawler, FileLinks).note(item, response.url)
        return item
