"""Tries again after a transient failure, and after no other. The failure middleware has paused the site by then."""

from scrapy import Request
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response
from scrapy.utils.response import response_status_message

from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.exceptions import failure_in
from politespiders.middlewares.base import RunMiddleware
from politespiders.policy.failures import is_certificate_fault


def will_retry(request: Request, retries: int) -> bool:
    return _may_pass(request) and request.meta.get("retry_times", 0) < _most_retries(request, retries)


def _may_pass(request: Request) -> bool:
    meta = request.meta
    return (
        meta.get(keys.FAILURE_KIND) == "transient"
        and meta[keys.FAILURE_REASON] != "robots_unreachable"  # robots.txt has had its own tries
        and not is_certificate_fault(meta[keys.FAILURE_DETAIL])
        and not meta.get("dont_retry")
    )


def _most_retries(request: Request, retries: int) -> int:
    own: int | None = request.meta.get("max_retry_times")
    return retries if own is None else own


class RetryMiddleware(RunMiddleware):
    """Its stats and its log lines are Scrapy's own."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._enabled = run.crawler.settings.getbool("RETRY_ENABLED")

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if not _may_pass(request):
            return response
        by_status = response.status >= 400
        reason = response_status_message(response.status) if by_status else request.meta[keys.FAILURE_REASON]
        return self._retry(request, reason) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        # A middleware that rejects an answer, as JsonValidationMiddleware does, does so after we have judged it.
        rejected = not failure_in(exception) and isinstance(exception, self.run.retry_exceptions)
        if _may_pass(request) or (rejected and not request.meta.get("dont_retry")):
            return self._retry(request, exception)
        return None

    def _retry(self, request: Request, reason: str | Exception) -> Request | None:
        spider = self.run.crawler.spider
        most = _most_retries(request, self.run.config.retries)
        if not spider or not (most or self._enabled):
            return None
        return get_retry_request(
            request,
            spider=spider,
            reason=reason,
            max_retry_times=most,
            priority_adjust=request.meta.get("priority_adjust"),
            give_up_log_level=request.meta.get("give_up_log_level"),
        )
