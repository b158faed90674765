"""What the built-in spiders share: URLs come from the collection's queue, and each ends in an outcome."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Sequence
from functools import partial
from typing import Any

from scrapy import Request, Spider
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure as Fault

from politespiders import signals
from politespiders.core.console import Console
from politespiders.core.context import RequestContext, context_of, context_of_answer
from politespiders.core.large_answers import LargeAnswers
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.core.writer import Writer
from politespiders.crawling.arguments import Arguments
from politespiders.crawling.long_queues import long_queue_notice
from politespiders.crawling.pipeline_results import PipelineResults, changes_items
from politespiders.crawling.verdict import Verdict
from politespiders.exceptions import Stopped
from politespiders.http.addresses import Addresses
from politespiders.http.failures import count_failure, named_failure
from politespiders.http.headers import take_login
from politespiders.http.redirects import Redirects
from politespiders.http.referer import Referer
from politespiders.policy.errors import InputError
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.purpose import Purpose
from politespiders.policy.redirects import RedirectChain
from politespiders.policy.result_mask import ResultMask
from politespiders.policy.urls import origin_of
from politespiders.politeness.bare_domains import BareDomains
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.request_log import RequestLog
from politespiders.politeness.robots import Robots
from politespiders.scheduler.collection_scheduler import CollectionScheduler
from politespiders.scheduler.frontier import Frontier
from politespiders.store import reopen, sites
from politespiders.store.budget import Budget
from politespiders.store.queue import Queue
from politespiders.store.rows import Outcome, Result, Task, UrlState

_LIKE_AN_EXPIRED_LINK = (Reason.FORBIDDEN, Reason.NOT_FOUND, Reason.CLIENT_ERROR, Reason.INVALID_CONTENT)


class PoliteSpider(Spider):
    """A subclass needs `prepare`, `request_for` and `read`. Its methods are called in this order.

    Once a run:    `check`, `prepare`, and then `first_items` while the crawl goes on.
    For each URL:  `request_for` and `passed_over`; then `read`, `respelled` or `unanswered`; then `results_of`
                   if the user has pipelines, or else `later_items`; and `record` when its outcome is committed.
    """

    arguments: tuple[str, ...] = ()  # the names that it takes
    needs_collection: str | None = None  # what to say if there is none, as the arguments alone give nothing to do
    rationed = False  # whether `prepare` will set a budget
    budget: Budget | None = None

    def __init__(self, **given: object) -> None:
        super().__init__()
        self.args = Arguments.of(given)
        self.logins: dict[str, dict[str, str | bytes]] = {}  # headers by origin, which are never stored
        self.mask = ResultMask()
        self.retried = 0  # failures of earlier runs that this one has queued again

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        """These spiders cannot run without the add-on, even where ADDONS has been overridden."""
        super().update_settings(settings)
        addons = settings.getdict("ADDONS")
        if not any("politespiders." in str(addon) and order is not None for addon, order in addons.items()):
            settings.set("ADDONS", addons | {"politespiders.Addon": 0}, settings.maxpriority() + 1)

    # What a spider supplies.

    def check(self) -> None:
        """Read the arguments, before there is a folder. Raises InputError."""
        self.args.check_names(self.name, self.arguments, self.takes)
        self.retry = self.args.reasons("retry")

    def takes(self, name: str) -> bool:
        """Whether it takes an argument that `arguments` does not list."""
        return False

    async def prepare(self, first: bool) -> None:
        """Fill the queue. A worker that joins others is not `first`, and changes nothing that they rely on."""
        raise NotImplementedError

    async def first_items(self) -> AsyncIterator[Any]:
        """Work that runs beside the crawl, and the items that need no request."""
        return
        yield

    def request_for(self, task: Task) -> Request:
        """Built with `self.request`, when the URL is its site's next."""
        raise NotImplementedError

    def passed_over(self, task: Task) -> Outcome | None:
        """Its outcome, if the URL is not worth its request after all. It is asked until the request leaves."""
        return None

    async def read(self, task: Task, response: Response) -> Verdict:
        """For an answer of any status, after its retries. If it is a failure, the request's context has that."""
        raise NotImplementedError

    def respelled(self, task: Task, url: str, failure: Failure) -> Outcome:
        """A bare domain has failed under the spelling that we guessed, and answers at `url`."""
        return Outcome(task, UrlState.QUEUED, target=url)

    async def unanswered(self, task: Task, failure: Failure) -> Verdict:
        """For a request that was held back, or got no answer."""
        return Verdict(self.failed(task, failure))

    def results_of(self, outcome: Outcome, items: Sequence[Any]) -> Sequence[Result]:
        """The outcome's results, from what the user's pipelines have made of its verdict's items."""
        raise NotImplementedError

    async def later_items(self, outcome: Outcome) -> Sequence[Any]:
        """Items that can only be made once the outcome is on its way to the database."""
        return ()

    def record(self, outcomes: list[Outcome]) -> None:
        """Store what else follows from these outcomes. It runs in their transaction, perhaps in a thread and twice."""

    # What a spider may use.

    def without_login(self, url: str) -> str:
        url, login = take_login(url)
        if login:
            self.logins[origin_of(url)] = login
        return url

    def request(self, task: Task, url: str, context: RequestContext, headers: dict[str, str]) -> Request:
        context.task = task
        if not task.referrer:  # the user gave it, perhaps to another worker
            self.mask.note(task.url)
        sent: dict[str, str | bytes] = {name: value for name, value in headers.items() if value}
        sent |= self._referer.header(url, _linking_page(task))
        if self.logins:
            sent |= self.logins.get(origin_of(url), {})
        return Request(url, self._answered, headers=sent, meta=context.meta(), errback=self._failed, dont_filter=True)

    def chain_of(self, task: Task) -> RedirectChain:
        """For a URL that follows its redirects within its own row."""
        if task.notes.redirects:
            return task.notes.redirects
        if task.target:
            return RedirectChain([task.url, task.target], task.may_be_private)
        return RedirectChain([task.url], task.may_be_private)

    def hop(self, task: Task, further: RedirectChain | Failure) -> Outcome:
        if isinstance(further, Failure):
            return self.failed(task, further)
        notes = task.notes._replace(redirects=further, redirected_in=self.writer.run)
        return Outcome(task, UrlState.QUEUED, target=further.url, notes=notes)

    def failed(self, task: Task, failure: Failure) -> Outcome:
        """A failed row starts from its own URL next time."""
        outcome = Outcome.of(task, failure)
        if not task.notes.redirects:
            return outcome
        outcome.notes = task.notes._replace(redirects=None, redirected_in=0)
        # A link from an earlier run may have expired, or needed that run's cookies.
        if task.notes.redirected_in < self.writer.run and failure.reason in _LIKE_AN_EXPIRED_LINK:
            return Outcome(task, UrlState.QUEUED, notes=outcome.notes)
        return outcome

    # The start of a run.

    async def start(self) -> AsyncIterator[Any]:
        self._take_parts()
        try:
            first = await self._await_first_worker()
            if first:
                await self._take_up_earlier_runs()
            await self.prepare(first)
            await self._start_frontier(first)
            async for item in self.first_items():
                yield item
        except Stopped:
            pass
        except Exception as error:
            self._state.fail(error)

    def _take_parts(self) -> None:
        """Scrapy makes a spider before its add-ons, so `from_crawler` would be too early."""
        crawler = self.crawler
        self.writer = part(crawler, Writer)
        self.console = part(crawler, Console)
        self.addresses = part(crawler, Addresses)
        self.redirects = part(crawler, Redirects)
        self.queue = Queue(self.writer.db, self.name, part(crawler, Pacer).pace_by, rationed=self.rationed)
        self.pipeline_results = PipelineResults(crawler, self.results_of) if changes_items(crawler) else None
        self._state = part(crawler, RunState)
        self._referer = part(crawler, Referer)
        self._robots = part(crawler, Robots)
        self._bare_domains = part(crawler, BareDomains)
        self._request_log = part(crawler, RequestLog)
        self._large_answers = part(crawler, LargeAnswers)

    async def _await_first_worker(self) -> bool:
        """Returns whether we are the first. Others wait until it has filled the queue."""
        collection = self.writer.collection

        def look() -> tuple[list[int], int]:
            return collection.live_runs(self.name), collection.note(f"{self.name} ready", 0)

        while True:
            live, ready = await self.writer.commit(look)
            before = [run for run in live if run < self.writer.run]
            if not before or ready >= before[0]:
                return not before
            await asyncio.sleep(0.2)

    async def _take_up_earlier_runs(self) -> None:
        writer = self.writer
        writer.later(sites.clear_holds, writer.db)
        writer.later(reopen.deferred, self.queue)
        self.retried = await writer.commit(reopen.failures, self.queue, self.retry)
        note = f"{self.name} pace_by"
        if await writer.commit(writer.collection.note, note, "host") != self.queue.pace_by:
            await writer.walk(partial(reopen.rename_sites, self.queue))
            await writer.commit(writer.collection.set_note, note, self.queue.pace_by)
        if {Reason.ROBOTS_DISALLOWED, Reason.RIGHTS_RESERVED} & set(self.retry):  # the rules may have changed
            self._robots.ignore_stored_copies()

    async def _start_frontier(self, first: bool) -> None:
        waiting = await self.writer.commit(self._declare_ready, first)
        notice = long_queue_notice(waiting, part(self.crawler, Pacer).limits)
        if notice:
            self.console.say(notice)
        self._frontier = Frontier.from_crawler(self.crawler, self)
        self._frontier.start(waiting)
        scheduler = self.crawler.engine.scheduler
        assert isinstance(scheduler, CollectionScheduler)
        scheduler.serve(self._frontier)
        self.crawler.signals.connect(self._ask_again, signals.robots_wait_over)

    def _declare_ready(self, first: bool) -> dict[str, int]:
        """Returns how many URLs each site has waiting."""
        self.writer.collection.set_note(f"{self.name} ready", self.writer.run)
        waiting = {}
        if self.budget and first:
            waiting = dict.fromkeys(self.budget.begin(), 0)
        self.queue.take_arrivals()  # which the count includes
        return waiting | self.queue.waiting()

    def _ask_again(self, site: str) -> None:
        if not self._state.stopping:
            self.writer.later(reopen.without_robots, self.queue, site)

    # From an answer to its outcome.

    async def _answered(self, response: Response) -> Sequence[Any]:
        task = context_of_answer(response).task
        assert task
        if self._state.problem:  # the archive may have found no room for this answer
            return await self._conclude(task, None)
        self._large_answers.count(task, len(response.body))
        verdict = await self._verdict(task, self.read(task, response))
        if verdict:
            verdict.outcome.status = response.status
            verdict.outcome.from_private = self.addresses.is_private(response.url)
        return await self._conclude(task, verdict)

    async def _failed(self, fault: Fault) -> Sequence[Any]:
        request: Request = fault.request  # type: ignore[attr-defined]
        context = context_of(request)
        assert context.task
        assert fault.value
        verdict = None
        if context.failure or not self._state.stopping:
            failure = named_failure(fault.value, request.url)
            verdict = await self._verdict(context.task, self._without_answer(context.task, request, failure))
        return await self._conclude(context.task, verdict)

    async def _without_answer(self, task: Task, request: Request, failure: Failure) -> Verdict:
        instead = await self._bare_domains.fall_back(request, failure)
        if isinstance(instead, Failure):
            return await self.unanswered(task, instead)
        return Verdict(self.respelled(task, instead, failure))

    async def _verdict(self, task: Task, judging: Awaitable[Verdict]) -> Verdict | None:
        """None leaves the URL queued, as the run is ending."""
        try:
            return await judging
        except Stopped:
            return None
        except (InputError, CloseSpider) as error:
            self._state.fail(error)
            return None
        except Exception as error:
            self.logger.exception("Cannot read %s", task.url)
            return Verdict(Outcome.of(task, Failure(Reason.PARSER_ERROR, repr(error))))

    async def _conclude(self, task: Task, verdict: Verdict | None) -> Sequence[Any]:
        if not verdict:
            self._request_log.release(task)
            return ()
        outcome = verdict.outcome
        outcome.exchange = self._request_log.kept_for(task)
        self._put_failure_in_row(outcome)
        if outcome.exchange and outcome.gist and outcome.notes:  # only now is its <meta> known
            outcome.exchange.signals = outcome.notes.reserved
        if verdict.items and self.pipeline_results:
            self.pipeline_results.expect(outcome)
            return verdict.items
        self._frontier.finish(outcome)
        try:
            return [*verdict.items, *await self.later_items(outcome)]
        except Stopped:
            return verdict.items

    def _put_failure_in_row(self, outcome: Outcome) -> None:
        """If only the spider has seen it."""
        exchange = outcome.exchange
        if exchange and not exchange.failure and outcome.state is UrlState.FAILED and outcome.reason:
            exchange.failure = Failure(Reason(outcome.reason), outcome.detail)
            count_failure(self.crawler.stats, exchange.failure)

    def outcomes_from_pipelines(self) -> list[Outcome]:
        """Those whose items have come through since the last call."""
        # After a halt an item may lack what a pipeline was fetching for it, so its URL stays queued.
        if not self.pipeline_results or self._state.halted:
            return []
        return self.pipeline_results.finished()


def _linking_page(task: Task) -> str | None:
    if task.purpose not in (Purpose.PAGE, Purpose.FILE):
        return None
    if task.notes.redirects and task.notes.redirects.page:
        return task.notes.redirects.page
    if task.depth == 1:  # a seed, or where one redirects
        return None
    return task.referrer
