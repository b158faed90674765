"""Requests that the project's own code waits for: a pipeline's downloads, a login, `await Request(...)`.

No queue holds them, so one that is dropped is lost for good.
"""

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders import _compat
from politespiders.core import context as keys


def is_awaited_by_project(crawler: Crawler, request: Request) -> bool:
    if keys.PURPOSE in request.meta:  # ours, but perhaps on its behalf
        return bool(request.meta.get(keys.AWAITED))
    return _compat.is_awaited(crawler.engine, request)
