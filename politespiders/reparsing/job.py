"""One page, from its record in the archive to its lines. All of it runs in another process."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Headers, Response, TextResponse

from politespiders import _compat
from politespiders.crawling.items import to_json
from politespiders.crawling.markup import add_plain_text, is_markup, markup_of
from politespiders.crawling.page_lines import Fetch, PageLines, Place
from politespiders.crawling.parser_choice import ParserChoice
from politespiders.crawling.parser_job import ParserJob, ParserReply
from politespiders.crawling.parsers import Parsed, load_parser
from politespiders.crawling.response_fields import with_its_encoding
from politespiders.http.header_signals import with_header_signals
from politespiders.http.headers import header
from politespiders.policy.result_mask import ResultMask
from politespiders.readers.html import facts
from politespiders.readers.warc import Answer, WarcReader
from politespiders.transport.sniffing import announced_by

_ANY_SIZE = 1 << 40  # it has passed the crawl's limit


class Unreadable(Exception):
    """The record is not where its row says."""


class Reparsed(NamedTuple):
    lines: bytes = b""
    error: str = ""
    reply: ParserReply | None = None  # for what the user's parser has printed


def set_up(parser: str) -> None:
    """Importing takes time and memory that are no page's fault."""
    if parser:
        load_parser(parser)


class Job(NamedTuple):
    url: str
    place: Place
    run: int
    duplicate_of: str | None
    signals: list[str]  # which robots.txt may have given it
    path: Path
    offset: int
    choice: ParserChoice
    token: str
    mask: ResultMask
    log_level: int

    def do(self) -> Reparsed:
        answer = self._answer()
        response = self._response(answer)
        announced = announced_by({name: header(response, name) for name in ("Content-Type", "Content-Disposition")})
        fields = None if self.choice.parser else self.choice.fields
        wanted = partial(facts.page_facts, choice=fields, with_terms=False)
        signals = with_header_signals(self.signals, response, self.token)
        page = facts.read(markup_of(response, announced, signals, self.token), wanted)
        reply = None
        if self.choice.parser:
            reply = ParserJob.of(self.choice.parser, response, {}, self.log_level).run()
            parsed = reply.parsed()
            reply = reply._replace(pickled_items=b"", lines=[])
        else:
            if not is_markup(response, announced) and isinstance(response, TextResponse):
                add_plain_text(page.fields, with_its_encoding(response).text)
            parsed = Parsed([page.fields], [to_json(page.fields)])
        fetch = Fetch(self.place, self.run, answer.date, self.duplicate_of)
        lines = PageLines(self.mask, built_in=not self.choice.parser).of(response, fetch, page.signals, parsed)
        return Reparsed("".join(line.text + "\n" for line in lines).encode(), parsed.error, reply)

    def _answer(self) -> Answer:
        try:
            answers = list(WarcReader(self.path, _ANY_SIZE).answers(self.offset, self.offset + 1))
        except OSError:
            raise Unreadable from None
        if not answers:
            raise Unreadable
        return answers[0]

    def _response(self, answer: Answer) -> Response:
        fields = [line.partition(b": ") for line in answer.head.splitlines()[1:]]
        headers = Headers([(name, value) for name, _, value in fields])
        response = _compat.make_response(self.url, answer.status, headers, answer.body)
        response.request = Request(self.url, meta={"verbatim_url": True})
        return response
