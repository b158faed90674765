"""Whether a PDF that a page shows or links to is the page's own, by its name, its words and its place."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from politespiders.policy.urls import path_of

_WORD = re.compile(r"[^\W\d_]+")
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LONGEST_TEXT = 1000
_MOST_NODES = 200  # ancestors, or earlier siblings, that are looked at
_MOST_WORDS_AROUND = 12  # with more, a link is part of a sentence about something else

# What a link to the page's own file says, if it does not repeat the title.
_PLAIN = re.compile(
    r"\w|pdf|adobe|application|format|[kmg]i?b|[km]o|bytes?|pages?|pp|size|icon|thumbnail|new|tab|window|in|as|of|the|this|to|for"
    r"|and|an|on|it|now|here|click|link|more|get|opens?|view|read|save|show|download|direct|online|free|access|files?"
    r"|full|text|fulltext|main|documents?|article|paper|report|publication|thesis|dissertation|manuscript|preprint"
    r"|postprint|version|accepted|published|submitted|final|author|publisher|english"
    r"|herunterladen|volltext|datei|dokument|öffnen|télécharger|texte|intégral|fichier|le|la|el|voir|ouvrir|descargar?"
    r"|texto|completo|archivo|ver|abrir|visualizar|baixar|arquivo|scarica|testo|apri|downloaden|pobierz|скачать"
    r"|下载|全文|下载全文|全文下载|ダウンロード|本文"
)
# What belongs with a paper, or with its publisher, and is not the paper.
_BESIDE_A_PAPER = (
    r"suppl\w*|supp|supporting|appendi(?:x|ces)|annex\w*|anexos?|anhang|errat(?:um|a)|corrigendum|correction|retraction"
    r"|slides|poster|sample|excerpt|guides?|guidelines?|instructions?|brochure|flyer|leaflet|newsletter|catalog(?:ue)?"
    r"|references|bibliography|cited|citing|related|similar|recommended|literatur\w*|références|referencias"
)
_ANOTHER_NAME = re.compile(
    _BESIDE_A_PAPER + r"|terms|conditions|tos|legal|privacy|polic(?:y|ies)|cookies?|licen[cs]e|licensing|copyright"
    r"|permissions?|agreement|disclaimer|imprint|impressum|agb|datenschutz\w*|nutzungsbedingungen|cgu|cgv|mentions"
    r"|help|faq|manual|howto|tutorial|template|forms?|checklist|price\w*|pricing|subscri\w+|order|buy|purchase|sale"
    r"|advert\w*|ads?|mediakit|kit|preview|teaser|abstract|summary|cover|toc|contents|frontmatter|backmatter|matter"
    r"|figures?|figs?|tables?|esm|moesm|mmc|si|sapp|additional|reviews?|reviewer|presentation|cv|readme|citations?"
    r"|captcha|challenge|login|accessibility|leitfaden|anleitung|guía|normas"
)
_ANOTHER_FOLDER = re.compile(_BESIDE_A_PAPER + r"|terms|legal|policies|help|about|ads|esm")
_ANOTHER_TOPIC = re.compile(
    rf"\b(?:{_BESIDE_A_PAPER}|terms (?:of|and)|privacy|see also|further reading|additional (?:files?|material)"
    r"|(?:current|latest|whole|full) issue|most read|you (?:may|might)|(?:other|more) (?:articles|papers|by|from))\b"
)
_CITATION = re.compile(r"\bet al\b|\((?:19|20)\d\d\w?\)")
_ANOTHER_BOX = re.compile(
    r"footer|nav|navbar|navigation|menu|sidebar|banner|contentinfo|complementary|cookies?|advert\w*|promo\w*|comments?"
    r"|refs?|reference|references|reflist|bibliography|bibr?|citations|cited|related|similar|recommend\w*|suppl\w*|supp"
)
_NO_RECORD = re.compile(
    r"\b(?:not found|404|(?:log|sign)[ -]?(?:in|on)|access denied|search results|maintenance|unavailable)\b|^error\b"
)
_FOR_SALE = re.compile(
    r"\b(?:buy|purchase|rent) (?:this |the )?(?:article|chapter|paper|pdf|access)|\bsubscribe to (?:read|view|access)"
    r"|\bdo(?: not|n.t) (?:currently )?have access",
    re.I,
)
_SITE_NAME = re.compile(r" (?:[|·]|::) .*", re.S)
_TITLES = 'meta[name="citation_title" i],meta[name="dc.title" i],meta[name="eprints.title" i]'
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "dt", "summary", "legend", "caption")
_BLOCKS = ("p", "li", "tr", "dd", "figure", "div", "section")


class Claim(Enum):
    OWN = auto()
    UNCLEAR = auto()
    ASIDE = auto()  # in a menu or a sidebar, which may repeat the link to the page's own
    ANOTHER = auto()


def words_of(text: str) -> list[str]:
    return _WORD.findall(_CAPITAL.sub(" ", text[:_LONGEST_TEXT]).lower())


def label_of(node: LexborNode) -> str:
    """A link without words has a title, or a picture that has some."""
    text = node.text(separator=" ").strip() if node.tag == "a" else ""
    text = text or node.attrs.get("aria-label") or node.attrs.get("title") or ""
    picture = None if text else node.css_first("img[alt]")
    if picture:
        text = picture.attrs.sget("alt")
    return " ".join(text[:_LONGEST_TEXT].split())


def file_name(url: str) -> str:
    return unquote(path_of(url).rpartition("/")[2])


class PdfLinks:
    def __init__(self, tree: LexborHTMLParser, url: str) -> None:
        self._tree = tree
        self._folders = set(words_of(unquote(path_of(url))))
        self._declared = [node.attrs.sget("content") for node in tree.css(_TITLES)]
        self._headlines = [node.text()[:_LONGEST_TEXT] for node in tree.css("h1,title")[:5]]
        titles = self._declared or [_SITE_NAME.sub("", text) for text in self._headlines]
        self._title = {word for text in titles for word in words_of(text)}
        # A class such as `with-sidebar`, around the headline too, is about the layout.
        self._wrappers = {box.mem_id for node in tree.css("h1,main,[role=main]")[:5] for box in _boxes(node)}

    @cached_property
    def is_a_record(self) -> bool:
        """Not so a paywall, a login form or an error's page, whose PDFs are about something else."""
        if self._tree.body and _FOR_SALE.search(self._tree.body.text(separator=" ")):
            return False
        if self._declared:
            return True
        if any(_NO_RECORD.search(text.lower().strip()) for text in self._headlines):
            return False
        return all(map(self._is_aside, self._tree.css("input[type=password i]")[:5]))

    def claim(self, node: LexborNode, url: str) -> Claim:
        label = label_of(node)
        name = file_name(url)
        if self._is_aside(node):
            return Claim.ASIDE
        if self._names_another(label) or self._names_another(name):
            return Claim.ANOTHER
        folders = set(words_of(unquote(path_of(url).rpartition("/")[0]))) - self._folders
        if any(map(_ANOTHER_FOLDER.fullmatch, folders)):
            return Claim.ANOTHER
        block = next((box for box in _boxes(node) if box.tag in _BLOCKS), None)
        around = self._text_around(block, label)
        if self._is_on_another_topic(around) or self._is_on_another_topic(_heading_above(node)):
            return Claim.ANOTHER
        if block and block.tag in ("p", "li") and self._is_prose(around):
            return Claim.UNCLEAR
        if node.tag != "a" or _is_a_file_name(label) or label == url or self._is_of_the_title(label):
            return Claim.OWN
        return Claim.UNCLEAR

    def _is_of_the_title(self, text: str) -> bool:
        """Whether it says nothing that the title does not."""
        return _telling(text) <= self._title

    def _names_another(self, text: str) -> bool:
        """`guide-to-bees.pdf` is the paper itself, if that is called "A guide to bees"."""
        words = _telling(text)
        suspect = set(filter(_ANOTHER_NAME.fullmatch, words))
        return bool(suspect) and not (suspect < words <= self._title)

    def _is_on_another_topic(self, text: str) -> bool:
        text = " ".join(text.split()).lower()
        for title in (*self._declared, *self._headlines):
            if len(title.split()) > 2:
                text = text.replace(" ".join(title.split()).lower(), "")
        return bool(_ANOTHER_TOPIC.search(text))

    def _is_prose(self, text: str) -> bool:
        """Or another work's citation."""
        words = _telling(text)
        if self._title and len(words & self._title) > 2:
            return False
        return len(words) > _MOST_WORDS_AROUND or bool(_CITATION.search(text))

    def _text_around(self, block: LexborNode | None, label: str) -> str:
        """Of a box that holds more than a line or two, only the paragraph counts."""
        if not block or block.mem_id in self._wrappers:
            return ""
        text = " ".join(block.text(separator=" ")[: 10 * _LONGEST_TEXT].split())
        if block.tag in ("div", "section") and (len(text) > 200 or len(block.css("a[href]")) > 1):
            return ""
        return text.replace(label, " ")

    def _is_aside(self, node: LexborNode) -> bool:
        """Whether it lies in what surrounds the record, or in a list of other works."""
        boxes = list(_boxes(node))
        # A viewer has its download button in its header.
        may_be_in_header = "download" in node.attrs or any(box.tag in ("main", "article") for box in boxes)
        for box in boxes:
            if box.tag in ("footer", "nav", "aside", "cite") or (box.tag == "header" and not may_be_in_header):
                return True
            names = " ".join(box.attrs.get(name) or "" for name in ("class", "id", "role"))
            if box.mem_id not in self._wrappers and any(map(_ANOTHER_BOX.fullmatch, words_of(names))):
                return True
        return False


def _telling(text: str) -> set[str]:
    return {word for word in words_of(text) if not _PLAIN.fullmatch(word)}


def _is_a_file_name(label: str) -> bool:
    return ".pdf" in label.lower()


def _boxes(node: LexborNode) -> Iterator[LexborNode]:
    """The node and those around it, within the body."""
    box: LexborNode | None = node
    for _ in range(_MOST_NODES):
        if not box or box.tag in ("body", "html"):
            return
        yield box
        box = box.parent


def _heading_above(node: LexborNode) -> str:
    """One inside an earlier box heads only that box."""
    for box in _boxes(node):
        for earlier in islice(_earlier(box), _MOST_NODES):
            if earlier.tag == "h1":
                return ""
            if earlier.tag in _HEADINGS or _is_a_heading_box(earlier):
                return earlier.text()[:_LONGEST_TEXT]
    return ""


def _is_a_heading_box(node: LexborNode) -> bool:
    if not node.is_element_node or node.tag not in ("div", "header"):
        return False
    heading = node.css_first("h2,h3,h4,h5,h6")
    return bool(heading and heading.text().strip() == node.text().strip())


def _earlier(node: LexborNode) -> Iterator[LexborNode]:
    earlier = node.prev
    while earlier:
        yield earlier
        earlier = earlier.prev
