"""The audit of permission. Each logged request is held against the stored robots.txt that was then in force."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from politespiders.policy.purpose import Purpose
from politespiders.policy.stated_pace import StatedPace
from politespiders.policy.urls import origin_of
from politespiders.report.gaps import MOST_EXAMPLES
from politespiders.report.robots_copies import RobotsCopies
from politespiders.report.run_terms import RunTerms
from politespiders.store.history import Sent

_JUST_BEFORE = 0.1  # seconds between a decision and its row's time, in which the rules may change


class Breach(NamedTuple):
    time: float
    url: str
    why: str


@dataclass(slots=True)
class Permission:
    """One site's requests."""

    disallowed: int = 0
    outside_hours: int = 0
    without_copy: int = 0
    despite_outage: int = 0  # of its robots.txt, by the user's choice
    examples: list[Breach] = field(default_factory=list)

    @property
    def breaches(self) -> int:
        return self.disallowed + self.outside_hours

    @property
    def wants_example(self) -> bool:
        return len(self.examples) < MOST_EXAMPLES


class PermissionAudit:
    def __init__(self, copies: RobotsCopies) -> None:
        self.sites: defaultdict[str, Permission] = defaultdict(Permission)
        self._copies = copies

    def check(self, sent: Sent, run: RunTerms) -> float:
        """Returns the delay that the site had stated for it."""
        if sent.purpose == Purpose.ROBOTS:
            return 0.0
        origin = origin_of(sent.url)
        copy = self._copies.in_force(origin, sent.time)
        site = self.sites[sent.site]
        if not copy:
            site.without_copy += 1
            return 0.0
        if not copy.is_readable:
            _without_rules(site, sent, run)
            return 0.0
        rules = self._copies.rules(copy, sent.agent or run.token)
        if not rules.allows(sent.url):
            site.disallowed += 1
            if site.wants_example:
                site.examples.append(Breach(sent.time, sent.url, rules.rule_for(sent.url) or ""))
        return _check_pace(site, sent, [rules.pace, *self._paces_of_other_origins(origin, sent, run)])

    def _paces_of_other_origins(self, origin: str, sent: Sent, run: RunTerms) -> list[StatedPace]:
        """The whole site has one pace. A run need only know of the files that were read during it."""
        origins = self._copies.origins_of(sent.site)
        if len(origins) < 2 or sent.agent:
            return []
        copies = [self._copies.in_force(other, sent.time) for other in origins if other != origin]
        known = [copy for copy in copies if copy and run.started <= copy.fetched_at < sent.time - _JUST_BEFORE]
        return [self._copies.rules(copy, run.token).pace for copy in known]


def _without_rules(site: Permission, sent: Sent, run: RunTerms) -> None:
    if run.allows_unreachable:
        site.despite_outage += 1
        return
    site.disallowed += 1
    if site.wants_example:
        site.examples.append(Breach(sent.time, sent.url, "robots.txt could not be read"))


def _check_pace(site: Permission, sent: Sent, paces: list[StatedPace]) -> float:
    if len(paces) == 1 and not paces[0].timed:
        return paces[0].longest
    moments = [datetime.fromtimestamp(sent.time - back, UTC) for back in (0, _JUST_BEFORE)]
    closed = [pace for pace in paces if not any(map(pace.open_at, moments))]
    if closed:
        site.outside_hours += 1
        if site.wants_example:
            site.examples.append(Breach(sent.time, sent.url, f"Visit-time: {', '.join(closed[0].visit_time)} UTC"))
    return max(min(map(pace.delay_at, moments)) for pace in paces)
