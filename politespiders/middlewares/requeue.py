"""A request that was handed out but could not be sent after all goes back, where there is a way back."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders import _compat
from politespiders.core.context import context_of
from politespiders.exceptions import Failed, NotSent, Stopped
from politespiders.policy.failures import Kind, Reason


class RequeueMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if self._goes_back(request, exception):
            return request.replace(meta=request.meta | {"skip_dupefilter_once": True})
        return None

    def _goes_back(self, request: Request, exception: Exception) -> bool:
        if isinstance(exception, NotSent):
            return True
        if isinstance(exception, Stopped):
            return not _compat.is_awaited(self._crawler.engine, request)
        if not isinstance(exception, Failed) or exception.failure.kind is not Kind.DEFERRED:
            return False
        return exception.failure.reason is not Reason.CACHE_MISS and context_of(request).can_go_back
