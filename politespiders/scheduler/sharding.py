"""How workers on one collection share its sites. This only spreads the work; the leases keep the pace.

A worker fetches only the sites that it has claimed, and parts with one only when all that it took from it is settled.
So no page is fetched twice while all workers live.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple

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
    waiting: dict[str, int] | None  # URLs by site, without sites that are set aside; None if they were not counted
    rows: int = 0  # that were counted


@dataclass(slots=True)
class Share:
    """How a transaction has changed this worker's sites."""

    gained: set[str] = field(default_factory=set)
    lost: set[str] = field(default_factory=set)
    surplus: set[str] = field(default_factory=set)  # to hand over, once their requests are settled
    elsewhere: bool = False  # whether other workers have, or will have, something to do


class Team:
    """On SQLite, a team of one that owns every site. `count` and `divide` may run in a thread, and change nothing."""

    def __init__(self, collection: Collection, queue: Queue, run: int) -> None:
        self.leaving: set[str] = set()  # still claimed, but served no more
        self._collection = collection
        self._db, self._spider = queue.db, queue.spider
        self._queue = queue
        self._run = run
        self._claimed: set[str] = set()
        self._renounced: set[str] = set()
        self._workers: list[int] = []
        self._looked = self._next_look = self._next_count = time.monotonic()
        self._lenient_until = 0.0
        self._elsewhere = False

    def owns(self, site: str) -> bool:
        return not self._db.shared or (site in self._claimed and site not in self.leaving)

    def due(self) -> bool:
        return self._db.shared and time.monotonic() >= self._next_look

    def may_count(self) -> bool:
        """Counting the queue is dear, and an idle worker would do it without end while others are busy."""
        return not self._elsewhere or time.monotonic() >= max(self._next_count, self._next_look)

    def _was_cut_off(self) -> bool:
        return time.monotonic() - self._looked > LIFE / 2

    def count(self, thorough: bool) -> Census | None:
        """See who is working and, unless we know that already, what waits. This needs no transaction."""
        if not (self._db.shared and (thorough or self.due())):
            return None
        workers = sorted({self._run, *self._collection.live_runs(self._spider)})
        unsure = workers != self._workers or self._was_cut_off() or self._looked < self._lenient_until
        if not (thorough or unsure or (len(workers) > 1 and time.monotonic() >= self._next_count)):
            return Census(workers, None)
        held, waiting = sites.held(self._db), self._queue.waiting()
        return Census(workers, {site: waiting[site] for site in waiting if site not in held}, sum(waiting.values()))

    def divide(self, census: Census | None, found: Iterable[str], parting: Sequence[str]) -> Share:
        """Inside a transaction: release the `parting` sites, and claim our part of those that have work."""
        db, spider, me = self._db, self._spider, self._run
        if not db.shared:
            return Share()
        claims.release(db, spider, me, parting)
        if not census or census.waiting is None:
            new = [site for site in found if site not in self._claimed] if len(self._workers) < 2 else []
            return Share(claims.claim(db, spider, me, new), set(parting))

        if not self._was_cut_off() and time.monotonic() >= self._lenient_until:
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
        now, size = time.monotonic(), len(census.workers)
        if self._was_cut_off():
            self._lenient_until = now + _TIME_TO_RETURN
        self._workers, self._looked = census.workers, now
        self._next_look = now + min(max(_LOOK_EVERY, size / _LOOKS_A_SECOND), _LOOK_AT_LEAST_EVERY)
        if census.waiting is not None:
            self._next_count, self._elsewhere = now + census.rows * size / _ROWS_A_SECOND, share.elsewhere

    def renounce(self, aside: Iterable[str]) -> list[str]:
        """An idle worker leaves the sites that it has set aside to the others, who would else wait for it."""
        ours = [site for site in aside if self.owns(site)]
        self._renounced.update(ours)
        self.leaving.update(ours)
        return ours
