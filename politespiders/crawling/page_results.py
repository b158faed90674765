"""A page's lines as the results of its URL."""

from collections.abc import Sequence
from typing import Any

from itemadapter import ItemAdapter
from scrapy.http import Response

from politespiders.core.clock import Clock
from politespiders.core.context import context_of_answer
from politespiders.crawling.items import to_json
from politespiders.crawling.page_lines import Fetch, PageLines, Place
from politespiders.crawling.parsers import Parsed
from politespiders.policy.text import iso_time
from politespiders.store.keys import result_key
from politespiders.store.rows import Result, Task

_CORRECTED = (*Place._fields, "duplicate_of")


class PageResults:
    def __init__(self, lines: PageLines, run: int, clock: Clock) -> None:
        self._lines = lines
        self._run = run
        self._clock = clock

    def of(
        self, task: Task, response: Response, signals: list[str], original: str | None, parsed: Parsed
    ) -> tuple[list[Result], list[dict[str, Any]]]:
        """With the items for Scrapy."""
        fetch = Fetch(_place(task), self._run, self._time_of(response), original)
        lines = self._lines.of(response, fetch, signals, parsed)
        results = [
            _result(task, number, line.text, place_is_ours=fields.keys().isdisjoint(_CORRECTED))
            for number, (line, fields) in enumerate(zip(lines, parsed.items, strict=True))
        ]
        return results, [line.item for line in lines]

    def _time_of(self, response: Response) -> str:
        archived = context_of_answer(response).archived
        if archived:  # so that a line and its record can be matched
            return archived.date
        return iso_time(response.meta.get("cache_timestamp") or self._clock.wall())

    def of_items(self, task: Task, items: Sequence[Any]) -> list[Result]:
        """From what the user's pipelines have made of the page's items."""
        place = _place(task).shown(self._lines.mask)
        results = []
        for number, item in enumerate(items):
            fields = ItemAdapter(item).asdict()
            is_ours = all(fields[name] == value for name, value in place.items() if name in fields)
            results.append(_result(task, number, to_json(fields), place_is_ours=is_ours))
        return results


def _place(task: Task) -> Place:
    return Place(task.depth, task.referrer, task.seed, task.seed_id)


def _result(task: Task, number: int, line: str, place_is_ours: bool) -> Result:
    """Only a place of ours is corrected when a shorter path is found."""
    key = result_key(task.key, task.version, number)
    if place_is_ours:
        return Result(key, "pages", line, task.depth)
    return Result(key, "pages", line)
