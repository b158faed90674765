"""Finds the few of many robots.txt patterns that may match a URL. Protego then has to judge only those.

Its matchers are dear to build, and too large to keep for thousands of sites.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, compress
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote

if TYPE_CHECKING:
    from protego import Protego

_FEW = 100  # patterns, which are simply all looked at
_ENDING = 2  # characters of a clue that name its group
_SHORT_RULES = 1000  # characters
_PLAIN = re.compile(r"[A-Za-z0-9_.~/=-]*").fullmatch
_ORIGIN = re.compile(r"^[^/?#]*://[^/?#]*/?")
_KEPT_ESCAPE = re.compile("%(2[5Ff])")
# Protego would start a new line or a comment at these.
_BREAKS = re.compile("[\n\r#\v\f\x1c-\x1e\x85\u2028\u2029]")


class Pattern(NamedTuple):
    label: str  # the owner's; one line without a tab
    text: str

    @property
    def length(self) -> int:
        """Of several that match, the longest decides."""
        return len(quote(unquote(self.text), safe="/=*$"))

    def matches(self, url: str) -> bool:
        return not can_fetch(url, [f"Disallow: {self.text}"])


class _Group(NamedTuple):
    """A line for each pattern. Two strings take far less memory than lists would."""

    clues: str
    patterns: str


class PathPatterns:
    """Each pattern is filed under a clue: the rarest of its literal parts, which a URL must hold to match."""

    __slots__ = ("_groups",)

    def __init__(self, patterns: Iterable[Pattern]) -> None:
        parts = {pattern: _literal_parts(pattern.text) for pattern in patterns}
        counts = Counter(chain.from_iterable(parts.values()))
        filed = defaultdict(list)
        for pattern, literals in parts.items():
            clue = min(literals, key=lambda literal: (counts[literal], -len(literal)), default="")
            ending = ""
            if len(parts) > _FEW and len(clue) >= _ENDING:
                ending = clue[-_ENDING:]
            filed[ending].append((clue, f"{pattern.label}\t{_on_one_line(pattern.text)}"))
        self._groups = {ending: _Group(*map("\n".join, zip(*rows, strict=True))) for ending, rows in filed.items()}

    def candidates(self, url: str) -> list[Pattern]:
        """In no order. All that match are among them."""
        if not self._groups:
            return []
        path = _spelled_alike("/" + _ORIGIN.sub("", url))
        found = []
        for group in self._groups_for(path):
            hits = list(map(path.__contains__, group.clues.split("\n")))
            if any(hits):
                found += [Pattern(*line.split("\t", 1)) for line in compress(group.patterns.split("\n"), hits)]
        return found and [pattern for pattern in found if _holds_in_order(path, _literal_parts(pattern.text))]

    def matching(self, url: str) -> list[Pattern]:
        return [pattern for pattern in self.candidates(url) if pattern.matches(url)]

    def _groups_for(self, path: str) -> Iterable[_Group]:
        if len(self._groups) == 1:
            return self._groups.values()
        endings = {path[start : start + _ENDING] for start in range(len(path) + 1)}
        return [self._groups[ending] for ending in endings if ending in self._groups]


def can_fetch(url: str, rules: Iterable[str]) -> bool:
    """Protego's verdict under these Allow and Disallow lines."""
    text = "\n".join(rules)
    parse = _protego_of_few if len(text) < _SHORT_RULES else _protego
    return parse(text).can_fetch(url, "*")


def _protego(rules: str) -> "Protego":
    from protego import Protego

    return Protego.parse("User-agent: *\n" + rules)


_protego_of_few = lru_cache(maxsize=2048)(_protego)


def _on_one_line(pattern: str) -> str:
    return _BREAKS.sub(lambda found: quote(found[0]), pattern)


def _literal_parts(pattern: str) -> list[str]:
    """To allow `/index.html` is to allow `/`, so that name is left out."""
    parts = [_spelled_alike(part) for part in pattern.replace("$", "*").split("*") if part]
    if parts and parts[-1].endswith("/index.html"):
        parts[-1] = parts[-1].removesuffix("index.html")
    return parts


def _spelled_alike(text: str) -> str:
    """With its escapes as Protego compares them."""
    if _PLAIN(text):
        return text
    if "%" in text:
        text = unquote(_KEPT_ESCAPE.sub(lambda escape: "%25" + escape[1].upper(), text))
    return quote(text, safe="/=%")


def _holds_in_order(path: str, parts: list[str]) -> bool:
    end = 0
    for part in parts:
        start = path.find(part, end)
        if start < 0:
            return False
        end = start + len(part)
    return True
