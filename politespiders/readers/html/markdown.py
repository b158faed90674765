"""A page's main content as GitHub Flavored Markdown."""

from collections.abc import Callable
from urllib.parse import quote

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from selectolax.lexbor import LexborHTMLParser, LexborNode

from politespiders.readers.html.boxes import NOT_TEXT, ancestors_of
from politespiders.readers.html.limits import check_link_size

_OPTIONS = ConversionOptions(
    preprocessing=PreprocessingOptions(enabled=False),  # what to leave out is decided already
    hidden_content="all",
    extract_metadata=False,
    expand_abbreviations=False,
    include_blockquote_citations=False,
    compact_tables=True,
    escape_asterisks=True,
    highlight_style="none",
)
_LEFT_OUT = ",".join([*NOT_TEXT, "img", "input", "embed", "source"])
_TABLE_PARTS = {"caption", "colgroup", "thead", "tbody", "tfoot", "tr", "td", "th"}
_SAFE_IN_FRAGMENT = "/?:@!$&'*+,;=%"


def markdown_of(tree: LexborHTMLParser, nodes: list[LexborNode], resolve: Callable[[str], str | None]) -> str:
    """`resolve` makes a link absolute, or gives None if it is not http(s). The nodes are changed."""
    markup = []
    for top in nodes:
        for node in top.css(_LEFT_OUT):
            node.decompose(recursive=False)
        _make_links_absolute(top, resolve)
        _undo_layout_tables(tree, top)
        markup.append(_markup(top))
    return (convert("".join(markup).replace("\xad", ""), _OPTIONS).content or "").strip()


def _make_links_absolute(top: LexborNode, resolve: Callable[[str], str | None]) -> None:
    size = 0
    for link in top.css("a"):
        href, mark, fragment = link.attrs.sget("href").partition("#")
        url = resolve(href) if href or mark else None
        for name in link.attributes:
            del link.attrs[name]
        has_words = link.text(deep=False).strip() or any(link.iter())
        if url and has_words:
            size += len(url)
            check_link_size(size)
            link.attrs["href"] = url + mark + quote(fragment.strip(), safe=_SAFE_IN_FRAGMENT)


def _undo_layout_tables(tree: LexborHTMLParser, top: LexborNode) -> None:
    """A cell of a Markdown table is one line, so a table that holds sections becomes plain blocks."""
    around_sections = ancestors_of(top.css("table,h1,h2,h3,h4,pre"))
    waiting = [table for table in top.css("table") if table.mem_id in around_sections]
    waiting.reverse()  # the outermost first, or a cell's content would be moved once for each table around it
    while waiting:
        part = waiting.pop()
        waiting += [child for child in part.iter() if child.tag in _TABLE_PARTS]
        if part.mem_id != top.mem_id:
            part.insert_before(tree.create_node("p"))
            part.insert_after(tree.create_node("p"))
            part.unwrap(delete_empty=True)


def _markup(top: LexborNode) -> str:
    if top.tag in ("body", "td", "th") or (top.tag == "table" and top.css_first("tr") is None):
        return f"<div>{top.inner_html}</div>"
    return f"<div>{top.html}</div>"
