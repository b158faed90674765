"""What the built-in spiders share: URLs come from the frontier, and each ends in an outcome."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Sequence
from functools import partial
from typing import Any, NamedTuple

from scrapy import Request, Spider
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.serialize import ScrapyJSONEncoder
from twisted.python.failure import Failure as Fault

from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.crawling.arguments import Arguments
from politespiders.crawling.pipeline_results import ProcessedItems, changes_items
from politespiders.exceptions import Stopped
from politespiders.http.failures import named_failure
from politespiders.http.headers import take_login
from politespiders.http.redirects import Trail
from politespiders.policy.errors import InputError
from politespiders.policy.failures import Failure
from politespiders.policy.result_mask import ResultMask
from politespiders.policy.urls import origin_of
from politespiders.scheduler.frontier import Frontier
from politespiders.store import reopen, sites
from politespiders.store.budget import Budget
from politespiders.store.queue import Outcome, Queue, Result, Task

_ENCODER = ScrapyJSONEncoder(ensure_ascii=False)
_LIKE_AN_EXPIRED_LINK = ("forbidden", "not_found", "client_error", "invalid_content")


def to_json(item: object) -> str:
    """One line that every database and file takes."""
    text = _ENCODER.encode(item)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


class Verdict(NamedTuple):
    outcome: Outcome
    items: Sequence[Any] = ()


class PoliteSpider(Spider):
    arguments: tuple[str, ...] = ()
    budget: Budget | None = None
    needs_collection: str | None = None  # what to say if there is none, as the arguments alone give nothing to do

    def __init__(self, **given: object) -> None:
        super().__init__()
        self.args = Arguments.of(given)
        self.logins: dict[str, dict[str, str | bytes]] = {}  # headers by origin, which are never stored
        self.mask = ResultMask()

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        """These spiders cannot run without the add-on, even where ADDONS has been overridden."""
        super().update_settings(settings)
        addons = settings.getdict("ADDONS")
        if not any("politespiders." in str(addon) and order is not None for addon, order in addons.items()):
            settings.set("ADDONS", addons | {"politespiders.Addon": 0}, settings.maxpriority() + 1)

    # What each spider supplies.

    def check(self) -> None:
        """Read the arguments, before there is a folder. Raises InputError."""
        self.args.check_names(self.name, self.arguments, self.takes)
        self.retry = self.args.reasons("retry")

    def takes(self, name: str) -> bool:
        return False

    async def prepare(self, first: bool) -> None:
        """Fill the queue. A worker that joins others is not `first`, and changes nothing that they rely on."""
        raise NotImplementedError

    def request_for(self, task: Task) -> Request:
        raise NotImplementedError

    async def read(self, task: Task, response: Response) -> Verdict:
        raise NotImplementedError

    async def unanswered(self, task: Task, request: Request, failure: Failure) -> Verdict:
        return Verdict(self.failed(task, failure))

    def restate(self, outcome: Outcome, items: Sequence[Any]) -> Sequence[Result]:
        """The outcome's results, from what the user's pipelines have made of its items."""
        raise NotImplementedError

    def record(self, outcomes: list[Outcome]) -> None:
        """Inside the transaction that stores these outcomes."""

    async def after(self, outcome: Outcome) -> Sequence[Any]:
        """More items, once the outcome is on its way to the database."""
        return ()

    async def alongside(self) -> Sequence[Any]:
        """Work that runs while the crawl does, and the items that it gives."""
        return ()

    async def unrequested(self) -> Sequence[Any]:
        """The next few items that need no request. Called until there are none."""
        return ()

    # The run.

    def held_outcomes(self) -> list[Outcome]:
        """After a halt an item may lack what a pipeline was fetching for it, so its URL stays queued."""
        return self.processed.finished() if self.processed and not self.run.halted else []

    async def start(self) -> AsyncIterator[Any]:
        self.run = run = Run.of(self.crawler)
        frontier = self.crawler.engine.scheduler
        assert isinstance(frontier, Frontier)
        self.frontier = frontier
        self.queue = Queue(run.collection.db, self.name, run.pacer.pace_by)
        self.processed = ProcessedItems(self.crawler, self.restate) if changes_items(self.crawler) else None
        try:
            first = await self._await_first_worker()
            if first:
                await self._take_up_earlier_runs()
            await self.prepare(first)
            frontier.start(self, self.queue, self.budget, await run.journal.commit(partial(self._ready, first)))
            for item in await self.alongside():
                yield item
            while items := await self.unrequested():
                for item in items:
                    yield item
        except Stopped:
            pass
        except Exception as error:
            run.fail(error)

    async def _await_first_worker(self) -> bool:
        """Returns whether we are the first. Others wait until it has filled the queue."""
        collection, me = self.run.collection, self.run.journal.run

        def look() -> tuple[list[int], int]:
            return collection.live_runs(self.name), collection.note(f"{self.name} ready", 0)

        while True:
            live, ready = await self.run.journal.commit(look)
            before = [run for run in live if run < me]
            if not before or ready >= before[0]:
                return not before
            await asyncio.sleep(0.2)

    def _ready(self, first: bool) -> dict[str, int]:
        self.run.collection.set_note(f"{self.name} ready", self.run.journal.run)
        waiting = dict.fromkeys(self.budget.begin(), 0) if self.budget and first else {}
        self.queue.added.clear()
        return waiting | self.queue.waiting()

    async def _take_up_earlier_runs(self) -> None:
        run, queue, note = self.run, self.queue, f"{self.name} pace_by"

        def work() -> str:
            sites.clear_holds(queue.db)
            reopen.deferred(queue)
            self.retried = reopen.failures(queue, self.retry)
            return str(run.collection.note(note, "host"))

        if await run.journal.commit(work) != queue.pace_by:
            await run.journal.walk(partial(reopen.rename_sites, queue))
            await run.journal.commit(partial(run.collection.set_note, note, queue.pace_by))
        if "robots_disallowed" in self.retry:  # the user believes that the rules have changed
            run.robots.copies_since = run.pacer.wall()

    def without_login(self, url: str) -> str:
        url, login = take_login(url)
        if login:
            self.logins[origin_of(url)] = login
        return url

    def request(self, task: Task, url: str, local: object, meta: dict[str, Any], **headers: str) -> Request:
        meta |= keys.own_meta(task.purpose, bool(local))
        meta[keys.TASK] = task
        sent = {name.replace("_", "-"): value for name, value in headers.items() if value}
        login = self.logins.get(origin_of(url), {}) if self.logins else {}
        return Request(url, self._answered, headers=sent | login, meta=meta, errback=self._unanswered, dont_filter=True)

    async def _answered(self, response: Response) -> Sequence[Any]:
        return await self._conclude(response.meta, self.read(response.meta[keys.TASK], response), response)

    async def _unanswered(self, fault: Fault) -> Sequence[Any]:
        request: Request = fault.request  # type: ignore[attr-defined]
        assert fault.value
        if self.run.stopping and keys.FAILURE_REASON not in request.meta:
            return ()
        reading = self.unanswered(request.meta[keys.TASK], request, named_failure(fault.value, request.url))
        return await self._conclude(request.meta, reading, None)

    async def _conclude(
        self, meta: dict[str, Any], reading: Awaitable[Verdict], response: Response | None
    ) -> Sequence[Any]:
        try:
            outcome, items = await reading
        except Stopped:
            return ()
        except (InputError, CloseSpider) as error:
            self.run.fail(error)
            return ()
        except Exception as error:
            self.logger.exception("Cannot read %s", meta[keys.TASK].url)
            outcome, items = Outcome.of(meta[keys.TASK], Failure("parser_error", repr(error))), ()
        if response is not None:
            outcome.status, outcome.local = response.status, self.run.addresses.is_local(response.url)
        outcome.exchange = exchange = meta.pop(keys.EXCHANGE, None)
        if exchange and outcome.state == "failed" and outcome.reason and not exchange.failure:
            exchange.failure = Failure(outcome.reason, outcome.detail)
            self.run.count_failure(exchange.failure)
        if items and self.processed is not None:
            self.processed.expect(outcome)
            return items
        self.frontier.finish(outcome)
        try:
            return [*items, *await self.after(outcome)]
        except Stopped:
            return items

    # A file or an API page follows its redirects within its own row, which keeps the trail in its memo.

    def trail_of(self, task: Task) -> Trail:
        if kept := task.memo.get("trail"):
            return Trail(**kept)
        return Trail([task.url, task.target] if task.target else [task.url], bool(task.local))

    def hop(self, task: Task, step: Trail | Failure) -> Outcome:
        if isinstance(step, Failure):
            return self.failed(task, step)
        memo = task.memo | {"trail": step._asdict(), "hopped_in": self.run.journal.run}
        return Outcome(task, "queued", target=step.url, memo=memo)

    def failed(self, task: Task, failure: Failure) -> Outcome:
        """A failed row starts from its own URL next time."""
        outcome, memo = Outcome.of(task, failure), task.memo
        if memo.pop("trail", None):
            # A link from an earlier run may have expired, or needed that run's cookies.
            if memo.pop("hopped_in") < self.run.journal.run and failure.reason in _LIKE_AN_EXPIRED_LINK:
                return Outcome(task, "queued", memo=memo)
            outcome.memo = memo
        return outcome
