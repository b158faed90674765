"""A page's fields as the lines of pages.jsonl, and as items."""

import json
from collections.abc import Sequence
from typing import Any

from itemadapter import ItemAdapter
from scrapy.http import Response

from politespiders.core.clock import Clock
from politespiders.crawling.items import to_json
from politespiders.crawling.parsers import Parsed
from politespiders.policy.result_mask import ResultMask
from politespiders.policy.text import iso_time
from politespiders.policy.urls import site_of
from politespiders.store.collection import key_of
from politespiders.store.rows import Result, Task


class PageResults:
    def __init__(self, mask: ResultMask, clock: Clock, masks_links: bool) -> None:
        """`masks_links` is for the built-in parser, whose `links` are known to be URLs."""
        self._mask = mask
        self._clock = clock
        self._masks_links = masks_links

    def of(self, task: Task, response: Response, parsed: Parsed) -> tuple[list[Result], list[dict[str, Any]]]:
        if not task.referrer:  # a seed, which another worker may have added since we started
            self._mask.note(task.url)
        head = {
            "url": self._mask.url(response.url),
            "status": response.status,
            **self._place(task),
            "fetched_at": iso_time(response.meta.get("cache_timestamp") or self._clock.wall()),
        }
        results = []
        items = []
        for number, (fields, fields_as_json) in enumerate(zip(parsed.items, parsed.lines, strict=True)):
            item, line = self._complete(head, fields, fields_as_json)
            masked = self._mask.line(line, site_of(task.url))
            if masked != line:
                item = json.loads(masked)
            items.append(item)
            results.append(_result(task, number, masked, place_is_ours=fields.keys().isdisjoint(("depth", "referrer"))))
        return results, items

    def of_items(self, task: Task, items: Sequence[Any]) -> list[Result]:
        """From what the user's pipelines have made of the page's items."""
        place = self._place(task)
        results = []
        for number, item in enumerate(items):
            fields = ItemAdapter(item).asdict()
            results.append(_result(task, number, to_json(fields), place_is_ours=place.items() <= fields.items()))
        return results

    def _place(self, task: Task) -> dict[str, Any]:
        return {"depth": task.depth, "referrer": task.referrer and self._mask.url(task.referrer)}

    def _complete(self, head: dict[str, Any], fields: dict[str, Any], as_json: str) -> tuple[dict[str, Any], str]:
        """The text is long, so where possible it is not encoded again."""
        item = head | fields
        if self._masks_links and self._has_secret(fields["links"]):
            item["links"] = [self._mask.url(link) for link in fields["links"]]
        elif fields and head.keys().isdisjoint(fields):
            return item, f"{to_json(head)[:-1]}, {as_json[1:]}"
        return item, to_json(item)

    def _has_secret(self, links: list[str]) -> bool:
        with_query = " ".join([link for link in links if "=" in link])  # no link holds a space
        return self._mask.url(with_query) != with_query


def _result(task: Task, number: int, line: str, place_is_ours: bool) -> Result:
    """Only a depth and a referrer of ours are corrected when a shorter path is found."""
    key = key_of(task.key.hex(), str(task.version), str(number))
    if place_is_ours:
        return Result(key, "pages", line, task.depth)
    return Result(key, "pages", line)
