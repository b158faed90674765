"""The part of a spider that fetches documents, for `files` and for `site`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.http import Response

from politespiders.documents.downloads import FILE_HEADERS, Downloads
from politespiders.http.redirects import Trail
from politespiders.spiders.base import PoliteSpider, Verdict
from politespiders.store import files
from politespiders.store.files import HeldFile
from politespiders.store.queue import Outcome, Task


class DocumentSpider(PoliteSpider):
    expect: tuple[str, ...] = ()

    async def open_downloads(self, first: bool) -> None:
        self.downloads = Downloads(self.run)
        self._kept: dict[bytes, HeldFile] = {}
        journal, db, after = self.run.journal, self.queue.db, 0
        while first and (rows := await journal.commit(partial(files.held_page, db, self.name, after))):
            after = rows[-1][0]
            if gone := [key for _, key, path, size in rows if await self.downloads.missing(path, size)]:
                journal.later(partial(files.forget, db, gone))
                journal.later(partial(self.queue.requeue, gone))

    def file_request(self, task: Task, expect: Sequence[str]) -> Request:
        trail = self.trail_of(task)
        meta = self.downloads.file_meta(task.key, trail, expect)
        return self.request(task, trail.url, trail.local, meta, **FILE_HEADERS)

    def held_back(self, task: Task, url: str) -> str | None:
        """The rule, if any, that forbids this hop."""
        return None

    async def read_file(self, task: Task, response: Response) -> Verdict:
        step = await self.downloads.follow(task.key, self.trail_of(task), response)
        memo = {"bare": True} if "bare" in task.memo else {}  # all that matters if it is asked for again
        if isinstance(step, HeldFile):
            self._kept[task.key] = step
            return Verdict(Outcome(task, "fetched", memo=memo, purpose="file"))
        if isinstance(step, Trail) and (rule := self.held_back(task, step.url)):
            return Verdict(Outcome(task, "skipped", rule, f"it redirects to {step.url}", memo=memo))
        return Verdict(self.hop(task, step))

    def record(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.purpose == "file" and outcome.state == "fetched":
                files.hold(self.queue.db, outcome.task.key, self._kept[outcome.task.key])

    async def after(self, outcome: Outcome) -> Sequence[Any]:
        """Each row of files.csv is an item too."""
        if (outcome.purpose or outcome.task.purpose) != "file" or outcome.state not in ("fetched", "failed"):
            return ()
        rows = await self.run.journal.commit(partial(files.rows_of, self.queue.db, outcome.task.key))
        self._kept.pop(outcome.task.key, None)
        return rows
