"""Keeps this crawl's hold on the sites that it paces, and hands a site on when another crawl waits for it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf

from politespiders.core.ticker import Ticker
from politespiders.policy.pace import Clock
from politespiders.policy.stated_pace import StatedPace
from politespiders.store.clocks import Clocks, Reading
from politespiders.store.collection import LIFE
from politespiders.store.database import StoreError, Unavailable

logger = logging.getLogger(__name__)
_RENEW_EVERY = 2.0
_TRUSTED_FOR = LIFE - 2  # we stop before anyone else may start
_DELAY_BINDS_FOR = 86400.0  # as long as the robots.txt that stated it
_LONG_AGO = -1e9


@dataclass(slots=True, eq=False)
class Site(Clock):
    """A site's clock in this crawl."""

    part_of: "Site | None" = None  # the domain, if this is the clock of one of its hosts
    leased: bool = False
    tenure: int = 0  # how often the lease has been gained
    keep_until: float = 0.0  # whoever gains a site gets one request out of it
    stated_until: float = 0.0
    promised: int = 0  # requests that a scheduler has handed out
    waiting: int = 0  # requests in the gate
    origins_read: set[str] = field(default_factory=set)
    watchers: list[Callable[[], object]] = field(default_factory=list)  # each is called once, at the next change

    def changed(self) -> None:
        watchers, self.watchers = self.watchers, []
        for watcher in watchers:
            watcher()
        if self.part_of:
            self.part_of.changed()

    def read(self, origin: str, pace: StatedPace, age: float) -> None:
        self.origins_read.add(origin)
        self.state(origin, pace)
        if pace.longest:
            self.stated_until = max(self.stated_until, time.monotonic() + max(_DELAY_BINDS_FOR, pace.longest) - age)

    def reading(self, now: float) -> Reading:
        delay, origin = max(((pace.longest, origin) for origin, pace in self.paces.items()), default=(0.0, ""))
        last_end = now if self.in_flight else max(self.last_end, self.last_reread - delay + self.limits.delay)
        pause, rule = self.paused_until, self.pause_rule
        if self.throttle > self.limits.delay and last_end + self.throttle > pause:
            pause, rule = last_end + self.throttle, "autothrottle"
        until = max(self.stated_until, last_end + delay)
        return Reading(max(last_end, _LONG_AGO), max(pause, _LONG_AGO), rule, delay, origin, max(until, 0)).shifted(
            -now
        )

    def adopt(self, reading: Reading, now: float) -> None:
        reading = reading.shifted(now)
        if reading.last_end > now - 1e8:
            self.last_end = max(self.last_end, min(reading.last_end, now))
        if reading.paused_until > now:
            self.pause(reading.paused_until, reading.pause_rule)
        # Until we have read that robots.txt ourselves, we go by what the last crawl read in it.
        fresh = max(reading.delay_until, reading.last_end + reading.delay) > now
        if fresh and reading.delay and reading.delay_origin not in self.origins_read:
            self.state(reading.delay_origin, StatedPace(crawl_delay=reading.delay))
            self.stated_until = max(self.stated_until, reading.delay_until)


class Leases:
    def __init__(
        self, clocks: Clocks, settle: Callable[[], Awaitable[None]], fail: Callable[[Exception], None]
    ) -> None:
        """`settle` commits the crawl's results, so that a site's rows are in order when it changes hands."""
        self.clock_error: float | None = None  # a shared database's clock, less ours
        self._clocks = clocks
        self._settle = settle
        self._held: dict[str, Site] = {}
        self._wanted: dict[Site, float] = {}  # since when
        self._asked_for: set[Site] = set()  # by another crawl
        self._unsaved: set[Site] = set()
        self._stalled: set[Site] = set()  # held, while our life sign was overdue
        self._renewed = (-inf, -inf)  # by both clocks: the monotonic one stands still while a laptop sleeps
        self._unbroken_since = inf
        self._away_since: float | None = None
        self._warned = False
        self._ticker = Ticker(self._sync, 0.1, fail)

    def _age(self, now: float) -> float:
        return max(now - self._renewed[0], abs(time.time() - self._renewed[1]))

    def holds(self, site: Site, now: float) -> bool:
        """Whether a request may go now. If not, the site's watchers hear when to ask again."""
        if not site.leased:
            if site not in self._wanted and site.site not in self._held:
                self._wanted[site] = now
                self._ticker.hurry()
            return False
        # Without its server a worker could not store the answer either.
        if self._age(now) > _TRUSTED_FOR or (self._away_since and self._clocks.db.shared):
            self._stalled.add(site)
            return False
        return site not in self._asked_for or now < site.keep_until

    def lapsed_since(self, moment: float) -> bool:
        """For a request that passed the gate at that moment: connecting takes time, and a process can be frozen."""
        return moment < self._unbroken_since or self._age(time.monotonic()) > _TRUSTED_FOR

    def waited(self, site: Site, now: float) -> float:
        """For how long another crawl has kept the site from us."""
        return now - self._wanted.get(site, now)

    def save(self, site: Site) -> None:
        """A longer delay or a pause must outlive a kill."""
        self._unsaved.add(site)
        self._ticker.hurry()

    async def _sync(self) -> None:
        try:
            await self._exchange()
        except Unavailable as error:
            now = time.monotonic()
            self._away_since = self._away_since or now
            self._wanted = dict.fromkeys(self._wanted, now)  # this wait is not for another crawl
            if now - self._away_since > _RENEW_EVERY and not (self._warned or self._clocks.db.shared):
                self._warned = True
                logger.warning("Waiting for the sites' clocks (%s). Has another crawl been suspended?", error)
            await asyncio.sleep(0.2)

    async def _exchange(self) -> None:
        clocks = self._clocks
        leaving = await self._to_hand_on(await clocks.db.call(clocks.asked_for))
        now, wall = time.monotonic(), time.time()
        if not (leaving or self._wanted or self._unsaved or self._away_since or self._age(now) > _RENEW_EVERY):
            return
        lapsed = self._age(now) > _TRUSTED_FOR
        saving = {site for site in self._unsaved if site.site in self._held}
        readings = {site.site: site.reading(now) for site in saving}
        waited = {site.site: now - since for site, since in self._wanted.items()}

        def work() -> tuple[set[str] | None, dict[str, Reading]]:
            kept = None if clocks.renew() and not lapsed else clocks.mine()
            clocks.save(readings)
            clocks.release(leaving)
            if clocks.db.shared:
                self._compare_clocks()
            return kept, clocks.acquire(waited) if waited else {}

        self._unsaved.clear()
        try:
            kept, gained = await clocks.db.commit(work, give_up=lambda error: True)
        except Unavailable:
            self._unsaved |= saving
            raise
        if kept is not None:
            self._unbroken_since = time.monotonic()
        self._renewed, self._away_since = (now, wall), None
        self._apply([*leaving, *(self._held.keys() - kept if kept is not None else ())], gained)

    def _compare_clocks(self) -> None:
        before, theirs, after = time.time(), self._clocks.db.now(), time.time()
        if abs(after - before) < 0.5:
            self.clock_error = theirs - after

    async def _to_hand_on(self, asked_for: list[str]) -> list[str]:
        now, wanted = time.monotonic(), {site.site for site in self._wanted} if asked_for else ()
        leaving = [name for name, site in self._held.items() if not site.leased] if self._unsaved else []
        before, self._asked_for = self._asked_for, {self._held[name] for name in asked_for if name in self._held}
        for spared in before - self._asked_for:  # the other crawl has gone
            spared.changed()
        for name in asked_for:
            if site := self._held.get(name):
                # The short rest lets the last answer reach its callback.
                if site.leased and not site.in_flight and now > max(site.keep_until, site.last_end + 0.03):
                    site.leased = False
                    self._unsaved.add(site)
                    leaving.append(name)
            elif name not in wanted:  # it came to us after we had lost interest
                leaving.append(name)
        if leaving:
            await self._settle()
        return leaving

    def _apply(self, lost: list[str], gained: dict[str, Reading]) -> None:
        now = time.monotonic()
        changed, self._stalled = self._stalled, set()
        for name in lost:
            if site := self._held.pop(name, None):
                site.leased = False
                self._asked_for.discard(site)
                changed.add(site)
        for site in list(self._wanted):
            if reading := gained.get(site.site):
                del self._wanted[site]
                self._held[site.site] = site
                site.leased = True
                site.tenure += 1
                site.adopt(reading, now)
                if site.paces or site.paused_until > now + max(reading.paused_until, 0):
                    self.save(site)
                turn = site.turn(now, time.time() + (self.clock_error or 0), robots=True)
                site.keep_until = 0.0 if turn.hold or turn.wait == inf else now + turn.wait + 1
            changed.add(site)  # if it is still another's, to see whether the wait has grown too long
        for site in changed:
            site.changed()

    async def close(self) -> None:
        self._clocks.db.impatient = True
        await self._ticker.stop()
        now = time.monotonic()
        readings = {name: site.reading(now) for name, site in self._held.items()}

        def work() -> None:
            self._clocks.save(readings)
            self._clocks.leave()

        with suppress(StoreError):  # the next crawl takes us for killed, and waits a full delay
            await self._clocks.db.commit(work, give_up=lambda error: True)
        self._clocks.close()
