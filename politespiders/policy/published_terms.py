"""The limits of published_terms.toml."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Terms(NamedTuple):
    delay: float = 0.0
    source: str = ""


def terms_for(host: str) -> Terms:
    table = _table()
    while host and host not in table:
        host = host.partition(".")[2]
    return table.get(host, Terms())


@cache
def _table() -> dict[str, Terms]:
    text = files(__package__).joinpath("published_terms.toml").read_text(encoding="utf-8")
    return {host: Terms(**entry) for host, entry in tomllib.loads(text).items()}
