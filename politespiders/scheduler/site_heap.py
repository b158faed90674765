"""Sites in the order in which they are due."""

from heapq import heappop, heappush
from itertools import count
from math import inf


class SiteHeap:
    def __init__(self) -> None:
        self._heap: list[tuple[float, int, str]] = []
        self._due: dict[str, float] = {}  # which of a site's entries counts
        self._order = count()

    @property
    def next_due(self) -> float:
        """No site is due before this."""
        if not self._heap:
            return inf
        return self._heap[0][0]

    def push(self, site: str, due: float) -> None:
        """Of two times for one site the earlier holds."""
        if due < self._due.get(site, inf):
            self._due[site] = due
            heappush(self._heap, (due, next(self._order), site))

    def pop_due(self, now: float) -> str | None:
        while self.next_due <= now:
            due, _, site = heappop(self._heap)
            if self._due.get(site) == due:
                del self._due[site]
                return site
        return None
