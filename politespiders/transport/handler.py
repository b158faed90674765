"""The download handler for http and https, on aiohttp.

Scrapy's own handlers resend a request when a server hangs up, connect to whatever a name resolves to, and time out
a file that is still arriving. No middleware can prevent any of that.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from ssl import SSLContext
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Self

import aiohttp
from scrapy import Request, exceptions
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings
from yarl import URL

from politespiders import _compat, signals
from politespiders.config import Config
from politespiders.core.clock import Clock
from politespiders.core.context import RequestContext, Transfer, context_of
from politespiders.core.folder import RunFolder
from politespiders.core.large_answers import LARGE, LargeAnswers
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.exceptions import Failed, NotSent, Stopped, with_failure
from politespiders.http.addresses import Addresses
from politespiders.http.open_files import connection_limit
from politespiders.http.sizes import Sizes
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.urls import host_of
from politespiders.politeness.leases import Leases
from politespiders.readers.compression import BrokenEncoding
from politespiders.transport import connections
from politespiders.transport.certificates import ssl_context
from politespiders.transport.connections import Attempt
from politespiders.transport.deadline import Deadline
from politespiders.transport.protocol import LenientProtocol
from politespiders.transport.receiver import DiskError, Receiver
from politespiders.transport.sloppy_heads import MOST_HEADERS

logger = logging.getLogger(__name__)
_LONGEST_HEADER = 65536
_HeaderPairs = list[tuple[str, str]]


class HttpHandler(BaseDownloadHandler):
    lazy = True  # a replay from the cache never needs one

    def __init__(
        self,
        crawler: Crawler,
        config: Config,
        state: RunState,
        clock: Clock,
        folder: RunFolder,
        addresses: Addresses,
        leases: Leases,
        sizes: Sizes,
        large_answers: LargeAnswers,
    ) -> None:
        super().__init__(crawler)
        self._state = state
        self._clock = clock
        self._folder = folder
        self._addresses = addresses
        self._leases = leases
        self._sizes = sizes
        self._large_answers = large_answers
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._connect_timeout = config.connect_timeout
        self._logs_tls = crawler.settings.getbool("DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING")
        self._session = _open_session(crawler.settings, config)
        self._own_transfers: dict[Deadline, Request] = {}  # those that we may break off
        self._hang_ups: set[str] = set()  # hosts that close idle connections just as we reuse them
        self._warned_of_data_loss = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        handler = cls(
            crawler,
            part(crawler, Config),
            part(crawler, RunState),
            part(crawler, Clock),
            part(crawler, RunFolder),
            part(crawler, Addresses),
            part(crawler, Leases),
            part(crawler, Sizes),
            part(crawler, LargeAnswers),
        )
        crawler.signals.connect(handler.run_breaking_off, signals.run_breaking_off)
        crawler.signals.connect(handler.leases_lapsed, signals.leases_lapsed)
        return handler

    @cached_property
    def _ssl(self) -> SSLContext:
        return ssl_context(self.crawler.settings)

    def run_breaking_off(self) -> None:
        for deadline, request in self._own_transfers.items():
            if self._state.drops(request):
                deadline.cut()

    def leases_lapsed(self) -> None:
        for deadline in self._own_transfers:
            deadline.cut()

    async def download_request(self, request: Request) -> Response:
        context = context_of(request)
        deadline = Deadline(request.meta.get("download_timeout", self._timeout) or None)
        transfer = context.transfer or Transfer(self._clock.monotonic())
        with self._buffer(context) as buffer:
            receiver = Receiver(self.crawler, self._sizes, request, deadline, buffer)
            try:
                await self._transfer(request, deadline, transfer, receiver)
            except exceptions.DownloadTimeoutError:
                if transfer.status is None or not receiver.takes_part:
                    raise
                receiver.note_data_loss()
            finally:
                transfer.ended = self._clock.monotonic()
                if transfer.status is not None:
                    transfer.size = receiver.size
                    transfer.is_cut = receiver.is_cut
            if context.task:
                await self._large_answers.wait_for_room(context.task, buffer.tell())
            return receiver.response()

    def _buffer(self, context: RequestContext) -> IO[bytes]:
        if context.task:  # a large answer may have to wait, and the temporary folder may itself be in memory
            return SpooledTemporaryFile(LARGE, dir=str(self._folder.path))
        return BytesIO()

    async def _transfer(self, request: Request, deadline: Deadline, transfer: Transfer, receiver: Receiver) -> None:
        context = context_of(request)
        attempt = Attempt(
            self._addresses,
            self._leases,
            host_of(request.url),
            self._addresses.may_be_private(request),
            by_proxy=bool(request.meta.get("proxy")),
            turn_at=transfer.started if context.transfer else None,
            destination=transfer.destination,
        )
        connections.attempt.set(attempt)
        started = self._clock.monotonic()
        try:
            with self._named_errors(request, attempt, deadline), _trying_other_address(attempt):
                async with deadline.timeout:
                    if context.is_ours:
                        self._own_transfers[deadline] = request
                    async with self._send(request, attempt.host, receiver.resume_headers()) as answer:
                        request.meta["download_latency"] = self._clock.monotonic() - started
                        transfer.status = answer.status
                        if self._logs_tls and answer.tls:
                            _compat.log_tls_details(answer.tls)
                        await receiver.receive(answer)
        finally:
            self._own_transfers.pop(deadline, None)

    def _send(self, request: Request, host: str, more_headers: dict[str, str]) -> Any:
        if request.meta.get("bindaddress"):
            logger.error("The 'bindaddress' request meta key is not supported by HttpHandler and will be ignored.")
        headers = [*_pairs(request, request.headers), *more_headers.items()]
        if host in self._hang_ups:
            headers.append(("Connection", "close"))
        # What is meant for the proxy never travels on to the site.
        for_proxy = _named(headers, "proxy-authorization")
        headers = [pair for pair in headers if pair not in for_proxy]
        options: dict[str, Any] = {}
        secure = request.url.startswith("https")
        proxy = request.meta.get("proxy") or ""
        if secure or proxy.startswith("https://"):
            options["ssl"] = self._ssl
        if proxy:
            options["proxy"] = proxy if "://" in proxy else f"http://{proxy}"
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
    def _named_errors(self, request: Request, attempt: Attempt, deadline: Deadline) -> Iterator[None]:
        """As Scrapy's exceptions, which errbacks expect."""
        try:
            yield
        except DiskError as error:
            self._state.fail(error.cause)
            raise Stopped from error
        except aiohttp.ConnectionTimeoutError as error:
            raise exceptions.DownloadTimeoutError(f"no connection within {self._connect_timeout:g} s") from error
        except TimeoutError as error:
            self._raise_if_cut(request, attempt)
            late = exceptions.DownloadTimeoutError(
                f"Getting {request.url} took longer than {deadline.seconds} seconds."
            )
            failure = Failure(Reason.TIMEOUT, f"no complete answer within {deadline.seconds or 0:g} s")
            raise with_failure(late, failure) from error
        except aiohttp.ClientConnectorDNSError as error:
            raise exceptions.CannotResolveHostError(f"{error.host}: {error.strerror}") from error
        except aiohttp.ClientConnectorError as error:
            if attempt.refused:
                raise Failed(Failure(Reason.PRIVATE_ADDRESS, f"{attempt.host} is at {attempt.refused}")) from None
            raise exceptions.DownloadConnectionRefusedError(f"{error.host}:{error.port}: {error.os_error}") from error
        except BrokenEncoding as error:
            raise exceptions.DecompressionError(str(error)) from error
        except aiohttp.ClientPayloadError as error:
            if not context_of(request).is_ours and not self._warned_of_data_loss:
                self._warned_of_data_loss = True
                logger.warning(_compat.get_dataloss_msg(request.url))
            raise exceptions.ResponseDataLossError("the answer ended before its announced end") from error
        except (ValueError, aiohttp.NonHttpUrlClientError) as error:
            raise exceptions.UnsupportedURLSchemeError(f"cannot be sent: {error}") from error
        except aiohttp.ClientError as error:
            self._hang_ups.add(attempt.host)
            raise exceptions.DownloadFailedError(" ".join(str(error).split()) or type(error).__name__) from error

    def _raise_if_cut(self, request: Request, attempt: Attempt) -> None:
        if not context_of(request).is_ours:
            return
        if self._state.drops(request):
            raise Stopped from None
        if attempt.lease_has_lapsed:
            raise exceptions.DownloadFailedError("broken off: this crawl's lease on the site had lapsed") from None

    async def close(self) -> None:
        await self._session.close()


@contextmanager
def _trying_other_address(attempt: Attempt) -> Iterator[None]:
    """That is another server, so the request takes a new turn there."""
    try:
        yield
    except aiohttp.ClientSSLError:  # this one has answered
        raise
    except (aiohttp.ClientConnectorError, TimeoutError) as error:
        if attempt.has_other_address():
            raise NotSent("its address took no connection") from error
        raise


def _open_session(settings: BaseSettings, config: Config) -> aiohttp.ClientSession:
    keep_alive = settings.getfloat("CONNECTION_KEEPALIVE_TIMEOUT")
    bind = settings["DOWNLOAD_BIND_ADDRESS"]
    if isinstance(bind, str):
        bind = (bind, 0)
    connector = _compat.evicting_connector(
        LenientProtocol,
        limit=connection_limit(settings, config.concurrency),
        keepalive_timeout=keep_alive or None,
        force_close=not keep_alive,
        local_addr=bind,
        resolver=connections.TurnResolver(),
        use_dns_cache=False,
        socket_factory=connections.guarded_socket,
    )
    session = aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        request_class=connections.GuardedRequest,
        response_class=connections.PeerResponse,
        timeout=aiohttp.ClientTimeout(total=None, connect=config.connect_timeout or None),
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        max_headers=MOST_HEADERS + 10,
        max_line_size=_LONGEST_HEADER,
        max_field_size=_LONGEST_HEADER,
    )
    _compat.never_resend(session)
    return session


def _pairs(request: Request, headers: Headers) -> _HeaderPairs:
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


def _named(headers: _HeaderPairs, name: str) -> _HeaderPairs:
    return [pair for pair in headers if pair[0].lower() == name]
