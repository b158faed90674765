"""What each caller wants of a page, as plain data that can pass between processes."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple, TypeVar

from selectolax.lexbor import SelectolaxError

from politespiders.readers.html.page import Page

T = TypeVar("T")


class Markup(NamedTuple):
    """A page before it is parsed."""

    body: bytes
    url: str
    content_type: str = ""
    signals: Collection[str] = ()  # of its site and its headers
    agent: str = ""  # our lower-case product token
    refresh: str = ""  # its header


class FieldChoice(NamedTuple):
    content: bool = True
    markdown: bool = False


class PageFacts(NamedTuple):
    follow: list[str]
    nofollow: list[str]
    refresh: str | None
    framed: str | None
    terms_url: str | None
    signals: list[str]
    link_texts: dict[str, str]
    fields: dict[str, Any]


class FrontPageFacts(NamedTuple):
    terms_url: str | None
    feeds: list[dict[str, str]]
    signals: list[str]


def read(markup: Markup, facts: Callable[[Page], T], only_small: bool = False) -> T:
    try:
        return facts(Page(*markup, only_small=only_small))
    except SelectolaxError as error:  # HTML has no syntax errors, so this is how the parser runs out of memory
        raise MemoryError from error


def page_facts(page: Page, *, choice: FieldChoice | None, with_terms: bool) -> PageFacts:
    """Without a `choice` there are no fields."""
    terms_url = None
    if with_terms:  # before the fields, for which hidden links are taken out of the tree
        terms_url = page.terms_url
    link_texts = page.link_texts()
    fields = {}
    if choice:
        fields = page.fields(content=choice.content, markdown=choice.markdown)
    return PageFacts(page.follow, page.nofollow, page.refresh, page.framed, terms_url, page.signals, link_texts, fields)


def signal_facts(page: Page) -> list[str]:
    return page.signals


def front_page_facts(page: Page) -> FrontPageFacts:
    return FrontPageFacts(page.terms_url, page.feeds(), page.signals)
