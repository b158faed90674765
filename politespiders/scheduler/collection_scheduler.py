"""The built-in spiders' scheduler, as Scrapy's engine sees it."""

from typing import Self

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from politespiders.core.large_answers import LargeAnswers
from politespiders.core.parts import part
from politespiders.core.readers import Readers
from politespiders.scheduler.frontier import Frontier


class CollectionScheduler(BaseScheduler):
    """It has nothing to give until the spider has filled the collection's queue, and calls `serve`."""

    supports_skip_dupefilter_once = True

    def __init__(self, readers: Readers, large_answers: LargeAnswers) -> None:
        self._readers = readers
        self._large_answers = large_answers
        self._frontier: Frontier | None = None
        self._early: list[Request] = []  # from other components

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(part(crawler, Readers), part(crawler, LargeAnswers))

    def serve(self, frontier: Frontier) -> None:
        self._frontier = frontier
        while self._early:
            frontier.put_first(self._early.pop())

    def close(self, reason: str) -> None:
        if self._frontier:
            self._frontier.collect_from_pipelines()

    def has_pending_requests(self) -> bool:
        return self._frontier is not None and self._frontier.is_pending

    def enqueue_request(self, request: Request) -> bool:
        """Retries come back this way, and go first."""
        request.meta.pop("skip_dupefilter_once", None)
        if self._frontier:
            self._frontier.put_first(request)
        else:
            self._early.append(request)
        return True

    def next_request(self) -> Request | None:
        """Each answer that has been read, and each commit, makes the engine ask again."""
        if not self._frontier or self._readers.is_behind or self._large_answers.is_overfull:
            return None
        return self._frontier.next_request()
