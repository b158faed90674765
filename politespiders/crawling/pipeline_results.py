"""With pipelines or spider middlewares of the user's, a URL's results are the items that come out of those."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure as Fault

from politespiders.core.context import context_of, context_of_answer
from politespiders.http.failures import component_failure
from politespiders.store.rows import Outcome, Result


def changes_items(crawler: Crawler) -> bool:
    scraper = crawler.engine.scraper
    return bool(scraper.spidermw.middlewares or getattr(scraper.itemproc, "middlewares", True))


@dataclass(slots=True)
class _Waiting:
    outcome: Outcome
    items: list[Any] = field(default_factory=list)
    error: BaseException | None = None


class PipelineResults:
    def __init__(self, crawler: Crawler, results_of: Callable[[Outcome, Sequence[Any]], Sequence[Result]]) -> None:
        self._crawler = crawler
        self._results_of = results_of
        self._waiting: dict[int, _Waiting] = {}  # by task
        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        crawler.signals.connect(self._error, signals.item_error)
        crawler.signals.connect(self._error, signals.spider_error)

    def expect(self, outcome: Outcome) -> None:
        """Its items are about to leave the spider."""
        self._waiting[outcome.task.id] = _Waiting(outcome)

    def _of(self, response: object) -> _Waiting | None:
        if not isinstance(response, Response):
            return None
        task = context_of_answer(response).task
        return self._waiting.get(task.id) if task else None

    def _item_scraped(self, item: Any, response: object) -> None:
        waiting = self._of(response)
        if waiting and item is not None:
            waiting.items.append(item)

    def _error(self, failure: Fault, response: object) -> None:
        waiting = self._of(response)
        if waiting:
            waiting.error = failure.value

    def finished(self) -> list[Outcome]:
        """The outcomes whose items are all through. No signal says so, but their requests leave the scraper."""
        if not self._waiting:
            return []
        slot = self._crawler.engine.scraper.slot
        assert slot
        tasks = [context_of(request).task for request in slot.active]
        busy = {task.id for task in tasks if task}
        return [self._outcome(self._waiting.pop(task)) for task in list(self._waiting) if task not in busy]

    def _outcome(self, waiting: _Waiting) -> Outcome:
        outcome = waiting.outcome
        if waiting.error:
            outcome.fail(component_failure(waiting.error))
            return outcome
        try:
            outcome.results = self._results_of(outcome, waiting.items)
        except (TypeError, ValueError) as unusable:  # no item, or none that JSON can hold
            outcome.fail(component_failure(unusable))
        return outcome
