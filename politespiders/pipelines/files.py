"""Checked downloads for any spider's items, in place of Scrapy's FilesPipeline."""

import asyncio
from contextlib import suppress
from pathlib import PurePath
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from politespiders import signals
from politespiders.core.clock import Clock
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.core.writer import Writer
from politespiders.documents.downloads import FILE_HEADERS, Downloads
from politespiders.exceptions import Failed, Stopped
from politespiders.http.addresses import Addresses
from politespiders.http.download import download
from politespiders.http.redirects import Redirects
from politespiders.http.referer import Referer
from politespiders.pipelines.file_links import FileLinks
from politespiders.policy.errors import InputError
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.filetypes import file_types
from politespiders.policy.purpose import Purpose
from politespiders.policy.redirects import RedirectChain
from politespiders.policy.urls import resolve
from politespiders.politeness.pacer import Pacer
from politespiders.store import files
from politespiders.store.endings import UrlEnding
from politespiders.store.files import HeldFile
from politespiders.store.keys import key_of

Facts = dict[str, Any]  # of a held file, as an item lists them


class FilesPipeline:
    """Fetches an item's `file_urls`, and lists in its `files` those that are held. files.csv accounts for all."""

    def __init__(
        self,
        crawler: Crawler,
        state: RunState,
        writer: Writer,
        addresses: Addresses,
        redirects: Redirects,
        pacer: Pacer,
        clock: Clock,
        links: FileLinks,
        referer: Referer,
    ) -> None:
        self._crawler = crawler
        self._state = state
        self._writer = writer
        self._addresses = addresses
        self._redirects = redirects
        self._pacer = pacer
        self._clock = clock
        self._links = links
        self._referer = referer
        self._result_field = crawler.settings.get("FILES_RESULT_FIELD", "files")
        self._under_way: dict[str, asyncio.Task[Facts | None]] = {}
        self._failed: set[str] = set()  # in this run
        try:
            self._expect = file_types("POLITE_EXPECT", ",".join(crawler.settings.getlist("POLITE_EXPECT")))
        except InputError as error:
            state.note_problem(error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        pipeline = cls(
            crawler,
            part(crawler, RunState),
            part(crawler, Writer),
            part(crawler, Addresses),
            part(crawler, Redirects),
            part(crawler, Pacer),
            part(crawler, Clock),
            part(crawler, FileLinks),
            part(crawler, Referer),
        )
        crawler.signals.connect(pipeline.run_opened, signals.run_opened)
        return pipeline

    def run_opened(self) -> None:
        self._downloads = Downloads.from_crawler(self._crawler, awaited=True)
        self._writer.later(self._writer.collection.add_kinds, "files")

    async def process_item(self, item: Any) -> Any:
        adapter = ItemAdapter(item)
        urls = self._links.urls_of(item)
        if urls is None or self._state.problem:
            return item
        found = await asyncio.gather(*map(self._once, urls))
        with suppress(KeyError):  # the item has no such field
            adapter[self._result_field] = [{"url": url} | file for url, file in zip(urls, found, strict=True) if file]
        return item

    async def _once(self, text: str) -> Facts | None:
        """Items that name one URL share its download."""
        url = resolve(text) or text
        page = self._links.take_page(text)
        if url in self._failed:
            return None
        if url not in self._under_way:
            self._under_way[url] = asyncio.create_task(self._get(url, page))
            self._under_way[url].add_done_callback(lambda task: self._under_way.pop(url))
        return await self._under_way[url]

    async def _get(self, url: str, page: str) -> Facts | None:
        """The URL is in no queue of ours, so its ending is recorded here."""
        assert self._crawler.spider
        writer = self._writer
        key = key_of(self._crawler.spider.name, url)
        ending = UrlEnding(key, url, self._pacer.name_of(url) or "-", Purpose.FILE, self._clock.wall())
        facts = None
        try:
            held = await writer.commit(files.held, writer.db, key)
            if held and not await self._downloads.missing(held.path, held.bytes):
                return _facts(held, "uptodate")
            writer.later(files.forget, writer.db, [key])
            held = await self._fetch(ending, page, is_first=not held)
            writer.later(files.mark_held, writer.db, key, held)
            facts = _facts(held, "downloaded")
        except Failed as error:
            ending.failure = error.failure
            self._failed.add(url)
        except Stopped:
            ending.status = None  # which leaves it queued
        writer.rows.add_ending(ending)
        return facts

    async def _fetch(self, ending: UrlEnding, page: str, is_first: bool) -> HeldFile:
        if not resolve(ending.url):
            raise Failed(Failure(Reason.INVALID_URL))

        async def fetch(chain: RedirectChain) -> Response:
            meta = self._downloads.file_context(ending.key, chain, self._expect).meta()
            headers = FILE_HEADERS | self._referer.header(chain.url, chain.page)
            response = await download(self._crawler, Request(chain.url, NO_CALLBACK, headers=headers, meta=meta))
            ending.status = response.status
            ending.attempts += response.meta.get("retry_times", 0)
            return response

        ending.attempts = 1
        start = RedirectChain([ending.url], self._addresses.may_be_private(Request(ending.url)), page=page)
        end = await self._redirects.follow(start, fetch, self._downloads.way_on)
        result = end.loop or await self._downloads.keep(ending.key, end.chain, end.response, is_first=is_first)
        if isinstance(result, Failure):
            raise Failed(result)
        return result


def _facts(file: HeldFile, status: str) -> Facts:
    """Scrapy's keys, with its `path` from FILES_STORE, and ours."""
    ours = {"final_url": file.final_url, "type": file.type, "bytes": file.bytes, "sha256": file.sha256}
    return {"path": PurePath(file.path).name, "checksum": file.sha256, "status": status} | ours
