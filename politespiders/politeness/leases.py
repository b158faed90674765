"""Leases the sites that this crawl paces, and hands a site on when another crawl waits for it."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import inf
from typing import NamedTuple, Self

from scrapy.crawler import Crawler

from politespiders.core.clock import Clock
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.core.ticker import Ticker
from politespiders.core.writer import Writer
from politespiders.politeness.site import Site
from politespiders.store.clocks import Clocks, SavedClock
from politespiders.store.collection import LIFE
from politespiders.store.database import StoreError, Unavailable

logger = logging.getLogger(__name__)
_LOOK_EVERY = 0.1
_RENEW_EVERY = 2.0
_TRUSTED_FOR = LIFE - 2  # we stop before anyone else may start
_REST_BEFORE_HANDING_ON = 0.03  # lets the last answer reach its callback


class _Renewal(NamedTuple):
    kept: set[str] | None  # our sites, if we may have lost some
    gained: dict[str, SavedClock]


class Leases:
    def __init__(self, writer: Writer, clock: Clock, on_error: Callable[[Exception], None]) -> None:
        self._writer = writer
        self._clock = clock
        self._ticker = Ticker(self._keep_up, _LOOK_EVERY, clock, on_error)
        self._ours: dict[str, Site] = {}
        self._wanted: dict[Site, float] = {}  # since when
        self._asked_for: set[Site] = set()  # by another crawl
        self._unsaved: set[Site] = set()
        self._stalled: set[Site] = set()  # ours, while our life sign was overdue
        self._renewed = -inf
        self._renewed_by_system = -inf  # as the monotonic clock stands still while a laptop sleeps
        self._unbroken_since = inf
        self._away_since: float | None = None
        self._warned = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(part(crawler, Writer), part(crawler, Clock), part(crawler, RunState).fail)

    def open(self, store: Clocks) -> None:
        self._store = store
        self._ticker.start()

    def _age(self, now: float) -> float:
        """Of our last life sign."""
        return max(now - self._renewed, abs(self._clock.system() - self._renewed_by_system))

    def may_send(self, site: Site, now: float) -> bool:
        """If not, the site's next change says when to ask again."""
        if not site.leased:
            if site not in self._wanted and site.site not in self._ours:
                self._wanted[site] = now
                self._ticker.hurry()
            return False
        # Without its server a worker could not store the answer either.
        server_is_away = self._away_since is not None and self._store.db.shared
        if self._age(now) > _TRUSTED_FOR or server_is_away:
            self._stalled.add(site)
            return False
        return site not in self._asked_for or now < site.keep_until

    def lapsed_since(self, moment: float) -> bool:
        """For a request that got its turn at that moment: connecting takes time, and a process can be frozen."""
        return moment < self._unbroken_since or self._age(self._clock.monotonic()) > _TRUSTED_FOR

    def waited(self, site: Site, now: float) -> float:
        """For how long another crawl has kept the site from us."""
        return now - self._wanted.get(site, now)

    def save(self, site: Site) -> None:
        """A longer delay or a pause must outlive a kill."""
        self._unsaved.add(site)
        self._ticker.hurry()

    async def _keep_up(self) -> None:
        try:
            await self._synchronize()
        except Unavailable as error:
            self._note_absence(error)
            await asyncio.sleep(0.2)

    def _note_absence(self, error: Unavailable) -> None:
        now = self._clock.monotonic()
        if self._away_since is None:
            self._away_since = now
        self._wanted = dict.fromkeys(self._wanted, now)  # this wait is not for another crawl
        if now - self._away_since > _RENEW_EVERY and not self._warned and not self._store.db.shared:
            self._warned = True
            logger.warning("Waiting for the sites' clocks (%s). Has another crawl been suspended?", error)

    async def _synchronize(self) -> None:
        leaving = self._choose_leaving(await self._store.db.call(self._store.asked_for))
        if leaving:  # so that a site's rows are in order when it changes hands
            await self._writer.flush()
        now = self._clock.monotonic()
        system_time = self._clock.system()
        renewal_is_due = self._away_since is not None or self._age(now) > _RENEW_EVERY
        if not (leaving or self._wanted or self._unsaved or renewal_is_due):
            return
        renewal = await self._renew(leaving, now)
        lost = set(leaving)
        if renewal.kept is not None:
            self._unbroken_since = self._clock.monotonic()
            lost |= self._ours.keys() - renewal.kept
        self._renewed = now
        self._renewed_by_system = system_time
        self._away_since = None
        self._apply(lost, renewal.gained)

    async def _renew(self, leaving: list[str], now: float) -> _Renewal:
        store = self._store
        lapsed = self._age(now) > _TRUSTED_FOR
        saving = {site for site in self._unsaved if site.site in self._ours}
        saved = {site.site: site.saved(now) for site in saving}
        waited = {site.site: now - since for site, since in self._wanted.items()}

        def write() -> _Renewal:
            kept = None
            if not store.renew() or lapsed:
                kept = store.mine()
            store.save(saved)
            store.release(leaving)
            if store.db.shared:  # this machine's clock may have been set
                self._clock.correct(store.db.now, tolerance=1)
            return _Renewal(kept, store.acquire(waited))

        self._unsaved.clear()
        try:
            return await store.db.commit(write, give_up=lambda error: True)
        except Unavailable:
            self._unsaved |= saving
            raise

    def _choose_leaving(self, asked_for: list[str]) -> list[str]:
        """The sites to hand on now."""
        self._note_asked_for(asked_for)
        leaving = []
        if self._unsaved:  # then the last try may have failed
            leaving = [name for name, site in self._ours.items() if not site.leased]
        now = self._clock.monotonic()
        for site in self._asked_for:
            is_done = now > max(site.keep_until, site.last_end + _REST_BEFORE_HANDING_ON)
            if site.leased and not site.in_flight and is_done:
                site.leased = False
                self._unsaved.add(site)
                leaving.append(site.site)
        not_ours = set(asked_for).difference(self._ours)
        if not_ours:  # it came to us after we had lost interest
            leaving += not_ours.difference(site.site for site in self._wanted)
        return leaving

    def _note_asked_for(self, names: list[str]) -> None:
        before = self._asked_for
        self._asked_for = {self._ours[name] for name in names if name in self._ours}
        for spared in before - self._asked_for:  # the other crawl has gone
            spared.changed()

    def _apply(self, lost: Iterable[str], gained: dict[str, SavedClock]) -> None:
        changed = self._stalled
        self._stalled = set()
        for name in lost:
            site = self._ours.pop(name, None)
            if site:
                site.leased = False
                self._asked_for.discard(site)
                changed.add(site)
        for site in list(self._wanted):
            if site.site in gained:
                self._take_over(site, gained[site.site])
            changed.add(site)  # if it is still another's, to see whether the wait has grown too long
        for site in changed:
            site.changed()

    def _take_over(self, site: Site, saved: SavedClock) -> None:
        now = self._clock.monotonic()
        del self._wanted[site]
        self._ours[site.site] = site
        site.leased = True
        site.adopt(saved, now)
        if site.paces or site.paused_until > now + max(saved.paused_until, 0):
            self.save(site)
        turn = site.turn(now, self._clock.wall(), robots=True)
        site.keep_until = 0.0
        if not turn.hold and turn.wait < inf:
            site.keep_until = now + turn.wait + 1

    async def close(self) -> None:
        self._store.db.stop_waiting()
        await self._ticker.stop()
        now = self._clock.monotonic()
        saved = {name: site.saved(now) for name, site in self._ours.items()}

        def write() -> None:
            self._store.save(saved)
            self._store.leave()

        with suppress(StoreError):  # the next crawl takes us for killed, and waits a full delay
            await self._store.db.commit(write, give_up=lambda error: True)
        self._store.close()
