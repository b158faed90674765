"""A spider's arguments. They arrive as strings, and a mistake in one gets a message before anything is sent."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from difflib import get_close_matches
from itertools import chain, islice
from typing import TypeVar

from politespiders.policy.errors import InputError
from politespiders.policy.failures import KINDS, REASONS
from politespiders.readers.lists.reading import Entry, read_list

T = TypeVar("T")
LIST_ARGUMENTS = ("url_column", "encoding")  # of every spider that reads a list
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


class Arguments(dict[str, str]):
    @classmethod
    def of(cls, given: Mapping[str, object]) -> "Arguments":
        """scrapyd adds `_job` and `_version`."""
        return cls({k: str(v) for k, v in given.items() if v is not None and not k.startswith("_")})

    def check_names(self, spider: str, known: Collection[str], also: Callable[[str], object]) -> None:
        for name in self:
            if name not in known and not also(name):
                guess = "".join(f" Did you mean {match}?" for match in get_close_matches(name.lower(), known, 1))
                if name.isupper():
                    guess = f" A setting goes after -s: -s {name}=..."
                raise InputError(f"`{spider}` has no argument {name}.{guess} It takes: {', '.join(known)}")

    def text(self, name: str) -> str:
        return self.get(name, "").strip()

    def required(self, name: str, example: str) -> str:
        if not self.text(name):
            raise InputError(f"{name} is missing. Add -a {name}={example}")
        return self.text(name)

    def number(self, name: str, default: int = 0, least: int = 0) -> int:
        value = self.text(name)
        if value and not (re.fullmatch(r"[0-9]{1,9}", value) and int(value) >= least):
            raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}")
        return int(value) if value else default

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.text(name).lower()
        if value not in ("", "true", "yes", "1", "false", "no", "0"):
            raise InputError(f"{name} must be true or false, not {value!r}")
        if not value:
            return default
        return value in ("true", "yes", "1")

    def age(self, name: str) -> float | None:
        value = self.text(name)
        found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([smhdw]?)", value.lower())
        if value and (not found or (not found[2] and float(found[1]))):
            raise InputError(f"{name} must be 0 or an age with its unit, such as 30m, 12h or 7d, not {value!r}")
        return float(found[1]) * _SECONDS[found[2]] if found else None

    def reasons(self, name: str) -> list[str]:
        """The failure reasons that kinds, reasons or `all` stand for."""
        reasons: list[str] = []
        for word in (self.text(name) or "transient").lower().replace(",", " ").split():
            if word != "all" and word not in REASONS and word not in KINDS:
                raise InputError(f"{name} takes all, {', '.join(REASONS)}, or reasons such as not_found; not {word!r}")
            reasons += KINDS if word == "all" else REASONS.get(word, [word])
        return reasons

    def encoding(self, name: str) -> str:
        value = self.text(name)
        try:
            "".encode(value or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"{name} must be the name of one, such as cp1250 or utf-8, not {value!r}") from None
        return value

    def entries(self, name: str) -> Iterator[Entry] | None:
        """A list, read far enough to know that it holds a URL."""
        if not self.text(name):
            return None
        entries, start = read_list(self[name], self.text("url_column"), self.encoding("encoding")), []
        for entry in entries:
            start.append(entry)
            if entry.url:
                return chain(start, entries)
        raise InputError(f"{name} holds no http or https URL, domain or DOI: {self[name][:200]}")


def batches(items: Iterator[T], size: int = 2000) -> Iterator[list[T]]:
    while batch := list(islice(items, size)):
        yield batch
