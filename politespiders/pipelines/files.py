"""Checked downloads for any spider's items, in place of Scrapy's FilesPipeline."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.request import NO_CALLBACK

from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.documents.downloads import FILE_HEADERS, Downloads, file_types
from politespiders.exceptions import Failed, Stopped
from politespiders.http.failures import download
from politespiders.http.redirects import Trail
from politespiders.policy.failures import Failure
from politespiders.policy.urls import resolve
from politespiders.store import files
from politespiders.store.collection import key_of
from politespiders.store.files import HeldFile
from politespiders.store.requests import Exchange

Facts = dict[str, Any]  # of a held file, as an item lists them


class FilesPipeline:
    """Fetches an item's `file_urls`, and lists in its `files` those that are held. files.csv accounts for all."""

    def __init__(self, run: Run, urls_field: str, result_field: str, expect: str) -> None:
        self._run = run
        self._urls_field = urls_field
        self._result_field = result_field
        self._under_way: dict[str, asyncio.Task[Facts | None]] = {}
        self._failed: set[str] = set()  # in this run
        run.on_open.append(partial(self._open, expect))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        get = crawler.settings.get
        fields = get("FILES_URLS_FIELD", "file_urls"), get("FILES_RESULT_FIELD", "files")
        return cls(Run.of(crawler), *fields, ",".join(crawler.settings.getlist("POLITE_EXPECT")))

    def _open(self, expect: str) -> None:
        self._expect = file_types("POLITE_EXPECT", expect)
        self._downloads = Downloads(self._run, awaited=True)
        self._run.journal.later(partial(self._run.collection.add_kinds, "files"))

    async def process_item(self, item: Any) -> Any:
        adapter = ItemAdapter(item)
        given = adapter.get(self._urls_field)
        if given is None or self._run.problem:
            return item
        urls = [given] if isinstance(given, str) else [str(url) for url in given]
        found = await asyncio.gather(*map(self._once, urls))
        with suppress(KeyError):  # the item has no such field
            adapter[self._result_field] = [{"url": url} | file for url, file in zip(urls, found, strict=True) if file]
        return item

    async def _once(self, text: str) -> Facts | None:
        """Items that name one URL share its download."""
        url = resolve(text) or text
        if url in self._failed:
            return None
        if url not in self._under_way:
            self._under_way[url] = asyncio.create_task(self._get(url))
            self._under_way[url].add_done_callback(lambda task: self._under_way.pop(url))
        return await self._under_way[url]

    async def _get(self, url: str) -> Facts | None:
        """The URL is in no queue of ours, so its fate is noted here."""
        run, db, key = self._run, self._run.collection.db, key_of(self._run.spider_name, url)
        fate = Exchange(0, run.pacer.wall(), run.pacer.site(url).site or "-", key, "GET", url, "file", 0, None, "")
        facts = None
        try:
            held = await run.journal.commit(partial(files.held, db, key))
            if held and not await self._downloads.missing(held.path, held.bytes):
                return _facts(held, "uptodate")
            run.journal.later(partial(files.forget, db, [key]))
            held = await self._fetch(fate)
            run.journal.later(partial(files.hold, db, key, held))
            facts = _facts(held, "downloaded")
        except Failed as error:
            fate.failure = error.failure
            self._failed.add(url)
        except Stopped:
            fate.status = None  # which leaves it queued
        run.journal.note_fate(fate)
        return facts

    async def _fetch(self, fate: Exchange) -> HeldFile:
        if not resolve(fate.url):
            raise Failed(Failure("invalid_url"))
        fate.attempt = 1
        step: Trail | HeldFile | Failure = Trail([fate.url], self._run.addresses.trusts(Request(fate.url)))
        while isinstance(step, Trail):
            meta = keys.own_meta("file", step.local) | self._downloads.file_meta(fate.key, step, self._expect)
            request = Request(step.url, NO_CALLBACK, headers=FILE_HEADERS, meta=meta)
            response = await download(self._run.crawler, request)
            fate.status = response.status
            fate.attempt += response.meta.get("retry_times", 0)
            step = await self._downloads.follow(fate.key, step, response)
        if isinstance(step, Failure):
            raise Failed(step)
        return step


def _facts(file: HeldFile, status: str) -> Facts:
    """Scrapy's keys, with its `path` from FILES_STORE, and ours."""
    ours = {"final_url": file.final_url, "type": file.type, "bytes": file.bytes, "sha256": file.sha256}
    return {"path": PurePath(file.path).name, "checksum": file.sha256, "status": status} | ours
