"""`scrapy crawl files`: the documents that a list names, each checked before it counts."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.http import Response

from politespiders.core import context as keys
from politespiders.crawling.arguments import LIST_ARGUMENTS, batches
from politespiders.documents.downloads import file_types
from politespiders.exceptions import Failed
from politespiders.policy.errors import InputError
from politespiders.policy.failures import Failure
from politespiders.politeness.bare_domains import other_spelling, with_hint
from politespiders.readers.lists.reading import Entry
from politespiders.spiders.base import Verdict
from politespiders.spiders.documents import DocumentSpider
from politespiders.store import files, reopen
from politespiders.store.queue import Offer, Outcome, Task


class FilesSpider(DocumentSpider):
    name = "files"
    arguments = ("urls", *LIST_ARGUMENTS, "expect", "retry")

    def check(self) -> None:
        super().check()
        self.expect = file_types("expect", self.args.text("expect"))
        self._entries = self.args.entries("urls")
        self._without_url = 0  # rows of this run's list
        self._last_shown = 0  # the number of the last of them that has become an item
        self.needs_collection = None if self._entries else "urls is missing. Add -a urls=papers.csv"

    async def prepare(self, first: bool) -> None:
        journal, collection = self.run.journal, self.run.collection
        listed = await journal.commit(partial(collection.note, "list"))
        if not self._entries and not listed:
            raise InputError(self.needs_collection)
        if listed and (not first or not (self._entries or "expect" in self.args)):
            self.expect = tuple(listed["expect"])
        journal.later(partial(collection.add_kinds, "files"))
        await self.open_downloads(first)
        if first:
            last = await self._load(self._entries) if self._entries else listed["last_row"]
            self._retire(await journal.commit(partial(self._apply_expect, last)))
            await journal.walk(partial(files.name_rows, self.queue.db))
        elif self._entries:
            self.logger.warning("Other workers are busy with this collection. This one helps them with their list.")
            for entry in self._entries:
                self.without_login(entry.url or "")

    async def _load(self, entries: Iterator[Entry]) -> int:
        """Returns the number of the list's last row."""
        journal, db = self.run.journal, self.queue.db
        last_old = await journal.commit(partial(files.last_row, db))
        try:
            for batch in batches(entries):
                await journal.commit(partial(self._add, batch))
                self._without_url += sum(not entry.url for entry in batch)
        except InputError:  # half a table is no table
            await journal.commit(partial(files.drop_rows, db, self.name, last_old))
            raise
        if self._without_url:
            self.run.remarks.append(f"Rows of the list without a usable URL: {self._without_url:,}")
        last = await journal.commit(partial(files.last_row, db))
        self._retire(await journal.commit(partial(files.supersede, db, self.name, last_old)))
        return last

    def _apply_expect(self, last_row: int) -> list[str]:
        """Ask again where an earlier run's `expect` may have judged otherwise. Returns the paths that must go."""
        collection, queue = self.run.collection, self.queue
        before = collection.note("list")
        collection.set_note("list", {"expect": self.expect, "last_row": last_row})
        if before and set(before["expect"]) != set(self.expect):
            reopen.failures(queue, ["invalid_content"])
        unwanted = files.held_otherwise(queue.db, self.expect, last_row) if self.expect else {}
        files.forget(queue.db, list(unwanted))
        queue.requeue(list(unwanted))
        return list(unwanted.values())

    def _retire(self, paths: list[str]) -> None:
        for path in paths:
            self.downloads.store.retire(path)
        if paths:
            self.logger.warning("%d held files no longer fit the list or `expect`, and are set aside", len(paths))

    def _add(self, entries: list[Entry]) -> None:
        queue, rows, offers = self.queue, [], []
        for entry in entries:
            url = self.without_login(entry.url) if entry.url else entry.text
            rows.append((queue.key(url), entry.id, url, entry.columns))
            if entry.url:
                offers.append(Offer(url, purpose="file", local=True, memo={"bare": True} if entry.bare else None))
        queue.offer(offers)
        queue.refuse({entry.text for entry in entries if not entry.url}, "file")
        files.add_rows(queue.db, self.name, rows)

    async def unrequested(self) -> Sequence[Any]:
        """Rows without a URL are items all the same."""
        if not self._without_url:
            return ()
        rows = await self.run.journal.commit(partial(files.rows_without_url, self.queue.db, self._last_shown))
        if rows:
            self._last_shown = rows[-1][0]
        return [row for _, row in rows]

    def request_for(self, task: Task) -> Request:
        request = self.file_request(task, self.expect)
        request.meta[keys.GUESS] = not task.target and "bare" in task.memo
        return request

    async def read(self, task: Task, response: Response) -> Verdict:
        return await self.read_file(task, response)

    async def unanswered(self, task: Task, request: Request, failure: Failure) -> Verdict:
        try:
            if request.meta[keys.GUESS] and (url := await other_spelling(self.run, request, failure)):
                return Verdict(Outcome(task, "queued", target=url))
        except Failed as error:
            failure = error.failure
        return Verdict(self.failed(task, with_hint(request, failure)))
