"""A site's clock in this crawl, and how it passes to and from other crawls."""

from collections.abc import Callable
from dataclasses import dataclass, field

from politespiders.policy.pace import PaceRule, SiteClock
from politespiders.policy.stated_pace import StatedPace
from politespiders.store.clocks import SavedClock

_DELAY_BINDS_FOR = 86400.0  # as long as the robots.txt that stated it
_LONG_AGO = -1e9  # stands for never, which a database cannot hold
_NEVER_BEFORE = -1e8
# Marks a stored pause that does not bind a crawl with a key. Older crawls share the store: they know this name,
# never give it to a pause themselves, and obey it like any other.
_KEYLESS_PAUSE = PaceRule.REQUEST_RATE


@dataclass(slots=True, eq=False)
class Site(SiteClock):
    part_of: "Site | None" = None  # the domain, if this is the clock of one of its hosts
    server: str = ""  # where it last asked for a place
    has_key: bool | None = None  # whether this crawl sends it an API key; None if we cannot tell
    keyless_until: float = _LONG_AGO  # when the allowance for requests without a key is renewed
    leased: bool = False
    keep_until: float = 0.0  # whoever gains a site gets one request out of it
    stated_until: float = 0.0
    promised: int = 0  # requests that a scheduler has handed out
    waiting: int = 0  # requests that wait for their turn in the downloader
    _origins_read: set[str] = field(default_factory=set)
    _watchers: list[Callable[[], object]] = field(default_factory=list)

    def at_next_change(self, watcher: Callable[[], object]) -> None:
        self._watchers.append(watcher)

    def changed(self) -> None:
        watchers = self._watchers
        self._watchers = []
        for watcher in watchers:
            watcher()
        if self.part_of:
            self.part_of.changed()

    def obey(self, origin: str, pace: StatedPace, fetched: float) -> None:
        """One of its robots.txt files, which was `fetched` at that time on the monotonic clock."""
        self._origins_read.add(origin)
        self.state(origin, pace)
        if pace.longest:
            self.stated_until = max(self.stated_until, fetched + max(_DELAY_BINDS_FOR, pace.longest))

    def saved(self, now: float) -> SavedClock:
        """With its times counted from now."""
        delay, origin = max(((pace.longest, origin) for origin, pace in self.paces.items()), default=(0.0, ""))
        last_end = max(self.last_end, self.last_reread - delay + self.limits.delay)
        if self.in_flight:
            last_end = now
        paused_until, pause_rule = self._pause_to_save(now)
        if self.throttle > self.limits.delay and last_end + self.throttle > paused_until:
            paused_until = last_end + self.throttle
            pause_rule = PaceRule.AUTOTHROTTLE
        saved = SavedClock(
            last_end=max(last_end, _LONG_AGO),
            paused_until=max(paused_until, _LONG_AGO),
            pause_rule=pause_rule,
            delay=delay,
            delay_origin=origin,
            delay_until=max(self.stated_until, last_end + delay, 0),
        )
        return saved.shifted(-now)

    def _pause_to_save(self, now: float) -> tuple[float, PaceRule]:
        """A stored clock has room for one. A pause that binds a crawl with a key comes first."""
        binds_all = self.paused_until > now and (self.has_key or self.paused_until > self.keyless_until)
        if self.keyless_until > now and not binds_all:
            return self.keyless_until, _KEYLESS_PAUSE
        return self.paused_until, self.pause_rule

    def adopt(self, saved: SavedClock, now: float) -> None:
        """Go on from where the last crawl left it."""
        saved = saved.shifted(now)
        if saved.last_end > now + _NEVER_BEFORE:
            self.last_end = max(self.last_end, min(saved.last_end, now))
        if saved.paused_until > now:
            self._adopt_pause(saved.paused_until, PaceRule(saved.pause_rule))
        # Until we have read that robots.txt ourselves, we go by what the last crawl read in it.
        still_binds = max(saved.delay_until, saved.last_end + saved.delay) > now
        if still_binds and saved.delay and saved.delay_origin not in self._origins_read:
            self.state(saved.delay_origin, StatedPace(crawl_delay=saved.delay))
            self.stated_until = max(self.stated_until, saved.delay_until)

    def _adopt_pause(self, until: float, rule: PaceRule) -> None:
        if rule is not _KEYLESS_PAUSE:
            self.pause(until, rule)
            return
        self.keyless_until = max(self.keyless_until, until)
        if not self.has_key:
            self.pause(until, PaceRule.RATE_LIMIT)
