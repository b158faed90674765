"""Which stored robots.txt was in force at a time."""

from bisect import bisect_right, insort
from collections import defaultdict
from functools import lru_cache
from math import inf
from typing import NamedTuple

from politespiders.policy.robots import RobotsRules
from politespiders.store import history
from politespiders.store.database import Database

_LIFETIME = 86400.0  # by RFC 9309
_MOST_PARSED = 20_000


class Copy(NamedTuple):
    fetched_at: float
    id: int
    is_readable: bool
    size: int


class RobotsCopies:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._copies: defaultdict[str, list[Copy]] = defaultdict(list)  # by origin, the oldest first
        self._origins: defaultdict[str, set[str]] = defaultdict(set)  # by site
        self._parsed = lru_cache(maxsize=_MOST_PARSED)(self._parse)
        self._no_rules = RobotsRules.parse(b"", "")
        for number, site, origin, fetched_at, is_readable, size in history.robots_dates(db):
            insort(self._copies[origin], Copy(fetched_at, number, bool(is_readable), size))
            self._origins[site].add(origin)

    def origins_of(self, site: str) -> set[str]:
        return self._origins[site]

    def in_force(self, origin: str, time: float) -> Copy | None:
        """The latest. One that could not be read does not end the day for which an earlier one holds."""
        copies = self._copies[origin]
        if len(copies) == 1 and copies[0].fetched_at <= time:
            return copies[0]
        count = bisect_right(copies, (time, inf))
        for number in reversed(range(count)):
            if copies[number].fetched_at < time - _LIFETIME:
                break
            if copies[number].is_readable:
                return copies[number]
        return copies[count - 1] if count else None

    def rules(self, copy: Copy, token: str) -> RobotsRules:
        return self._parsed(copy.id, token) if copy.size else self._no_rules

    def _parse(self, number: int, token: str) -> RobotsRules:
        return RobotsRules.parse(history.robots_body(self._db, number), token)
