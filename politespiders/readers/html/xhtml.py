"""XHTML for an HTML parser, to which `<script/>` opens a script that swallows the rest of the page."""

import re

# Not in a string, where a script builds one.
_SELF_CLOSED = re.compile(
    r"""<(?<!["']<)(script|style|title|textarea|iframe|noscript|noframes|select|object|video|audio|canvas|a)"""
    r"(?=[\s/])[^<>]*+(?<=/)>"
)
_UNQUOTED_END = re.compile(r"""=[^\s"']*/>$""")
_START = 2000  # characters


def with_end_tags(markup: str, content_type: str) -> str:
    if "xml" not in content_type and "w3.org/1999/xhtml" not in markup[:_START]:
        return markup
    return _SELF_CLOSED.sub(_closed, markup)


def _closed(tag: re.Match[str]) -> str:
    if _UNQUOTED_END.search(tag[0]):  # the slash ends an unquoted address
        return tag[0]
    return f"{tag[0][:-2]}></{tag[1]}>"
