"""A page's fields as lines of pages.jsonl: with where they came from, and without secrets."""

import json
import re
from typing import Any, NamedTuple

from scrapy.http import Response

from politespiders.crawling.items import to_json
from politespiders.crawling.parsers import Parsed
from politespiders.policy.result_mask import ResultMask
from politespiders.policy.secrets import mask_urls_in
from politespiders.policy.urls import site_of

_LINK_TARGET = re.compile(r"(?:(?<=\]\()|(?<=<))https?://[^\s)>]++")  # in Markdown


class Place(NamedTuple):
    """How a page was reached. A shorter path changes it."""

    depth: int
    referrer: str | None
    seed: str
    seed_id: str | None

    def shown(self, mask: ResultMask) -> dict[str, Any]:
        return {
            "depth": self.depth,
            "referrer": self.referrer and mask.url(self.referrer),
            "seed": mask.url(self.seed),
            "seed_id": self.seed_id and mask_urls_in(self.seed_id),
        }


class Fetch(NamedTuple):
    place: Place
    run: int
    time: str
    duplicate_of: str | None


class Line(NamedTuple):
    item: dict[str, Any]
    text: str


class PageLines:
    def __init__(self, mask: ResultMask, built_in: bool) -> None:
        """The `built_in` parser has the page's signals among its fields, and its `links` are known to be URLs."""
        self.mask = mask
        self._built_in = built_in

    def of(self, response: Response, fetch: Fetch, signals: list[str], parsed: Parsed) -> list[Line]:
        site = site_of(response.url)
        head = {
            "url": self.mask.url(response.url),
            "status": response.status,
            "site": site,
            **fetch.place.shown(self.mask),
            "run": fetch.run,
            "fetched_at": fetch.time,
            "duplicate_of": fetch.duplicate_of and self.mask.url(fetch.duplicate_of),
        }
        if not self._built_in:
            head["signals"] = signals
        lines = [self._complete(head, *both) for both in zip(parsed.items, parsed.lines, strict=True)]
        return [self._masked(line, site) for line in lines]

    def _complete(self, head: dict[str, Any], fields: dict[str, Any], as_json: str) -> Line:
        """The text is long, so where possible it is not encoded again."""
        item = head | fields
        masked = self._masked_links(fields) if self._built_in else {}
        if masked or not fields or not head.keys().isdisjoint(fields):
            return Line(item | masked, to_json(item | masked))
        return Line(item, f"{to_json(head)[:-1]}, {as_json[1:]}")

    def _masked_links(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Those fields in which a site's link holds a secret."""
        masked: dict[str, Any] = {}
        with_query = " ".join([link for link in fields["links"] if "=" in link])  # no link holds a space
        if self.mask.url(with_query) != with_query:
            masked["links"] = [self.mask.url(link) for link in fields["links"]]
        canonical = fields.get("canonical")
        if canonical and self.mask.url(canonical) != canonical:
            masked["canonical"] = self.mask.url(canonical)
        markdown = fields.get("markdown")
        if markdown and "=" in markdown:
            masked["markdown"] = _LINK_TARGET.sub(lambda target: self.mask.url(target[0]), markdown)
        return masked

    def _masked(self, line: Line, site: str) -> Line:
        text = self.mask.line(line.text, site)
        if text == line.text:
            return line
        return Line(json.loads(text), text)
