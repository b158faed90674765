"""A mistyped spider name gets a message, not a traceback."""

from scrapy import Spider, spiderloader
from scrapy.exceptions import UsageError


class UnknownSpider(UsageError, KeyError):
    """Scrapy's commands print the one, and its other callers expect the other."""

    __str__ = Exception.__str__


class SpiderLoader(spiderloader.SpiderLoader):
    def load(self, spider_name: str) -> type[Spider]:
        if spider_name not in self.list():
            raise UnknownSpider(f"There is no spider {spider_name!r}. There are: {', '.join(sorted(self.list()))}")
        return super().load(spider_name)
