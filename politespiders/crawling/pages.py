"""Turns an answer into a page's results and links."""

import logging
from collections import Counter
from functools import partial
from typing import Self

from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse

from politespiders.config import Config
from politespiders.core.clock import Clock
from politespiders.core.context import BodyPlan
from politespiders.core.parts import part
from politespiders.core.readers import Readers
from politespiders.core.writer import Writer
from politespiders.crawling.items import to_json
from politespiders.crawling.page_results import PageResults
from politespiders.crawling.parsers import Parsed
from politespiders.crawling.response_fields import fields_of, text_of
from politespiders.crawling.user_parser import UserParser
from politespiders.crawling.verdict import Verdict
from politespiders.http.headers import header
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.redirects import too_long
from politespiders.policy.result_mask import ResultMask
from politespiders.policy.text import printable
from politespiders.readers.html.facts import Markup, PageFacts, page_facts
from politespiders.readers.html.limits import PageTooLarge
from politespiders.store import sites
from politespiders.store.collection import key_of
from politespiders.store.rows import Offer, Outcome, Task, UrlNotes, UrlState

logger = logging.getLogger(__name__)
_TERMS_TRIES = 3  # pages of each site that are searched for its terms
_SMALL_TEXT = 500_000  # bytes whose encoding is detected in well under 0.1 s


class PageReader:
    def __init__(
        self, config: Config, readers: Readers, parser: UserParser | None, results: PageResults, writer: Writer
    ) -> None:
        self.results = results
        self._token = config.token
        self._most_redirects = config.max_redirects
        self._readers = readers
        self._parser = parser
        self._writer = writer
        self._terms_tries: Counter[str] = Counter()
        self._error_level = logging.WARNING

    @classmethod
    def from_crawler(cls, crawler: Crawler, parser_name: str, mask: ResultMask) -> Self:
        """Without a `parser_name`, the built-in parser gives the fields."""
        parser = None
        if parser_name:
            parser = UserParser.from_crawler(crawler, parser_name)
        results = PageResults(mask, part(crawler, Clock), masks_links=not parser)
        return cls(part(crawler, Config), part(crawler, Readers), parser, results, part(crawler, Writer))

    async def read(self, task: Task, response: Response, plan: BodyPlan) -> Verdict:
        is_markup = plan.announced in ("html", "") or b"<html" in response.body[:1024].lower()
        try:
            page = await self._read_markup(task, response, is_markup)
            if not is_markup and not self._parser and isinstance(response, TextResponse):
                page.fields["text"] = await self._plain_text(response)
        except PageTooLarge as error:
            return Verdict(Outcome.of(task, Failure(Reason.TOO_LARGE, str(error))))
        outcome = self._with_links(task, page)
        if self._parser:
            parsed = await self._parser.parse(response)
        else:
            parsed = Parsed([page.fields], [to_json(page.fields)])
        if parsed.error:
            self._log_error(response.url, parsed.error)
            outcome.fail(Failure(Reason.PARSER_ERROR, parsed.error))
            return Verdict(outcome)
        digest = key_of(*parsed.lines).hex()
        outcome.notes = UrlNotes(
            digest=digest, etag=header(response, "ETag"), last_modified=header(response, "Last-Modified")
        )
        if task.version and task.notes.digest == digest:
            return Verdict(outcome)
        outcome.results, items = self.results.of(task, response, parsed)
        return Verdict(outcome, items)

    async def _read_markup(self, task: Task, response: Response, is_markup: bool) -> PageFacts:
        """Plain text has no links, but its headers still have signals."""
        body = b""
        if is_markup:
            body = response.body
        robots_tags = [tag.decode(errors="replace") for tag in response.headers.getlist("X-Robots-Tag")]
        if header(response, "TDM-Reservation") == "1":
            robots_tags.append("tdm-reservation")
        markup = Markup(body, response.url, header(response, "Content-Type"), robots_tags, self._token)
        with_terms = self._terms_tries[task.site] < _TERMS_TRIES
        wanted = partial(page_facts, with_fields=not self._parser, with_terms=with_terms)
        page = await self._readers.read_html(markup, wanted)
        self._note_terms(task.site, page.terms_url)
        return page

    async def _plain_text(self, response: TextResponse) -> str:
        size = len(response.body)
        if size <= _SMALL_TEXT:
            return response.text
        return await self._readers.read_page(partial(text_of, fields_of(response)), size)

    def _note_terms(self, site: str, url: str | None) -> None:
        if self._terms_tries[site] >= _TERMS_TRIES:
            return
        self._terms_tries[site] += 1
        if url:
            self._terms_tries[site] = _TERMS_TRIES
            self._writer.later(sites.set_terms, self._writer.db, site, url)

    def _with_links(self, task: Task, page: PageFacts) -> Outcome:
        outcome = Outcome(task, UrlState.FETCHED, links=page.follow)
        outcome.offers = [Offer(url, task.depth + 1, task.key, skip="nofollow") for url in page.nofollow]
        if page.refresh and page.refresh in page.follow and not too_long(task.hops + 1, self._most_redirects):
            outcome.target = page.refresh
        return outcome

    def _log_error(self, url: str, error: str) -> None:
        """Only the first as a warning: the closing lines count the rest."""
        logger.log(self._error_level, "The parser failed on %s: %s", url, printable(error))
        self._error_level = logging.INFO
