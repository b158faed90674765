"""Due-site scheduling for other people's spiders, which keep Scrapy's scheduler, dupefilter and JOBDIR."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.pqueues import DownloaderAwarePriorityQueue, QueueProtocol

from politespiders.core.backlog import Backlog
from politespiders.core.parts import part
from politespiders.politeness.pacer import Pacer
from politespiders.scheduler.due_sites import DueSites


class DueSitePriorityQueue(DownloaderAwarePriorityQueue):
    """Scrapy's queue for each site, stored as Scrapy stores it. Only the choice of site is ours."""

    def __init__(
        self,
        crawler: Crawler,
        downstream_queue_cls: type[QueueProtocol],
        key: str,
        slot_startprios: dict[str, Iterable[int]] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(crawler, downstream_queue_cls, key, slot_startprios, **options)
        self._pacer = part(crawler, Pacer)
        self._sizes: Counter[str] = part(crawler, Backlog).add_queue()
        self._total = 0
        is_on_disk = bool(key)
        self._due_sites = DueSites.from_crawler(crawler, _BySite(self), keeps=is_on_disk)
        for site, queue in self.pqueues.items():
            self._count(site, len(queue))
            self._due_sites.add(site)

    def _count(self, site: str, more: int) -> None:
        self._sizes[site] += more
        self._total += more

    def push(self, request: Request) -> None:
        site = self._pacer.name_of(request.url)
        if site not in self.pqueues:
            self.pqueues[site] = self.pqfactory(site)
        self.pqueues[site].push(request)
        self.changed = True
        self._count(site, 1)
        self._due_sites.add(site)

    def pop_of(self, site: str) -> Request:
        queue = self.pqueues[site]
        request = queue.pop()
        assert request
        self.changed |= queue.changed
        self._count(site, -1)
        if not self._sizes[site]:
            del self._sizes[site]
            self.pqueues.pop(site).close()
        return request

    def pop(self) -> Request | None:
        return self._due_sites.next_request()

    def peek(self) -> Request | None:
        raise NotImplementedError("which request is next depends on the time")

    def next_priority(self) -> int | None:
        """None makes the scheduler ask both its queues, either of which may have a site that is due."""
        return None

    def __len__(self) -> int:
        """0 once only sites on hold remain, which lets the run end."""
        if not self._due_sites.active:
            return 0
        return max(self._total, 1)


class _BySite:
    """Scrapy's `peek` takes no site."""

    def __init__(self, queue: DueSitePriorityQueue) -> None:
        self._queue = queue

    def peek(self, site: str) -> Request | None:
        if site not in self._queue.pqueues:
            return None
        return self._queue.pqueues[site].peek()

    def take(self, site: str) -> Request:
        return self._queue.pop_of(site)
