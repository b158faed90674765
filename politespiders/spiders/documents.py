"""The base of the spiders that fetch documents: `files` and `site`."""

from collections.abc import Sequence
from typing import Any

from scrapy import Request
from scrapy.http import Response

from politespiders.core.context import context_of_answer
from politespiders.crawling.verdict import Verdict
from politespiders.documents.downloads import FILE_HEADERS, Downloads
from politespiders.http.conditions import conditions_for, validators_of
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.purpose import Purpose
from politespiders.policy.secrets import mask_url
from politespiders.policy.wishes import reservations_in
from politespiders.spiders.base import PoliteSpider
from politespiders.store import changes, files, files_table
from politespiders.store.database import last_id
from politespiders.store.files import HeldFile
from politespiders.store.keys import key_of
from politespiders.store.rows import Outcome, Task, UrlNotes, UrlState


class DocumentSpider(PoliteSpider):
    async def open_downloads(self, first: bool) -> None:
        """For `prepare`."""
        self.downloads = Downloads.from_crawler(self.crawler)
        self._stored: dict[bytes, HeldFile] = {}  # until their outcomes are committed
        self._refused_alike: dict[bytes, list[bytes]] = {}  # likewise
        self.writer.later(self.writer.collection.add_kinds, "changes")
        if first:
            await self._requeue_missing_files()

    async def _requeue_missing_files(self) -> None:
        writer = self.writer
        rows = await writer.commit(files.held_page, writer.db, self.name, 0)
        while rows:
            gone = [key for _, key, path, size in rows if await self.downloads.missing(path, size)]
            writer.later(files.forget, writer.db, gone)
            writer.later(self.queue.requeue, gone)
            rows = await writer.commit(files.held_page, writer.db, self.name, last_id(rows))

    def file_request(self, task: Task, expect: Sequence[str], *, is_guess: bool = False) -> Request:
        chain = self.chain_of(task)
        context = self.downloads.file_context(task.key, chain, expect)
        context.is_guess = is_guess
        return self.request(task, chain.url, context, FILE_HEADERS | _conditions(task, chain.url))

    def held_back(self, task: Task, url: str) -> str | None:
        """The rule, if any, that forbids this hop."""
        return None

    async def read_file(self, task: Task, response: Response) -> Verdict:
        chain, target = self.downloads.way_on(self.chain_of(task), response)
        notes = UrlNotes(bare=task.notes.bare)  # all that matters if it is asked for again
        if target:
            rule = self.held_back(task, target)
            if rule:
                return Verdict(Outcome(task, UrlState.SKIPPED, rule, f"it redirects to {target}", notes=notes))
            return Verdict(self.hop(task, self.redirects.next_hop(chain, target)))
        held = await self.writer.read(files.held, self.writer.db, task.key) if task.version else None
        if held and response.status == 304:
            notes = task.notes._replace(redirects=None, redirected_in=0)
            self._stored[task.key] = held
            return Verdict(Outcome(task, UrlState.FETCHED, notes=notes, purpose=Purpose.FILE))
        file = await self.downloads.keep(task.key, chain, response, held, is_first=not task.version)
        if isinstance(file, Failure):
            alike = self.downloads.refused_alike(response)
            if alike:
                self._refused_alike[task.key] = alike
            return Verdict(self.failed(task, file))
        self._stored[task.key] = file
        reserved = reservations_in(context_of_answer(response).signals)
        notes = validators_of(response)._replace(bare=task.notes.bare, validated=_mark_of(chain.url), reserved=reserved)
        has_changed = bool(held and held.sha256 != file.sha256)
        return Verdict(Outcome(task, UrlState.FETCHED, notes=notes, purpose=Purpose.FILE, has_changed=has_changed))

    def record(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.purpose is Purpose.FILE and outcome.state is UrlState.FETCHED:
                files.mark_held(self.queue.db, outcome.task.key, self._stored[outcome.task.key])
            elif outcome.reason == Reason.CHALLENGE:
                files.blame_bot_check(self.queue.db, self._refused_alike.get(outcome.task.key, []), outcome.detail)
        changes.record(self.queue.db, self.writer.run, outcomes)

    async def later_items(self, outcome: Outcome) -> Sequence[Any]:
        """Each row of files.csv is an item too."""
        is_file = (outcome.purpose or outcome.task.purpose) is Purpose.FILE
        if not is_file or outcome.state not in (UrlState.FETCHED, UrlState.FAILED):
            return ()
        rows = await self.writer.commit(files_table.rows_of, self.queue.db, outcome.task.key)
        self._stored.pop(outcome.task.key, None)
        self._refused_alike.pop(outcome.task.key, None)
        return rows


def _mark_of(url: str) -> str:
    """A signed URL has another signature each time."""
    return key_of(mask_url(url)).hex()[:16]


def _conditions(task: Task, url: str) -> dict[str, str]:
    """Only for the hop that gave the file, and only while we hold that."""
    return conditions_for(task.notes) if task.notes.validated == _mark_of(url) else {}
