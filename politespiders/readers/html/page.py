"""An HTML page, parsed once: its links, what it asks of robots, and its fields."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import quote_from_bytes

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from politespiders.policy.urls import resolve, split_login
from politespiders.policy.viewers import file_of_viewer
from politespiders.readers.decoding import to_text
from politespiders.readers.html.content import Content
from politespiders.readers.html.credits import Credits
from politespiders.readers.html.forwarding import Forwarding, forwarding_of, refresh_address
from politespiders.readers.html.json_ld import read_items
from politespiders.readers.html.limits import NotSmall, check_link_size, is_small
from politespiders.readers.html.signals import signals_of
from politespiders.readers.html.text import mark_up_text, text_of
from politespiders.readers.html.threads import is_thread
from politespiders.readers.html.unscripted import is_partial, whole_tree
from politespiders.readers.html.xhtml import with_end_tags

_EDGE_SPACE = "".join(map(chr, range(0x21)))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_TERMS = re.compile(
    r"terms.{1,5}(?:use|service|conditions)|conditions.of.use|legal.?notice|nutzungsbedingungen|gebruiksvoorwaarden"
    r"|mentions.l[eé]gales|conditions.(?:g[eé]n[eé]rales|d.?utilisation)|aviso.legal|t[eé]rm(?:in)?os.de.uso"
    r"|note.legali|termini.(?:di.|d.)(?:uso|utilizzo|servizio)|利用規約|使用条款"
    r"|(?:^|/)(?:terms|tos|legal|agb|cgu)(?:\.\w{3,4}|/)?$"
)
_SOURCES: dict[str | None, str] = {"frame": "src", "iframe": "src", "embed": "src", "object": "data"}
_LEADS_ON = re.compile("href|refresh", re.I)
_SURELY_PAGES = (".html", ".htm")
_FEW_LINKS = 3
_LONGEST_LINK_TEXT = 300
_FEED_TYPE = re.compile(r"rss|atom|rdf|json(?!\+oembed)|oai")
_API_RELS = {"https://api.w.org/", "service-desc", "api-catalog"}
_OAI = re.compile(r"/oai(?:2|-?pmh)?(?:/request)?/?(?:\?|$)|[?&]verb=Identify", re.I)


class Page:
    """Some markup takes the parser minutes or gigabytes. With `only_small`, what might do so raises `NotSmall`.

    `signals` are those of its site and its headers, `agent` is our lower-case product token,
    and `refresh` its Refresh header.
    """

    def __init__(
        self,
        body: bytes,
        url: str,
        content_type: str = "",
        signals: Collection[str] = (),
        agent: str = "",
        refresh: str = "",
        *,
        only_small: bool = False,
    ) -> None:
        self._encoding, markup = _markup(content_type, body, url)
        self.tree = _parse(markup, only_small)
        self._source = (content_type, body)
        self._url = url
        self._is_marked = False
        self._anchors: list[LexborNode] = []
        self._nodes: dict[str | None, list[LexborNode]] = {"meta": [], "base": [], "link": [], "noscript": []}
        self._nodes |= dict.fromkeys(("a", "area", *_SOURCES), self._anchors)
        for node in self.tree.css("[href],[src],meta,noscript,object"):  # twice as fast as naming them all
            if (kind := self._nodes.get(node.tag)) is not None:
                kind.append(node)
        # We run no scripts, so the links offered to such readers are ours too.
        hidden = "".join(node.text() for node in self._nodes["noscript"])
        fallback = _parse(hidden, only_small) if _LEADS_ON.search(hidden) else None
        if fallback:
            self._anchors += fallback.css("a,area")
        self._anchors += [node for node in self._nodes["link"] if "next" in node.attrs.sget("rel").lower().split()]

        own_url = split_login(resolve(url) or url)[0]
        bases = (node.attrs.sget("href") for node in self._nodes["base"] if "href" in node.attrs)
        self._base = resolve(next(bases, ""), own_url) or own_url
        self._folder = self._base.partition("?")[0].rpartition("/")[0] + "/"

        self._meta = list(self._read_meta())
        self.signals: list[str] = sorted(signals_of(self._meta, signals, agent))
        self._forwarding = Forwarding()
        if len(self._anchors) <= _FEW_LINKS:
            self._forwarding = forwarding_of(self.tree, fallback, own_url, self.address)
        named = refresh_address(refresh) or refresh_address(self._first_meta("refresh"))
        target = self.address(named) or self._forwarding.target
        self.refresh: str | None = target if target != own_url else None
        self.framed: str | None = self._forwarding.framed
        self.citation_pdf_url: str | None = self.address(self._first_meta("citation_pdf_url"))

        self._maybe_documents: list[tuple[str, LexborNode]] = []
        followed = self._read_links()
        if "nofollow" in self.signals:
            followed = dict.fromkeys(followed, False)
        self.links: list[str] = list(followed)
        self.follow: list[str] = [link for link, allowed in followed.items() if allowed]
        self.nofollow: list[str] = [link for link, allowed in followed.items() if not allowed]

    @cached_property
    def terms_url(self) -> str | None:
        """The first link whose words or address look like terms of use. Only the page's two ends are searched."""
        for node in self._anchors[:300] + self._anchors[300:][-300:]:
            href = node.attrs.sget("href").partition("#")[0]
            # Anchors can nest, so only the words at their top are read.
            words = node.text(deep=False).strip() or (node.child.text(deep=False) if node.child else "")
            looks_right = _TERMS.search(href[-80:].lower()) or (len(words) < 60 and _TERMS.search(words.lower()))
            if looks_right and (url := self.address(href)):
                return url
        return None

    def feeds(self) -> list[dict[str, str]]:
        """The feeds and APIs that the page advertises, each with `url`, `type` and `title`."""
        found: dict[str, dict[str, str]] = {}
        for node in self._nodes["link"]:
            rels, kind = set(node.attrs.sget("rel").lower().split()), node.attrs.sget("type").strip().lower()
            advertised = (
                rels & _API_RELS
                or ("alternate" in rels and _FEED_TYPE.search(kind))
                or ("search" in rels and "opensearch" in kind)
                or any(rel.startswith("oai") for rel in rels)
            )
            if advertised and (url := self.address(node.attrs.sget("href"))):
                title = " ".join(node.attrs.sget("title").split())
                found.setdefault(url, {"url": url, "type": kind or " ".join(sorted(rels)), "title": title})
        for url in filter(_OAI.search, self.links):
            found.setdefault(url, {"url": url, "type": "oai-pmh", "title": ""})
        return list(found.values())

    def link_texts(self) -> dict[str, str]:
        """The words of each link that may lead to a document. Ask before `fields`, which changes the tree."""
        texts: dict[str, str] = {}
        for href, node in self._maybe_documents:
            url = self._resolve(href)
            if url and not texts.get(url):
                texts[url] = _words_of_link(node)
        return texts

    def fields(self, *, content: bool = True, markdown: bool = False) -> dict[str, Any]:
        """The built-in parser's result. In `meta`, a name with several values has a list of them."""
        main = self._main_fields(content, markdown)  # first, as the other fields change the tree
        return {**self._fields, **main}

    def _main_fields(self, content: bool, markdown: bool) -> dict[str, str | None]:
        fields: dict[str, str | None] = {}
        if not content and not markdown:
            return {"canonical": self._canonical()}
        tree = self.tree
        # Markdown changes its tree too. The markup has passed `only_small`, with all that <noscript> holds.
        if markdown or self._is_marked or is_partial(tree):
            tree = whole_tree(_markup(*self._source, self._url)[1].encode())
        items = read_items(tree)
        main = Content(tree, is_thread=is_thread(tree, items, self._url))
        if content:
            declared = Credits(tree, main.heading, self._meta, items, self._url)
            fields["content"] = main.text() or None
            fields["published"] = declared.published()
            fields["modified"] = declared.modified()
            fields["author"] = declared.author()
        fields["canonical"] = self._canonical()
        if markdown:
            from politespiders.readers.html.markdown import markdown_of  # its library is large

            fields["markdown"] = markdown_of(tree, main.cut_out(), self._resolve) or None
        return fields

    def _canonical(self) -> str | None:
        """None also where the page names two."""
        links = (node for node in self._nodes["link"] if "canonical" in node.attrs.sget("rel").lower().split())
        urls = {self.address(node.attrs.sget("href").strip()) for node in links} - {None}
        return urls.pop() if len(urls) == 1 else None

    @cached_property
    def _fields(self) -> dict[str, Any]:
        tree = self.tree
        values: dict[str, list[str]] = {}
        for name, content in self._meta:
            values.setdefault(name, []).append(content)
        node = tree.css_first("title")
        title = node.text() if node and node.parent and node.parent.tag != "svg" else ""
        language = tree.root and (tree.root.attrs.get("lang") or tree.root.attrs.get("xml:lang"))
        body = tree.body  # a frameset has none
        if body:
            mark_up_text(body)
            self._is_marked = True
        return {
            "title": " ".join(title.split()),
            "h1": " ".join(text_of(body and body.css_first("h1")).split()),
            "language": (language or self._first_meta("content-language")).strip(),
            "meta": {name: found if len(found) > 1 else found[0] for name, found in values.items()},
            "text": text_of(body),
            "links": self.links,
            "signals": self.signals,
        }

    def _read_meta(self) -> Iterator[tuple[str, str]]:
        for node in self._nodes["meta"]:
            attrs = node.attributes
            if content := (attrs.get("content") or "").strip():
                names = (attrs.get(key) for key in ("name", "property", "http-equiv"))
                for name in dict.fromkeys(name.strip().lower() for name in names if name):
                    if name != "refresh" or "http-equiv" in attrs:
                        yield name, content

    def _first_meta(self, name: str) -> str:
        return next((content for found, content in self._meta if found == name), "")

    def _read_links(self) -> dict[str, bool]:
        """Each link, and whether it occurs without rel=nofollow."""
        hrefs: dict[str, bool] = {}
        for node in self._anchors:
            attrs = node.attributes
            key = _SOURCES.get(node.tag, "href")
            if key not in attrs:
                continue
            href, rel = attrs[key] or "", attrs.get("rel")
            href, mark, _ = href.partition("#")
            if mark and href[-1:] <= " " and href.strip(_EDGE_SPACE):
                href += mark  # a space before the fragment belongs to the address
            if href and not href.endswith(_SURELY_PAGES):
                self._maybe_documents.append((href, node))
            if not hrefs.get(href) and (href or key == "href"):
                hrefs[href] = not rel or "nofollow" not in rel.lower().replace(",", " ").split()
        check_link_size(len(self._base) * (len(hrefs) + len(self._nodes["link"])))
        links = dict.fromkeys(filter(None, (self.refresh, *self._forwarding.links)), True)
        for href, allowed in hrefs.items():
            if (url := self._resolve(href)) and not links.get(url):
                links[url] = allowed
                if "?" in url and (file := file_of_viewer(url)):
                    links.setdefault(file, allowed)
        return links

    def address(self, href: str | None) -> str | None:
        return self._resolve(href) if href else None

    def _resolve(self, href: str) -> str | None:
        href = href.strip(_EDGE_SPACE)
        if not href.isascii() and not self._encoding.startswith("utf"):
            path, mark, query = href.partition("?")
            href = path + mark + _NOT_ASCII.sub(self._escape, query)
        # "", "?x" and "http:?x" depend on the page's own name; every other link only on its folder.
        if href[:1] in "?#" or (":" in href and "://" not in href[:8]) or len(href) + len(self._folder) > 400:
            return _link(href, self._base)
        return _cached_link(href, self._folder)

    def _escape(self, text: re.Match[str]) -> str:
        """A browser sends a query in the page's encoding."""
        return quote_from_bytes(text[0].encode(self._encoding, "xmlcharrefreplace"))


def _markup(content_type: str, body: bytes, url: str) -> tuple[str, str]:
    """With its encoding first."""
    encoding, text = to_text(content_type, body, url)
    return encoding, with_end_tags(text, content_type)


def _parse(markup: str, only_small: bool) -> LexborHTMLParser:
    data = markup.encode()
    if only_small and not is_small(data):
        raise NotSmall
    return LexborHTMLParser(data, options=LexborDocumentOptions.WO_EVENTS, scripting=True)


def _words_of_link(node: LexborNode) -> str:
    """A link without words has a title, or a picture that has some."""
    words = node.text().strip() or node.attrs.get("aria-label") or node.attrs.get("title")
    if not words:
        picture = node.css_first("[alt]")
        words = picture.attrs.get("alt") if picture else None
    return " ".join((words or "")[: 10 * _LONGEST_LINK_TEXT].split())[:_LONGEST_LINK_TEXT]


def _link(href: str, base: str) -> str | None:
    url = resolve(href, base)
    return url and split_login(url)[0]


_cached_link = lru_cache(maxsize=16384)(_link)
