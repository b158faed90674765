"""A request of ours that goes past the scheduler, straight to the downloader."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DownloadCancelledError
from scrapy.http import Response

from politespiders import _compat
from politespiders.core.state import is_closing
from politespiders.exceptions import Failed, Stopped, failure_in
from politespiders.http.failures import named_failure


async def download(crawler: Crawler, request: Request, *, direct: bool = False) -> Response:
    """With its retries. Raises only Failed, Stopped and CloseSpider.

    A `direct` one passes none of the project's own middlewares.
    """
    try:
        if direct:
            return await _compat.download_directly(crawler, request)
        return await crawler.engine.download_async(request)
    except (Failed, Stopped, CloseSpider):
        raise
    except Exception as error:
        turned_away = isinstance(error, RuntimeError | DownloadCancelledError) and not failure_in(error)
        if turned_away and is_closing(crawler):
            raise Stopped from error
        raise Failed(named_failure(error, request.url)) from error
