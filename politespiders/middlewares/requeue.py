"""A request that was handed out but cannot be sent after all goes back to its queue, if that outlives the run."""

from scrapy import Request

from politespiders import _compat
from politespiders.exceptions import Failed, Stopped
from politespiders.middlewares.base import RunMiddleware


class RequeueMiddleware(RunMiddleware):
    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if isinstance(exception, Stopped):
            back = not _compat.is_awaited(self.run.crawler.engine, request)
        else:
            failure = exception.failure if isinstance(exception, Failed) else None
            back = bool(failure and failure.kind == "deferred" and failure.reason != "cache_miss")
            back = back and self.run.keeps(request)
        return request.replace(meta=request.meta | {"skip_dupefilter_once": True}) if back else None
