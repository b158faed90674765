"""Turns an answer into a page's results and links."""

import logging
from collections import Counter
from functools import partial
from typing import Self

from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse

from politespiders.config import Config
from politespiders.core.clock import Clock
from politespiders.core.context import BodyPlan, context_of_answer
from politespiders.core.parts import part
from politespiders.core.readers import Readers
from politespiders.core.writer import Writer
from politespiders.crawling.gists import gist_of, needs_scripts
from politespiders.crawling.items import to_json
from politespiders.crawling.markup import add_plain_text, is_markup, markup_of
from politespiders.crawling.originals import Originals
from politespiders.crawling.page_changes import compare
from politespiders.crawling.page_lines import PageLines
from politespiders.crawling.page_results import PageResults
from politespiders.crawling.parser_choice import ParserChoice
from politespiders.crawling.parsers import Parsed
from politespiders.crawling.response_fields import fields_of, text_of, with_its_encoding
from politespiders.crawling.user_parser import UserParser
from politespiders.crawling.verdict import Verdict
from politespiders.http.conditions import validators_of
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.redirects import too_long
from politespiders.policy.result_mask import ResultMask
from politespiders.policy.text import printable
from politespiders.policy.wishes import reservations_in
from politespiders.readers.html.facts import Markup, PageFacts, page_facts
from politespiders.readers.html.limits import PageTooLarge
from politespiders.store import sites
from politespiders.store.keys import key_of
from politespiders.store.rows import Gist, Outcome, Task, UrlNotes, UrlState

logger = logging.getLogger(__name__)
_TERMS_TRIES = 3  # pages of each site that are searched for its terms
_SMALL_TEXT = 500_000  # bytes whose encoding is detected in well under 0.1 s


class PageReader:
    def __init__(
        self,
        config: Config,
        readers: Readers,
        choice: ParserChoice,
        parser: UserParser | None,
        results: PageResults,
        writer: Writer,
    ) -> None:
        self.results = results
        self._token = config.token
        self._most_redirects = config.max_redirects
        self._readers = readers
        self._choice = choice
        self._originals = Originals(writer)
        self._parser = parser
        self._writer = writer
        self._terms_tries: Counter[str] = Counter()
        self._error_level = logging.WARNING

    @classmethod
    def from_crawler(cls, crawler: Crawler, choice: ParserChoice, mask: ResultMask) -> Self:
        """Once the run is open."""
        parser = None
        if choice.parser:
            parser = UserParser.from_crawler(crawler, choice.parser)
        writer = part(crawler, Writer)
        results = PageResults(PageLines(mask, built_in=not parser), writer.run, part(crawler, Clock))
        return cls(part(crawler, Config), part(crawler, Readers), choice, parser, results, writer)

    async def read(self, task: Task, response: Response, plan: BodyPlan) -> Verdict:
        markup = markup_of(response, plan.announced, context_of_answer(response).signals, self._token)
        try:
            page = await self._read_markup(task, markup)
            if page.fields and not is_markup(response, plan.announced) and isinstance(response, TextResponse):
                add_plain_text(page.fields, await self._plain_text(response))
        except PageTooLarge as error:
            return Verdict(Outcome.of(task, Failure(Reason.TOO_LARGE, str(error))))
        outcome = self._with_links(task, page)
        parsed = await self._parser.parse(response) if self._parser else None
        if parsed and parsed.error:
            self._log_error(response.url, parsed.error)
            outcome.fail(Failure(Reason.PARSER_ERROR, parsed.error))
            return Verdict(outcome)
        gist = gist_of(task, response, page)
        outcome.gist = gist
        outcome.notes = self._notes(response, page, gist, parsed)
        if task.version:
            comparison = await compare(task, outcome.notes, page.fields, self._writer)
            outcome.has_changed = comparison.has_changed
            outcome.replaces_results = comparison.needs_lines or outcome.notes.reserved != task.notes.reserved
            if not outcome.replaces_results:
                return Verdict(outcome)
        original = await self._originals.repeated_by(task, gist)
        outcome.gist = gist._replace(duplicate_of=original)
        outcome.is_urgent = _may_be_dull(task, outcome.gist, outcome.notes)
        parsed = parsed or Parsed([page.fields], [to_json(page.fields)])
        outcome.results, items = self.results.of(task, response, page.signals, original, parsed)
        return Verdict(outcome, items)

    def _notes(self, response: Response, page: PageFacts, gist: Gist, parsed: Parsed | None) -> UrlNotes:
        """`parsed` is from a parser of the user's."""
        notes = validators_of(response)._replace(
            read_with=self._choice.mark,
            gist=gist.digest,
            digest=key_of(*parsed.lines).hex() if parsed else "",
            noindex="noindex" in page.signals,
            reserved=reservations_in(page.signals),
            needs_scripts=needs_scripts(response, page),
        )
        if notes.etag or notes.last_modified:
            return notes._replace(archived=context_of_answer(response).archived)
        return notes

    async def _read_markup(self, task: Task, markup: Markup) -> PageFacts:
        with_terms = self._terms_tries[task.site] < _TERMS_TRIES
        page = await self._readers.read_html(
            markup, partial(page_facts, choice=self._choice.fields, with_terms=with_terms)
        )
        self._note_terms(task.site, page.terms_url)
        return page

    async def _plain_text(self, response: TextResponse) -> str:
        size = len(response.body)
        if size <= _SMALL_TEXT:
            return with_its_encoding(response).text
        return await self._readers.read_page(partial(text_of, fields_of(response)), size)

    def _note_terms(self, site: str, url: str | None) -> None:
        if self._terms_tries[site] >= _TERMS_TRIES:
            return
        self._terms_tries[site] += 1
        if url:
            self._terms_tries[site] = _TERMS_TRIES
            self._writer.later(sites.set_terms, self._writer.db, site, url)

    def _with_links(self, task: Task, page: PageFacts) -> Outcome:
        outcome = Outcome(task, UrlState.FETCHED, links=page.follow, nofollow=page.nofollow, link_texts=page.link_texts)
        target = page.refresh or (page.framed if task.depth == 1 else None)
        if target and target in page.follow and not too_long(task.hops + 1, self._most_redirects):
            outcome.target = target
        return outcome

    def _log_error(self, url: str, error: str) -> None:
        """Only the first as a warning: the closing lines count the rest."""
        logger.log(self._error_level, "The parser failed on %s: %s", url, printable(error))
        self._error_level = logging.INFO


def _may_be_dull(task: Task, gist: Gist, notes: UrlNotes) -> bool:
    if gist.duplicate_of or gist.lines is not None or task.referrer_was:
        return True
    return notes.noindex and "?" in task.url
