"""The few places that the sites of one server share, and the line for them."""

from collections import OrderedDict
from dataclasses import dataclass
from math import inf

from politespiders.policy.pace import MARGIN

RESERVED_FOR = 0.5  # seconds in which a site must use the place that it has been given


@dataclass(slots=True)
class _Place:
    reserved_until: float
    rests_until: float = -inf
    in_flight: int = 0

    @property
    def free_at(self) -> float:
        if self.in_flight:
            return inf
        return max(self.reserved_until, self.rests_until)


class Places:
    """Sites take turns, but one that would end last even with a place of its own does not wait for the others.

    `now` is monotonic seconds.
    """

    __slots__ = ("_count", "_delay", "_held", "_line", "_load", "_missed", "_queued")

    def __init__(self, count: int, delay: float) -> None:
        self._count = count
        self._delay = delay
        self._held: dict[str, _Place] = {}
        self._line: OrderedDict[str, None] = OrderedDict()
        self._missed: set[str] = set()  # given a place, and have not used it
        self._queued: dict[str, int] = {}  # the URLs of each site that has a place or waits for one
        self._load = 0  # their sum

    @property
    def next_change(self) -> float:
        """When `hand_on` next has something to do, unless an answer comes first."""
        if not self._line:
            return inf
        if len(self._held) < self._count:
            return -inf
        return min(place.free_at for place in self._held.values())

    def has_in_line(self, site: str) -> bool:
        return site in self._line

    def claim(self, site: str, now: float, queued: int, gap: float) -> bool:
        """For a site that is due, with so many URLs to go at such a gap. Without a place, it has joined the line."""
        if not self._line:
            self._free(now)
        self._load += queued - self._queued.get(site, 0)
        self._queued[site] = queued
        place = self._held.get(site)
        if place and now < place.free_at:
            place.reserved_until = now + RESERVED_FOR
            return True
        if not self._line and len(self._held) < self._count:
            self._held[site] = _Place(now + RESERVED_FOR)
            return True
        self._line[site] = None
        if site in self._missed or self._ends_last(site, gap):
            self._line.move_to_end(site, last=False)
        return False

    def send(self, site: str) -> None:
        place = self._held[site]
        place.in_flight += 1
        place.reserved_until = -inf
        self._missed.discard(site)

    def answered(self, site: str, now: float, gap: float) -> None:
        place = self._held[site]
        place.in_flight -= 1
        rests_until = now + self._delay + MARGIN if self._delay else now
        place.rests_until = max(place.rests_until, rests_until)
        if self._line and gap <= self._delay and self._queued[site] > 1 and self._ends_last(site, gap):
            place.reserved_until = rests_until + RESERVED_FOR

    def hand_on(self, now: float) -> list[str]:
        """Give the free places to the first in line. Returns those sites."""
        self._free(now)
        given = []
        while self._line and len(self._held) < self._count:
            site, _ = self._line.popitem(last=False)
            self._held[site] = _Place(now + RESERVED_FOR)
            self._missed.add(site)
            given.append(site)
        return given

    def _free(self, now: float) -> None:
        for site in [site for site, place in self._held.items() if place.free_at <= now]:
            del self._held[site]
            if site not in self._line:
                self._load -= self._queued.pop(site)

    def _ends_last(self, site: str, gap: float) -> bool:
        """Whether it would, after a wait at the back of the line."""
        return self._queued[site] * gap * self._count > (self._load - len(self._line)) * self._delay
