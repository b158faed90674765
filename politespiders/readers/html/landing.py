"""Where a page leads that came in place of a file. In doubt it leads nowhere: another PDF would be a wrong result."""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from politespiders.policy.actions import is_action
from politespiders.policy.filenames import type_of_url
from politespiders.policy.redirects import RedirectChain
from politespiders.policy.urls import extension_of, host_of, path_of, registered_domain
from politespiders.policy.viewers import file_of_viewer
from politespiders.readers.html.page import Page
from politespiders.readers.html.pdf_links import Claim, PdfLinks, file_name, label_of, words_of

_MOST_LANDINGS = 3  # a record, its viewer, and that one's frame
_MOST_PDFS = 100  # a page with more is a list
_LONGEST_CAPTION = 200  # characters on a page that is only a frame
_DECLARED = 'meta[name="bepress_citation_pdf_url" i],link[rel~="alternate" i][type="application/pdf" i]'
_FRAMES = "iframe,frame,embed,object"
_DOWNLOAD = re.compile(r"download|full.?text|herunterladen|volltext|télécharger|descargar|baixar|scarica", re.I)
_DATA = ("zip", "gz", "tar", "csv", "tsv", "xls", "xlsx", "ods", "doc", "docx", "odt", "ppt", "pptx", "epub")
_MAY_BE_OWN = (Claim.OWN, Claim.UNCLEAR)
_AS_DOWNLOAD = re.compile(r"(?:download|dl|inline|isAllowed)(?:=(?:[01yn]|true|false|yes|no))?", re.I)
_CHANGING = re.compile(r"[0-9a-f-]{16,}|\d\d:\d\d:\d\d", re.I)  # a request's id, or its time


class Landing(NamedTuple):
    pdf: str | None = None
    refresh: str | None = None
    doubt: str = ""  # why none of its PDFs is taken
    digest: str = ""  # of its words, if it knows of no PDF at all


class _Candidate(NamedTuple):
    url: str
    node: LexborNode
    claim: Claim


def landing_of(page: Page, *, chain: RedirectChain, expect: Sequence[str]) -> Landing:
    """The page is the answer to the chain's last URL. Its tree is changed."""
    found = Landing(refresh=page.refresh)
    if not expect or "pdf" in expect:
        found = _Reader(page, chain, only_pdf=list(expect) == ["pdf"]).read()
    if found.pdf and chain.cited and found.pdf in chain.urls:
        found = Landing(refresh=page.refresh, doubt="it leads back to where the PDF was not given")
    if found.pdf and chain.landings >= _MOST_LANDINGS:
        found = Landing(doubt=f"{_MOST_LANDINGS} pages before it have each led to another")
    if found == Landing() and not page.citation_pdf_url:
        return Landing(digest=sha256(_CHANGING.sub("", _text_of(page)).encode()).hexdigest())
    return found


class _Reader:
    def __init__(self, page: Page, chain: RedirectChain, only_pdf: bool) -> None:
        self._page = page
        self._chain = chain
        self._only_pdf = only_pdf
        self._pdfs = PdfLinks(page.tree, chain.url)

    def read(self) -> Landing:
        stated = file_of_viewer(self._chain.url) or self._citation()
        if stated:
            return Landing(pdf=stated)
        frames = self._judged(self._framed_pdfs())
        links = self._links()
        shown = self._choose(frames, "shows")
        if shown.pdf:
            return shown
        if self._page.refresh:
            return Landing(refresh=self._page.refresh)
        if any(frame.claim in _MAY_BE_OWN for frame in frames):
            return shown
        if links:
            return self._choose(links, "links to")
        if frames:
            return shown
        return Landing(pdf=self._only_frame())

    def _citation(self) -> str | None:
        """It is followed once: a page that comes in place of the PDF may be a paywall, and cite it again."""
        if self._chain.cited:
            return None
        page = self._page
        declared = {
            page.address(node.attrs.get("content") or node.attrs.get("href")) for node in page.tree.css(_DECLARED)
        }
        url = page.citation_pdf_url
        if not url and len(declared) == 1:
            url = declared.pop()
        if not url or url == self._chain.url:
            return None
        return file_of_viewer(url) or url

    def _framed_pdfs(self) -> Iterator[tuple[str, LexborNode]]:
        for node in self._page.tree.css(_FRAMES):
            url = self._source_of(node)
            if not url:
                continue
            in_viewer = file_of_viewer(url)
            is_named = "pdf" in words_of(path_of(url)) or "pdfdirect" in url
            if in_viewer or _has_pdf_type(node) or (is_named and type_of_url(url) in ("", "pdf")):
                yield in_viewer or url, node

    def _source_of(self, node: LexborNode) -> str | None:
        """`data-src` is for a frame that a script loads when it comes into view."""
        sources = [node.attrs.get(name) for name in ("src", "data", "data-src")]
        sources += [param.attrs.get("value") for param in node.css('param[name="src" i]')[:1]]
        return next(filter(None, map(self._page.address, sources)), None)

    def _links(self) -> list[_Candidate]:
        pdfs = []
        downloads = []  # of a type that is not known
        for node in self._page.tree.css("a[href]"):
            url = self._page.address(node.attrs.get("href"))
            if not url or url == self._chain.url:
                continue
            url = file_of_viewer(url) or url
            named = type_of_url(url)
            label = label_of(node)
            says_pdf = _has_pdf_type(node) or "pdf" in words_of(f"{label} {node.attrs.get('class')}")
            if named == "pdf" or (says_pdf and not named) or (named in _DATA and not self._only_pdf):
                pdfs.append((url, node))
            elif not named and extension_of(url) != "html" and "download" in words_of(label):
                downloads.append((url, node))
        return self._judged(pdfs or downloads)

    def _judged(self, found: Iterable[tuple[str, LexborNode]]) -> list[_Candidate]:
        judged: list[_Candidate] = []
        for url, node in found:
            if len(judged) == _MOST_PDFS:
                return [candidate._replace(claim=Claim.UNCLEAR) for candidate in judged]
            judged.append(_Candidate(url, node, Claim.ANOTHER if is_action(url) else self._pdfs.claim(node, url)))
        return judged

    def _choose(self, candidates: list[_Candidate], verb: str) -> Landing:
        # A link that says "supplement" also speaks for the icon beside it.
        others = {_identity(one.url) for one in candidates if one.claim is Claim.ANOTHER}
        rivals = [one for one in candidates if one.claim in _MAY_BE_OWN and _identity(one.url) not in others]
        files = {_identity(one.url) for one in rivals}
        if len(files) > 1:
            return Landing(doubt=f"it {verb} {len(files)} files, and does not say which is its own")
        if not candidates:
            return Landing()
        doubt = "which seems to be another document"
        for candidate in rivals:
            doubt = self._doubt_about(candidate)
            if not doubt:
                return Landing(pdf=candidate.url)
        return Landing(doubt=f"it {verb} {(rivals or candidates)[0].url}, {doubt}")

    def _doubt_about(self, candidate: _Candidate) -> str:
        chain = self._chain
        url, node, claim = candidate
        is_front_page = path_of(chain.url) == "/" and "?" not in chain.url and path_of(chain.asked) != "/"
        if is_front_page or not self._pdfs.is_a_record:
            return "but is a front page, a paywall, a login or an error's page"
        if claim is not Claim.OWN or type_of_url(url) not in ("", "pdf"):
            return "but does not say that this is its own PDF"
        if node.tag != "a":
            return ""
        if url in self._page.nofollow:
            return "with nofollow"
        says_download = "download" in node.attrs or bool(_DOWNLOAD.search(label_of(node)))
        if not says_download and not _has_same_domain(url, chain.url):
            return "which lies on another site"
        # A page in place of a PDF is mostly a paywall or an error's page.
        if chain.cited and (not says_download or self._page.citation_pdf_url not in (None, chain.url)):
            return "but came in place of the PDF itself"
        if not chain.cited and type_of_url(chain.asked) == "pdf" and file_name(url) != file_name(chain.asked):
            return "which is not the file that was asked for"
        return ""

    def _only_frame(self) -> str | None:
        """A page that is nothing but a frame shows its file there, under whatever address."""
        urls = {self._source_of(node) for node in self._page.tree.css(_FRAMES)[:_MOST_PDFS]}
        url = urls.pop() if len(urls) == 1 else None
        if not url or type_of_url(url) or not _has_same_domain(url, self._chain.url):
            return None
        candidates = self._judged([(url, self._page.tree.css(_FRAMES)[0])])
        pdf = self._choose(candidates, "shows").pdf
        return pdf if len(_text_of(self._page)) <= _LONGEST_CAPTION else None


def _has_pdf_type(node: LexborNode) -> bool:
    return "pdf" in (node.attrs.get("type") or "").lower()


def _has_same_domain(url: str, other: str) -> bool:
    return registered_domain(host_of(url)) == registered_domain(host_of(other))


def _identity(url: str) -> str:
    """Links that view and that download one file differ in such parameters."""
    address, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if not _AS_DOWNLOAD.fullmatch(pair)]
    return f"{address}?{'&'.join(kept)}"


def _text_of(page: Page) -> str:
    page.tree.strip_tags(["script", "style", "noscript"])
    return " ".join(page.tree.root.text(separator=" ").split()) if page.tree.root else ""
