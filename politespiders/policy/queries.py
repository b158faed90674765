"""A URL's query as its `name=value` pairs, which stay as they are written."""

import re
from functools import lru_cache
from urllib.parse import unquote

from politespiders.policy.known_urls import patterns

_INDEX = re.compile(r"\[\d+\]$")


def split_query(url: str) -> tuple[str, list[str]]:
    address, _, query = url.partition("?")
    return address, [pair for pair in query.split("&") if pair]


def join_query(address: str, pairs: list[str]) -> str:
    return f"{address}?{'&'.join(pairs)}" if pairs else address


def name_of(pair: str) -> str:
    """`f%5B0%5D=x` has the name `f[]`."""
    return _plain_name(pair.partition("=")[0])


@lru_cache(maxsize=4096)
def _plain_name(name: str) -> str:
    return _INDEX.sub("[]", unquote(name))


def value_of(pair: str) -> str:
    return pair.partition("=")[2]


@lru_cache(maxsize=4096)
def is_for(purpose: str, name: str) -> bool:
    """`purpose` is one of the lists of parameters in known_urls.toml."""
    return len(name) < 100 and bool(patterns("parameters")[purpose].fullmatch(name))
