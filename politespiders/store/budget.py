"""`max_urls_per_host` and `top_n`: at each depth, a run takes only the most linked-to URLs."""

import heapq
from collections import Counter, defaultdict

from politespiders.policy.urls import host_of
from politespiders.store.queue import Queue

_WAITING = "spider = ? AND state = 'deferred' AND reason = 'budget'"


class Budget:
    """URLs wait as `deferred` until what is shallower has been read, so that their links are counted by then.

    With `top_n` that is true of all sites together; without it, each site goes at its own speed.
    """

    def __init__(self, queue: Queue, per_host: int, in_all: int) -> None:
        self.queue = queue
        self.per_host = per_host or in_all
        self.in_all = in_all
        self._taken: Counter[tuple[int, str]] = Counter()  # by depth and host; "" stands for all hosts
        self._uncommitted: Counter[tuple[int, str]] = Counter()  # the same, in the transaction under way

    def begin_transaction(self) -> None:
        """The last one may have been rolled back."""
        self._uncommitted.clear()

    def committed(self) -> None:
        self._taken.update(self._uncommitted)
        self._uncommitted.clear()

    def _used(self, depth: int, host: str) -> int:
        return self._taken[depth, host] + self._uncommitted[depth, host]

    def begin(self) -> list[str]:
        """Make the whole queue wait. Returns the sites that have something in it."""
        db = self.queue.db
        spider = self.queue.spider
        db.run(
            "UPDATE urls SET state = 'deferred', reason = 'budget'"
            " WHERE spider = ? AND state = 'queued' AND rank >= 0 AND purpose <> 'sitemap'",
            spider,
        )
        return [site for (site,) in db.run(f"SELECT DISTINCT site FROM urls WHERE {_WAITING}", spider)]

    def admit(self, site: str | None = None) -> None:
        """Queue the best URLs of the shallowest depth that still has room."""
        where = _WAITING
        params = [self.queue.spider]
        if site:
            where += " AND site = ?"
            params.append(site)
        for (depth,) in self.queue.db.run(f"SELECT DISTINCT depth FROM urls WHERE {where} ORDER BY 1", *params):
            room = self.in_all - self._used(depth, "") if self.in_all else None
            if room == 0:
                continue
            by_host: defaultdict[str, list[tuple[int, int, str, bytes]]] = defaultdict(list)
            sql = f"SELECT id, key, url, inlinks FROM urls WHERE {where} AND depth = ? AND id > ?"
            for rows in self.queue.db.pages(sql, *params, depth, size=50_000):
                for row_id, key, url, inlinks in rows:
                    host = host_of(url).removeprefix("www.")
                    heapq.heappush(by_host[host], (inlinks, -row_id, host, key))
                    if len(by_host[host]) > self.per_host - self._used(depth, host):
                        heapq.heappop(by_host[host])
            best = sorted((entry for heap in by_host.values() for entry in heap), reverse=True)[:room]
            if best:
                self._uncommitted.update((depth, host) for _, _, host, _ in best)
                self._uncommitted[depth, ""] += len(best)
                self.queue.requeue([key for *_, key in best])
                return
