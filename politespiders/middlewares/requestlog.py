"""Promise 6: each request sent is one row of requests.csv."""

from scrapy import Request
from scrapy.http import Response

from politespiders.core import context as keys
from politespiders.core.awaited import is_awaited_by_project
from politespiders.core.state import Run
from politespiders.http.headers import header
from politespiders.middlewares.base import RunMiddleware
from politespiders.middlewares.retry import will_retry
from politespiders.store.requests import NO_ANSWER_YET, Exchange


class RequestLogMiddleware(RunMiddleware):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._deferred: set[tuple[str, str]] = set()  # sites and reasons that have their row

    def process_response(self, request: Request, response: Response) -> Response:
        if self.run.is_open:
            exchange = self.run.end_exchange(request)
            exchange.content_type = header(response, "Content-Type")
            if exchange.size is None and not getattr(response, "body_file", None):
                exchange.size = len(response.body)
            if "cached" in response.flags and exchange.source == "none":
                exchange.source = "cache"
            if exchange.source != "none":  # else some other middleware made it up
                self._log(request, exchange)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if not self.run.is_open:
            return
        exchange = self.run.end_exchange(request)
        given_up = exchange.failure.kind == "deferred" if exchange.failure else self.run.drops(request)
        if given_up and exchange.purpose != "robots" and is_awaited_by_project(self.run.crawler, request):
            self.run.tally["given up"] += 1
        if exchange.source == "network":
            exchange.detail = NO_ANSWER_YET if self.run.drops(request) else str(exception)
            self._log(request, exchange)
        elif exchange.failure and exchange.failure.kind != "deferred":
            self._log(request, exchange)
        elif exchange.failure and exchange.purpose != "robots" and not self.run.keeps(request):
            # A rota that keeps the request writes the row itself, and so does the page that needed the robots.txt.
            site_and_reason = exchange.site, exchange.failure.reason
            if exchange.failure.reason == "cache_miss":
                self._log(request, exchange)
            elif site_and_reason not in self._deferred:
                self._deferred.add(site_and_reason)
                self.run.note_hold(request.url, exchange.failure)
                self._log(request, exchange)
            elif keys.PURPOSE not in request.meta:
                self.run.journal.note_fate(exchange)

    def _log(self, request: Request, exchange: Exchange) -> None:
        if keys.TASK in request.meta:  # the frontier closes it, once the spider has had its say
            request.meta[keys.EXCHANGE] = exchange
            return
        theirs = keys.PURPOSE not in request.meta
        self.run.journal.log(exchange, fate=theirs)
        if theirs and not will_retry(request, self.run.config.retries):
            kind = exchange.failure and exchange.failure.kind
            self.run.tally["fetched" if not kind else "deferred" if kind == "deferred" else "failed"] += 1
