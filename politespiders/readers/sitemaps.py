"""Sitemaps, known by their content: indexes, URL sets, RSS, Atom and text, plain or gzipped."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from html import unescape
from html.entities import html5
from io import BytesIO
from itertools import pairwise

from lxml import etree

from politespiders.policy.urls import resolve, split_login
from politespiders.readers.compression import BrokenEncoding, Decoder
from politespiders.readers.decoding import to_text

MAX_SITEMAP_BYTES = 50 * 1024 * 1024  # unpacked; this and the next are the protocol's limits
MAX_SITEMAP_URLS = 50_000
MAX_URL_LENGTH = 8192
MAX_TAGS = 3_000_000

_CHUNK = 1 << 16
_SAMPLE = 4096
_STEP = 1024
_GZIP_TRAILER = 8
# By parent and name, whatever the namespace: sites get it wrong. An image's <loc> has another parent.
_ADDRESSES = {("url", "loc"), ("sitemap", "loc"), ("item", "link"), ("item", "guid")}
_ADDRESSES |= {("urlset", "url"), ("sitemapindex", "sitemap")}  # some sites leave out the <loc>
# Sites often leave the & of a query unescaped. So it passes the parser in disguise, and we read the references.
_AMPERSAND = "\ufdd0"
_REFERENCE = re.compile(r"&(?:[A-Za-z][A-Za-z\d]{1,31}|#\d{1,7}|#x[\da-fA-F]{1,6});")
_ROOT = re.compile(r"<(?:[\w.-]+:)?(urlset|sitemapindex|rss|rdf|feed|html)[\s>/]", re.I)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_TEXT_URL = re.compile(r"(?:^|(?<=\r))[ \t]*+(https?://[^\r\n]+)", re.I | re.M)


class NotASitemap(ValueError):
    """The body is something else, such as an HTML page."""


@dataclass
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    lastmods: dict[str, str] = field(default_factory=dict)  # of those pages that have one
    cut: bool = False  # a limit stopped the reading


@dataclass(slots=True)
class _Entry:
    href: str
    is_sitemap: bool = False
    lastmod: str = ""  # which may only follow once the entry has been handed on


def may_list_pages(body: bytes) -> bool:
    """Whether it starts as a sitemap, a feed or a list of nothing but URLs does."""
    start = _COMMENT.sub("", to_text(None, body[:_SAMPLE])[1])
    root = _ROOT.search(start)
    if root:
        return root[1].lower() != "html"
    words = start.split()
    return bool(words) and all(word.startswith(("http://", "https://")) for word in words[:-1] or words)


def read_sitemap(body: bytes, url: str) -> Sitemap:
    """The distinct URLs of a sitemap, in order. A damaged one gives those that can be read."""
    for _ in range(2):  # a .gz file is sometimes compressed again for transport
        if body.startswith(b"\x1f\x8b"):
            body = _unpack(body)
    sitemap = Sitemap(cut=len(body) > MAX_SITEMAP_BYTES)
    text = to_text(None, body[:MAX_SITEMAP_BYTES])[1]
    start = _COMMENT.sub(lambda comment: " " * len(comment[0]), text[:_CHUNK])
    root = _ROOT.search(start)
    if root and root[1].lower() != "html":
        found = _xml_urls(text, root.start(), sitemap)
    elif not start.lstrip().startswith("<") and not root and _TEXT_URL.search(start):
        end = text.rfind("\n") + 1 if sitemap.cut else len(text)
        found = (_Entry(line[1]) for line in _TEXT_URL.finditer(text, 0, end))
    else:
        raise NotASitemap("it is not a sitemap, a feed or a list of URLs")

    entries: dict[str, _Entry] = {}
    for count, entry in enumerate(found):
        href = entry.href
        if count == MAX_SITEMAP_URLS:
            sitemap.cut = True
            break
        link = resolve(href, url) if len(href) <= MAX_URL_LENGTH else None
        if link:
            entries.setdefault(split_login(link)[0], entry)
    for link, entry in entries.items():
        (sitemap.sitemaps if entry.is_sitemap else sitemap.pages).append(link)
        if entry.lastmod and not entry.is_sitemap:
            sitemap.lastmods[link] = entry.lastmod
    return sitemap


def _unpack(body: bytes) -> bytes:
    """At most a little more than the limit, and as much of a damaged stream as can be had."""
    data = BytesIO()
    decoder = Decoder("gzip")
    # A step that meets damage gives nothing. So the steps are short, and the checksum has one of its own.
    trailer = max(len(body) - _GZIP_TRAILER, 0)
    edges = [*range(0, trailer, _STEP), trailer, len(body)]
    with suppress(BrokenEncoding):
        for start, end in pairwise(edges):
            data.writelines(decoder.unpack(body[start:end], MAX_SITEMAP_BYTES))
            if data.tell() > MAX_SITEMAP_BYTES:
                break
    return data.getvalue()


def _xml_urls(text: str, start: int, sitemap: Sitemap) -> Iterator[_Entry]:
    """Read from the root element on, so that no DTD is seen and no entity can be declared."""
    collector = _Collector()
    parser = etree.XMLParser(target=collector, recover=True, resolve_entities=False)  # type: ignore[arg-type]
    tags = 0
    # The parser is never closed: it would complete an address that was cut in half.
    with suppress(etree.XMLSyntaxError):
        for offset in range(start, len(text), _CHUNK):
            chunk = text[offset : offset + _CHUNK]
            tags += chunk.count("<")
            if tags > MAX_TAGS:
                sitemap.cut = True
                break
            parser.feed(chunk.replace("&", _AMPERSAND))
            yield from collector.found
            collector.found.clear()
    yield from collector.found


def _character(reference: re.Match[str]) -> str:
    """Sites use HTML's names too, which XML does not know."""
    if reference[0].startswith("&#"):
        return unescape(reference[0])
    return html5.get(reference[0][1:], reference[0])


class _Collector:
    """A parser target that keeps only the addresses and their dates."""

    def __init__(self) -> None:
        self.found: list[_Entry] = []
        self._of_url: list[_Entry] = []  # the open <url>
        self._lastmod = ""
        self._open: list[str] = [""]
        self._text: list[str] | None = None
        self._entry_has_link = False
        self._permalink = ""  # an RSS item's guid, which serves where it has no link

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name, parent = re.split("[}:]", tag)[-1].lower(), self._open[-1]
        self._open.append(name)
        self._text = None
        if name in ("url", "sitemap"):
            self._of_url = []
            self._lastmod = ""
        if (parent, name) == ("url", "lastmod"):
            self._text = []
        elif name in ("item", "entry"):
            self._entry_has_link = False
        elif name == "link" and parent in ("item", "entry") and "href" in attributes:
            if attributes.get("rel", "alternate") == "alternate":
                self._add(attributes["href"], parent)
        elif (parent, name) in _ADDRESSES and attributes.get("isPermaLink") != "false":
            self._text = []

    def data(self, text: str) -> None:
        if self._text is not None:
            self._text.append(text)

    def end(self, tag: str) -> None:
        name, text = self._open.pop(), "".join(self._text or ()).strip()
        self._text = None
        if name == "url":
            for entry in self._of_url:
                entry.lastmod = self._lastmod
        if name == "lastmod":
            self._lastmod = text[:40]
        elif name == "guid":
            self._permalink = text if text.startswith(("http://", "https://")) else ""
        elif name == "item":
            if not self._entry_has_link:
                self._add(self._permalink, name)
            self._permalink = ""
        elif text:
            self._add(text, self._open[-1])

    def close(self) -> None:
        """lxml calls this after a fatal error."""

    def _add(self, href: str, parent: str) -> None:
        if 0 < len(href) <= MAX_URL_LENGTH:
            self._entry_has_link = True
            href = _REFERENCE.sub(_character, href.replace(_AMPERSAND, "&")).strip()
            if href and not href.startswith("&"):  # an entity that we did not expand
                self.found.append(_Entry(href, parent in ("sitemap", "sitemapindex")))
                self._of_url = self.found[-1:]
