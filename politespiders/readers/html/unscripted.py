"""The text that a page holds outside its first view: in <noscript>, or streamed to its end for a script to place."""

import re
from contextlib import suppress
from itertools import islice

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

_TAG = re.compile(r"<(?:style|iframe)\b[^<]*|<[^<>]*>", re.I)
_ABOUT_SCRIPTS = re.compile(r"java\s?script|\bJS\b|scripts|scripting|browser", re.I)
_SHORTEST_TEXT = 30
_LONGEST_NOTE = 400
_STREAMED = '[hidden][id^="S:"]'  # React's name for such blocks


def is_partial(tree: LexborHTMLParser) -> bool:
    """Whether `whole_tree` would hold more than this tree, which was parsed as if scripts ran."""
    found = tree.css(f"noscript,{_STREAMED}")
    return any(node.tag != "noscript" or _holds_text(node) for node in found)


def whole_tree(markup: bytes) -> LexborHTMLParser:
    """A new tree of the page, with the text of <noscript> shown and each streamed block in its place."""
    tree = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
    if any(map(_holds_text, tree.css("noscript"))):
        plain = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS, scripting=False)
        if len(plain.css("p")) >= len(tree.css("p")):  # an unclosed <iframe> in there swallows the page
            tree = plain
            _show_noscript_text(tree)
    _place_streamed_blocks(tree)
    return tree


def _holds_text(unparsed: LexborNode) -> bool:
    return _is_text(_TAG.sub("", unparsed.text()))


def _is_text(text: str) -> bool:
    """Not so a tracking pixel, or a note that asks for JavaScript."""
    text = " ".join(text.split())
    if len(text) < _SHORTEST_TEXT:
        return False
    return len(text) > _LONGEST_NOTE or not _ABOUT_SCRIPTS.search(text)


def _show_noscript_text(tree: LexborHTMLParser) -> None:
    for node in tree.css("noscript"):
        holds_another = any(inner.tag == "noscript" for inner in islice(node.traverse(), 1, None))
        if holds_another or _is_text(node.text()):
            node.unwrap()


def _place_streamed_blocks(tree: LexborHTMLParser) -> None:
    places = {node.id: node for node in tree.css("template")}
    for block in tree.css(_STREAMED):
        number = (block.id or "").removeprefix("S:")
        del block.attrs["hidden"]
        place = places.pop(f"B:{number}", None)
        if place:
            _remove_stand_in(place)
        else:
            place = places.pop(f"P:{number}", None)
        if place:
            with suppress(SelectolaxError):  # the place is inside the block
                place.insert_before(block, move=True)


def _remove_stand_in(place: LexborNode) -> None:
    """What is shown while a block is awaited lies between its place and a closing comment."""
    stand_in = []
    node = place.next
    while node and not node.is_comment_node and node.tag != "template":
        stand_in.append(node)
        node = node.next
    if node and node.comment_content == "/$":
        for part in stand_in:
            part.decompose(recursive=False)
