"""What one robots.txt asks of us. We pick our group as RFC 9309 says, and Protego matches the paths."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from politespiders.policy.identity import product_token, robot_name
from politespiders.policy.path_patterns import PathPatterns, Pattern, can_fetch
from politespiders.policy.stated_pace import StatedPace
from politespiders.policy.wishes import NO_SIGNALS, RobotsWishes

MAX_ROBOTS_BYTES = 2 * 1024 * 1024


def _line(names: str) -> re.Pattern[str]:
    """Finds a field's lines, with or without the colon. The leading newline lets the search skip from line to line."""
    blank = r"[ \t\v\f\xa0\ufffd]"
    return re.compile(rf"\n{blank}*+({names})(?:{blank}*+:|{blank})([^\n#]*+)", re.IGNORECASE | re.ASCII)


_RULE_NAMES = "disallow|allow|dissallow|dissalow|disalow|diasllow|disallaw|desallow"
_TERM_NAMES = "crawl[-_ ]?delay|request[-_ ]?rate|visit[-_ ]?time|content[-_ ]?(?:signals?|usage)"
_AGENT = _line("use[rg][-_ ]?agent")
_RULE = _line(_RULE_NAMES)
_TERM = _line(_TERM_NAMES)
_SITEMAP = _line("site-?maps?")
_AS_HTML = re.compile(r"\A\s*+<|agent[^\n<#]{1,200}+<br", re.IGNORECASE)
_BREAK_TAG = re.compile(r"(?:</?(?:br|p|div|pre|li|tr|body)\b[^<>\n]*+>[ \t]*+)++\n?", re.IGNORECASE)
_OTHER_TAG = re.compile(r"</?(?:a|b|i|u|tt|em|font|span|code|strong|td|html)\b[^<>\n]*+>", re.IGNORECASE)
_NOTHING = "Disallow: /"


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
    signals: list[str] = field(default_factory=list)
    usages: list[str] = field(default_factory=list)
    delay_for_anyone: bool = False

    @classmethod
    def of(cls, body: bytes, user_agent: str) -> Self:
        text = _text(body)
        agents = list(_AGENT.finditer(text))
        names = [robot_name(agent[2]) for agent in agents]
        token = product_token(user_agent)
        self = cls(text, len(agents), token if token in names else "*" if "*" in names else "")

        starts = [agent.start() for agent in agents] + [len(text)]
        self._take_terms(0, starts[0], ours=True)  # lines above every group are meant for everyone
        # Only a rule ends a group's list of agents. A line on pace or uses goes to the agents listed just above it.
        in_group = in_list = False
        for name, agent, end in zip(names, agents, starts[1:], strict=True):
            if name and name == self.group:
                in_group = in_list = True
            start = agent.end()
            if end - start < len("\nallow:"):
                continue
            has_terms = self._take_terms(start, end, in_list)
            if in_group and _RULE.search(text, start, end):
                self.rule_spans.append((start, end))
                in_group = in_list = False
            elif has_terms:
                in_list = False
        return self

    def _take_terms(self, start: int, end: int, ours: bool) -> bool:
        lines = _TERM.findall(self.text, start, end)
        for name, value in lines:
            values = self._values_of(name.lower())
            self.delay_for_anyone |= values is self.delays
            if ours:
                values.append(value.strip())
        return bool(lines)

    def _values_of(self, name: str) -> list[str]:
        if name.startswith("content"):
            return self.usages if name.endswith("usage") else self.signals
        return {"c": self.delays, "r": self.rates, "v": self.visits}[name[0]]

    def wishes(self) -> RobotsWishes | None:
        if not self.signals and not self.usages:
            return None
        return RobotsWishes(self.signals, self.usages)

    def pace(self) -> StatedPace:
        return StatedPace.parse(self.delays, self.rates, self.visits)

    def sitemaps(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (value.strip() for _, value in _SITEMAP.findall(self.text)))))

    def rules(self) -> list[Pattern]:
        """Each distinct rule, labelled with the number of its first line and with `Allow` or `Disallow`."""
        numbers: dict[tuple[str, str], int] = {}
        number = counted = 0
        for start, end in self.rule_spans:
            for line in _RULE.finditer(self.text, start, end):
                number += self.text.count("\n", counted, line.end())
                counted = line.end()
                path = line[2].strip()
                if path:
                    numbers.setdefault(("Allow" if line[1][0] in "aA" else "Disallow", path), number)
        return [Pattern(f"{number} {kind}", path) for (kind, path), number in numbers.items()]


def _text(body: bytes) -> str:
    """The file with a newline before each line."""
    from w3lib.encoding import html_to_unicode

    text = html_to_unicode("text/plain; charset=utf-8", body[:MAX_ROBOTS_BYTES])[1]
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if _AS_HTML.search(text, 0, 2000):
        text = _without_markup(text)
    # A download that stopped at the limit looks just like this. Half a rule could allow more than the whole.
    return "\n" + (text.rpartition("\n")[0] if len(body) >= MAX_ROBOTS_BYTES else text)


def _without_markup(text: str) -> str:
    """Some sites publish their rules as a web page."""
    text = _BREAK_TAG.sub("\n", _OTHER_TAG.sub("", text))
    return text.replace("&nbsp;", " ").replace("&#42;", "*").replace("&amp;", "&")


class RobotsRules:
    """One origin's rules for one agent. Small enough to hold for every origin of a crawl."""

    __slots__ = ("_rules", "_wishes", "pace", "sitemaps")

    def __init__(self, lines: AgentLines) -> None:
        self._rules = PathPatterns(lines.rules())
        self._wishes = lines.wishes()
        self.pace = lines.pace()
        self.sitemaps = lines.sitemaps()

    @classmethod
    def parse(cls, body: bytes, user_agent: str) -> Self:
        """Reads up to MAX_ROBOTS_BYTES. No body is an error: what cannot be read states no rule."""
        return cls(AgentLines.of(body, user_agent))

    def allows(self, url: str) -> bool:
        rules = self._rules.candidates(url)
        return not rules or can_fetch(url, map(_as_line, rules))

    def rule_for(self, url: str) -> str | None:
        """The deciding line, such as `line 3: Disallow: /staff/`; None if no rule speaks of the URL."""
        if can_fetch(url, [_NOTHING]):
            return None  # robots.txt itself
        rules = self._rules.candidates(url)
        allowed = can_fetch(url, map(_as_line, rules))
        # Protego gives only verdicts. An Allow shows against something that it overrules.
        others = [_NOTHING] if allowed else []
        winners = [rule for rule in rules if rule.label.endswith("Allow") == allowed]
        for rule in sorted(winners, key=lambda rule: (-rule.length, _line_number(rule))):
            if can_fetch(url, [*others, _as_line(rule)]) == allowed:
                return f"line {_line_number(rule)}: {_as_line(rule)}"
        return None

    def signals_for(self, url: str) -> frozenset[str]:
        """What Content-Signal and Content-Usage reserve there: `no-ai-train`, `no-ai-input`, `no-search`."""
        return self._wishes.signals_for(url) if self._wishes else NO_SIGNALS

    def delay_at(self, when: datetime) -> float:
        """Least seconds between requests; 0 if the site states none."""
        return self.pace.delay_at(when)

    def open_at(self, when: datetime) -> bool:
        """Whether Visit-time lets us in."""
        return self.pace.open_at(when)


def _line_number(rule: Pattern) -> int:
    return int(rule.label.partition(" ")[0])


def _as_line(rule: Pattern) -> str:
    return f"{rule.label.partition(' ')[2]}: {rule.text}"
