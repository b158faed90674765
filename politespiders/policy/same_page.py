"""The ways in which URLs differ that name one page."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from urllib.parse import quote

from politespiders.policy.queries import is_for, join_query, name_of, split_query, value_of

_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*|/\((?:[A-Z]\([\w-]{20,}\))+\)(?=/)", re.IGNORECASE)
_TOKEN = re.compile(r"[\da-f]{32,}|(?=[a-z]*\d)(?=\d*[a-z])[\da-z]{26}", re.IGNORECASE)
_ESCAPE = re.compile(r"%[\da-fA-F]{2}")
# Escaped or not, these mean the same to a server. `/`, `&`, `=`, `+` and `;` do not.
_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~!'()*:@[]|^`{}")
_MAY_VARY = re.compile(r"[?%;(]|\.(?::\d+)?/")
_DOTTED_HOST = re.compile(r"^(https?://[^/]+?)\.(?=(?::\d+)?/)")
_LONE_PERCENT = re.compile(r"%25(?![\da-fA-F]{2})")


def without_visitor(url: str, ids: Collection[str] = ()) -> str:
    """Without tracking parameters and a session's id. `ids` are names that look like a session's, and are not."""
    if not _MAY_VARY.search(url):
        return url
    address, pairs = split_query(url)
    clean = _SESSION_IN_PATH.sub("", address)
    kept = [pair for pair in pairs if not is_for("tracking", name_of(pair)) and not _is_session(pair, ids)]
    if clean == address and kept == pairs:
        return url
    return join_query(clean, kept)


def has_session(url: str) -> bool:
    address, pairs = split_query(url)
    return bool(_SESSION_IN_PATH.search(address)) or any(_is_session(pair, ()) for pair in pairs)


def _is_session(pair: str, ids: Collection[str]) -> bool:
    name = name_of(pair)
    return is_for("session", name) or (name not in ids and _looks_like_session(pair))


def _looks_like_session(pair: str) -> bool:
    return is_for("perhaps_session", name_of(pair)) and bool(_TOKEN.fullmatch(value_of(pair)))


def ids_among(links: Iterable[str]) -> set[str]:
    """A page knows one session, or two as it changes. So a name that has more tokens in its links names pages."""
    tokens = {pair for link in links for pair in split_query(link)[1] if _looks_like_session(pair)}
    return {name for name, count in Counter(map(name_of, tokens)).items() if count > 2}


def normal_form(url: str) -> str:
    """The same for URLs that differ only in their escapes, or in the order of their parameters. It is never sent."""
    if not _MAY_VARY.search(url):
        return url
    url = _DOTTED_HOST.sub(r"\1", url)
    address, pairs = split_query(_LONE_PERCENT.sub("%", _ESCAPE.sub(_normal_escape, url)))
    if not all("=" in pair for pair in pairs):  # a query of another kind, whose order may matter
        return join_query(address, pairs)
    return join_query(address, sorted(map(_normal_pair, pairs), key=_order))


def _normal_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if character in _PLAIN else escape[0].upper()


def _is_facet(name: str) -> bool:
    return name.endswith("[]") or is_for("facets", name)


def _normal_pair(pair: str) -> str:
    name = name_of(pair)
    if not _is_facet(name):
        return pair.replace("+", "%20")
    values = value_of(pair).replace("+", "%20").replace("%2C", ",").split(",")
    return f"{quote(name, safe='[]')}={','.join(sorted(values))}"


def _order(pair: str) -> tuple[str, str]:
    """Of another name's several values, a server may take the last."""
    name = name_of(pair)
    return name, pair if _is_facet(name) else ""
