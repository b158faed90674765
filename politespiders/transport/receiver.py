"""Reads one answer's body: decoded, within its size limit, into memory or into a file."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from io import BytesIO
from ipaddress import ip_address
from pathlib import Path
from ssl import SSLObject
from typing import Any, BinaryIO

import aiohttp
from scrapy import Request, signals
from scrapy.exceptions import DownloadCancelledError, StopDownload
from scrapy.http import Headers, Response

from politespiders import _compat
from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.exceptions import Stopped
from politespiders.http.decoding import count_decoded, take_decoder
from politespiders.http.partial_file import Intake
from politespiders.http.sizes import Sizes
from politespiders.readers.compression import BrokenEncoding, Decoder

_SNIFF = 1024


class PeerResponse(aiohttp.ClientResponse):
    """Notes who answered, while the connection is still at hand."""

    peer: tuple[Any, ...] | None = None
    tls: SSLObject | None = None
    certificate: bytes | None = None

    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        if transport := connection.transport:
            self.peer = transport.get_extra_info("peername")
            self.tls = transport.get_extra_info("ssl_object")
            self.certificate = self.tls.getpeercert(binary_form=True) if self.tls else None
        return await super().start(connection)


class Receiver:
    def __init__(
        self,
        run: Run,
        sizes: Sizes,
        request: Request,
        answer: PeerResponse,
        deadline: asyncio.Timeout,
        timeout: float | None,
    ) -> None:
        self._run = run
        self._sizes = sizes
        self._request = request
        self._answer = answer
        self._deadline = deadline
        self._timeout = timeout
        self._headers = Headers(answer.raw_headers)
        self._intake: Intake | None = request.meta.get(keys.INTAKE)
        self._purpose: str | None = request.meta.get(keys.PURPOSE)  # None for other people's requests
        self._body_file = request.meta.get("body_file")
        self._memory = BytesIO()
        self._stop: StopDownload | None = None
        self._flags: list[str] = []
        self._size = 0

    @property
    def takes_part(self) -> bool:
        """Whether the request asked for whatever arrives, should the answer break off or time out."""
        strict = self._run.crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        return not self._purpose and not self._request.meta.get("download_fail_on_dataloss", strict)

    async def receive(self) -> Response:
        answer, intake = self._answer, self._intake
        if _compat.has_receivers(self._run.crawler, signals.headers_received):
            self._signal(signals.headers_received, headers=self._headers, body_length=answer.content_length)
        start = b""
        try:
            async with aclosing(self._pieces()) as pieces:
                if intake:
                    async for piece in pieces:
                        if not intake.page:
                            self._still_arriving()
                        if len(start := start + piece) >= _SNIFF:
                            break
                    intake.decide(answer.status, answer.headers, start)
                if self._body_file or (intake and intake.place == "file"):
                    await self._to_file(start, pieces)
                elif not intake or intake.place == "memory":
                    await self._copy(start, pieces, self._memory)
        finally:
            self._run.exchange(self._request).size = self._size
        if self._stop and self._purpose and answer.status < 300:
            self._require_a_page(self._stop)
        return self._response()

    def part(self) -> Response:
        """What had arrived when the time was up."""
        self._flags.append("dataloss")
        return self._response()

    def _response(self) -> Response:
        answer = self._answer
        version = answer.version or (1, 1)
        return _compat.make_response(
            *(self._request.url, answer.status, self._headers, self._memory.getvalue(), self._flags),
            certificate=answer.certificate,
            ip_address=ip_address(answer.peer[0]) if answer.peer else None,
            protocol=f"HTTP/{version[0]}.{version[1]}",
            stop_download=self._stop,
            body_file=self._body_file,
        )

    def _require_a_page(self, stop: StopDownload) -> None:
        """The start of a page can be read, if the user wants no more. That of a file or a list is of no use."""
        if self._purpose != "page" or not self._memory.tell():
            if self._intake and self._intake.place == "file":
                self._intake.discard()
            raise stop

    def _still_arriving(self) -> None:
        if self._timeout and not self._run.drops(self._request):
            self._deadline.reschedule(asyncio.get_running_loop().time() + self._timeout)

    def _signal(self, signal: object, **arguments: Any) -> None:
        stop = _compat.check_stop_download(signal, self._run.crawler, self._request, **arguments)
        if self._purpose != "robots":  # what is missing from robots.txt would count as allowed
            self._stop = stop

    def _decoder(self) -> Decoder | None:
        encoding = self._answer.headers.get("Content-Encoding")
        if encoding is None or self._body_file or self._request.method == "HEAD":
            return None
        if self._intake and not self._intake.page and "gz" in self._intake.expect and "gzip" in encoding.lower():
            return None  # servers label a .gz file so, and the file is what was asked for
        if not self._purpose and not self._run.crawler.settings.getbool("COMPRESSION_ENABLED"):
            return None
        return take_decoder(self._headers)

    async def _pieces(self) -> AsyncGenerator[bytes]:
        decoder = self._decoder()
        watched = _compat.has_receivers(self._run.crawler, signals.bytes_received)
        try:
            while not self._stop and (data := await self._answer.content.readany()):
                if watched:
                    self._signal(signals.bytes_received, data=data)
                for piece in decoder.feed(data) if decoder else (data,):
                    self._size += len(piece)
                    yield piece
                    if decoder and self._size > 1 << 24:
                        await asyncio.sleep(0)  # a few bytes can unpack for a long time
            if decoder and not self._stop:
                decoder.finish()
                count_decoded(self._run.crawler.stats, self._size)
        except (aiohttp.ClientPayloadError, BrokenEncoding):
            if self._answer.status >= 300:
                return  # the status says it all
            if not self.takes_part:
                raise
            self._flags.append("dataloss")

    async def _to_file(self, start: bytes, pieces: AsyncIterator[bytes]) -> None:
        answer, intake = self._answer, self._intake
        try:
            file = intake.open(self._request.url, answer.status, answer.headers) if intake else self._open_body_file()
            with file:
                await self._copy(start, pieces, file)
        except DownloadCancelledError:  # too large
            if intake:
                intake.discard()
            else:
                self._open_body_file().close()
            raise
        except BaseException as error:
            if intake:
                intake.discard_unless_resumable()
            if isinstance(error, OSError) and not isinstance(
                error, aiohttp.ClientError | TimeoutError | ConnectionError
            ):
                self._run.fail(error)  # our disk's fault, not the site's
                raise Stopped from error
            raise

    def _open_body_file(self) -> BinaryIO:
        return Path(str(self._body_file)).open("wb")

    async def _copy(self, start: bytes, pieces: AsyncIterator[bytes], sink: BinaryIO) -> None:
        """A copy to a file times out only after silence."""
        request, answer, sizes = self._request, self._answer, self._sizes
        in_memory = sink is self._memory
        limit = sizes.limit(request, answer.headers.get("Content-Type", ""), in_memory=in_memory)
        warning_size = sizes.warning_size(request, in_memory=in_memory)
        # The start of a long robots.txt still binds us, and an error page's status counts whatever its size.
        cut = answer.status >= 300 or self._purpose == "robots"
        expected = sink.tell() + (0 if request.method == "HEAD" or self._stop else answer.content_length or 0)
        if 0 < limit < expected and not cut:
            raise sizes.too_large(request, expected, limit, expected=True)
        if 0 < warning_size < expected:
            sizes.warn(request, expected, warning_size, expected=True)
        sink.write(start)
        async for piece in pieces:
            sink.write(piece)
            if 0 < limit < sink.tell():
                break
            if not in_memory:
                self._still_arriving()
        if 0 < limit < sink.tell() and not cut:
            raise sizes.too_large(request, sink.tell(), limit)
        if 0 < warning_size < sink.tell() and expected <= warning_size:
            sizes.warn(request, sink.tell(), warning_size)
