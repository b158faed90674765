"""Turns an answer into a page's results and links."""

import json
import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

from itemadapter import ItemAdapter
from scrapy.http import Response, TextResponse

from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.crawling.parsers import Parser, parse_with
from politespiders.http.headers import header
from politespiders.policy.failures import Failure
from politespiders.policy.identity import product_token
from politespiders.policy.result_mask import ResultMask
from politespiders.policy.text import iso_time, printable
from politespiders.policy.urls import site_of
from politespiders.readers.html.page import Page, PageTooDeep
from politespiders.spiders.base import Verdict, to_json
from politespiders.store import sites
from politespiders.store.collection import key_of
from politespiders.store.queue import Offer, Outcome, Result, Task

logger = logging.getLogger(__name__)
_TERMS_TRIES = 3  # pages of each site that are searched for its terms


class PageReader:
    def __init__(self, run: Run, parser: Parser | None, mask: ResultMask) -> None:
        self._run = run
        self._parser = parser
        self._mask = mask
        self._token = product_token(run.config.robots_agent or run.config.user_agent)
        self._terms_tries: dict[str, int] = {}
        self._warned = False

    def read(self, task: Task, response: Response) -> Verdict:
        outcome = Outcome(task, "fetched", links=())
        tags = [tag.decode(errors="replace") for tag in response.headers.getlist("X-Robots-Tag")]
        tags += ["tdm-reservation"] * (header(response, "TDM-Reservation") == "1")
        content_type = header(response, "Content-Type")
        markup = response.meta[keys.INTAKE].announced in ("html", "") or b"<html" in response.body[:1024].lower()
        try:
            page = Page(response.body if markup else b"", response.url, content_type, tags, self._token)
        except PageTooDeep as error:
            return Verdict(Outcome.of(task, Failure("too_large", str(error))))
        outcome.links = page.follow
        if page.refresh in page.follow and task.hops < self._run.config.max_redirects:
            outcome.target = page.refresh
        outcome.offers = [Offer(url, task.depth + 1, task.key, skip="nofollow") for url in page.nofollow]
        self._note_terms(task.site, page)
        try:
            found = parse_with(self._parser, response) if self._parser else [_fields(page, response, markup)]
            return Verdict(outcome, self._results(outcome, response, found))
        except Exception as error:  # its links are still followed
            outcome.state, outcome.reason, outcome.detail = "failed", "parser_error", _describe(error)
            level, self._warned = logging.INFO if self._warned else logging.WARNING, True
            logger.log(level, "The parser failed on %s: %s", response.url, printable(outcome.detail))
            return Verdict(outcome)

    def _results(self, outcome: Outcome, response: Response, found: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        task = outcome.task
        contents = [to_json(fields) for fields in found]
        digest = key_of(*contents).hex()
        outcome.memo = {"digest": digest, "etag": header(response, "ETag"), "date": header(response, "Last-Modified")}
        if task.version and task.memo.get("digest") == digest:
            return []
        if not task.referrer:  # a seed, which another worker may have added since we started
            self._mask.note(task.url)
        head = {
            "url": self._mask.url(response.url),
            "status": response.status,
            "depth": task.depth,
            "referrer": task.referrer and self._mask.url(task.referrer),
            "fetched_at": iso_time(response.meta.get("cache_timestamp") or self._run.pacer.wall()),
        }
        start = to_json(head)[:-1]
        items, results = [], []
        for number, (fields, content) in enumerate(zip(found, contents, strict=True)):
            links = self._masked_links(fields)
            item = head | fields | links
            # The text is long, so where possible it is encoded once, for the digest and the line alike.
            reusable = fields and not links and head.keys().isdisjoint(fields)
            line = f"{start}, {content[1:]}" if reusable else to_json(item)
            masked = self._mask.line(line, site_of(task.url))
            items.append(item if masked == line else json.loads(masked))
            depth = None if "depth" in fields or "referrer" in fields else task.depth
            results.append(_result(task, number, masked, depth))
        outcome.results = results
        return items

    def _masked_links(self, fields: dict[str, Any]) -> dict[str, list[str]]:
        """The built-in parser's `links`, if any of them needs masking."""
        if self._parser:
            return {}
        with_query = " ".join([link for link in fields["links"] if "=" in link])  # no link holds a space
        if self._mask.url(with_query) == with_query:
            return {}
        return {"links": [self._mask.url(link) for link in fields["links"]]}

    def restate(self, outcome: Outcome, items: Sequence[Any]) -> list[Result]:
        """The page's results, from what the user's pipelines have made of its items."""
        task = outcome.task
        place = {"depth": task.depth, "referrer": task.referrer and self._mask.url(task.referrer)}
        results = []
        for number, item in enumerate(items):
            fields = ItemAdapter(item).asdict()
            depth = task.depth if place.items() <= fields.items() else None
            results.append(_result(task, number, to_json(fields), depth))
        return results

    def _note_terms(self, site: str, page: Page) -> None:
        if (tries := self._terms_tries.get(site, 0)) < _TERMS_TRIES:
            self._terms_tries[site] = _TERMS_TRIES if page.terms_url else tries + 1
            if page.terms_url:
                self._run.journal.later(partial(sites.set_terms, self._run.collection.db, site, page.terms_url))


def _result(task: Task, number: int, line: str, depth: int | None) -> Result:
    return Result(key_of(task.key.hex(), str(task.version), str(number)), "pages", line, depth)


def _fields(page: Page, response: Response, markup: bool) -> dict[str, Any]:
    return page.fields() | ({"text": response.text} if not markup and isinstance(response, TextResponse) else {})


def _describe(error: BaseException) -> str:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f" ({trace.tb_frame.f_code.co_filename.rpartition('/')[2]}, line {trace.tb_lineno})" if trace else ""
    return f"{type(error).__name__}: {error}{place}"
