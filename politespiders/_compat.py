"""Every use of something private in Scrapy or aiohttp. tests/test_compat.py fails when one of them changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from pydispatch import dispatcher
from scrapy import Request
from scrapy.core.downloader.handlers._base_http import _get_connection_limit as connection_limit
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.core.engine import ExecutionEngine
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse
from scrapy.utils._download_handlers import (
    check_stop_download,
    get_dataloss_msg,
    get_maxsize_msg,
    get_warnsize,
    get_warnsize_msg,
    make_response,
)
from scrapy.utils._ssl import _log_sslobj_debug_info as log_tls_details
from scrapy.utils._ssl import _make_ssl_context as ssl_context

from politespiders.policy.urls import public_suffixes

if TYPE_CHECKING:
    from aiohttp import ClientSession, TCPConnector
    from aiohttp.client_proto import ResponseHandler
    from aiohttp.client_reqrep import ConnectionKey
    from scrapy.core.downloader import Slot
    from scrapy.extensions.throttle import AutoThrottle

__all__ = [
    "check_stop_download",
    "connection_limit",
    "get_dataloss_msg",
    "get_maxsize_msg",
    "get_warnsize",
    "get_warnsize_msg",
    "log_tls_details",
    "make_response",
    "ssl_context",
]
_STOCK_PACKAGES = ("scrapy.", "politespiders.")


def wake(engine: ExecutionEngine) -> None:
    """Make the engine ask the scheduler again now, not in five seconds."""
    if engine._slot and engine.running:
        engine._slot.nextcall.schedule()


def is_awaited(engine: ExecutionEngine, request: Request) -> bool:
    """Whether some code waits for this very request, which therefore cannot go back to the scheduler."""
    return request in engine.downloader.middleware._unscheduled_requests


def is_stopping_fast(engine: ExecutionEngine) -> bool:
    """As after a second Ctrl-C."""
    return engine._stop_mode == "fast"


def has_receivers(crawler: Crawler, signal: object) -> bool:
    """Sending a signal is dear even where nobody listens."""
    for sender in (crawler.signals.sender, dispatcher.Any):
        receivers = dispatcher.connections.get(id(sender))
        if receivers and (receivers.get(signal) or receivers.get(dispatcher.Any)):
            return True
    return False


def given_encoding(response: TextResponse) -> str | None:
    """The one that it was made with. `response.encoding` would go on to detect one."""
    return response._encoding


def stock_middlewares(crawler: Crawler) -> list[object]:
    """The downloader middlewares that are Scrapy's or ours."""
    middlewares = crawler.engine.downloader.middleware.middlewares
    return [middleware for middleware in middlewares if type(middleware).__module__.startswith(_STOCK_PACKAGES)]


def has_project_middlewares(crawler: Crawler) -> bool:
    return len(stock_middlewares(crawler)) < len(crawler.engine.downloader.middleware.middlewares)


async def download_directly(crawler: Crawler, request: Request) -> Response:
    """As `engine.download_async`, but through Scrapy's middlewares and ours alone."""
    downloader = crawler.engine.downloader
    middlewares = DownloaderMiddlewareManager(*stock_middlewares(crawler), crawler=crawler)
    result: Request | Response = request
    while isinstance(result, Request):
        request = result
        downloader._add_unscheduled_request(request)
        result = await middlewares.download_async(downloader._enqueue_request, request)
    result.request = request
    return result


@contextmanager
def extra_room(engine: ExecutionEngine) -> Iterator[None]:
    """A request that only waits for its site's turn does not use up one of CONCURRENT_REQUESTS."""
    room = 1 if engine.downloader.total_concurrency else 0
    engine.downloader.total_concurrency += room
    wake(engine)
    try:
        yield
    finally:
        engine.downloader.total_concurrency -= room


def adjust_as_after_success(throttle: "AutoThrottle", slot: "Slot", latency: float) -> None:
    throttle._adjust_delay(slot, latency, Response("data:,", status=200))


def key_for_address(key: "ConnectionKey", address: str) -> "ConnectionKey":
    """aiohttp would reuse a connection to any address that the host has had."""
    return key._replace(proxy_headers_hash=hash(address))


def use_bundled_suffixes() -> None:
    """Scrapy's cookie middleware would download the public suffix list, past the downloader."""
    from scrapy.downloadermiddlewares import cookies

    vars(cookies)["_split_domain"] = lambda domain: public_suffixes(private=True)(domain)


def evicting_connector(protocol: type["ResponseHandler"], **options: Any) -> "TCPConnector":
    """Scrapy's aiohttp connector, whose limit counts idle connections too."""
    from scrapy.core.downloader.handlers._aiohttp import _TCPConnector

    connector = _TCPConnector(**options)
    connector._factory = partial(protocol, loop=connector._loop)
    return connector


def has_whole_answer(protocol: "ResponseHandler") -> bool:
    return protocol._payload is not None and protocol._payload.is_eof()


def never_resend(session: "ClientSession") -> None:
    """aiohttp sends a GET again at once, behind every middleware, when the server hangs up."""
    session._retry_connection = False
