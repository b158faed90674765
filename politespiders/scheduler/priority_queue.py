"""Due-site scheduling for other people's spiders, which keep Scrapy's scheduler, dupefilter and JOBDIR."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.pqueues import DownloaderAwarePriorityQueue, QueueProtocol

from politespiders.core.state import Run
from politespiders.scheduler.due_sites import Rota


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
        self._run = Run.of(crawler)
        self._rota = Rota(self._run, _Lanes(self), keeps=bool(key))  # only a queue on disk has a key
        self.sizes = Counter({lane: len(queue) for lane, queue in self.pqueues.items()})
        self._run.tally["queued"] += self.sizes.total()
        self._run.backlogs.append(self.sizes)
        for lane in self.pqueues:
            self._rota.add(lane)

    def push(self, request: Request) -> None:
        lane = self._run.pacer.site(request.url).site
        if lane not in self.pqueues:
            self.pqueues[lane] = self.pqfactory(lane)
        self.pqueues[lane].push(request)
        self.changed = True
        self.sizes[lane] += 1
        self._run.tally["queued"] += 1
        self._rota.add(lane)

    def take(self, lane: str) -> Request:
        queue = self.pqueues[lane]
        request = queue.pop()
        assert request
        self.changed |= queue.changed
        self.sizes[lane] -= 1
        self._run.tally["queued"] -= 1
        if not self.sizes[lane]:
            del self.sizes[lane]
            self.pqueues.pop(lane).close()
        return request

    def pop(self) -> Request | None:
        return self._rota.next()

    def peek(self) -> Request | None:
        raise NotImplementedError("which request is next depends on the time")

    def next_priority(self) -> int | None:
        """None makes the scheduler ask both its queues, either of which may have a site that is due."""
        return None

    def __len__(self) -> int:
        """0 once only sites that are set aside remain, which lets the run end."""
        return max(self._run.tally["queued"], 1) if self._rota.active else 0


class _Lanes:
    def __init__(self, queue: DueSitePriorityQueue) -> None:
        self._queues = queue.pqueues
        self.take = queue.take

    def peek(self, lane: str) -> Request | None:
        return self._queues[lane].peek() if lane in self._queues else None
