"""With pipelines or spider middlewares of the user's, a URL's results are the items that come out of those."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure as Fault

from politespiders.core import context as keys
from politespiders.http.failures import component_failure
from politespiders.store.queue import Outcome, Result


def changes_items(crawler: Crawler) -> bool:
    scraper = crawler.engine.scraper
    return bool(scraper.spidermw.middlewares or getattr(scraper.itemproc, "middlewares", True))


@dataclass(slots=True)
class _Waiting:
    outcome: Outcome
    items: list[Any] = field(default_factory=list)
    error: BaseException | None = None


class ProcessedItems:
    def __init__(self, crawler: Crawler, restate: Callable[[Outcome, Sequence[Any]], Sequence[Result]]) -> None:
        self._crawler = crawler
        self._restate = restate
        self._waiting: dict[int, _Waiting] = {}  # by task
        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        crawler.signals.connect(self._error, signals.item_error)
        crawler.signals.connect(self._error, signals.spider_error)

    def __len__(self) -> int:
        return len(self._waiting)

    def expect(self, outcome: Outcome) -> None:
        """Its items are about to leave the spider."""
        self._waiting[outcome.task.id] = _Waiting(outcome)

    def _of(self, response: object) -> _Waiting | None:
        task = response.meta.get(keys.TASK) if isinstance(response, Response) else None
        return self._waiting.get(task.id) if task else None

    def _item_scraped(self, item: Any, response: object) -> None:
        if (waiting := self._of(response)) and item is not None:
            waiting.items.append(item)

    def _error(self, failure: Fault, response: object) -> None:
        if waiting := self._of(response):
            waiting.error = failure.value

    def finished(self) -> list[Outcome]:
        """The outcomes whose items are all through. No signal says so, but their requests leave the scraper."""
        slot = self._crawler.engine.scraper.slot
        busy = {request.meta[keys.TASK].id for request in slot.active if keys.TASK in request.meta} if slot else set()
        return [self._outcome(self._waiting.pop(task)) for task in list(self._waiting) if task not in busy]

    def _outcome(self, waiting: _Waiting) -> Outcome:
        outcome, error = waiting.outcome, waiting.error
        if not error:
            try:
                outcome.results = self._restate(outcome, waiting.items)
                return outcome
            except (TypeError, ValueError) as unusable:  # no item, or none that JSON can hold
                error = unusable
        # Nothing of it is stored, so that `retry` gets it whole.
        failure = component_failure(error)
        outcome.state, outcome.reason, outcome.detail = "failed", failure.reason, failure.detail
        outcome.results, outcome.memo = (), None
        return outcome
