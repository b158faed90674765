"""When a page was published and changed, and by whom, as far as the page itself declares it."""

import html
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice, pairwise
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from politespiders.readers.html.dates import date_in_path, is_local_form, iso_date
from politespiders.readers.html.json_ld import Item, listed, types_of
from politespiders.readers.html.names import Job, job_of

# The names of <meta> tags, the best first.
_PUBLISHED_META = """
    article:published_time og:article:published_time og:published_time article:published citation_publication_date
    citation_date citation_online_date dcterms.issued dc.date.issued datepublished pubdate publishdate publish-date
    publish_date publication_date published_time parsely-pub-date sailthru.date
"""
_VAGUE_DATE_META = "dcterms.created dc.date.created dcterms.date dc.date date"
_MODIFIED_META = """
    article:modified_time og:article:modified_time og:updated_time dcterms.modified dc.date.modified datemodified
    last-modified
"""
_AUTHOR_META = "citation_author author article:author dc.creator dcterms.creator parsely-author sailthru.author"

_WORK = re.compile(r"Article|Posting|Report|Recipe|Question|HowTo|Dataset|Book|Thesis|CreativeWork|Episode|Blog\b")
_PAGE = re.compile(r"Page\b")
_OTHER_ITEM = re.compile(r"Comment|Answer|Review|Event|ImageObject|VideoObject|ListItem")
_ELSEWHERE = re.compile(r"related|recent|recommend|teaser|popular|trending|review|testimonial", re.I)
_PUBLISHED_CLASS = re.compile(r"publish|pubdate|(?:entry|post|article)[-_]{1,2}(?:date|time)|created", re.I)
_MODIFIED_CLASS = re.compile(r"updated|modified|lastmod", re.I)
_NOT_A_NAME = re.compile(r"://|www\.|^/|@|[{}<>]|^\W*$|^[\d\W]+$|^(?:null|none|undefined|unknown)$|\.\w+/", re.I)
_BY = re.compile(r"^(?:(?:written |posted )?by:?|author:) |^[,;|] ?", re.I)
_LONGEST_NAME = 120
_MOST_CANDIDATES = 60
_DEEPEST = 100


class Credits:
    """`heading` is the page's title. An element counts only if no comment or teaser stands between the two."""

    def __init__(
        self,
        tree: LexborHTMLParser,
        heading: LexborNode | None,
        meta: list[tuple[str, str]],
        items: list[Item],
        url: str,
    ) -> None:
        self._tree = tree
        self._heading = heading
        self._items = items
        self._own_items = _own_items(items)
        self._url = url
        self._meta: dict[str, list[str]] = {}
        for name, value in meta:
            self._meta.setdefault(name, []).append(value)

    def published(self) -> str | None:
        dates = _dates(self._published())
        first = next(dates, None)
        if first and first.endswith("+00:00"):  # the page may also give it in its own zone
            return next((other for other in dates if is_local_form(other, first)), first)
        return first

    def modified(self) -> str | None:
        return next(_dates(self._modified()), None)

    def author(self) -> str | None:
        for written in self._authors():
            names = dict.fromkeys(filter(None, map(_name, written)))
            if names:
                return "; ".join(map(str, names))
        return None

    def _published(self) -> Iterator[object]:
        yield from (item.get("datePublished") for item in self._own_items)
        yield from self._in_meta(_PUBLISHED_META)
        yield from map(_value, self._own('[itemprop~="datePublished"]'))
        yield from (_value(node) for node in self._times if _PUBLISHED_CLASS.search(_labels(node)))
        yield date_in_path(urlsplit(self._url).path)
        yield from self._in_meta(_VAGUE_DATE_META)
        yield from (item.get("dateCreated") for item in self._own_items)
        plain = [node for node in self._times if not _MODIFIED_CLASS.search(_labels(node))]
        days = {(iso_date(_value(node)) or "")[:10] for node in plain} - {""}
        if len(days) == 1:
            yield from (_value(node) for node in plain if _stands_alone(node))

    def _modified(self) -> Iterator[object]:
        yield from (item.get("dateModified") for item in self._own_items)
        yield from self._in_meta(_MODIFIED_META)
        yield from map(_value, self._own('[itemprop~="dateModified"]'))
        yield from (_value(node) for node in self._times if _MODIFIED_CLASS.search(_labels(node)))

    def _authors(self) -> Iterator[Iterable[object]]:
        by_id = {item["@id"]: item for item in self._items if isinstance(item.get("@id"), str)}
        for item in self._own_items:
            yield [_name_in(author, by_id) for author in listed(item.get("author"))]
        for name in _AUTHOR_META.split():
            yield self._meta.get(name, [])
        for query in ('[itemprop~="author"]', 'a[rel~="author"]', ".author.vcard"):
            yield [_value(node.css_first('[itemprop~="name"],.fn') or node) for node in self._own(query)]

    def _in_meta(self, names: str) -> Iterator[str]:
        return (self._meta[name][0] for name in names.split() if name in self._meta)

    @cached_property
    def _times(self) -> list[LexborNode]:
        return list(self._own("time,abbr.published,abbr.updated"))

    @cached_property
    def _around_heading(self) -> set[int]:
        """The `mem_id`s of the elements that hold the page's own text."""
        articles = self._tree.css(":is(article,.hentry)")  # a plain list gives an element once for each match
        around = {node.mem_id for node in _lineage(self._heading)}
        if len(articles) == 1:
            return around | {node.mem_id for node in _lineage(articles[0])}
        # In a listing each entry may have an <h1>.
        titled = [node for node in articles[:_MOST_CANDIDATES] if node.css_first("h1")]
        for node, after in pairwise(titled):
            if node.parent and after.parent and node.parent.mem_id == after.parent.mem_id:
                around -= {node.mem_id, after.mem_id}
        return around

    def _own(self, query: str) -> Iterator[LexborNode]:
        for node in self._tree.css(query)[:_MOST_CANDIDATES]:
            between = [up for up in _lineage(node.parent) if up.mem_id not in self._around_heading]
            if not any(map(_is_about_something_else, between)) and not any(map(_is_teaser, between[:3])):
                yield node


def _own_items(items: list[Item]) -> list[Item]:
    """The work that the page presents, then the page itself. Works with different headlines are a listing's."""
    works = [item for item in items if _WORK.search(types_of(item))]
    headlines = {item["headline"] for item in works if isinstance(item.get("headline"), str)}
    if len(headlines) > 2:
        works = []
    return works + [item for item in items if _PAGE.search(types_of(item))]


def _is_about_something_else(node: LexborNode) -> bool:
    tag = node.tag or ""
    attributes = node.attributes
    if tag in ("html", "body"):
        return False
    if tag in ("article", "blockquote") or _OTHER_ITEM.search(attributes.get("itemtype") or ""):
        return True
    classes = attributes.get("class") or ""
    if _ELSEWHERE.search(classes) or "hentry" in classes:
        return True
    if tag == "footer":  # an article has one too
        return node.parent is None or node.parent.tag != "article"
    return job_of(tag, attributes) >= Job.COMMENTS


def _is_teaser(node: LexborNode) -> bool:
    """Whether it has the linked title of another page."""
    if node.tag == "li":
        links = (child for child in node.iter() if child.tag == "a" and "rel" not in child.attrs)
        return any(link.css_first("time,[itemprop]") is None for link in links) and node.css_first("time") is not None
    return node.tag not in ("html", "body") and node.css_first("h2>a[href],h3>a[href],a>h2,a>h3") is not None


def _stands_alone(time: LexborNode) -> bool:
    """A date in a sentence, a table or a link to elsewhere may be that of anything."""
    for node in islice(_lineage(time.parent), 3):
        is_link = node.tag == "a" and "bookmark" not in node.attrs.sget("rel") and len(node.text().strip()) > 40
        if is_link or node.tag == "td" or len(node.text(deep=False).strip()) > 25:
            return False
    return True


def _lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    for _ in range(_DEEPEST):
        if node is None or not node.is_element_node:
            return
        yield node
        node = node.parent


def _labels(node: LexborNode) -> str:
    """What says which date it is: its classes and its parent's, and the words before it."""
    labels = [node.attrs.sget("class"), node.attrs.sget("itemprop")]
    if "pubdate" in node.attrs:
        labels.append("pubdate")
    if node.prev and node.prev.is_text_node:
        labels.append(node.prev.text()[-30:])
    if node.parent and not any(label.strip() for label in labels):
        labels.append(node.parent.attrs.sget("class"))
    return " ".join(labels)


def _value(node: LexborNode) -> str:
    attrs = node.attrs
    title = attrs.get("title") if node.tag == "abbr" else None
    return attrs.get("content") or attrs.get("datetime") or title or node.text()


def _dates(values: Iterable[object]) -> Iterator[str]:
    return filter(None, (iso_date(value) for value in values if isinstance(value, str)))


def _name_in(author: object, by_id: dict[str, Item]) -> object:
    if not isinstance(author, dict):
        return author
    return author.get("name") or by_id.get(str(author.get("@id")), {}).get("name")


def _name(written: object) -> str | None:
    if not isinstance(written, str):
        return None
    name = _BY.sub("", " ".join(html.unescape(written[: 10 * _LONGEST_NAME]).split()))
    if len(name) > _LONGEST_NAME or _NOT_A_NAME.search(name):
        return None
    # JSON can spell what no file can hold: NUL, or half of a surrogate pair.
    return name.replace("\0", "").encode(errors="ignore").decode()
