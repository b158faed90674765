"""What is kept of a page to compare it with others, and with itself a month later."""

import calendar
import re
from hashlib import blake2b

from scrapy.http import Response

from politespiders.policy.shapes import Kind, shapes_of
from politespiders.policy.urls import site_of
from politespiders.readers.html.facts import PageFacts
from politespiders.store.keys import key_of
from politespiders.store.rows import Gist, Task

_NEXT_TO_NO_TEXT = 100  # bytes of prose, or characters of a page's whole text
_SHORT = 500  # So little may be the same notice on different pages, whose titles then tell them apart.
_PROSE_LINE = 40  # bytes; shorter lines are mostly labels and menus
_SAMPLE = 20_000  # characters
_LABEL = 20  # characters beside a date, as in "Week 10 of 2027"
_FEW_LINKS = 2
_MOST_LINES = 300
_PICTURE = re.compile(rb"<img\b[^>]{0,500}?src\s*=\s*[\"']?([^\"'\s>]{1,500})", re.IGNORECASE)
_SCRIPT = re.compile(rb"<script\b(?![^>]{0,200}ld\+json)", re.IGNORECASE)
_NAMES = (*calendar.month_name[1:], *calendar.month_abbr[1:], *calendar.day_name, *calendar.day_abbr)
_OF_A_DATE = re.compile(rf"\b(?:{'|'.join(_NAMES)}|(?:1[89]|2\d)\d\d)\b", re.IGNORECASE)
_TIME_AGO = re.compile(  # it changes by itself
    r"\b(?:(?:about|over|almost|less than) )?(?:\d{1,4}|an?) (?:second|minute|hour|day|week|month|year)s? ago\b"
)
_NUMBER = re.compile(r"\d+")
_DAYS = re.compile(r"(?:\d\d? ?)+")


def gist_of(task: Task, response: Response, page: PageFacts) -> Gist:
    """By its title and `content`. Where that is switched off, by its whole text, or else by its bytes."""
    if not page.fields:
        return Gist(blake2b(response.body, digest_size=16).hexdigest())
    title = page.fields["title"]
    text = page.fields.get("content", page.fields["text"]) or ""
    if " ago" in text:
        text = _TIME_AGO.sub("", text)
    of_text = key_of(text).hex()
    content_key = None
    prose = _prose_in(text)
    if prose >= _NEXT_TO_NO_TEXT:
        content_key = key_of(site_of(task.url), of_text, title if prose < _SHORT else "")
    return Gist(
        digest=key_of(of_text, title).hex(),
        content_key=content_key,
        canonical=page.fields["canonical"],
        lines=_lines(task, response, f"{title}\n{text}"),
    )


def needs_scripts(response: Response, page: PageFacts) -> bool:
    """Whether it has next to no text or links without them."""
    if not page.fields or len(page.fields["text"]) >= 2 * _NEXT_TO_NO_TEXT:
        return False
    own_links = [link for link in page.fields["links"] if site_of(link) == site_of(response.url)]
    return len(own_links) <= _FEW_LINKS and bool(_SCRIPT.search(response.body))


def _prose_in(text: str) -> int:
    """In bytes, as a character of Chinese says as much as three of English."""
    sizes = map(len, text[:_SAMPLE].encode(errors="replace").split(b"\n"))
    return sum(size for size in sizes if size >= _PROSE_LINE)


def _lines(task: Task, response: Response, text: str) -> list[str] | None:
    """For the shapes whose pages are judged by whether they say anything new. A picture counts as a line."""
    kinds = {shape.kind for shape in shapes_of(task.url, task.referrer or "", task.referrer_was)}
    if not kinds & {Kind.SERIES, Kind.FACETS}:
        return None
    lines = text.split("\n", _MOST_LINES)
    if Kind.SERIES in kinds:
        own_numbers = {number.lstrip("0") for number in _NUMBER.findall(task.url.split("/", 3)[3])}
        lines = [_timeless(line, own_numbers) for line in lines]
    pictures = _PICTURE.findall(response.body)[:_MOST_LINES]
    return [*filter(None, lines), *(picture.decode("latin-1") for picture in pictures)]


def _timeless(line: str, own_numbers: set[str]) -> str:
    """Without what only says which day or page this is."""
    if _DAYS.fullmatch(line):
        return ""
    undated = _OF_A_DATE.sub("", line)
    if undated != line and len(undated) <= _LABEL:
        return _NUMBER.sub("", undated)
    return _NUMBER.sub(lambda number: "" if number[0].lstrip("0") in own_numbers else number[0], undated)
