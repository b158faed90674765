"""The parts that Scrapy's components share, such as the pacer and the writer: one of each for a crawler.

A part is built as Scrapy builds a component. Its `from_crawler` asks for the parts that it needs, and hands them to
`__init__`. So each is built after those, and the imports show all that depends on what.
"""

from typing import Any, TypeVar, cast

from scrapy.crawler import Crawler
from scrapy.utils.misc import build_from_crawler

from politespiders.policy.errors import InputError

T = TypeVar("T")
_ATTRIBUTE = "polite_parts"


def start_with(crawler: Crawler, parts: dict[type, Any]) -> None:
    """The add-on gives the configuration. A test may give a clock too."""
    setattr(crawler, _ATTRIBUTE, dict(parts))


def part(crawler: Crawler, kind: type[T]) -> T:
    parts = getattr(crawler, _ATTRIBUTE, None)
    if parts is None:
        raise InputError('politespiders needs its add-on: set ADDONS = {"politespiders.Addon": 0}')
    if kind not in parts:
        parts[kind] = build_from_crawler(cast(Any, kind), crawler)
    return cast(T, parts[kind])
