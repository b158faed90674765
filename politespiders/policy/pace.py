"""When a site may be asked next. Everything that paces a request consults this one rule."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum, auto
from math import inf
from typing import NamedTuple

from politespiders.policy.failures import Failure, Reason
from politespiders.policy.published_terms import terms_for
from politespiders.policy.stated_pace import StatedPace

STRIKES = 5  # different URLs that fail in a row before the site counts as down
LONG_DELAY = 300.0  # rereading robots.txt does not restart a delay above this
LONGEST_SLEEP = 30.0  # before asking again: the time of day moves on while a laptop sleeps, and timers do not
MARGIN = 0.001  # so that a gap still looks long enough in a log of whole milliseconds
_LEAST_PROBE_PAUSE = 0.05  # a back-off of 0 would never double
_LONGEST_PROBE_PAUSE = 3600.0  # with POLITE_MAX_WAIT=inf, a site that comes back is noticed


@dataclass(frozen=True, slots=True)
class Limits:
    """The user's side of the pace."""

    delay: float = 2.0
    per_site: int = 1
    backoff: float = 5.0
    max_wait: float = 300.0
    places: int = 6  # for the sites of one server; 0 is no limit
    site_delays: Mapping[str, float] = field(default_factory=dict)  # from DOWNLOAD_SLOTS

    def delay_of(self, site: str) -> float:
        return self.site_delays.get(site, self.delay)

    def for_site(self, site: str) -> "Limits":
        if site not in self.site_delays:
            return self
        return replace(self, delay=self.site_delays[site])


class PaceRule(StrEnum):
    """What a request waits for."""

    DOWNLOAD_DELAY = auto()
    CRAWL_DELAY = auto()
    REQUEST_RATE = auto()
    PUBLISHED_TERMS = auto()
    VISIT_TIME = auto()
    AUTOTHROTTLE = auto()
    BACKOFF = auto()
    RETRY_AFTER = auto()
    RATE_LIMIT = auto()
    SITE_DOWN = auto()
    ROBOTS_REREAD = auto()
    BUSY = auto()  # the answer to the site's last request
    SERVER = auto()  # a place among the sites that share it
    ANOTHER_CRAWL = auto()
    REQUEST_CAP = auto()


_NEVER_TOO_LONG = (PaceRule.DOWNLOAD_DELAY, PaceRule.PUBLISHED_TERMS, PaceRule.AUTOTHROTTLE)


class Turn(NamedTuple):
    """`wait` is 0 when the request may go, and infinite until something else happens."""

    wait: float
    rule: PaceRule
    gap: float = 0.0  # required since the last answer, by `rule`
    stated: float = 0.0  # the same without AutoThrottle and pauses
    hold: Failure | None = None  # set when the wait is not worth sitting out


@dataclass(slots=True, eq=False)
class SiteClock:
    """One site's pace. `now` is monotonic seconds; `wall` is Unix time, for the time of day."""

    site: str
    limits: Limits
    paces: dict[str, StatedPace] = field(default_factory=dict)  # by origin; only those that state something
    in_flight: int = 0
    last_end: float = -inf
    last_reread: float = -inf
    throttle: float = 0.0
    paused_until: float = -inf
    pause_rule: PaceRule = PaceRule.BACKOFF
    strikes: set[str] = field(default_factory=set)
    probes: int = 0
    down: Failure | None = None
    least_delay: float = field(init=False)  # whatever its robots.txt says

    def __post_init__(self) -> None:
        self.least_delay = max(self.limits.delay, terms_for(self.site).delay)

    def state(self, origin: str, pace: StatedPace) -> None:
        """Note what one of the site's robots.txt files says."""
        if pace.longest or pace.timed:
            self.paces[origin] = pace
        else:
            self.paces.pop(origin, None)

    def stated(self, wall: float) -> tuple[float, PaceRule]:
        """The longest of DOWNLOAD_DELAY and the site's own delays, and its name."""
        gap = self.least_delay
        rule = PaceRule.DOWNLOAD_DELAY
        if gap > self.limits.delay:
            rule = PaceRule.PUBLISHED_TERMS
        for pace in self.paces.values():
            when = datetime.fromtimestamp(wall, UTC)
            delay = pace.delay_at(when)
            if delay > gap:
                gap = delay
                rule = PaceRule(pace.rule_at(when))
        return gap, rule

    def turn(self, now: float, wall: float, *, robots: bool = False, promised: int = 0) -> Turn:
        """Whether a request may go now. `promised` counts the site's requests that are about to ask the same."""
        if self.down:
            return Turn(inf, PaceRule.SITE_DOWN, hold=self.down)
        stated, rule = self.stated(wall)
        at_once = self.limits.per_site
        if stated or self.strikes:
            at_once = 1
        if max(self.in_flight, promised) >= at_once:
            return Turn(inf, PaceRule.BUSY)

        gap = stated
        if self.throttle > gap:
            gap = self.throttle
            rule = PaceRule.AUTOTHROTTLE
        due = self.last_end + gap
        if self.last_reread > self.last_end:
            stated = self.least_delay
            gap = max(due - self.last_reread, stated)
            due = self.last_reread + gap
            rule = PaceRule.ROBOTS_REREAD
        if self.paused_until > due:
            due = self.paused_until
            gap = due - max(self.last_end, self.last_reread)
            rule = self.pause_rule
        wait = 0.0
        if gap:
            wait = max(due - now + MARGIN, 0.0)

        closed = self._closed_for(wall + wait)
        if closed and not robots:
            wait += closed
            rule = PaceRule.VISIT_TIME
        if wait <= self.limits.max_wait + MARGIN or rule in _NEVER_TOO_LONG:
            return Turn(wait, rule, gap, stated)
        return Turn(wait, rule, hold=_too_long_a_wait(rule, until=wall + min(wait, 1e9)))

    def _closed_for(self, wall: float) -> float:
        timed = [pace for pace in self.paces.values() if pace.timed]
        if not timed:
            return 0.0
        when = datetime.fromtimestamp(min(wall, 1e11), UTC)
        return max(pace.opens_in(when) for pace in timed)

    def answered(self, now: float, wall: float, *, reread: bool = False) -> None:
        """An answer ended, or the attempt to get one did."""
        self.in_flight -= 1
        if reread and self.stated(wall)[0] > LONG_DELAY:
            self.last_reread = now
        else:
            self.last_end = max(self.last_end, now)

    def pause(self, until: float, rule: PaceRule) -> None:
        """A pause only ever grows."""
        if until > self.paused_until:
            self.paused_until = until
            self.pause_rule = rule

    def back_off(self, now: float, attempt: int) -> None:
        self.pause(now + self.limits.backoff * 2 ** min(attempt - 1, 30), PaceRule.BACKOFF)

    def strike(self, now: float, url: str, failure: Failure) -> None:
        """A failure that speaks of the whole site."""
        if len(self.strikes) < STRIKES:
            self.strikes.add(url)
        if len(self.strikes) < STRIKES:
            return
        pause = max(self.limits.backoff, _LEAST_PROBE_PAUSE) * 2 ** min(self.probes, 30)
        self.probes += 1
        if pause > self.limits.max_wait:
            self.down = Failure(Reason.SITE_DOWN, f"{STRIKES} or more URLs in a row failed; the last: {failure}")
        else:
            self.pause(now + min(pause, _LONGEST_PROBE_PAUSE), PaceRule.SITE_DOWN)

    def recover(self) -> None:
        self.strikes.clear()
        self.probes = 0


def _too_long_a_wait(rule: PaceRule, until: float) -> Failure:
    detail = f"{rule}: not before {datetime.fromtimestamp(until, UTC):%Y-%m-%d %H:%M:%S} UTC"
    if rule is PaceRule.VISIT_TIME:
        return Failure(Reason.VISIT_TIME, detail)
    return Failure(Reason.LONG_WAIT, detail)
