"""Reads one answer's body: decoded, within its size limit, into memory or into a file."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import IO, Any

import aiohttp
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, StopDownload
from scrapy.http import Headers, Response

from politespiders import _compat
from politespiders.core.context import BodyPlace, BodyPlan, context_of
from politespiders.http.decoding import count_decoded, take_decoder
from politespiders.http.partial_file import PartialFile
from politespiders.http.sizes import Sizes
from politespiders.policy.purpose import Purpose
from politespiders.readers.compression import BrokenEncoding, Decoder
from politespiders.transport import sniffing
from politespiders.transport.connections import PeerResponse
from politespiders.transport.deadline import Deadline

_UNPACKED_AT_ONCE = 1 << 24


class DiskError(Exception):
    """Our fault, not the site's."""

    def __init__(self, cause: OSError) -> None:
        super().__init__(cause)
        self.cause = cause


class Receiver:
    """For one try of one request."""

    def __init__(self, crawler: Crawler, sizes: Sizes, request: Request, deadline: Deadline, buffer: IO[bytes]) -> None:
        """`buffer` takes a body that is meant for memory."""
        self.size = 0
        self.is_cut = False
        self._crawler = crawler
        self._sizes = sizes
        self._request = request
        self._deadline = deadline
        self._buffer = buffer
        self._context = context_of(request)
        self._plan = self._context.body
        self._partial = self._plan and PartialFile(self._plan.path)
        self._body_file = request.meta.get("body_file")
        self._stop: StopDownload | None = None
        self._flags: list[str] = []

    def resume_headers(self) -> dict[str, str]:
        if not self._plan or not self._partial or (self._plan.wants_page and not self._plan.expect):
            return {}
        return self._partial.resume_headers(self._request.url)

    @property
    def takes_part(self) -> bool:
        """Whether the request asked for whatever arrives, should the answer break off or time out."""
        strict = self._crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        return not self._context.is_ours and not self._request.meta.get("download_fail_on_dataloss", strict)

    def note_data_loss(self) -> None:
        self._flags.append("dataloss")

    async def receive(self, answer: PeerResponse) -> None:
        self._answer = answer
        self._headers = Headers(answer.raw_headers)
        if _compat.has_receivers(self._crawler, signals.headers_received):
            self._signal(signals.headers_received, headers=self._headers, body_length=answer.content_length)
        async with aclosing(self._pieces()) as pieces:
            try:
                await self._store(pieces)
            except (aiohttp.ClientError, TimeoutError, ConnectionError):
                raise
            except OSError as error:
                raise DiskError(error) from error
        if self._stop and self._context.is_ours and answer.status < 300:
            self._require_a_page(self._stop)

    def response(self) -> Response:
        answer = self._answer
        major, minor = answer.version or (1, 1)
        self._buffer.seek(0)
        return _compat.make_response(
            self._request.url,
            answer.status,
            self._headers,
            self._buffer.read(),
            self._flags,
            certificate=answer.certificate,
            ip_address=answer.address,
            protocol=f"HTTP/{major}.{minor}",
            stop_download=self._stop,
            body_file=self._body_file,
        )

    async def _store(self, pieces: AsyncIterator[bytes]) -> None:
        if self._body_file:
            await self._to_body_file(Path(self._body_file), pieces)
            return
        if not self._plan or not self._partial:
            await self._copy(b"", pieces, self._buffer)
            return
        start = await self._start(self._plan, pieces)
        self._choose_place(self._plan, self._partial, start)
        if self._plan.place is BodyPlace.MEMORY:
            await self._copy(start, pieces, self._buffer)
        elif self._plan.place is BodyPlace.FILE:
            await self._to_partial_file(self._partial, start, pieces)

    async def _start(self, plan: BodyPlan, pieces: AsyncIterator[bytes]) -> bytes:
        start = b""
        async for piece in pieces:
            start += piece
            if not plan.wants_page:
                self._deadline.renew()
            if len(start) >= sniffing.SNIFFED_BYTES:
                break
        return start

    def _choose_place(self, plan: BodyPlan, partial: PartialFile, start: bytes) -> None:
        status = self._answer.status
        headers = self._answer.headers
        plan.place = BodyPlace.MEMORY
        partial.check_status(status)
        if not 200 <= status < 300 or (plan.wants_page and not start):
            return
        if partial.is_part(status, headers) and (partial.is_resumed or not plan.wants_page):
            plan.place = BodyPlace.FILE
            plan.announced = sniffing.announced_by(headers)
        elif plan.wants_page:
            plan.place, plan.announced = sniffing.place_for_page(plan, headers, start)
        else:
            plan.place = sniffing.place_for_document(start)
            plan.announced = sniffing.announced_by(headers)

    def _require_a_page(self, stop: StopDownload) -> None:
        """The start of a page can be read, if the user wants no more. That of a file or a list is of no use."""
        if self._context.purpose is Purpose.PAGE and self._buffer.tell():
            return
        if self._plan and self._partial and self._plan.place is BodyPlace.FILE:
            self._partial.discard()
        raise stop

    def _signal(self, signal: object, **arguments: Any) -> None:
        stop = _compat.check_stop_download(signal, self._crawler, self._request, **arguments)
        if self._context.purpose is not Purpose.ROBOTS:  # what is missing from robots.txt would count as allowed
            self._stop = stop

    def _decoder(self) -> Decoder | None:
        encoding = self._answer.headers.get("Content-Encoding")
        if encoding is None or self._body_file or self._request.method == "HEAD":
            return None
        plan = self._plan
        if plan and not plan.wants_page and "gz" in plan.expect and "gzip" in encoding.lower():
            return None  # servers label a .gz file so, and the file is what was asked for
        if not self._context.is_ours and not self._crawler.settings.getbool("COMPRESSION_ENABLED"):
            return None
        return take_decoder(self._headers)

    async def _pieces(self) -> AsyncGenerator[bytes]:
        decoder = self._decoder()
        watched = _compat.has_receivers(self._crawler, signals.bytes_received)
        try:
            while not self._stop:
                data = await self._answer.content.readany()
                if not data:
                    break
                if watched:
                    self._signal(signals.bytes_received, data=data)
                for piece in decoder.feed(data) if decoder else (data,):
                    self.size += len(piece)
                    yield piece
                    if decoder and self.size > _UNPACKED_AT_ONCE:
                        await asyncio.sleep(0)  # a few bytes can unpack for a long time
            if decoder and not self._stop:
                decoder.finish()
                count_decoded(self._crawler.stats, self.size)
        except (aiohttp.ClientPayloadError, BrokenEncoding):
            if self._answer.status >= 300:
                return  # the status says it all
            if not self.takes_part:
                raise
            self.note_data_loss()

    async def _to_partial_file(self, partial: PartialFile, start: bytes, pieces: AsyncIterator[bytes]) -> None:
        try:
            with partial.open_for(self._request.url, self._answer.status, self._answer.headers) as file:
                await self._copy(start, pieces, file)
        except DownloadCancelledError:  # too large
            partial.discard()
            raise
        except BaseException:
            partial.discard_unless_resumable()
            raise
        if not self._stop:
            partial.check_whole()

    async def _to_body_file(self, path: Path, pieces: AsyncIterator[bytes]) -> None:
        try:
            with path.open("wb") as file:
                await self._copy(b"", pieces, file)
        except DownloadCancelledError:  # too large
            path.write_bytes(b"")
            raise

    async def _copy(self, start: bytes, pieces: AsyncIterator[bytes], sink: IO[bytes]) -> None:
        request = self._request
        sizes = self._sizes
        in_memory = sink is self._buffer
        limit = sizes.limit(request, self._answer.headers.get("Content-Type", ""), in_memory=in_memory)
        warning_size = sizes.warning_size(request, in_memory=in_memory)
        # The start of a long robots.txt still binds us, and an error page's status counts whatever its size.
        may_be_cut = self._answer.status >= 300 or self._context.purpose is Purpose.ROBOTS
        size = sink.tell()
        expected = size
        if request.method != "HEAD" and not self._stop:
            expected += self._answer.content_length or 0
        if 0 < limit < expected and not may_be_cut:
            raise sizes.too_large(request, expected, limit, expected=True)
        if 0 < warning_size < expected:
            sizes.warn(request, expected, warning_size, expected=True)
        size += sink.write(start)
        async for piece in pieces:
            size += sink.write(piece)
            if 0 < limit < size:
                break
            if not in_memory:
                self._deadline.renew()
        sink.flush()  # so that a full disk shows here
        if 0 < limit < size:
            if not may_be_cut:
                raise sizes.too_large(request, size, limit)
            self.is_cut = True
        if 0 < warning_size < size and expected <= warning_size:
            sizes.warn(request, size, warning_size)
