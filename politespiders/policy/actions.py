"""Links that do something, or give another view of a page."""

from collections.abc import Iterable
from urllib.parse import unquote

from politespiders.policy.known_urls import any_pattern, patterns
from politespiders.policy.queries import join_query, split_query

_LOGIN = "logging in or out"
_LONGEST = 600  # characters searched, so that no pattern is slow
_ESCAPES = str.maketrans({"/": "%2F", "?": "%3F", "&": "%26"})


def is_action(url: str, *, is_redirect: bool = False) -> bool:
    """A view to which the site redirects is the page itself, as when `/list` leads to `/list?sort=date`."""
    return bool(any_pattern("actions").search(_target(url)) or (not is_redirect and page_behind(url)))


def page_behind(url: str) -> str | None:
    """The page of which this is a view. It may have no other link, as with `?sort=date&page=2`."""
    address, pairs = split_query(url)
    kept = [pair for pair in pairs if not any_pattern("views").fullmatch(unquote(pair))]
    return join_query(address, kept) if kept != pairs else None


def registers(url: str, other_links: Iterable[str]) -> bool:
    if not patterns("paths")["beside_a_login"].search(_target(url)):
        return False
    return any(patterns("actions")[_LOGIN].search(_target(link)) for link in other_links)


def may_describe_file(url: str) -> bool:
    """As does a wiki's `File:Report.pdf`."""
    return bool(patterns("paths")["about_a_file"].search(_target(url)))


def _target(url: str) -> str:
    """A URL that is quoted in the query, as in `?from=/login`, stays escaped: it says nothing of this link."""
    path, mark, query = "".join(url.split("/", 3)[3:])[:_LONGEST].partition("?")
    pairs = [unquote(pair).translate(_ESCAPES) for pair in query.split("&")] if query else []
    return "/" + unquote(path).replace("?", "%3F") + mark + "&".join(pairs)
