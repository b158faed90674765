"""A built-in spider's queue at work: URLs leave the database as requests, and return to it as outcomes."""

from collections import OrderedDict
from typing import Protocol, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.signals import request_scheduled
from twisted.python.failure import Failure as Fault

from politespiders import _compat, signals
from politespiders.config import CacheMode, Config
from politespiders.core.backlog import Backlog
from politespiders.core.clock import Clock
from politespiders.core.context import context_of
from politespiders.core.large_answers import LargeAnswers
from politespiders.core.parts import part
from politespiders.core.writer import Writer
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.request_log import RequestLog
from politespiders.scheduler.batch import BatchOrder, BatchResult, QueueBatch
from politespiders.scheduler.buffers import Buffers
from politespiders.scheduler.due_sites import DueSites
from politespiders.scheduler.sharding import Sharding
from politespiders.store.budget import Budget
from politespiders.store.queue import Queue
from politespiders.store.rows import Outcome, Task

_SHORT_DELAY = 0.5  # a site this quick would notice the wait for the next commit
_MOST_REFILLS = 300  # in one transaction


class QueueSpider(Protocol):
    """What the frontier needs of its spider. `spiders.base.PoliteSpider` says what each means."""

    queue: Queue
    budget: Budget | None

    def request_for(self, task: Task) -> Request: ...

    def passed_over(self, task: Task) -> Outcome | None: ...

    def record(self, outcomes: list[Outcome]) -> None: ...

    def outcomes_from_pipelines(self) -> list[Outcome]: ...


class Frontier:
    def __init__(
        self,
        crawler: Crawler,
        spider: QueueSpider,
        uses_cache: bool,
        writer: Writer,
        pacer: Pacer,
        log: RequestLog,
        large_answers: LargeAnswers,
        backlog: Backlog,
        clock: Clock,
    ) -> None:
        self._crawler = crawler
        self._spider = spider
        self._queue = spider.queue
        self._uses_cache = uses_cache
        self._writer = writer
        self._pacer = pacer
        self._log = log
        self._large_answers = large_answers
        self._waiting = backlog.add_queue()
        self._clock = clock
        self._sharding = Sharding(writer.collection, spider.queue, writer.run, clock)
        self._buffers = Buffers(self._build)
        # With the cache on, a site on hold may still have hits, so all its URLs are tried.
        self._due_sites = DueSites.from_crawler(crawler, self, keeps=not uses_cache)
        self._not_begun: OrderedDict[str, None] = OrderedDict()  # sites
        self._outcomes: list[Outcome] = []  # for the next commit
        self._committing = False
        self._exhausted = False  # the last look at the whole queue found nothing more

    @classmethod
    def from_crawler(cls, crawler: Crawler, spider: QueueSpider) -> Self:
        """Once the run is open."""
        return cls(
            crawler,
            spider,
            part(crawler, Config).cache is not CacheMode.OFF,
            part(crawler, Writer),
            part(crawler, Pacer),
            part(crawler, RequestLog),
            part(crawler, LargeAnswers),
            part(crawler, Backlog),
            part(crawler, Clock),
        )

    def start(self, waiting: dict[str, int]) -> None:
        """With how many URLs each site has in the queue."""
        self._waiting.update(waiting)
        for site in filter(self._sharding.owns, waiting):
            self._expect(site)
        self._writer.add_contributor(self)
        self._writer.hurry()

    # Requests out, and outcomes in.

    @property
    def is_pending(self) -> bool:
        return self._has_work() or self._committing or not self._exhausted

    def next_request(self) -> Request | None:
        self.collect_from_pipelines()
        while self._not_begun and self._has_room_for_site():
            site, _ = self._not_begun.popitem(last=False)
            self._due_sites.add(site)
        request = self._due_sites.next_request()
        if not request and not self._committing and self._wants_last_look():
            self._writer.hurry()
        return request

    def put_first(self, request: Request) -> None:
        task = context_of(request).task
        if task:
            site = task.site
            self._log.release(task)
            self._large_answers.release(task)
        else:
            site = self._pacer.name_of(request.url)
        self._buffers.put_first(site, request)
        self._due_sites.add(site)

    def finish(self, outcome: Outcome) -> None:
        """The URL becomes done in the transaction that stores its results and its links."""
        self._outcomes.append(outcome)
        self._exhausted = False
        self._log.release(outcome.task)
        if outcome.task in self._large_answers or self._is_waited_for(outcome):
            self._writer.hurry()

    def collect_from_pipelines(self) -> None:
        for outcome in self._spider.outcomes_from_pipelines():
            self.finish(outcome)

    def _is_waited_for(self, outcome: Outcome) -> bool:
        """Whether its site's next URL may depend on it, and could be asked for before the next commit."""
        if not outcome.target and not outcome.is_urgent and not self._buffers.is_exhausted(outcome.task.site):
            return False
        site = self._pacer.sites.get(outcome.task.site)
        if self._uses_cache or not site:
            return True
        delay, _ = site.stated(self._clock.wall())
        return delay < _SHORT_DELAY

    def _has_room_for_site(self) -> bool:
        """Under a cap, sites come in few at a time, or a test run would spend it all on robots.txt files."""
        if self._pacer.cap is None or self._pacer.capped:
            return True
        return 2 * (len(self._due_sites.active) + self._buffers.wanting) < self._pacer.cap

    def _has_work(self) -> bool:
        sites_have_work = self._due_sites.active or self._buffers.wanting or self._not_begun
        return bool(sites_have_work or self._outcomes or self._queue.has_arrivals)

    def _wants_last_look(self) -> bool:
        if self._exhausted or self._has_work() or self._due_sites.handed_out:
            return False
        scraping = self._crawler.engine.scraper.slot
        return not (scraping and scraping.active) and self._sharding.may_count()

    def _expect(self, site: str) -> None:
        if site not in self._buffers:
            self._not_begun[site] = None
        self._buffers.expect(site)
        self._offer_site(site)

    def _offer_site(self, site: str) -> None:
        if site not in self._not_begun:
            self._due_sites.add(site)

    def _build(self, task: Task) -> Request:
        request = self._spider.request_for(task)
        if _compat.has_receivers(self._crawler, request_scheduled):
            results = self._crawler.signals.send_catch_log(
                request_scheduled, request=request, spider=self._crawler.spider, dont_log=IgnoreRequest
            )
            errors = [result.value for _, result in results if isinstance(result, Fault)]
            context_of(request).is_ignored = any(isinstance(error, IgnoreRequest) for error in errors)
        return request

    # As the queues of `DueSites`.

    def peek(self, site: str) -> Request | None:
        if not self._sharding.owns(site):
            self._buffers.clear(site)
        request = self._buffers.peek(site)
        while request and self._passes_over(request):
            request = self._buffers.peek(site)
        if not request and self._buffers.wanting:
            self._writer.hurry()
        return request

    def _passes_over(self, request: Request) -> bool:
        """A URL is judged until the moment that it leaves, as by then its site has taught more."""
        task = context_of(request).task
        outcome = task and not request.meta.get("retry_times") and self._spider.passed_over(task)
        if not outcome:
            return False
        self._buffers.take(outcome.task.site)
        self.finish(outcome)
        return True

    def take(self, site: str) -> Request:
        return self._buffers.take(site)

    # As a contributor to the writer's commits.

    def next_batch(self) -> QueueBatch | None:
        self.collect_from_pipelines()
        last_look = self._wants_last_look()
        has_news = self._outcomes or self._buffers.wanting or self._queue.has_arrivals
        if not (has_news or last_look or self._sharding.is_due()):
            return None
        order = BatchOrder(
            outcomes=self._outcomes,
            time=self._clock.wall(),
            wanting=self._buffers.first_wanting(_MOST_REFILLS),
            parting=[site for site in self._sharding.leaving if not self._buffers.unsettled(site)],
            arrivals=self._queue.take_arrivals(),
            last_look=last_look,
        )
        self._outcomes = []
        self._committing = True
        return QueueBatch(order, self._queue, self._spider.budget, self._spider.record, self._buffers, self._sharding)

    def committed(self, batch: QueueBatch) -> None:
        order = batch.order
        result = batch.result
        for outcome in order.outcomes:
            self._buffers.settle(outcome.task)
            self._large_answers.release(outcome.task)
        if self._spider.budget:
            self._spider.budget.committed()
        self._waiting.update(result.arrivals)
        self._waiting.subtract(order.settling)
        self._refill(order, result)
        self._follow_other_workers(order, result)
        for site in result.arrivals:
            if site not in result.refills and self._sharding.owns(site):
                self._expect(site)
        self._committing = False
        if order.last_look and (self._pacer.capped or not result.share.elsewhere):
            self._exhausted = True
        if self._has_work():
            self._exhausted = False
        if result.stored:
            self._crawler.signals.send_catch_log(signals.urls_settled, outcomes=result.stored)
        if self._buffers.wanting:
            self._writer.hurry()
        self._due_sites.wake_engine()

    def _refill(self, order: BatchOrder, result: BatchResult) -> None:
        self._buffers.stop_wanting(order.wanting)
        for site, refill in result.refills.items():
            self._buffers.refill(site, refill.tasks, refill.may_have_more)
            if not self._buffers.is_exhausted(site):
                self._offer_site(site)

    def _follow_other_workers(self, order: BatchOrder, result: BatchResult) -> None:
        """Take up what they have found or left, and give up what is theirs."""
        self._sharding.adopt(result.census, result.share)
        for site in result.share.gained:
            if site in self._buffers:  # another worker may have had it since we read ahead
                self._buffers.clear(site)
            self._expect(site)
        for site in result.share.surplus:
            self._buffers.clear(site)
        if result.census and result.census.waiting is not None:
            self._waiting.clear()
            self._waiting.update(result.census.waiting)
            settling = order.settling
            for site in filter(self._sharding.owns, result.census.waiting):
                if self._waiting[site] > self._buffers.unsettled(site) + settling[site]:
                    self._expect(site)
        if order.last_look and result.share.elsewhere:
            for site in self._sharding.renounce(self._due_sites.on_hold):
                self._buffers.clear(site)
