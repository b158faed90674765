"""One answer for a robots.txt, as the survey records it."""

import re
from typing import NamedTuple

from politespiders.policy.failures import REDIRECTS
from politespiders.policy.robots import AgentLines
from politespiders.policy.robots_status import RobotsStatus
from politespiders.policy.stated_pace import read_delay, read_rate
from politespiders.policy.text import printable
from politespiders.policy.urls import resolve, site_of, split_login
from politespiders.policy.wishes import reservations_in

ABSURD_ABOVE = 86400
"""Seconds. A page a day is a pace; less is a refusal or a slip."""

# Of a site's several URLs, the one with the outcome that comes first speaks for it.
OUTCOMES = {
    "rules": "A robots.txt with rules",
    "no_rules": "An empty file, or one that names no agent",
    "html": "An HTML page in its place",
    "missing": "No robots.txt (HTTP 4xx)",
    "redirect": "A redirect that leads to no robots.txt in the input",
    "unreachable": "No answer, HTTP 408, 429 or 5xx",
}

_HTML = re.compile(r"<(?:!doctype html|html|head|body|script|meta|title|div|h1)\b", re.IGNORECASE)


class Finding(NamedTuple):
    """What a body says. A state is `valid`, `invalid`, `absurd`, or empty if our group has no such line."""

    outcome: str
    group: str = ""
    crawl_delay: float | None = None
    crawl_delay_state: str = ""
    crawl_delay_text: str = ""
    request_rate: float | None = None
    request_rate_state: str = ""
    request_rate_text: str = ""
    visit_time: str = ""
    visit_time_state: str = ""
    delay_for_any_agent: bool = False
    content_signal: str = ""  # the lines as written
    content_usage: str = ""
    signals: str = ""  # that they give the front page


_WITHOUT_BODY = {
    RobotsStatus.REDIRECT: Finding("redirect"),
    RobotsStatus.ABSENT: Finding("missing"),
    RobotsStatus.UNREACHABLE: Finding("unreachable"),
}

# The key (a URL, or a file's site), site, source, date, status and redirect target, then a Finding's fields.
# Plain tuples pass between processes fastest.
Row = tuple[object, ...]


def file_row(site: str, path: str, body: bytes, user_agent: str) -> Row:
    return (printable(site), printable(site), printable(path), "", None, "", *_read(body, user_agent))


def answer_row(url: str, date: str, status: int | None, location: str, body: bytes, user_agent: str) -> Row:
    """An answer from another path than /robots.txt has no site: it serves only as the end of a redirect."""
    url = _normal(url)
    address = url.partition("?")[0]  # a query may hold a key
    site = site_of(url) if address.split("/", 3)[3:] == ["robots.txt"] else ""
    meaning = RobotsStatus.of(status)
    finding = _WITHOUT_BODY.get(meaning) or _read(body, user_agent)
    target = _normal(location, url) if location and status in REDIRECTS else ""
    return (url, site, address, _short(date), status, target, *finding)


def _normal(url: str, base: str = "about:blank") -> str:
    return split_login(resolve(url, base) or "")[0]


def _read(body: bytes, user_agent: str) -> Finding:
    lines = AgentLines.of(body, user_agent)
    wishes = lines.wishes()
    if not wishes:
        return _pace(lines)
    return _pace(lines)._replace(
        outcome="rules",
        content_signal=_written(lines.signals),
        content_usage=_written(lines.usages),
        signals=reservations_in(wishes.signals_for("/")),
    )


def _pace(lines: AgentLines) -> Finding:
    if not (lines.delays or lines.rates or lines.visits):
        outcome = "rules" if lines.agents else "html" if _HTML.search(lines.text, 0, 4096) else "no_rules"
        return Finding(outcome, lines.group, delay_for_any_agent=lines.delay_for_anyone)
    delays = [delay for delay in map(read_delay, lines.delays) if delay is not None]
    rates = [rate[0] for rate in map(read_rate, lines.rates) if rate]
    windows = lines.pace().visit_time if lines.visits else []
    return Finding(
        "rules",
        lines.group,
        *_slowest(delays, lines.delays),
        *_slowest(rates, lines.rates),
        visit_time=" ".join(windows),
        visit_time_state="valid" if windows else "invalid" if lines.visits else "",
        delay_for_any_agent=lines.delay_for_anyone,
    )


def _slowest(seconds: list[float], written: list[str]) -> tuple[float | None, str, str]:
    text = _written(written)
    if not seconds:
        return None, "invalid" if written else "", text
    return max(seconds), "absurd" if max(seconds) > ABSURD_ABOVE else "valid", text


def _written(values: list[str]) -> str:
    return _short(" | ".join(dict.fromkeys(values)))


def _short(text: str) -> str:
    return printable(text[:100])
