"""Text formats: HTML is recognised; XML, JSON and CSV are parsed as a stream."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import BinaryIO, TextIO
from xml.parsers import expat

from w3lib.encoding import html_to_unicode

from politespiders.readers.checks.verdicts import Invalid, Truncated, Types

HTML = ("html",)
PLAIN = ("bin", "txt", "md", "bib", "ris", "ics", "tex", "yaml", "css", "js", "mjs", "warc")
_XML_ROOTS = {"svg": "svg", "rss": "rss", "feed": "atom", "kml": "kml", "gpx": "gpx"}
_XML = ("xml", *_XML_ROOTS.values())
_JSON = ("json", "geojson", "ipynb", "jsonl")
_TABLES = ("csv", "tsv")
TYPES = (*HTML, *PLAIN, *_XML, *_JSON, *_TABLES)

MAX_CELL = 2**24
_CHUNK = 2**18
_PADDING = "\ufeff\0\x1a \t\r\n"
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_PAGE = re.compile(
    r"""
    (?:[^<{\["\0]{0,1000}\n)? (?:\s|<\?[^>]*>|<!--.*?-->)*+ <(?:!doctype\s+html|html)[\s>]
    | (?:\s|<!--.*?-->)*+ <(?:
        (?:head|body|title|meta|link|script|style|iframe|embed|object|main|frameset|form|div|span|center|font|pre|h[1-6]|p|br)[\s>/]
        | a\s+href | table[^>]*>\s*<(?:tr|thead|tbody|caption)[\s>]
    )
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


def is_html(head: bytes) -> bool:
    """Whether a file that starts with these bytes is an HTML page, or a piece of one."""
    return _PAGE.match(_opening(head)) is not None


def is_text(head: bytes) -> bool:
    text = _opening(head)
    text = text[:-16] + text[-16:].rstrip(_PADDING)
    return "\0" not in text and len(_CONTROL.findall(text)) * 100 <= len(text)


def _opening(head: bytes) -> str:
    return html_to_unicode("charset=utf-8", head[:8192])[1].lstrip("\ufeff")


def check_text(file: BinaryIO, head: bytes, wanted: Sequence[str]) -> Types:
    """What a text file is. Text that only starts like XML or JSON is at fault only if it was meant to be that."""
    opening = _opening(head).lstrip()
    if not opening and not file.read(1):
        raise Invalid("the file is blank")
    meant: Types = ()
    try:
        if opening.startswith("<"):
            meant = (*_XML, "") if opening.startswith("<?xml") else _XML
            with _text(file, head) as text:
                return _check_xml(text)
        if opening.startswith(("{", "[")):
            meant = _JSON
            with _text(file, head) as text:
                return _check_json(text, lines="jsonl" in wanted)
    except Invalid:
        if any(name in meant for name in wanted):
            raise
    if any(name in _TABLES for name in wanted):
        separator = max(",;\t|", key=opening.count)
        with _text(file, head) as text:
            _check_table(text, separator)
        return (("tsv", "csv") if separator == "\t" else _TABLES) + PLAIN
    return PLAIN


@contextmanager
def _text(file: BinaryIO, head: bytes) -> Iterator[TextIO]:
    file.seek(0)
    text = io.TextIOWrapper(file, html_to_unicode(None, head)[0], errors="replace", newline="")
    try:
        yield text
    finally:
        text.detach()


def _chunks(text: TextIO) -> Iterator[str]:
    """The text, without the padding around it."""
    chunk = text.read(_CHUNK).lstrip(_PADDING)
    while following := text.read(_CHUNK):
        yield chunk
        chunk = following
    yield chunk.rstrip(_PADDING)


def _check_xml(text: TextIO) -> Types:
    parser = expat.ParserCreate()  # loads no external entities, and limits the growth of internal ones
    root = ""

    def note_root(name: str, attributes: object) -> None:
        nonlocal root
        root = name.rpartition(":")[2]
        parser.StartElementHandler = None

    parser.StartElementHandler = note_root
    try:
        for chunk in _chunks(text):
            parser.Parse(chunk)
        parser.Parse("", True)
    except expat.ExpatError as error:
        if root.lower() != "html":
            if expat.ErrorString(error.code).startswith(("no element found", "unclosed", "partial character")):
                raise Truncated("the XML lacks its end") from error
            raise Invalid(f"not well-formed XML: {error}") from error
    if root.lower() == "html":
        return HTML
    if root == "RDF":  # the root of RSS 1.0, and of much else
        return ("xml", "rss", "txt")
    return (_XML_ROOTS.get(root, "xml"), "xml", "txt")


def _check_json(text: TextIO, lines: bool) -> Types:
    import ijson

    all_read = False

    def source() -> Iterator[bytes]:
        nonlocal all_read
        # JSON allows an escaped lone surrogate, which the parser cannot turn into a string.
        yield from (chunk.replace("\\ud", "\\u0").encode() for chunk in _chunks(text) if chunk)
        all_read = True

    try:
        deque(ijson.basic_parse(ijson.from_iter(source()), multiple_values=lines), maxlen=0)
    except ijson.JSONError as error:
        if all_read:
            raise Truncated("the JSON lacks its end") from error
        raise Invalid("not valid JSON") from error
    return ("jsonl", "json", "txt") if lines else (*_JSON, "txt", "yaml")


def _check_table(text: TextIO, separator: str) -> None:
    """A table has no end mark, so a cut shows only inside quotes, or as a last row that is short and unfinished."""
    last_line = ""

    def lines() -> Iterator[str]:
        nonlocal last_line
        while line := text.readline(MAX_CELL):
            yield (last_line := line)

    # Tab-separated files often hold quotes that mean nothing.
    quote = None if separator == "\t" else '"'
    # An empty line comes back as an empty row, unless an open quote swallows it.
    rows = csv.reader(chain(lines(), ["\n"]), delimiter=separator, quotechar=quote)
    widths: set[int] = set()
    count = last_width = width = 0
    earlier_limit = csv.field_size_limit(MAX_CELL)
    try:
        for width in map(len, rows):
            if width:
                widths.add(last_width)
                count, last_width = count + 1, width
    finally:
        csv.field_size_limit(earlier_limit)
    if width:
        raise Truncated("the table ends inside a quoted cell")
    if count <= 1 and last_width <= 1:
        raise Invalid(f"not a table, but one line of text: {last_line.strip()[:60]}")
    widths.discard(0)
    if count > 2 and len(widths) == 1 and 1 < last_width < max(widths) and not last_line.endswith(("\n", "\r")):
        raise Truncated("the table's last row lacks its end")
