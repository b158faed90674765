"""The shapes of URL that a crawl can learn to give up, and when it does.

A shape is read from a link together with the page that it was found on.
"""

import re
from enum import StrEnum, auto
from functools import lru_cache
from typing import NamedTuple

from politespiders.policy.queries import is_for, name_of, split_query, value_of
from politespiders.policy.urls import path_of

_YEAR = r"(?:19|20)\d\d"
_MONTH_AND_DAY = r"(?:[-/_]\d\d?){1,2}|(?:0[1-9]|1[0-2])(?:[0-3]\d)?"
_DATE_PATH = re.compile(rf"(?:/{_YEAR}|(?<!\d){_YEAR}(?:{_MONTH_AND_DAY})|/page/\d+)(?:/|\.\w+)?$")
_DATE = re.compile(rf"{_YEAR}(?:-|%2F|/)\d\d?(?!\d)", re.IGNORECASE)
_DIGITS = re.compile(r"-?\d+")
_NAMES_A_PAGE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?|.*\d.*", re.IGNORECASE)  # a language, or a number


class Kind(StrEnum):
    VIEW = auto()  # the linking page with more in its query, or with one more segment
    QUERY = auto()  # any other query
    FACETS = auto()  # one filter upon another
    SERIES = auto()  # a date, or a page's number
    ECHO = auto()  # below a page that only repeated the one above it


class Shape(NamedTuple):
    kind: Kind
    name: str
    details: frozenset[str] = frozenset()  # each gets a try of its own: a view's values, the names of facets


class Record(NamedTuple):
    """What one shape has given on one site."""

    dull: int = 0  # pages in a row that gave nothing new
    has_paid: bool = False
    details: frozenset[str] = frozenset()  # of those pages

    def after_dull(self, shape: Shape) -> "Record":
        details = self.details
        if len(details) < _MOST_DETAILS[shape.kind]:
            details |= shape.details
        return Record(self.dull + 1, self.has_paid, details)

    def is_given_up(self, kind: Kind) -> bool:
        if self.has_paid and kind in (Kind.VIEW, Kind.QUERY):
            return False
        return self.dull >= _ENOUGH[kind]

    def covers(self, shape: Shape) -> bool:
        """Whether, once given up, it speaks for this URL too."""
        if shape.kind is not Kind.FACETS and len(self.details) >= _MOST_DETAILS[shape.kind]:
            return True
        return shape.details <= self.details


PAID = Record(has_paid=True)
# A series outlasts a year without events in both directions.
_ENOUGH = {Kind.VIEW: 10, Kind.QUERY: 10, Kind.FACETS: 12, Kind.SERIES: 24, Kind.ECHO: 4}
_MOST_DETAILS = dict.fromkeys(Kind, 15) | {Kind.FACETS: 200}


@lru_cache(maxsize=1024)  # asked when the URL is handed out, when it is read and when it is stored
def shapes_of(url: str, referrer: str, referrer_was: str | None) -> tuple[Shape, ...]:
    """`referrer_was` is the kind by which the linking page itself gave nothing new, if it did."""
    series = series_of(url)
    view = _view(url, referrer, referrer_was)
    found = (
        series,
        _facets(url, referrer),
        view,
        None if series or view else _query(url),
        _echo(url, referrer, referrer_was),
    )
    return tuple(filter(None, found))


def series_of(url: str) -> Shape | None:
    address, pairs = split_query(url)
    path = path_of(address)
    if not _DATE_PATH.search(path) and not any(map(_counts, pairs)):
        return None
    return Shape(Kind.SERIES, _named(_DIGITS.sub("N", path), [_series_pair(pair) for pair in pairs]))


def _counts(pair: str) -> bool:
    name = name_of(pair)
    if is_for("paging", name):
        return value_of(pair).isdigit()
    if is_for("dates", name):
        return bool(_DIGITS.match(value_of(pair)))
    return not is_for("naming", name) and bool(_DATE.match(value_of(pair)))


def _series_pair(pair: str) -> str:
    """Other values stay, as one list that has ended says nothing of the next."""
    return name_of(pair) if _counts(pair) else pair


def _view(url: str, referrer: str, referrer_was: str | None) -> Shape | None:
    address, pairs = split_query(url)
    address_before, pairs_before = split_query(referrer)
    if address != address_before:
        return _added_segment(url, referrer)
    added = [pair for pair in pairs if pair not in pairs_before]
    keeps_the_rest = len(pairs) - len(added) == len(pairs_before)
    if not added or not (keeps_the_rest or referrer_was == Kind.VIEW):
        return None
    if any(_names_a_page(pair) or _counts(pair) for pair in added):
        return None
    return Shape(Kind.VIEW, _named(_section(address), list(map(name_of, added))), _values(added))


def _added_segment(url: str, referrer: str) -> Shape | None:
    above, _, segment = url.removesuffix("/").rpartition("/")
    if above != referrer.removesuffix("/") or "?" in url or _NAMES_A_PAGE.fullmatch(segment):
        return None
    return Shape(Kind.VIEW, f"{_section(above)}/{segment}")


def _query(url: str) -> Shape | None:
    address, pairs = split_query(url)
    others = [pair for pair in pairs if not _names_a_page(pair)]
    if not others:
        return None
    return Shape(Kind.QUERY, _named(path_of(address), list(map(name_of, pairs))), _values(others))


def _facets(url: str, referrer: str) -> Shape | None:
    address, pairs = split_query(url)
    address_before, pairs_before = split_query(referrer)
    filters = [pair for pair in pairs if not _names_a_page(pair)]
    if address != address_before or not pairs_before or len(filters) < 2 or any(map(_counts, pairs)):
        return None
    fixed = [pair for pair in pairs if _names_a_page(pair)]
    return Shape(Kind.FACETS, _named(path_of(address), [*fixed, "(filters)"]), frozenset(map(name_of, filters)))


def _echo(url: str, referrer: str, referrer_was: str | None) -> Shape | None:
    if referrer_was == Kind.ECHO and url.startswith(_folder(referrer)):
        return Shape(Kind.ECHO, "relative links on copies of a page")
    return None


def lies_deeper(url: str, referrer: str) -> bool:
    """Then the same relative links lead to other URLs."""
    return _folder(url) != _folder(referrer) and url.startswith(_folder(referrer))


def is_more_of_the_same(link: str, url: str, kind: Kind) -> bool:
    """Whether a link on the page at `url` only leads on within its shape."""
    if kind is Kind.SERIES:
        return bool(series_of(link))
    if kind is Kind.ECHO:
        return link.startswith(_folder(url))
    address, pairs = split_query(link)
    if address != split_query(url)[0]:
        return link.startswith(url.removesuffix("/") + "/")
    return not any(_names_a_page(pair) for pair in pairs if pair not in split_query(url)[1])


def outline(url: str) -> str:
    """For a person: the URL's section, and the names in its query."""
    address, pairs = split_query(url)
    return _named(_section(address), list(map(name_of, pairs)))


def _names_a_page(pair: str) -> bool:
    return is_for("naming", name_of(pair)) or "=" not in pair


def _folder(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0] + "/"


def _section(address: str) -> str:
    """`/news/*` for all below /news/, and `/*` for the top. A script is a section of its own."""
    first, _, rest = path_of(address)[1:].partition("/")
    if rest:
        return f"/{_DIGITS.sub('N', first)}/*"
    if "." in first and not first.endswith((".html", ".htm")):
        return f"/{first}"
    return "/*"


def _named(path: str, names: list[str]) -> str:
    if not names:
        return path[:200]
    return f"{path}?{'&'.join(sorted(set(names)))}"[:200]


def _values(pairs: list[str]) -> frozenset[str]:
    return frozenset(["&".join(sorted(pairs))[:200]])
