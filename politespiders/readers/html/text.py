"""The text of a page as a reader sees it.

Marks are put into the tree at the edges of blocks, so that the parser's own fast walk can collect the text.
"""

import re

from selectolax.lexbor import LexborNode

BREAK = "\0"  # the parser leaves none in a page's text
_PRE_START, _PRE_END = "\0\1", "\0\2"
_PRE_EDGE = re.compile(f"({_PRE_START}|{_PRE_END})")
_BLOCKS = (
    "address article aside blockquote br caption center dd details dialog dir div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol option p search section summary "
    "table td text th ul"
)
_UNSEEN = "script style template noscript noframes noembed title desc iframe datalist rp annotation audio video canvas"
# What goes before and after an element; None removes it.
MARKS: dict[str | None, tuple[str, ...] | None] = {
    **dict.fromkeys(_BLOCKS.split(), (BREAK, BREAK)),
    **dict.fromkeys(("pre", "listing", "xmp", "plaintext", "textarea"), (_PRE_START, _PRE_END)),
    "button": (" ", " "),
    **dict.fromkeys(_UNSEEN.split()),
}
_NOT_PLAINLY_INLINE = ":not(span,a,code,em)"  # most elements are, and the parser steps over them fastest
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)


def mark_up_text(body: LexborNode) -> None:
    """Prepare the tree for `text_of`: drop what is not shown, and mark the edges of blocks."""
    for node in body.css("[hidden],[style],dialog"):
        # A hidden body is waiting for a script to show it.
        if node.tag != "body" and is_hidden(node):
            node.decompose(recursive=False)
    for node in body.css(_NOT_PLAINLY_INLINE):
        if marks := MARKS.get(node.tag, ()):
            node.insert_before(marks[0])
            node.insert_after(marks[1])
        elif marks is None:
            node.decompose(recursive=False)


def is_hidden(node: LexborNode) -> bool:
    attrs = node.attrs
    if "hidden" in attrs:
        return attrs.get("hidden") != "until-found"
    return (node.tag == "dialog" and "open" not in attrs) or bool(_HIDING_STYLE.search(attrs.sget("style")))


def text_of(node: LexborNode | None) -> str:
    """A line for each block or cell, with white space collapsed outside <pre>."""
    return text_from(node.text() if node else "")


def text_from(marked: str) -> str:
    """As `text_of`, from text that has the marks in it."""
    lines: list[str] = []
    open_pres = 0
    for part in _PRE_EDGE.split(marked.replace("\xad", "")):
        if part == _PRE_START:
            open_pres += 1
        elif part == _PRE_END:
            open_pres -= 1
        elif open_pres > 0:
            lines += [block.rstrip().lstrip("\n") for block in part.split(BREAK)]
        else:
            lines += map(_collapsed, filter(None, map(str.strip, part.split(BREAK))))
    return "\n".join(filter(None, lines))


def _collapsed(block: str) -> str:
    if block.isprintable() and "  " not in block:  # then its only white space is single spaces
        return block
    return " ".join(block.split())
