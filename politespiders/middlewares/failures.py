"""Promise 5: each failure gets a kind and a reason. Those that speak of the site slow it down (promises 3 and 4)."""

import time
from dataclasses import replace
from functools import partial

from scrapy import Request
from scrapy.http import Response

from politespiders.core import context as keys
from politespiders.exceptions import with_failure
from politespiders.http.failures import exception_failure, response_failure, tag
from politespiders.http.headers import header, is_redirect, redirect_target
from politespiders.middlewares.base import RunMiddleware
from politespiders.middlewares.retry import will_retry
from politespiders.policy.failures import Failure, blames_site, retry_after
from politespiders.policy.rate_limits import rate_limit_wait
from politespiders.policy.redirects import loop_failure
from politespiders.policy.urls import resolve


class FailureMiddleware(RunMiddleware):
    def process_response(self, request: Request, response: Response) -> Response:
        if not self.run.is_open:
            return response
        exchange = self.run.exchange(request)
        exchange.status = response.status
        failure = response_failure(response)
        if not (failure and failure.reason == "challenge"):
            failure = exchange.failure or failure  # the content check knows more than the status
        if not failure and is_redirect(response) and not request.meta.get("dont_redirect"):
            failure = self._redirect_failure(request, response)
        self._conclude(request, failure, response)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if not self.run.is_open:
            return
        if failure := self._exception_failure(request, exception):
            with_failure(exception, failure)
            if failure.definite and request.meta.get(keys.GUESS) and request.meta[keys.PURPOSE] == "robots":
                request.meta["dont_retry"] = True  # the next spelling is tried instead
        self._conclude(request, failure, None)

    def _exception_failure(self, request: Request, exception: Exception) -> Failure | None:
        if request.url.startswith("file:") and isinstance(exception, OSError):
            return Failure("not_found", str(exception))
        sent = self.run.exchange(request).source == "network"
        failure = exception_failure(exception, self.run.retry_exceptions + ((OSError,) if sent else ()))
        if failure and request.meta.get("proxy"):  # then it was the proxy that said no
            return replace(failure, definite=False)
        return failure

    def _redirect_failure(self, request: Request, response: Response) -> Failure | None:
        """For Scrapy's redirect middleware, whose dupefilter would silently drop a redirect back to the start."""
        chain = [resolve(url) for url in (*request.meta.get("redirect_urls", ()), request.url)]
        target = redirect_target(response)
        failure = loop_failure(chain, target, self.run.config.max_redirects)
        if failure:
            request.meta["dont_redirect"] = True
        elif target in chain:
            request.meta["skip_dupefilter_once"] = True
        return failure

    def _conclude(self, request: Request, failure: Failure | None, response: Response | None) -> None:
        run, exchange = self.run, self.run.exchange(request)
        exchange.failure = failure
        tag(request.meta, failure)
        if failure:
            run.count_failure(failure)
        if exchange.source != "network":
            return
        site, *hosts = run.pacer.clocks(request.url)
        now = exchange.ended or time.monotonic()
        paused_until = site.paused_until
        if response is not None:
            if response.status >= 300 and (value := header(response, "Retry-After")):
                site.pause(now + retry_after(value, run.pacer.wall(), header(response, "Date")), "retry_after")
            if request.meta.get(keys.PURPOSE) == "api" or response.status == 429:
                site.pause(now + rate_limit_wait(partial(header, response), run.pacer.wall()), "rate_limit")
        if failure and (will_retry(request, run.config.retries) or exchange.status in (429, 503)):
            site.back_off(now, exchange.attempt)
        if failure and blames_site(failure, exchange.status):
            site.strike(now, request.url, failure)
        elif exchange.status and not (site.strikes and 300 <= exchange.status < 400):
            site.recover()  # a redirect proves nothing: it may lead to the same refusal each time
        if site.paused_until > max(paused_until, now):
            run.pacer.leases.save(site)
            for host in hosts:
                host.pause(site.paused_until, site.pause_rule)
                run.pacer.leases.save(host)
