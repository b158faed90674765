"""What a site reserves from which use: Content-Signal, Content-Usage (IETF AIPREF) and the W3C group's TDMRep."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from functools import lru_cache

from politespiders.policy.path_patterns import PathPatterns, Pattern

TDM_RESERVATION = "tdm-reservation"
TDMREP_PATH = "/.well-known/tdmrep.json"
NO_SIGNALS: frozenset[str] = frozenset()


class Use(StrEnum):
    TDM = "tdm"  # text and data mining
    AI_TRAIN = "ai-train"
    AI_INPUT = "ai-input"
    SEARCH = "search"


# To train a model on a text, or to feed it to one, is to mine it.
_RESERVED_BY = {
    Use.TDM: {TDM_RESERVATION},
    Use.AI_TRAIN: {"no-ai-train", "noai", TDM_RESERVATION},
    Use.AI_INPUT: {"no-ai-input", "noai", TDM_RESERVATION},
    Use.SEARCH: {"no-search"},
}
OF_ROBOTS_TXT = ("no-ai-train", "no-ai-input", "no-search")
_RESERVATIONS = frozenset[str]().union(*_RESERVED_BY.values())
_USAGE_LABELS = {"train-ai": "no-ai-train", "search": "no-search"}
_SIGNAL = re.compile(r"(?<![\w-])(ai-train|ai-input|search)[ \t]*+=[ \t]*+(yes|no)(?![\w-])", re.IGNORECASE)
_PATH = re.compile(r"(/[^ \t]*)?[ \t]*(.*)", re.DOTALL)
_LONGEST_STATEMENT = 2000  # characters; the rest is not read


def uses_of(text: str) -> frozenset[Use]:
    """From POLITE_USE. Raises ValueError."""
    return frozenset(Use(word) for word in text.lower().replace(",", " ").split() if word != "none")


def reserving(uses: Iterable[Use]) -> frozenset[str]:
    """The signals that reserve a page from any of these uses."""
    return frozenset(signal for use in uses for signal in _RESERVED_BY[use])


def reservations_in(signals: Collection[str]) -> str:
    """Those that reserve a page from some use, as they are stored."""
    return " ".join(sorted(_RESERVATIONS.intersection(signals)))


def content_signal(statement: str) -> dict[str, bool]:
    """For each signal of which it speaks, whether it is raised. It has no formal syntax, so this is lenient."""
    said: dict[str, bool] = {}
    for name, answer in _SIGNAL.findall(statement[:_LONGEST_STATEMENT]):
        signal = f"no-{name.lower()}"
        said[signal] = said.get(signal, False) or answer.lower() == "no"
    return said


def content_usage(statement: str) -> frozenset[str]:
    """The signals that it raises. What is no Structured Field dictionary says nothing."""
    return _content_usage(statement[:_LONGEST_STATEMENT])


@lru_cache(maxsize=256)
def _content_usage(statement: str) -> frozenset[str]:
    import http_sf

    try:
        members = http_sf.parse(statement.encode(errors="replace"), tltype="dictionary")
    except ValueError:
        return NO_SIGNALS
    assert isinstance(members, dict)
    values = {label: member[0] for label, member in members.items() if isinstance(member, tuple)}
    refused = {label for label, value in values.items() if isinstance(value, http_sf.Token) and value == "n"}
    return frozenset(signal for label, signal in _USAGE_LABELS.items() if label in refused)


class RobotsWishes:
    """The Content-Signal and Content-Usage lines of our group in a robots.txt. Each may start with a path."""

    __slots__ = ("_signals", "_usages")

    def __init__(self, signal_lines: Iterable[str], usage_lines: Iterable[str]) -> None:
        self._signals = PathPatterns(map(_with_path, signal_lines))
        self._usages = PathPatterns(map(_with_path, usage_lines))

    def signals_for(self, url: str) -> frozenset[str]:
        """Of Content-Usage the longest path's whole statement holds. Of Content-Signal, each signal's own."""
        raised = {signal for line in _longest(self._usages.matching(url)) for signal in content_usage(line.label)}
        statements = {line: content_signal(line.label) for line in self._signals.matching(url)}
        for signal in OF_ROBOTS_TXT:
            speaking = [line for line, said in statements.items() if signal in said]
            if any(statements[line][signal] for line in _longest(speaking)):
                raised.add(signal)
        return frozenset(raised)


def _with_path(line: str) -> Pattern:
    found = _PATH.match(line.strip())
    assert found
    return Pattern(found[2].replace("\t", " "), found[1] or "/")


def _longest(lines: Sequence[Pattern]) -> Sequence[Pattern]:
    if len(lines) < 2:
        return lines
    most = max(line.length for line in lines)
    return [line for line in lines if line.length == most]


class TdmRules:
    """A tdmrep.json. What is not the array that its specification asks for states no rule."""

    __slots__ = ("_rules",)

    def __init__(self, body: bytes) -> None:
        try:
            listed = json.loads(body)
        except (ValueError, RecursionError):
            listed = []
        if not isinstance(listed, list):
            listed = []
        self._rules = PathPatterns(
            Pattern(f"{number:09} {_reserves(rule):d}", rule["location"].encode(errors="replace").decode().strip())
            for number, rule in enumerate(listed)
            if isinstance(rule, dict) and isinstance(rule.get("location"), str)
        )

    def signals_for(self, url: str) -> frozenset[str]:
        """The first rule that matches decides."""
        first = min(self._rules.matching(url), default=None)
        if first and first.label.endswith("1"):
            return frozenset([TDM_RESERVATION])
        return NO_SIGNALS


def _reserves(rule: dict[str, object]) -> bool:
    return rule.get(TDM_RESERVATION) in (1, "1")


def with_tdm_value(signals: Collection[str], value: str) -> set[str]:
    """The header overrides the file, and <meta> the header. Any value but 0 and 1 leaves what was said before."""
    if value.strip() == "1":
        return {*signals, TDM_RESERVATION}
    if value.strip() == "0":
        return set(signals) - {TDM_RESERVATION}
    return set(signals)
