"""Hands a collection's archived pages to the processes, and writes their lines in the order of the pages."""

import asyncio
from collections import deque
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from politespiders.config import Config
from politespiders.core.readers import page_limits
from politespiders.crawling.page_lines import Place
from politespiders.crawling.parser_choice import ParserChoice
from politespiders.policy.secrets import mask_url
from politespiders.processes.pool import ProcessPool
from politespiders.processes.process import Limits, Overrun
from politespiders.readers.html.limits import PageTooLarge
from politespiders.reparsing.job import Job, Reparsed, Unreadable, set_up
from politespiders.report.run_terms import token_in
from politespiders.store import archive, archived_pages
from politespiders.store.archived_pages import ArchivedPage
from politespiders.store.collection import Collection
from politespiders.store.queue import Queue

_AHEAD = 4  # pages for each process


@dataclass
class Tally:
    pages: int = 0
    lines: int = 0
    gone: int = 0
    missing: list[str] = field(default_factory=list)  # URLs
    missing_files: set[str] = field(default_factory=set)  # absent or damaged
    failed: dict[str, str] = field(default_factory=dict)  # errors by URL


class Reparse:
    def __init__(
        self, collection: Collection, folder: Path, choice: ParserChoice, config: Config, processes: int, log_level: int
    ) -> None:
        self._db = collection.db
        self._archive = folder / archive.FOLDER_NAME
        self._identity = collection.note("identity")
        self._choice = choice
        self._config = config
        self._pool = ProcessPool(processes)
        self._log_level = log_level
        self._mask = Queue(self._db, "site").mask_of_seeds()
        self._token = token_in(collection.last_settings())
        self.tally = Tally(gone=archived_pages.gone(self._db))

    async def write(self, file: IO[bytes]) -> None:
        under_way: deque[tuple[ArchivedPage, asyncio.Task[Reparsed | None]]] = deque()
        try:
            for page in archived_pages.standing(self._db):
                under_way.append((page, asyncio.create_task(self._read(page))))
                if len(under_way) >= _AHEAD * self._pool.size:
                    await self._take(file, *under_way.popleft())
            while under_way:
                await self._take(file, *under_way.popleft())
        finally:
            for _, task in under_way:
                task.cancel()
            await self._pool.close()

    async def _take(self, file: IO[bytes], page: ArchivedPage, task: asyncio.Task[Reparsed | None]) -> None:
        reparsed = await task
        if not reparsed:
            self.tally.missing.append(mask_url(page.url))
            return
        if reparsed.reply:
            reparsed.reply.repeat_output()
        if reparsed.error:
            self.tally.failed[mask_url(page.url)] = reparsed.error
            return
        file.write(reparsed.lines)
        self.tally.pages += 1
        self.tally.lines += reparsed.lines.count(b"\n")

    async def _read(self, page: ArchivedPage) -> Reparsed | None:
        """None if the archive lacks it."""
        if page.run is None or page.file is None or page.offset is None:
            return None
        job = Job(
            url=page.url,
            place=Place(page.depth, page.referrer, page.seed, page.seed_id),
            run=page.run,
            duplicate_of=page.duplicate_of,
            signals=(page.signals or "").split(),
            path=self._archive / archive.file_name(self._identity, page.run, page.file),
            offset=page.offset,
            choice=self._choice,
            token=self._token,
            mask=self._mask,
            log_level=self._log_level,
        )
        try:
            if self._config.processes == 0:
                return job.do()
            return await self._pool.run(job.do, self._limits(page.size or 0), partial(set_up, self._choice.parser))
        except Unreadable:
            self.tally.missing_files.add(job.path.name)
            return None
        except (Overrun, PageTooLarge) as error:
            return Reparsed(error=f"reading the page: {error}")

    def _limits(self, size: int) -> Limits:
        limits = page_limits(size)
        if not self._choice.parser:
            return limits
        memory = self._config.parser_memory
        return Limits(seconds=self._config.parser_timeout, memory=memory and max(memory, limits.memory))
