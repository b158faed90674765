from typing import Self

from scrapy.crawler import Crawler

from politespiders.core.state import Run


class RunMiddleware:
    """A middleware that works on the run's shared state."""

    def __init__(self, run: Run) -> None:
        self.run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Run.of(crawler))
