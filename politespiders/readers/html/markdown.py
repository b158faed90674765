"""A page's main content as GitHub Flavored Markdown."""

import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import quote

import turbohtml
from selectolax.lexbor import LexborNode
from turbohtml import Element, Markdown, Text

from politespiders.readers.html.boxes import NOT_TEXT
from politespiders.readers.html.limits import check_link_size

_TABLE_PARTS = {"caption", "thead", "tbody", "tfoot", "tr", "td", "th"}
_SIGNS_OF_LAYOUT = "table,h1,h2,h3,h4,pre"
_CODE = "code,kbd,samp,tt"
_STYLE = Markdown(tables=Markdown.Tables(cell_blocks="text"), links=Markdown.Links(autolink=False))
_WITHOUT_EMPHASIS = replace(_STYLE, inline=Markdown.Inline(ignore_emphasis=True))
_EMPHASIS_TAG = re.compile(r"</(?:strong|em|del|s)>")


def markdown_of(nodes: list[LexborNode], resolve: Callable[[str], str | None]) -> str:
    """`resolve` makes a link absolute, or gives None if it is not http(s). The nodes are changed."""
    return "\n\n".join(filter(None, (_converted(node, resolve) for node in nodes)))


def _converted(top: LexborNode, resolve: Callable[[str], str | None]) -> str:
    for node in top.css(",".join([*NOT_TEXT, "img"])):
        node.decompose(recursive=False)
    _make_links_absolute(top, resolve)
    markup = top.html or ""
    if top.tag in ("thead", "tbody", "tfoot"):
        markup = f"<table>{markup}</table>"
    document = turbohtml.parse(markup)
    for table in document.select("table"):
        if _is_for_layout(table):
            _turn_into_blocks(table)
    for element in document.select("center,button"):
        element.tag = "div"
    # The library writes HTML tags where Markdown's marks would be misread: between touching spans of code,
    # and for emphasis that ends in punctuation within a word.
    for element in document.select(_CODE):
        after = element.next_sibling
        if isinstance(after, Element) and after.matches(_CODE) and not element.closest("pre"):
            element.insert_after(Text(" "))
    markdown = document.to_markdown(_STYLE)
    if _EMPHASIS_TAG.search(markdown):
        return document.to_markdown(_WITHOUT_EMPHASIS)
    return markdown


def _make_links_absolute(top: LexborNode, resolve: Callable[[str], str | None]) -> None:
    size = 0
    for link in top.css("a[href]"):
        href, mark, fragment = link.attrs.sget("href").partition("#")
        url = resolve(href)
        if url and _has_words(link):
            size += len(url)
            check_link_size(size)
            link.attrs["href"] = url + mark + quote(fragment.strip(), safe="/?:@!$&'*+,;=%")
        else:
            del link.attrs["href"]
        if "title" in link.attrs:
            del link.attrs["title"]


def _has_words(link: LexborNode) -> bool:
    return any(node.is_text_node for node in link.traverse(include_text=True, skip_empty=True))


def _is_for_layout(table: Element) -> bool:
    """A cell of a Markdown table is one line, so it cannot hold a page's sections."""
    return (
        table.attr("role") == "presentation"
        or table.select_one(_SIGNS_OF_LAYOUT) is not None
        or len(table.select("td,th")) < 2
    )


def _turn_into_blocks(table: Element) -> None:
    waiting = [table]
    while waiting:
        part = waiting.pop()
        waiting += [child for child in part.children if isinstance(child, Element) and child.tag in _TABLE_PARTS]
        part.tag = "div"
