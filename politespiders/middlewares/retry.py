"""Tries again after a transient failure, and after no other. The failure middleware has paused the site by then."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response
from scrapy.utils.response import response_status_message

from politespiders.config import Config
from politespiders.core.context import context_of
from politespiders.core.parts import part
from politespiders.exceptions import failure_in
from politespiders.http.failures import retry_exceptions
from politespiders.policy.failures import Failure, Kind, Reason, is_certificate_fault

MOST_WAITS = 20  # for one page of a list, in one run
_WAITS = "polite_waits"  # a key in a request's meta


def excuse_try(request: Request, retries: int) -> None:
    """The service has only told us when to come back, so this try does not count against the request's retries."""
    most = _most_retries(request, retries)
    if most and excused_tries(request) < MOST_WAITS:
        request.meta[_WAITS] = excused_tries(request) + 1
        request.meta["max_retry_times"] = most + 1


def excused_tries(request: Request) -> int:
    return int(request.meta.get(_WAITS, 0))


def will_retry(request: Request, retries: int) -> bool:
    return bool(_passing_failure(request)) and request.meta.get("retry_times", 0) < _most_retries(request, retries)


def _passing_failure(request: Request) -> Failure | None:
    failure = context_of(request).failure
    if not failure or failure.kind is not Kind.TRANSIENT or request.meta.get("dont_retry"):
        return None
    if failure.reason is Reason.ROBOTS_UNREACHABLE:  # robots.txt has had its own tries
        return None
    if is_certificate_fault(failure.detail):
        return None
    return failure


def _most_retries(request: Request, retries: int) -> int:
    own: int | None = request.meta.get("max_retry_times")
    if own is None:
        return retries
    return own


class RetryMiddleware:
    """Its stats and its log lines are Scrapy's own."""

    def __init__(self, crawler: Crawler, retries: int) -> None:
        self._crawler = crawler
        self._retries = retries
        self._enabled = crawler.settings.getbool("RETRY_ENABLED")
        self._exceptions = retry_exceptions(crawler.settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, part(crawler, Config).retries)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        failure = _passing_failure(request)
        if not failure:
            return response
        reason = str(failure.reason)
        if response.status >= 400:
            reason = response_status_message(response.status)
        return self._retry(request, reason) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        # A middleware that rejects an answer, as JsonValidationMiddleware does, does so after we have judged it.
        rejected = not failure_in(exception) and isinstance(exception, self._exceptions)
        if _passing_failure(request) or (rejected and not request.meta.get("dont_retry")):
            return self._retry(request, exception)
        return None

    def _retry(self, request: Request, reason: str | Exception) -> Request | None:
        most = _most_retries(request, self._retries)
        if not self._crawler.spider or not (most or self._enabled):
            return None
        return get_retry_request(
            request,
            spider=self._crawler.spider,
            reason=reason,
            max_retry_times=most,
            priority_adjust=request.meta.get("priority_adjust"),
            give_up_log_level=request.meta.get("give_up_log_level"),
        )
