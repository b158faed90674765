"""How workers on one collection share its sites. This only spreads the work; the leases keep the pace.

A worker fetches only the sites that it has claimed, and parts with one only when all that it took from it is settled.
So no page is fetched twice while all workers live.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple

from politespiders.core.clock import Clock
from politespiders.store import claims, sites
from politespiders.store.collection import LIFE, Collection
from politespiders.store.queue import Queue

_LOOK_EVERY = 0.5
_LOOK_AT_LEAST_EVERY = 2.0
_LOOKS_A_SECOND = 50  # of all workers together
_ROWS_A_SECOND = 500_000  # that all workers together count: about a tenth of what a server can
_TIME_TO_RETURN = 3.0  # for the others, when the database has been away


class Census(NamedTuple):
    workers: list[int]
    waiting: dict[str, int] | None  # URLs by site, without sites on hold; None if they were not counted
    rows: int = 0  # that were counted


@dataclass(slots=True)
class Share:
    """How a transaction has changed this worker's sites."""

    gained: set[str] = field(default_factory=set)
    lost: set[str] = field(default_factory=set)
    surplus: set[str] = field(default_factory=set)  # to hand over, once their requests are settled
    elsewhere: bool = False  # whether other workers have, or will have, something to do


class Sharding:
    """On SQLite the one worker owns every site. `count` and `divide` may run in a thread, and change nothing."""

    def __init__(self, collection: Collection, queue: Queue, run: int, clock: Clock) -> None:
        self.leaving: set[str] = set()  # still claimed, but served no more
        self._collection = collection
        self._db = queue.db
        self._spider = queue.spider
        self._clock = clock
        self._queue = queue
        self._run = run
        self._claimed: set[str] = set()
        self._renounced: set[str] = set()
        self._workers: list[int] = []
        self._looked = clock.monotonic()
        self._next_look = self._looked
        self._next_count = self._looked
        self._lenient_until = 0.0
        self._elsewhere = False

    def owns(self, site: str) -> bool:
        return not self._db.shared or (site in self._claimed and site not in self.leaving)

    def is_due(self) -> bool:
        return self._db.shared and self._clock.monotonic() >= self._next_look

    def may_count(self) -> bool:
        """Counting the queue is dear, and an idle worker would do it without end while others are busy."""
        return not self._elsewhere or self._clock.monotonic() >= max(self._next_count, self._next_look)

    def _was_cut_off(self) -> bool:
        return self._clock.monotonic() - self._looked > LIFE / 2

    def count(self, thorough: bool) -> Census | None:
        """See who is working and, unless we know that already, what waits. This needs no transaction."""
        if not (self._db.shared and (thorough or self.is_due())):
            return None
        workers = sorted({self._run, *self._collection.live_runs(self._spider)})
        unsure = workers != self._workers or self._was_cut_off() or self._looked < self._lenient_until
        if not (thorough or unsure or (len(workers) > 1 and self._clock.monotonic() >= self._next_count)):
            return Census(workers, None)
        on_hold = sites.on_hold(self._db)
        waiting = self._queue.waiting()
        return Census(workers, {site: waiting[site] for site in waiting if site not in on_hold}, sum(waiting.values()))

    def divide(self, census: Census | None, found: Iterable[str], parting: Sequence[str]) -> Share:
        """Inside a transaction: release the `parting` sites, and claim our part of those that have work."""
        db = self._db
        spider = self._spider
        me = self._run
        if not db.shared:
            return Share()
        claims.release(db, spider, me, parting)
        if not census or census.waiting is None:
            new = []
            if len(self._workers) < 2:
                new = [site for site in found if site not in self._claimed]
            return Share(claims.claim(db, spider, me, new), set(parting))

        if not self._was_cut_off() and self._clock.monotonic() >= self._lenient_until:
            claims.void_dead(db, spider)
        holders = claims.holders(db, spider)
        wanted = [site for site in census.waiting | dict.fromkeys(found, 0) if site not in self._renounced]
        fair = ceil(len(wanted) / len(census.workers))
        kept = [site for site in wanted if holders.get(site) == me and site not in self.leaving]
        free = [site for site in wanted if site not in holders]
        gained = claims.claim(db, spider, me, free[: max(fair - len(kept), 0)])
        lost = {site for site in self._claimed if holders.get(site) != me}
        return Share(gained, lost, set(kept[fair:]), elsewhere=len(wanted) > len(kept) + len(gained))

    def adopt(self, census: Census | None, share: Share) -> None:
        """Once the transaction is committed."""
        self._claimed -= share.lost
        self._claimed |= share.gained
        self.leaving -= share.lost
        self.leaving |= share.surplus
        if not census:
            return
        now = self._clock.monotonic()
        size = len(census.workers)
        if self._was_cut_off():
            self._lenient_until = now + _TIME_TO_RETURN
        self._workers = census.workers
        self._looked = now
        self._next_look = now + min(max(_LOOK_EVERY, size / _LOOKS_A_SECOND), _LOOK_AT_LEAST_EVERY)
        if census.waiting is not None:
            self._next_count = now + census.rows * size / _ROWS_A_SECOND
            self._elsewhere = share.elsewhere

    def renounce(self, on_hold: Iterable[str]) -> list[str]:
        """An idle worker leaves the sites that it has put on hold to the others, who would else wait for it."""
        ours = [site for site in on_hold if self.owns(site)]
        self._renounced.update(ours)
        self.leaving.update(ours)
        return ours
