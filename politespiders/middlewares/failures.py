"""Promise 5: each failure gets a kind and a reason. Those that speak of the site slow it down (promises 3 and 4)."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders.config import Config
from politespiders.core.clock import Clock
from politespiders.core.context import context_of
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.exceptions import with_failure
from politespiders.http.failures import ErrorTypes, exception_failure, response_failure, retry_exceptions
from politespiders.http.headers import header, redirect_target
from politespiders.middlewares.retry import excuse_try, excused_tries, will_retry
from politespiders.policy.failures import Failure, Reason, blames_site, retry_after
from politespiders.policy.pace import PaceRule
from politespiders.policy.purpose import Purpose
from politespiders.policy.rate_limits import allowance_is_spent, rate_limit_wait
from politespiders.policy.redirects import RedirectChain
from politespiders.policy.urls import resolve
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.request_log import RequestLog
from politespiders.politeness.site import Site
from politespiders.store.requests import Exchange, Source

_FOR_ERRBACKS = ("failure_kind", "failure_reason", "failure_detail")  # keys in a request's meta


class FailureMiddleware:
    def __init__(
        self, config: Config, network_errors: ErrorTypes, state: RunState, pacer: Pacer, log: RequestLog, clock: Clock
    ) -> None:
        self._config = config
        self._network_errors = network_errors
        self._state = state
        self._pacer = pacer
        self._log = log
        self._clock = clock

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(
            part(crawler, Config),
            retry_exceptions(crawler.settings),
            part(crawler, RunState),
            part(crawler, Pacer),
            part(crawler, RequestLog),
            part(crawler, Clock),
        )

    async def process_response(self, request: Request, response: Response) -> Response:
        if not self._state.is_open:
            return response
        self._log.exchange(request).status = response.status
        context = context_of(request)
        failure = response_failure(response) or context.reservation
        if context.check and not context.reservation:
            in_content = await context.check.judge(response)
            if in_content and not (failure and failure.reason is Reason.CHALLENGE):
                failure = in_content  # which says more than the status
        if not failure and not request.meta.get("dont_redirect"):
            failure = self._redirect_failure(request, response)
        self._conclude(request, failure, response)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if not self._state.is_open:
            return
        failure = self._exception_failure(request, exception)
        if failure:
            with_failure(exception, failure)
            context = context_of(request)
            if failure.definite and context.is_guess and context.purpose is Purpose.ROBOTS:
                request.meta["dont_retry"] = True  # the next spelling is tried instead
        self._conclude(request, failure, None)

    def _exception_failure(self, request: Request, exception: Exception) -> Failure | None:
        if request.url.startswith("file:") and isinstance(exception, OSError):
            return Failure(Reason.NOT_FOUND, str(exception))
        network_errors = self._network_errors
        if self._log.exchange(request).source is Source.NETWORK:
            network_errors += (OSError,)
        failure = exception_failure(exception, network_errors)
        if failure and request.meta.get("proxy"):  # then it was the proxy that said no
            return replace(failure, definite=False)
        return failure

    def _redirect_failure(self, request: Request, response: Response) -> Failure | None:
        """For Scrapy's redirect middleware, whose dupefilter would silently drop a redirect back to the start."""
        target = redirect_target(response)
        if not target:
            return None
        urls = [resolve(url) or url for url in (*request.meta.get("redirect_urls", ()), request.url)]
        further = RedirectChain(urls, may_be_private=False).then(target, self._config.max_redirects)
        if isinstance(further, Failure):
            request.meta["dont_redirect"] = True
            return further
        if target in urls:
            request.meta["skip_dupefilter_once"] = True
        return None

    def _conclude(self, request: Request, failure: Failure | None, response: Response | None) -> None:
        context = context_of(request)
        context.failure = failure
        if context.purpose is Purpose.API and response is not None and self._is_flow_control(response):
            excuse_try(request, self._config.retries)
        context.will_retry = will_retry(request, self._config.retries)
        exchange = self._log.exchange(request)
        exchange.failure = failure
        _show_to_errback(request.meta, failure)
        if exchange.source is not Source.NETWORK:
            return
        assert context.transfer
        assert context.transfer.ended
        now = context.transfer.ended
        site = self._pacer.site(request.url)
        paused_until = site.paused_until
        if response is not None:
            self._pause_as_asked(site, context.purpose, response, now)
        failed_tries = max(exchange.attempt - excused_tries(request), 1)
        _judge_site(site, exchange, context.will_retry, failed_tries, now)
        if site.paused_until > max(paused_until, now):
            if site.has_key is False and response is not None and _is_out_of_allowance(response):
                site.keyless_until = site.paused_until
            self._pacer.share_pause(request.url)

    def _is_flow_control(self, response: Response) -> bool:
        """How OAI-PMH repositories pace a harvester, or gain time to prepare a list."""
        if response.status != 503:
            return False
        return self._retry_after(response) > 0 or header(response, "Retry-After").strip() == "0"

    def _retry_after(self, response: Response) -> float:
        return retry_after(header(response, "Retry-After"), self._clock.wall(), header(response, "Date"))

    def _pause_as_asked(self, site: Site, purpose: Purpose, response: Response, now: float) -> None:
        if response.status >= 300 and b"Retry-After" in response.headers:
            site.pause(now + self._retry_after(response), PaceRule.RETRY_AFTER)
        if purpose is Purpose.API or response.status == 429:
            seconds = rate_limit_wait(partial(header, response), self._clock.wall())
            site.pause(now + seconds, PaceRule.RATE_LIMIT)


def _is_out_of_allowance(response: Response) -> bool:
    """A server that is in trouble asks everyone to wait, whatever is left."""
    return response.status < 500 and allowance_is_spent(partial(header, response))


def _judge_site(site: Site, exchange: Exchange, retries: bool, failed_tries: int, now: float) -> None:
    failure = exchange.failure
    if failure and (retries or exchange.status in (429, 503)):
        site.back_off(now, failed_tries)
    if failure and blames_site(failure, exchange.status):
        site.strike(now, exchange.url, failure)
    elif exchange.status and not (site.strikes and 300 <= exchange.status < 400):
        site.recover()  # a redirect proves nothing: it may lead to the same refusal each time


def _show_to_errback(meta: dict[str, Any], failure: Failure | None) -> None:
    """As plain strings, which any queue can store."""
    if failure:
        meta.update(zip(_FOR_ERRBACKS, (str(failure.kind), str(failure.reason), failure.detail), strict=True))
        return
    for name in _FOR_ERRBACKS:  # from the try before
        meta.pop(name, None)
