"""The frontier's share of one transaction: outcomes go in, and the sites' next URLs come out."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from politespiders.scheduler.buffers import Buffers
from politespiders.scheduler.sharding import Census, Sharding, Share
from politespiders.store.budget import Budget
from politespiders.store.queue import Arrivals, Queue
from politespiders.store.rows import Outcome, Task


class BatchOrder(NamedTuple):
    outcomes: list[Outcome]
    time: float
    wanting: list[str]  # sites whose buffers have run out
    parting: list[str]  # sites to leave to other workers
    arrivals: Arrivals  # through the writer's jobs, since the last batch
    last_look: bool  # find out whether anything is left, as the frontier has nothing to do

    @property
    def settling(self) -> Counter[str]:
        return Counter(outcome.task.site for outcome in self.outcomes)


class Refill(NamedTuple):
    tasks: list[Task]
    may_have_more: bool


class BatchResult(NamedTuple):
    stored: list[Outcome]  # without those that another worker stored first
    arrivals: Counter[str]
    refills: dict[str, Refill]
    census: Census | None
    share: Share


class QueueBatch:
    """It may run in a thread, and more than once. So it changes only the database, and leaves a result."""

    result: BatchResult

    def __init__(
        self,
        order: BatchOrder,
        queue: Queue,
        budget: Budget | None,
        record: Callable[[list[Outcome]], None],
        buffers: Buffers,
        sharding: Sharding,
    ) -> None:
        """`record` stores what else follows from the outcomes."""
        self.order = order
        self._queue = queue
        self._budget = budget
        self._record = record
        self._buffers = buffers
        self._sharding = sharding
        self._census: Census | None = None

    def read(self) -> None:
        self._census = self._sharding.count(thorough=self.order.last_look)

    def write(self) -> None:
        queue = self._queue
        queue.take_arrivals()  # those of a try that was rolled back
        stored = queue.settle(self.order.outcomes, self.order.time)
        self._record(stored)
        if self._budget:
            self._budget.begin_transaction()
            if self.order.last_look:
                self._budget.admit()
        arrivals = queue.take_arrivals()
        arrivals.extend(self.order.arrivals)
        refills = self._read_ahead(arrivals)
        arrivals.extend(queue.take_arrivals())
        share = self._sharding.divide(self._census, arrivals.counts, self.order.parting)
        self.result = BatchResult(stored, arrivals.counts, refills, self._census, share)

    def _read_ahead(self, arrivals: Arrivals) -> dict[str, Refill]:
        sites = self.order.wanting + [site for site, rank in arrivals.best_rank.items() if self._outdates(site, rank)]
        by_site = self._budget is not None and not self._budget.in_all
        if by_site:
            sites += self.order.settling
        sizes = {site: self._buffers.refill_size(site) for site in sites if self._sharding.owns(site)}
        tasks = self._queue.next_tasks(sizes)
        if self._budget and by_site:  # a site is let in deeper when it has nothing left
            exhausted = {site: size for site, size in sizes.items() if not tasks[site]}
            for site in exhausted:
                self._budget.admit(site)
            tasks |= self._queue.next_tasks(exhausted)
        return {site: Refill(tasks[site], len(tasks[site]) == size) for site, size in sizes.items()}

    def _outdates(self, site: str, rank: int) -> bool:
        """Whether a new URL of this rank changes what the site's buffer should have."""
        return site in self._buffers and (self._queue.rationed or self._buffers.would_prefer(site, rank))
