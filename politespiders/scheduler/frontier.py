"""The built-in spiders' scheduler. URLs wait in the database; only each site's next few are in memory."""

import time
from collections import Counter
from functools import partial
from typing import Protocol, Self

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from twisted.python.failure import Failure as Fault

from politespiders import _compat
from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.scheduler.batch import Sync
from politespiders.scheduler.buffers import Lanes
from politespiders.scheduler.sharding import Team
from politespiders.store import reopen
from politespiders.store.budget import Budget
from politespiders.store.queue import Outcome, Queue, Task

_SHORT_DELAY = 0.5  # a site this quick would notice the wait for the next commit


class Owner(Protocol):
    """The spider's side."""

    def request_for(self, task: Task) -> Request: ...

    def record(self, outcomes: list[Outcome]) -> None:
        """Store what else follows from these outcomes, in their transaction."""

    def held_outcomes(self) -> list[Outcome]:
        """Those that were held back until their items had passed the pipelines, and now have."""


class Frontier(BaseScheduler):
    supports_skip_dupefilter_once = True

    def __init__(self, run: Run) -> None:
        self.run = run
        self.lanes = Lanes(run)
        self.backlog: Counter[str] = Counter()
        self.outcomes: list[Outcome] = []  # for the next commit
        self._started = self._committing = False
        self._exhausted = False  # the last look at the whole queue found nothing more
        run.backlogs.append(self.backlog)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Run.of(crawler))

    def open(self, spider: Spider) -> None:
        """The spider starts us, once it has filled the queue."""

    def start(self, owner: Owner, queue: Queue, budget: Budget | None, waiting: dict[str, int]) -> None:
        self.owner, self.queue, self.budget = owner, queue, budget
        self.team = Team(self.run.collection, queue, self.run.journal.run)
        self.lanes.request_for, self.lanes.owns = self._request_for, self.team.owns
        self._started = True
        self.backlog.update(waiting)
        for site in filter(self.team.owns, waiting):
            self.lanes.expect(site)
        self.run.journal.draft = self._draft
        self.run.robots.on_wait_over.append(self._ask_again)
        self.run.journal.hurry()

    def _request_for(self, task: Task) -> Request:
        request, crawler = self.owner.request_for(task), self.run.crawler
        if _compat.has_receivers(crawler, signals.request_scheduled):
            results = crawler.signals.send_catch_log(
                signals.request_scheduled, request=request, spider=crawler.spider, dont_log=IgnoreRequest
            )
            if any(isinstance(result, Fault) and isinstance(result.value, IgnoreRequest) for _, result in results):
                request.meta[keys.IGNORED] = True
        return request

    def _ask_again(self, site: str) -> None:
        """The site's URLs failed because its robots.txt told us to wait, and the wait is over."""
        if not self.run.stopping:
            self.run.journal.later(partial(reopen.without_robots, self.queue, site))

    def _collect(self) -> None:
        for outcome in self.owner.held_outcomes():
            self.finish(outcome)

    def close(self, reason: str) -> None:
        if self._started:
            self._collect()
            for name in ("statements", "round_trips", "seconds_writing"):
                self.run.crawler.stats.set_value(f"polite/database/{name}", getattr(self.queue.db, name))

    def has_pending_requests(self) -> bool:
        return self._started and (self._has_work() or self._committing or not self._exhausted)

    def _has_work(self) -> bool:
        return bool(self.lanes.busy or self.outcomes or self.queue.added)

    def _is_idle(self) -> bool:
        scraping = self.run.crawler.engine.scraper.slot
        return not (self._has_work() or self.lanes.rota.out or (scraping and scraping.active))

    def enqueue_request(self, request: Request) -> bool:
        """Retries come back this way, and go first."""
        request.meta.pop("skip_dupefilter_once", None)
        if exchange := request.meta.pop(keys.EXCHANGE, None):
            self.run.journal.log(exchange)
        task = request.meta.get(keys.TASK)
        self.lanes.put_first(task.site if task else self.run.pacer.site(request.url).site, request)
        return True

    def next_request(self) -> Request | None:
        if not self._started:
            return None
        self._collect()
        request = self.lanes.next()
        if not request and not self._committing and self._wants_last_look():
            self.run.journal.hurry()
        return request

    def finish(self, outcome: Outcome) -> None:
        """The URL becomes done in the transaction that stores its results and its links."""
        self.outcomes.append(outcome)
        self._exhausted = False
        if outcome.exchange:
            self.run.journal.log(outcome.exchange)
        # The site's next URL may be among these links.
        if outcome.target or self.lanes[outcome.task.site].dry:
            clock = self.run.pacer.sites.get(outcome.task.site)
            if self.run.config.cache != "off" or not clock or clock.stated(time.time())[0] < _SHORT_DELAY:
                self.run.journal.hurry()

    def _wants_last_look(self) -> bool:
        return not self._exhausted and self._is_idle() and self.team.may_count()

    def _draft(self) -> Sync | None:
        self._collect()
        last_look = self._wants_last_look()
        if not (self.outcomes or self.lanes.hungry or self.queue.added or last_look or self.team.due()):
            return None
        self._committing = True
        return Sync(self, last_look)

    def synced(self, may_end: bool) -> None:
        """The commit is done, and the lanes are up to date."""
        self._committing = False
        self._exhausted = (self._exhausted or may_end) and not self._has_work()
        if self.lanes.hungry:
            self.run.journal.hurry()
        self.lanes.rota.wake()
