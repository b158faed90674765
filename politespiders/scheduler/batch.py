"""The frontier's share of one commit: outcomes go in, and lanes are refilled."""

from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING

from politespiders.scheduler.sharding import Census, Share
from politespiders.store.refills import next_tasks

if TYPE_CHECKING:
    from politespiders.scheduler.frontier import Frontier

_MOST_REFILLS = 300  # of hungry lanes, in one transaction


class Sync:
    """`read` and `write` may run in a thread, and more than once. So only `apply` changes the frontier."""

    def __init__(self, frontier: "Frontier", last_look: bool) -> None:
        """A `last_look` finds out whether anything is left, as the frontier has nothing to do."""
        self._frontier = frontier
        self._lanes, self._queue, self._team = frontier.lanes, frontier.queue, frontier.team
        self._last_look = last_look
        self._outcomes, frontier.outcomes = frontier.outcomes, []
        self._settling = Counter(outcome.task.site for outcome in self._outcomes)
        self._hungry = list(islice(self._lanes.hungry, _MOST_REFILLS))
        self._added, self._best_rank = self._queue.added, self._queue.best_rank  # by other jobs, since the last sync
        self._parting = [site for site in self._team.leaving if not self._lanes[site].taken]
        self._census: Census | None = None

    def read(self) -> None:
        self._census = self._team.count(self._last_look)

    def write(self) -> None:
        frontier, queue = self._frontier, self._queue
        queue.added, queue.best_rank = self._added.copy(), self._best_rank.copy()
        self._done = queue.settle(self._outcomes, frontier.run.pacer.wall())
        frontier.owner.record(self._done)
        if frontier.budget:
            frontier.budget.uncommitted.clear()  # of a try that was rolled back
            if self._last_look:
                frontier.budget.admit()
        self._read_ahead()
        self._share = self._team.divide(self._census, queue.added, self._parting)
        self._found, queue.added, queue.best_rank = queue.added, Counter(), {}

    def _read_ahead(self) -> None:
        lanes, queue, budget = self._lanes, self._queue, self._frontier.budget
        by_site = budget if budget and not budget.in_all else None  # a site is let in deeper when it runs dry
        sites = [*self._hungry, *filter(self._outdated, queue.added), *(self._settling if by_site else ())]
        self._most = {site: lanes[site].ahead + len(lanes[site].taken) for site in sites if self._team.owns(site)}
        self._tasks = next_tasks(queue, self._most)
        if by_site:
            dry = {site: most for site, most in self._most.items() if not self._tasks[site]}
            for site in dry:
                by_site.admit(site)
            self._tasks |= next_tasks(queue, dry)

    def _outdated(self, site: str) -> bool:
        lane = self._lanes.get(site)
        return bool(lane and (self._queue.rationed or lane.would_prefer(self._queue.best_rank.get(site, 0))))

    def apply(self) -> None:
        frontier, lanes = self._frontier, self._lanes
        for outcome in self._outcomes:
            lanes[outcome.task.site].taken.discard(outcome.task.id)
        if frontier.budget:
            frontier.budget.committed()
        frontier.run.tally.update(outcome.state for outcome in self._done if outcome.state != "queued")
        frontier.backlog.update(self._found)
        frontier.backlog.subtract(self._settling)
        for site in self._hungry:
            del lanes.hungry[site]
        for site, tasks in self._tasks.items():
            lanes.refill(site, tasks, more=len(tasks) == self._most[site])
        self._take_up(self._share)
        for site in self._found:
            if site not in self._tasks and self._team.owns(site):
                lanes.expect(site)
        frontier.synced(may_end=self._last_look and (frontier.run.pacer.capped or not self._share.elsewhere))

    def _take_up(self, share: Share) -> None:
        """Follow what other workers have found, taken or left."""
        lanes, backlog = self._lanes, self._frontier.backlog
        self._team.adopt(self._census, share)
        for site in share.gained:
            if site in lanes:  # another worker may have had it since we read ahead
                lanes[site].clear()
            lanes.expect(site)
        for site in share.surplus:
            lanes[site].clear()
        if self._census and (waiting := self._census.waiting) is not None:
            backlog.clear()
            backlog.update(waiting)
            for site in filter(self._team.owns, waiting):
                if waiting[site] > len(lanes[site].taken) + self._settling[site]:
                    lanes.expect(site)
        if self._last_look and share.elsewhere:
            for site in self._team.renounce(lanes.rota.aside):
                lanes[site].clear()
