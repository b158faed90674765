"""Counts what this run has done, for Scrapy's stats, the progress and the closing lines."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders import signals
from politespiders.core.context import context_of
from politespiders.core.parts import part
from politespiders.core.state import RunState, is_awaited_by_project
from politespiders.http.failures import count_failure
from politespiders.policy.failures import Kind
from politespiders.policy.purpose import Purpose
from politespiders.store.requests import Exchange
from politespiders.store.rows import Outcome, UrlState


class Tally:
    def __init__(self, crawler: Crawler, state: RunState) -> None:
        self.urls = dict.fromkeys(UrlState, 0)
        self.given_up = 0  # requests that the project's code waited for
        self._crawler = crawler
        self._state = state

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        tally = cls(crawler, part(crawler, RunState))
        crawler.signals.connect(tally.exchange_finished, signals.exchange_finished)
        crawler.signals.connect(tally.urls_settled, signals.urls_settled)
        return tally

    def exchange_finished(self, request: Request, response: Response | None, exchange: Exchange) -> None:
        if exchange.failure:
            count_failure(self._crawler.stats, exchange.failure)
        if response is None and self._is_given_up(request, exchange):
            self.given_up += 1
        context = context_of(request)
        if context.is_ours or context.will_retry:  # ours are counted when they are settled
            return
        if exchange.failure:
            self.urls[UrlState.after(exchange.failure)] += 1
        elif response is not None:
            self.urls[UrlState.FETCHED] += 1

    def _is_given_up(self, request: Request, exchange: Exchange) -> bool:
        if exchange.purpose is Purpose.ROBOTS or not is_awaited_by_project(self._crawler, request):
            return False
        if exchange.failure:
            return exchange.failure.kind is Kind.DEFERRED
        return self._state.drops(request)

    def urls_settled(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            self.urls[outcome.state] += 1
