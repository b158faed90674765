"""Promise 6: each request sent is one row of requests.csv. This decides which others get a row too."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders.core.context import context_of
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.exceptions import NotSent
from politespiders.http.headers import header
from politespiders.policy.failures import Failure, Kind, Reason
from politespiders.policy.purpose import SITE_FILES
from politespiders.policy.urls import needs_no_network
from politespiders.politeness.holds import Holds
from politespiders.politeness.request_log import RequestLog
from politespiders.store.requests import NO_ANSWER_YET, Exchange, Source


class RequestLogMiddleware:
    def __init__(self, state: RunState, log: RequestLog, holds: Holds) -> None:
        self._state = state
        self._log = log
        self._holds = holds
        self._deferred: set[tuple[str, Reason]] = set()  # sites and reasons that have their row

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(part(crawler, RunState), part(crawler, RequestLog), part(crawler, Holds))

    def process_response(self, request: Request, response: Response) -> Response:
        if not self._state.is_open:
            return response
        exchange = self._log.exchange(request)
        exchange.content_type = header(response, "Content-Type")
        if exchange.size is None and not getattr(response, "body_file", None):
            exchange.size = len(response.body)
        if "cached" in response.flags and exchange.source is Source.NONE:
            exchange.source = Source.CACHE
        self._log.finish(request, response)
        if exchange.source is not Source.NONE:
            self._add_row(request, exchange)
        elif not needs_no_network(request.url):
            self._log.note_unseen_answer()
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if not self._state.is_open:
            return
        if isinstance(exception, NotSent):
            self._log.withdraw(request)
            return
        exchange = self._log.exchange(request)
        exchange.detail = NO_ANSWER_YET if self._state.drops(request) else str(exception)
        self._log.finish(request)
        failure = exchange.failure
        if exchange.source is Source.NETWORK or (failure and failure.kind is not Kind.DEFERRED):
            self._add_row(request, exchange)
        elif failure:
            self._note_deferral(request, exchange, failure)

    def _note_deferral(self, request: Request, exchange: Exchange, failure: Failure) -> None:
        context = context_of(request)
        # A queue that keeps the request puts its site on hold itself, and so does the page that needed the robots.txt.
        if context.can_go_back or context.purpose in SITE_FILES:
            return
        if failure.reason is Reason.CACHE_MISS:
            self._add_row(request, exchange)
        elif (exchange.site, failure.reason) not in self._deferred:
            self._deferred.add((exchange.site, failure.reason))
            self._holds.record(request.url, failure)
            self._add_row(request, exchange)
        elif not context.is_ours:
            self._log.add_ending(exchange)

    def _add_row(self, request: Request, exchange: Exchange) -> None:
        context = context_of(request)
        if context.task:
            self._log.keep_for_spider(context.task, exchange)
            return
        self._log.add_row(exchange)
        if not context.is_ours:
            self._log.add_ending(exchange)
