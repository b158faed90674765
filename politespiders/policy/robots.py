"""What one robots.txt asks of us. We pick our group as RFC 9309 says, and Protego matches the paths."""

import re
from array import array
from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Self
from urllib.parse import quote, unquote

from politespiders.policy.identity import product_token, robot_name
from politespiders.policy.stated_pace import StatedPace

if TYPE_CHECKING:
    from protego import Protego

MAX_ROBOTS_BYTES = 2 * 1024 * 1024


def _line(names: str) -> re.Pattern[str]:
    """Finds a field's lines, with or without the colon. The leading newline lets the search skip from line to line."""
    blank = r"[ \t\v\f\xa0\ufffd]"
    return re.compile(rf"\n{blank}*+({names})(?:{blank}*+:|{blank})([^\n#]*+)", re.IGNORECASE | re.ASCII)


_RULE_NAMES = "disallow|allow|dissallow|dissalow|disalow|diasllow|disallaw"
_PACE_NAMES = "crawl[-_ ]?delay|request[-_ ]?rate|visit[-_ ]?time"
_AGENT = _line("user[-_ ]?agent")
_RULE = _line(_RULE_NAMES)
_PACE = _line(_PACE_NAMES)
_SITEMAP = _line("site-?maps?")
_ESCAPE = re.compile("%..?")
_LITERAL = re.compile(r"[A-Za-z0-9_.~/-]+")
# Protego would start a new line at these; RFC 9309 does not.
_OTHER_BREAKS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")


@dataclass(slots=True)
class AgentLines:
    """The lines of a robots.txt that speak to one agent."""

    text: str
    agents: int
    """How many User-agent lines the file has."""
    group: str
    """Our product token, `*`, or empty if no group is ours."""
    rule_spans: list[tuple[int, int]] = field(default_factory=list)
    delays: list[str] = field(default_factory=list)
    rates: list[str] = field(default_factory=list)
    visits: list[str] = field(default_factory=list)
    delay_for_anyone: bool = False

    @classmethod
    def of(cls, body: bytes, user_agent: str) -> Self:
        text = _text(body)
        agents = list(_AGENT.finditer(text))
        names = [robot_name(agent[2]) for agent in agents]
        token = product_token(user_agent)
        self = cls(text, len(agents), token if token in names else "*" if "*" in names else "")

        starts = [agent.start() for agent in agents] + [len(text)]
        self._take_pace(0, starts[0], ours=True)  # lines above every group are meant for everyone
        # Only a rule ends a group's list of agents. A pace line goes to the agents listed just above it.
        in_group = in_list = False
        for name, agent, end in zip(names, agents, starts[1:], strict=True):
            if name and name == self.group:
                in_group = in_list = True
            start = agent.end()
            if end - start < len("\nallow:"):
                continue
            has_pace = self._take_pace(start, end, in_list)
            if in_group and _RULE.search(text, start, end):
                self.rule_spans.append((start, end))
                in_group = in_list = False
            elif has_pace:
                in_list = False
        return self

    def _take_pace(self, start: int, end: int, ours: bool) -> bool:
        lines = _PACE.findall(self.text, start, end)
        for name, value in lines:
            kind = name[0].lower()
            self.delay_for_anyone |= kind == "c"
            if ours:
                {"c": self.delays, "r": self.rates, "v": self.visits}[kind].append(value.strip())
        return bool(lines)

    def pace(self) -> StatedPace:
        return StatedPace.parse(self.delays, self.rates, self.visits)

    def sitemaps(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (value.strip() for _, value in _SITEMAP.findall(self.text)))))

    def rules(self) -> dict[str, int]:
        """Each distinct rule in its standard spelling, with the number of its first line."""
        rules: dict[str, int] = {}
        number = counted = 0
        for start, end in self.rule_spans:
            for line in _RULE.finditer(self.text, start, end):
                number += self.text.count("\n", counted, line.end())
                counted = line.end()
                if path := line[2].strip():
                    rules.setdefault(("Allow: " if line[1][0] in "aA" else "Disallow: ") + path, number)
        return rules


def _text(body: bytes) -> str:
    """The file with a newline before each line."""
    from w3lib.encoding import html_to_unicode

    text = html_to_unicode("text/plain; charset=utf-8", body[:MAX_ROBOTS_BYTES])[1]
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # A download that stopped at the limit looks just like this. Half a rule could allow more than the whole.
    return "\n" + (text.rpartition("\n")[0] if len(body) >= MAX_ROBOTS_BYTES else text)


def _clue(rule: str) -> str:
    """Text that any URL without escapes must hold if this rule is to match it."""
    pattern = _ESCAPE.sub("*", rule.partition(":")[2])
    return str(max(_LITERAL.findall(pattern), key=len, default=""))


class RobotsRules:
    """One origin's rules for one agent. Small enough to hold for every origin of a crawl."""

    __slots__ = ("_clues", "_line_numbers", "_rules", "pace", "sitemaps")

    def __init__(self, rules: dict[str, int], pace: StatedPace, sitemaps: list[str]) -> None:
        self._rules = "\n".join(rules)
        self._line_numbers = array("I", rules.values())
        self._clues = "\n".join({_clue(rule) for rule in rules if not rule.startswith("Allow")})
        self.pace = pace
        self.sitemaps = sitemaps

    @classmethod
    def parse(cls, body: bytes, user_agent: str) -> Self:
        """Reads up to MAX_ROBOTS_BYTES. No body is an error: what cannot be read states no rule."""
        lines = AgentLines.of(body, user_agent)
        return cls(lines.rules(), lines.pace(), lines.sitemaps())

    def allows(self, url: str) -> bool:
        # A matcher is dear to build and to keep for thousands of sites, and most URLs resemble no rule at all.
        if not self._rules or ("%" not in url and not any(map(url.__contains__, self._clues.split("\n")))):
            return True
        return _matchers.get(self._rules).allows(url)

    def rule_for(self, url: str) -> str | None:
        """The deciding line, such as `line 3: Disallow: /staff/`; None if no rule speaks of the URL."""
        decided = _matchers.get(self._rules).deciding(url) if self._rules else None
        return decided and f"line {self._line_numbers[decided[0]]}: {decided[1]}"

    def delay_at(self, when: datetime) -> float:
        """Least seconds between requests; 0 if the site states none."""
        return self.pace.delay_at(when)

    def open_at(self, when: datetime) -> bool:
        """Whether Visit-time lets us in."""
        return self.pace.open_at(when)


def _protego(rules: str) -> "Protego":
    from protego import Protego

    return Protego.parse("User-agent: *\n" + _OTHER_BREAKS.sub(lambda found: quote(found[0]), rules))


class _Search:
    """Finds the first of some like rules that matches a URL. Protego gives only verdicts, so we ask it of parts."""

    def __init__(self, rules: list[tuple[int, str]], allow: bool) -> None:
        self._rules = rules
        self._allow = allow

    @cached_property
    def _matcher(self) -> "Protego":
        # An Allow shows only against something that it overrules.
        return _protego("Disallow: /\n" * self._allow + "\n".join(rule for _, rule in self._rules))

    @cached_property
    def _parts(self) -> list["_Search"]:
        size = 32 if len(self._rules) > 32 else 1
        return [_Search(self._rules[at : at + size], self._allow) for at in range(0, len(self._rules), size)]

    def first(self, url: str) -> tuple[int, str] | None:
        for part in self._parts:
            if part._matcher.can_fetch(url, "*") == self._allow:
                return part._rules[0] if len(part._rules) == 1 else part.first(url)
        return None


class _Matcher:
    def __init__(self, rules: str) -> None:
        self._rules = rules
        self._protego = _protego(rules)
        self._searches: dict[bool, _Search] = {}
        self.size = 1000 + 3 * len(rules) + 400 * rules.count("\n")  # bytes, roughly

    def allows(self, url: str) -> bool:
        return self._protego.can_fetch(url, "*")

    def deciding(self, url: str) -> tuple[int, str] | None:
        """The index and text of the longest matching rule on the winning side."""
        allow = self.allows(url)
        if allow and _protego("Disallow: /").can_fetch(url, "*"):
            return None  # robots.txt itself
        if allow not in self._searches:
            rules = [rule for rule in enumerate(self._rules.split("\n")) if rule[1].startswith("A") == allow]
            rules.sort(key=lambda rule: -len(quote(unquote(rule[1]), safe="/=*$")))
            self._searches[allow] = _Search(rules, allow)
        return self._searches[allow].first(url)


class _Matchers:
    """The matchers used last, up to a total size. Origins with the same rules share one."""

    def __init__(self, budget: int) -> None:
        self._held: OrderedDict[str, _Matcher] = OrderedDict()
        self._room = budget

    def get(self, rules: str) -> _Matcher:
        if matcher := self._held.get(rules):
            self._held.move_to_end(rules)
            return matcher
        matcher = self._held[rules] = _Matcher(rules)
        self._room -= matcher.size
        while self._room < 0 and len(self._held) > 1:
            self._room += self._held.popitem(last=False)[1].size
        return matcher


_matchers = _Matchers(budget=24 * 1024 * 1024)
