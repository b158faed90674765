"""Sites in the order in which they are due. Of those that are, the one that can least afford to wait goes first."""

from heapq import heappop, heappush
from itertools import count
from math import inf

_SLACK = 0.1  # of the wait that a site has behind it


class SiteHeap:
    def __init__(self) -> None:
        self._waiting: list[tuple[float, int, float, str]] = []  # by when they are due
        self._ready: list[tuple[float, int, float, str]] = []  # by when they should have gone
        self._due: dict[str, float] = {}  # which of a site's entries counts
        self._order = count()

    @property
    def next_due(self) -> float:
        """No site is due before this."""
        if self._ready:
            return -inf
        if not self._waiting:
            return inf
        return self._waiting[0][0]

    def push(self, site: str, due: float, wait: float = 0.0) -> None:
        """It is due after such a `wait`. Of two times for one site the earlier holds."""
        if due < self._due.get(site, inf):
            self._due[site] = due
            heappush(self._waiting, (due, next(self._order), due + _SLACK * wait, site))

    def pop_due(self, now: float) -> str | None:
        while self._waiting and self._waiting[0][0] <= now:
            due, order, deadline, site = heappop(self._waiting)
            heappush(self._ready, (deadline, order, due, site))
        while self._ready:
            _, _, due, site = heappop(self._ready)
            if self._due.get(site) == due:
                del self._due[site]
                return site
        return None
