"""`scrapy crawl files`: the documents that a list names, each checked before it counts."""

from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.http import Response

from politespiders.crawling.arguments import LIST_ARGUMENTS, batches
from politespiders.crawling.verdict import Verdict
from politespiders.policy.errors import InputError
from politespiders.policy.failures import Reason
from politespiders.policy.filetypes import file_types
from politespiders.policy.purpose import Purpose
from politespiders.readers.lists.reading import Entry
from politespiders.spiders.documents import DocumentSpider
from politespiders.store import files, files_table, refresh, reopen
from politespiders.store.database import last_id
from politespiders.store.rows import Offer, Task, UrlNotes


class FilesSpider(DocumentSpider):
    name = "files"
    arguments = ("urls", *LIST_ARGUMENTS, "expect", "refresh", "retry")

    def check(self) -> None:
        super().check()
        self._expect = file_types("expect", self.args.text("expect"))
        self._refresh = self.args.age("refresh")
        self._entries = self.args.entries("urls")
        self._without_url = 0  # rows of this run's list
        if not self._entries:
            self.needs_collection = "urls is missing. Add -a urls=papers.csv"

    async def prepare(self, first: bool) -> None:
        writer = self.writer
        listed = await writer.commit(writer.collection.note, "list")
        if not self._entries and not listed:
            raise InputError(self.needs_collection)
        names_own_job = self._entries or "expect" in self.args
        if listed and not (first and names_own_job):
            self._expect = tuple(listed["expect"])
        writer.later(writer.collection.add_kinds, "files")
        await self.open_downloads(first)
        if not first:
            self._help_others()
            return
        if self._entries:
            last_row = await self._load(self._entries)
        else:
            last_row = listed["last_row"]
        self._retire(await writer.commit(self._apply_expect, last_row))
        await writer.walk(partial(files.name_rows, writer.db))
        if self._refresh is not None:
            await writer.commit(refresh.begin, writer.collection, self.queue, self._refresh)

    def _help_others(self) -> None:
        if self._entries:
            self.logger.warning("Other workers are busy with this collection. This one helps them with their list.")
            for entry in self._entries:
                self.without_login(entry.url or "")

    async def _load(self, entries: Iterator[Entry]) -> int:
        """Returns the number of the list's last row."""
        writer = self.writer
        last_old = await writer.commit(files.last_row, writer.db)
        try:
            for batch in batches(entries):
                await writer.commit(self._add, batch)
                self._without_url += sum(not entry.url for entry in batch)
        except InputError:  # half a table is no table
            await writer.commit(files.drop_rows, writer.db, self.name, last_old)
            raise
        if self._without_url:
            self.console.remark(f"Rows of the list without a usable URL: {self._without_url:,}")
        last = await writer.commit(files.last_row, writer.db)
        self._retire(await writer.commit(files.supersede, writer.db, self.name, last_old))
        return last

    def _apply_expect(self, last_row: int) -> list[str]:
        """Ask again where an earlier run's `expect` may have judged otherwise. Returns the paths that must go."""
        collection = self.writer.collection
        before = collection.note("list")
        collection.set_note("list", {"expect": self._expect, "last_row": last_row})
        if before and set(before["expect"]) != set(self._expect):
            reopen.failures(self.queue, [Reason.INVALID_CONTENT])
        if not self._expect:
            return []
        unwanted = files.held_otherwise(collection.db, self._expect, last_row)
        files.forget(collection.db, list(unwanted))
        self.queue.requeue(list(unwanted))
        return list(unwanted.values())

    def _retire(self, paths: list[str]) -> None:
        for path in paths:
            self.downloads.store.retire(path)
        if paths:
            self.logger.warning("%d held files no longer fit the list or `expect`, and are set aside", len(paths))

    def _add(self, entries: list[Entry]) -> None:
        rows = []
        offers = []
        for entry in entries:
            url = entry.text
            if entry.url:
                url = self.without_login(entry.url)
                offers.append(Offer(url, purpose=Purpose.FILE, may_be_private=True, notes=UrlNotes(bare=entry.bare)))
            rows.append((self.queue.key(url), entry.id, url, entry.columns))
        self.queue.offer(offers)
        self.queue.refuse({entry.text for entry in entries if not entry.url}, Purpose.FILE)
        files.add_rows(self.queue.db, self.name, rows)

    async def first_items(self) -> AsyncIterator[Any]:
        """Rows without a URL are items all the same."""
        if not self._without_url:
            return
        rows = await self.writer.commit(files_table.rows_without_url, self.queue.db, 0)
        while rows:
            for _, row in rows:
                yield row
            rows = await self.writer.commit(files_table.rows_without_url, self.queue.db, last_id(rows))

    def request_for(self, task: Task) -> Request:
        return self.file_request(task, self._expect, is_guess=task.notes.bare and not task.target)

    async def read(self, task: Task, response: Response) -> Verdict:
        return await self.read_file(task, response)
