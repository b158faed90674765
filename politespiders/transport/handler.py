"""The download handler for http and https, on aiohttp.

Scrapy's own handlers resend a request when a server hangs up, connect to whatever a name resolves to, and time out
a file that is still arriving. No middleware can prevent any of that.
"""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from ssl import SSLContext
from typing import Any

import aiohttp
from scrapy import Request, exceptions
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from yarl import URL

from politespiders import _compat
from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.exceptions import Failed, Stopped, with_failure
from politespiders.http.sizes import Sizes
from politespiders.policy.failures import Failure
from politespiders.policy.urls import host_of
from politespiders.readers.compression import BrokenEncoding
from politespiders.transport.certificates import ssl_context
from politespiders.transport.connections import Attempt, GuardedRequest, SystemResolver, attempt, guarded_socket
from politespiders.transport.receiver import PeerResponse, Receiver

logger = logging.getLogger(__name__)
_LONGEST_HEADER = 65536


class HttpHandler(BaseDownloadHandler):
    lazy = True  # a replay from the cache never needs one

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._run = Run.of(crawler)
        self._sizes = Sizes(self._run)
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._logs_tls = settings.getbool("DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING")
        self._warned_of_data_loss = False
        self._hang_ups: set[str] = set()  # hosts that close idle connections just as we reuse them
        keep_alive, bind = settings.getfloat("CONNECTION_KEEPALIVE_TIMEOUT"), settings["DOWNLOAD_BIND_ADDRESS"]
        self._session = aiohttp.ClientSession(
            connector=_compat.evicting_connector(
                limit=self._run.most_connections,
                keepalive_timeout=keep_alive or None,
                force_close=not keep_alive,
                local_addr=(bind, 0) if isinstance(bind, str) else bind,
                resolver=SystemResolver(),
                ttl_dns_cache=300,
                socket_factory=guarded_socket,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            request_class=GuardedRequest,
            response_class=PeerResponse,
            timeout=aiohttp.ClientTimeout(total=None, connect=self._run.config.connect_timeout or None),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            max_line_size=_LONGEST_HEADER,
            max_field_size=_LONGEST_HEADER,
        )
        _compat.never_resend(self._session)

    @cached_property
    def _ssl(self) -> SSLContext:
        return ssl_context(self.crawler.settings)

    async def download_request(self, request: Request) -> Response:
        run, meta, host = self._run, request.meta, host_of(request.url)
        timeout = meta.get("download_timeout", self._timeout) or None
        exchange, started = run.exchange(request), time.monotonic()
        connecting = Attempt(run, exchange, host, run.addresses.trusts(request), bool(meta.get("proxy")))
        attempt.set(connecting)
        deadline = asyncio.timeout(timeout)
        receiver = None
        try:
            with self._named_errors(request, connecting, timeout):
                async with deadline:
                    if keys.PURPOSE in meta:
                        run.deadlines[deadline] = request
                    async with self._send(request, host) as answer:
                        meta["download_latency"] = time.monotonic() - started
                        exchange.status = answer.status
                        if self._logs_tls and answer.tls:
                            _compat.log_tls_details(answer.tls)
                        receiver = Receiver(run, self._sizes, request, answer, deadline, timeout)
                        return await receiver.receive()
        except exceptions.DownloadTimeoutError:
            if receiver and receiver.takes_part:
                return receiver.part()
            raise
        finally:
            run.deadlines.pop(deadline, None)
            exchange.ended = time.monotonic()

    def _send(self, request: Request, host: str) -> Any:
        if request.meta.get("bindaddress"):
            logger.error("The 'bindaddress' request meta key is not supported by HttpHandler and will be ignored.")
        headers = _pairs(request, request.headers)
        if intake := request.meta.get(keys.INTAKE):
            headers += intake.resume_headers(request.url).items() if intake.expect or not intake.page else ()
        if host in self._hang_ups:
            headers.append(("Connection", "close"))
        secure = request.url.startswith("https")
        options: dict[str, Any] = {"ssl": self._ssl} if secure else {}
        # What is meant for the proxy never travels on to the site.
        for_proxy = _named(headers, "proxy-authorization")
        headers = [pair for pair in headers if pair not in for_proxy]
        if proxy := request.meta.get("proxy"):
            options["proxy"] = proxy if "://" in proxy else f"http://{proxy}"
            if proxy.startswith("https://"):
                options["ssl"] = self._ssl
            for_proxy += _pairs(request, Headers(request.meta.get("proxy_headers")))
            if secure:
                options["proxy_headers"] = for_proxy + _named(headers, "user-agent")
            else:
                headers += for_proxy
        url = URL(request.url.partition("#")[0], encoded=True)
        return self._session.request(
            request.method, url, data=request.body or None, headers=headers, allow_redirects=False, **options
        )

    @contextmanager
    def _named_errors(self, request: Request, connecting: Attempt, timeout: float | None) -> Iterator[None]:
        """As Scrapy's exceptions, which errbacks expect."""
        try:
            yield
        except aiohttp.ConnectionTimeoutError as error:
            seconds = self._run.config.connect_timeout
            raise exceptions.DownloadTimeoutError(f"no connection within {seconds:g} s") from error
        except TimeoutError as error:
            if keys.PURPOSE in request.meta and self._run.drops(request):
                raise Stopped from None
            if keys.PURPOSE in request.meta and self._run.pacer.leases.lapsed_since(connecting.exchange.started):
                raise exceptions.DownloadFailedError("broken off: this crawl's lease on the site had lapsed") from None
            late = exceptions.DownloadTimeoutError(f"Getting {request.url} took longer than {timeout} seconds.")
            raise with_failure(late, Failure("timeout", f"no complete answer within {timeout:g} s")) from error
        except aiohttp.ClientConnectorDNSError as error:
            raise exceptions.CannotResolveHostError(f"{error.host}: {error.strerror}") from error
        except aiohttp.ClientConnectorError as error:
            if connecting.refused:
                raise Failed(Failure("private_address", f"{connecting.host} is at {connecting.refused}")) from None
            raise exceptions.DownloadConnectionRefusedError(f"{error.host}:{error.port}: {error.os_error}") from error
        except BrokenEncoding as error:
            raise exceptions.DecompressionError(str(error)) from error
        except aiohttp.ClientPayloadError as error:
            if keys.PURPOSE not in request.meta and not self._warned_of_data_loss:
                self._warned_of_data_loss = True
                logger.warning(_compat.get_dataloss_msg(request.url))
            raise exceptions.ResponseDataLossError("the answer ended before its announced end") from error
        except (ValueError, aiohttp.NonHttpUrlClientError) as error:
            raise exceptions.UnsupportedURLSchemeError(f"cannot be sent: {error}") from error
        except aiohttp.ClientError as error:
            self._hang_ups.add(host_of(request.url))
            raise exceptions.DownloadFailedError(" ".join(str(error).split()) or type(error).__name__) from error

    async def close(self) -> None:
        await self._session.close()


def _pairs(request: Request, headers: Headers) -> list[tuple[str, str]]:
    """aiohttp can only send UTF-8."""
    pairs = []
    for name, values in headers.items():
        for value in values:
            text = value.decode(errors="replace")
            if not value.isascii() and text.encode() != value:
                logger.warning(
                    "The %s header of %s is not valid UTF-8, and is sent with U+FFFD", name.decode(), request
                )
            pairs.append((name.decode(), text))
    return pairs


def _named(headers: list[tuple[str, str]], name: str) -> list[tuple[str, str]]:
    return [pair for pair in headers if pair[0].lower() == name]
