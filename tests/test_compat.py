"""Fails when Scrapy or aiohttp changes something private that _compat.py leans on."""

import ast
import inspect
from pathlib import Path

import aiohttp
import pytest
from aiohttp.client_proto import ResponseHandler
from pydispatch import dispatcher
from scrapy.core import engine
from scrapy.core.downloader import Downloader, middleware
from scrapy.downloadermiddlewares import cookies
from scrapy.extensions.throttle import AutoThrottle

import politespiders
from politespiders import _compat
from tests.support.parts import FakeCrawler


@pytest.mark.parametrize(
    ("owner", "use"),
    [
        (engine.ExecutionEngine, "self._slot.nextcall.schedule()"),
        (engine.ExecutionEngine, "_add_unscheduled_request(request)"),
        (middleware.DownloaderMiddlewareManager, "self._unscheduled_requests"),
        (Downloader.needs_backout, "self.total_concurrency <= len(self.active)"),
        (engine.ExecutionEngine, 'self._stop_mode == "fast"'),
        (Downloader.fetch, "self.middleware.download_async(self._enqueue_request, request)"),
        (cookies._is_public_domain, "_split_domain(domain)"),
        (AutoThrottle._response_downloaded, "self._adjust_delay(slot, latency, response)"),
        (AutoThrottle._adjust_delay, "max(self.mindelay, new_delay)"),
        (aiohttp.BaseConnector.connect, "key = req.connection_key"),
        (aiohttp.TCPConnector._create_direct_connection, "self._factory"),
        (ResponseHandler.data_received, "self._payload = payload"),
        (aiohttp.ClientSession._request, "self._retry_connection"),
    ],
)
def test_what_we_reach_for_is_still_used_that_way(owner, use):
    assert use in inspect.getsource(owner)


@pytest.mark.parametrize("any_sender", [False, True])
@pytest.mark.parametrize("any_signal", [False, True])
def test_every_way_to_connect_counts_as_a_receiver(any_sender, any_signal):
    crawler = FakeCrawler({})
    signal = object()
    how = (dispatcher.Any if any_signal else signal, dispatcher.Any if any_sender else crawler)
    heard = []

    def receiver():
        heard.append(True)

    assert not _compat.has_receivers(crawler, signal)
    dispatcher.connect(receiver, *how)
    crawler.signals.send_catch_log(signal)
    assert heard == [_compat.has_receivers(crawler, signal)]
    dispatcher.disconnect(receiver, *how)


def test_the_helpers_take_what_we_pass():
    assert {"certificate", "ip_address", "stop_download", "body_file"} <= set(
        inspect.signature(_compat.make_response).parameters
    )


def test_no_other_module_imports_anything_private():
    for path in Path(politespiders.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("scrapy") and path.name != "_compat.py":
                names = [*node.module.split("."), *(alias.name for alias in node.names)]
                assert not any(name.startswith("_") for name in names), path
