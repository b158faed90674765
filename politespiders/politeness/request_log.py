"""Each try of a request is one exchange. It is written down before the request leaves, and becomes a row after."""

import asyncio
from itertools import count
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders import _compat, signals
from politespiders.core.clock import Clock
from politespiders.core.context import context_of
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.core.writer import Writer
from politespiders.exceptions import NotSent
from politespiders.http.headers import header
from politespiders.politeness.pacer import Pacer
from politespiders.store.database import StoreError, Unavailable
from politespiders.store.endings import UrlEnding
from politespiders.store.keys import key_of
from politespiders.store.requests import Exchange
from politespiders.store.rows import Task

_REST_AFTER_FAULT = 0.25


class RequestLog:
    def __init__(self, crawler: Crawler, state: RunState, writer: Writer, pacer: Pacer, clock: Clock) -> None:
        self._crawler = crawler
        self._state = state
        self._writer = writer
        self._pacer = pacer
        self._clock = clock
        self._numbers = count(1)
        self._has_unseen_answers = False
        self._with_spider: dict[int, Exchange] = {}  # by task

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, part(crawler, RunState), part(crawler, Writer), part(crawler, Pacer), part(crawler, Clock))

    def exchange(self, request: Request) -> Exchange:
        """That of the request's present try."""
        context = context_of(request)
        if not context.exchange:
            context.exchange = self._new_exchange(request)
        return context.exchange

    def _new_exchange(self, request: Request) -> Exchange:
        context = context_of(request)
        depth: int | None
        if context.task:
            key = context.task.key
            depth = context.task.depth
            referrer = context.task.referrer or ""
        else:
            assert self._crawler.spider
            key = key_of(self._crawler.spider.name, request.url)
            depth = request.meta.get("depth")
            referrer = (request.meta.get("redirect_urls") or [header(request, "Referer")])[-1]
        return Exchange(
            seq=next(self._numbers),
            time=self._clock.wall(),
            site=self._pacer.name_of(request.url),
            key=key,
            method=request.method,
            url=request.url,
            purpose=context.purpose,
            attempt=request.meta.get("retry_times", 0) + 1,
            depth=depth,
            referrer=referrer,
        )

    async def write_ahead(self, request: Request) -> None:
        """The request may leave only if this returns."""
        exchange = self.exchange(request)
        try:
            await self._writer.rows.write_ahead(exchange)
        except Unavailable as error:
            await asyncio.sleep(_REST_AFTER_FAULT)
            raise NotSent(str(error)) from error
        except StoreError as error:
            self._state.fail(error)
            raise NotSent(str(error)) from error

    def announce(self, request: Request) -> None:
        if _compat.has_receivers(self._crawler, signals.request_sent):
            self._crawler.signals.send_catch_log(signals.request_sent, request=request, exchange=self.exchange(request))

    def withdraw(self, request: Request) -> None:
        """It did not leave after all, so this try gets no row."""
        context = context_of(request)
        if context.exchange:
            self._writer.rows.withdraw(context.exchange)
        context.exchange = None

    def finish(self, request: Request, response: Response | None = None) -> Exchange:
        """The try is over. The caller says whether it gets a row."""
        exchange = self.exchange(request)
        context_of(request).exchange = None
        self._crawler.signals.send_catch_log(
            signals.exchange_finished, request=request, response=response, exchange=exchange
        )
        return exchange

    def note_unseen_answer(self) -> None:
        """A middleware has answered a request itself, perhaps from a browser of its own."""
        if not self._has_unseen_answers:
            self._has_unseen_answers = True
            self._writer.later(self._writer.collection.add_detail, self._writer.run, "has_unseen_answers", True)

    def add_row(self, exchange: Exchange) -> None:
        self._writer.rows.add(exchange)

    def add_ending(self, exchange: Exchange) -> None:
        """It is the last word on a URL that is in no queue of ours."""
        self._writer.rows.add_ending(UrlEnding.of(exchange))

    def keep_for_spider(self, task: Task, exchange: Exchange) -> None:
        """The row waits, as the spider may yet find fault with the answer."""
        self.release(task)
        self._with_spider[task.id] = exchange

    def release(self, task: Task) -> None:
        """Add the row that was kept for the spider, if there is one."""
        exchange = self._with_spider.pop(task.id, None)
        if exchange:
            self.add_row(exchange)

    def kept_for(self, task: Task) -> Exchange | None:
        return self._with_spider.get(task.id)
