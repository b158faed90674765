"""Where a page leads that has next to nothing of its own: by a script, by <noscript>, or as a frame around another."""

import re
from collections.abc import Callable
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from politespiders.policy.urls import path_of, site_of

_REFRESH = re.compile(r"""\s*[\d.]++[\s;,]++(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.S)
_TO_LOCATION = re.compile(
    r"""(?<![\w$.])(?:(?:window|document|top|self|parent)\.)*+location(?:(?:\.href)?\s*=|\.(?:replace|assign)\()"""
    r"""\s*+(["'`])([^"'`\s]{1,2000}+)\1(?!\s*+\+)"""
)
_CONDITION = re.compile(r"\b(?:if|switch|catch)\b|&&|\|\||\s\?\s|click|submit")
_FULL_SIZE = re.compile(r"100(?:%|vh)")
_UNSEEN = ("script", "style", "noscript", "noframes", "iframe", "template")
_NEXT_TO_NO_TEXT = 200  # characters
_NO_TEXT = 50
_MOST_NODES = 200
_LONGEST_SCRIPT = 5000

Address = Callable[[str | None], str | None]


class Forwarding(NamedTuple):
    links: tuple[str, ...] = ()
    target: str | None = None  # where it surely sends each reader
    framed: str | None = None  # the other site that it only shows


def refresh_address(value: str) -> str | None:
    """Of a Refresh header, or of the <meta> that stands for one."""
    found = _REFRESH.match(value)
    return found[1] or found[2] or found[3] if found else None


def forwarding_of(tree: LexborHTMLParser, fallback: LexborHTMLParser | None, url: str, address: Address) -> Forwarding:
    """`fallback` is what its <noscript> holds."""
    size = _text_size(tree.body)
    if size > _NEXT_TO_NO_TEXT:
        return Forwarding()
    by_script, is_sure = _by_scripts(tree, address)
    without_scripts = _by_fallback(fallback, address)
    links = tuple(link for link in dict.fromkeys([*by_script, *without_scripts]) if link != url)
    # Another site that is named for those without scripts, or on a condition, only says to get a better browser.
    is_own = len(links) == 1 and (site_of(links[0]) == site_of(url) or (is_sure and links[0] in by_script))
    return Forwarding(links, links[0] if is_own else None, _framed(tree, size, url, address))


def _text_size(body: LexborNode | None) -> int:
    """Counted only until it is more than next to none."""
    size = 0
    for number, node in enumerate(body.traverse(include_text=True) if body else ()):
        if node.is_text_node and node.parent and node.parent.tag not in _UNSEEN:
            size += len((node.text_content or "").strip())
        if size > _NEXT_TO_NO_TEXT or number > _MOST_NODES:
            return _NEXT_TO_NO_TEXT + 1
    return size


def _by_scripts(tree: LexborHTMLParser, address: Address) -> tuple[list[str], bool]:
    """With whether they go there on no condition."""
    scripts = [node.text() for node in tree.css("script:not([src])")]
    scripts += [node.attrs.sget("onload") for node in tree.css("body[onload]")]
    moving = [script for script in scripts if "location" in script and len(script) <= _LONGEST_SCRIPT]
    hrefs = [href for script in moving for _, href in _TO_LOCATION.findall(script) if "${" not in href]
    urls = [address(href.replace("\\/", "/").replace("\\u0026", "&")) for href in hrefs]
    return list(filter(None, urls)), not any(map(_CONDITION.search, moving))


def _by_fallback(fallback: LexborHTMLParser | None, address: Address) -> list[str]:
    nodes = fallback.css('meta[http-equiv="refresh" i]') if fallback else []
    return list(filter(None, (address(refresh_address(node.attrs.sget("content"))) for node in nodes)))


def _framed(tree: LexborHTMLParser, text_size: int, url: str, address: Address) -> str | None:
    frames = {address(node.attrs.sget("src")): node for node in tree.css("frame[src],iframe[src]")}
    others = [(source, node) for source, node in frames.items() if source and site_of(source) != site_of(url)]
    if len(others) != 1 or "/embed" in path_of(others[0][0]):  # as a video or a map is
        return None
    source, node = others[0]
    fills_it = text_size <= _NO_TEXT or _FULL_SIZE.search(node.html or "")
    return source if fills_it else None
