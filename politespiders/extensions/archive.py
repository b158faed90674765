"""Keeps each answer but a file's or a reserved one in archive/, before anything is made of it."""

import logging
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from politespiders import signals
from politespiders.config import Config
from politespiders.core.clock import Clock
from politespiders.core.cloud import on_scrapy_cloud
from politespiders.core.context import BodyPlace, context_of
from politespiders.core.folder import RunFolder
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.core.writer import Writer
from politespiders.documents.remote.address import is_remote
from politespiders.extensions.archive_uploads import ArchiveUploads
from politespiders.http.warc_records import file_info, records_of
from politespiders.policy.archive_mask import ArchiveMask
from politespiders.policy.secrets import mask
from politespiders.spiders.base import PoliteSpider
from politespiders.store.archive import ArchiveFiles
from politespiders.store.requests import Exchange, Source

logger = logging.getLogger(__name__)
_FILE_SIZE = 1_000_000_000  # as the standard advises
_UPLOADED_FILE_SIZE = 20_000_000  # a kill loses the file that has not been uploaded


def is_archiving(crawler: Crawler) -> bool:
    if on_scrapy_cloud() and not is_remote(str(crawler.settings["FILES_STORE"])):
        return False
    config = part(crawler, Config)
    return config.built_in if config.archive is None else config.archive


class Archive:
    def __init__(
        self,
        crawler: Crawler,
        user_agent: str,
        uploads: ArchiveUploads | None,
        folder: RunFolder,
        writer: Writer,
        state: RunState,
        clock: Clock,
    ) -> None:
        self._crawler = crawler
        self._user_agent = user_agent
        self._uploads = uploads
        self._folder = folder
        self._writer = writer
        self._state = state
        self._clock = clock
        self._file_size = _UPLOADED_FILE_SIZE if uploads else _FILE_SIZE
        self._files: ArchiveFiles | None = None  # while the run is open

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        config = part(crawler, Config)
        if not is_archiving(crawler):
            if config.archive:
                logger.warning("No archive is kept, as this job's disk is lost. Name a remote FILES_STORE.")
            raise NotConfigured
        uploads = None
        if on_scrapy_cloud():
            uploads = ArchiveUploads(crawler)
        archive = cls(
            crawler,
            config.user_agent,
            uploads,
            part(crawler, RunFolder),
            part(crawler, Writer),
            part(crawler, RunState),
            part(crawler, Clock),
        )
        crawler.signals.connect(archive.run_opened, signals.run_opened)
        crawler.signals.connect(archive.exchange_finished, signals.exchange_finished)
        crawler.signals.connect(archive.run_closing, signals.run_closing)
        return archive

    def run_opened(self) -> None:
        spider = self._crawler.spider
        self._mask = ArchiveMask(spider.mask if isinstance(spider, PoliteSpider) else None)
        identity = self._writer.collection.note("identity")
        self._files = ArchiveFiles(self._folder.path, identity, self._writer.run, self._first_record)

    def _first_record(self, name: str) -> bytes:
        return file_info(name, self._clock.wall(), mask(self._user_agent))

    def exchange_finished(self, request: Request, response: Response | None, exchange: Exchange) -> None:
        if not self._files or response is None or exchange.source is Source.NONE or not _is_kept(request):
            return
        try:
            self._keep(self._files, request, response, exchange)
        except Exception as error:
            self._state.fail(error)

    def _keep(self, files: ArchiveFiles, request: Request, response: Response, exchange: Exchange) -> None:
        records = records_of(request, response, request.meta.get("cache_timestamp") or exchange.time, self._mask)
        place = files.add(records.request + records.answer)
        exchange.archive_file = place.file
        exchange.archive_offset = place.offset + len(records.request)
        context_of(request).archived = records.archived
        if files.size >= self._file_size:
            self._close_file(files)

    def _close_file(self, files: ArchiveFiles) -> None:
        path = files.close()
        if path and self._uploads:
            self._uploads.start(path)

    async def run_closing(self) -> None:
        assert self._files
        files = self._files
        self._files = None
        try:
            self._close_file(files)
        except OSError as error:
            self._state.note_problem(error)
        if self._uploads:
            await self._uploads.finish()


def _is_kept(request: Request) -> bool:
    if context_of(request).reservation:
        return False
    plan = context_of(request).body
    is_file = request.meta.get("body_file") or (plan and plan.place is not BodyPlace.MEMORY)
    return not is_file and request.url.startswith(("http://", "https://"))
