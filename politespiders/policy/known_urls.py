"""The patterns of known_urls.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files


@cache
def patterns(section: str) -> dict[str, re.Pattern[str]]:
    """One for each of its lists."""
    return {name: _any_of(listed) for name, listed in _data()[section].items()}


@cache
def any_pattern(section: str) -> re.Pattern[str]:
    return _any_of([pattern for listed in _data()[section].values() for pattern in listed])


@cache
def _data() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(files(__package__).joinpath("known_urls.toml").read_text(encoding="utf-8"))


def _any_of(listed: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in listed), re.IGNORECASE)
