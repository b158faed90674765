"""Keeps the folder's readable files, and a remote POLITE_LOG_FILE, up to date during a run and at its end."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import Timeout
from scrapy.crawler import Crawler

from politespiders.config import Config
from politespiders.core.clock import Clock
from politespiders.core.console import Console
from politespiders.core.folder import RunFolder
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.core.ticker import Ticker
from politespiders.core.writer import Writer
from politespiders.documents.remote.address import is_remote
from politespiders.documents.storage import local_path
from politespiders.extensions.summary import Ending
from politespiders.policy.filenames import safe_stem
from politespiders.politeness.pacer import Pacer
from politespiders.report.page import REPORT_NAME, write_report
from politespiders.store import changes
from politespiders.store.collection import Collection
from politespiders.store.copies import Copies
from politespiders.store.coverage import Coverage
from politespiders.store.database import Unavailable
from politespiders.store.totals import totals

if TYPE_CHECKING:
    from politespiders.extensions.log_feed import LogFeed

logger = logging.getLogger(__name__)
_COPY_EVERY = 1.0
_SEND_EVERY = 60.0
_DISK_FAULTS = {getattr(errno, name, None) for name in ("ENOSPC", "EDQUOT", "EFBIG", "EIO")}


class Outputs:
    def __init__(
        self,
        collection: Collection,
        spider: str,
        folder: Path,
        log_file: Path | None,
        feed: "LogFeed | None",
        state: RunState,
        writer: Writer,
        pacer: Pacer,
        console: Console,
        clock: Clock,
    ) -> None:
        """POLITE_LOG_FILE gives a `log_file` or a `feed`."""
        self._collection = collection
        self._spider = spider
        self._folder = folder
        self._log_file = log_file
        self._feed = feed
        self._state = state
        self._writer = writer
        self._pacer = pacer
        self._console = console
        self._clock = clock
        self._copies = Copies(collection, folder, log_file, self._unless_blocked)
        self._ticker = Ticker(self._keep_up, _COPY_EVERY, clock, state.fail)
        self._blocked: dict[Path, str] = {}  # copies that could not be written, and why
        self._copies_due = 0.0
        self._table_due = 0.0
        self._feed_due: float | None = None  # once it has been sent

    @classmethod
    def from_crawler(cls, crawler: Crawler, collection: Collection, spider: str) -> Self:
        """Once the folder is open."""
        now = f"{datetime.now(UTC):%Y-%m-%dT%H-%M-%S}"
        place = part(crawler, Config).log_file.replace("%(name)s", safe_stem(spider)).replace("%(time)s", now)
        log_file = None
        feed = None
        if is_remote(place):
            from politespiders.extensions.log_feed import LogFeed

            feed = LogFeed(crawler, place)
        elif place:
            log_file = local_path(place)
        return cls(
            collection,
            spider,
            part(crawler, RunFolder).path,
            log_file,
            feed,
            part(crawler, RunState),
            part(crawler, Writer),
            part(crawler, Pacer),
            part(crawler, Console),
            part(crawler, Clock),
        )

    def open(self) -> None:
        """A POLITE_LOG_FILE that cannot be written from the start is a mistake, and raises OSError."""
        if self._log_file:
            self._log_file.parent.mkdir(parents=True, exist_ok=True)
            self._log_file.open("ab").close()
        self._copies.catch_up()

    async def start(self) -> None:
        """Proves that the log can be sent. Only a log of this collection is replaced, and PostgreSQL's is whole."""
        if self._feed:
            note = f"log at {self._feed.shown}"
            await self._feed.send(
                self._copies, replace=self._collection.db.shared or self._collection.note(note, False)
            )
            self._writer.later(self._collection.set_note, note, True)
            self._feed_due = self._clock.monotonic() + _SEND_EVERY
        self._ticker.start()

    async def stop(self) -> None:
        await self._ticker.stop()

    @contextmanager
    def _unless_blocked(self, path: Path) -> Iterator[None]:
        """The database has everything, so a copy that another program has open, as Excel does, can wait."""
        try:
            yield
        except OSError as error:
            if error.errno in _DISK_FAULTS:
                raise
            if path not in self._blocked:
                logger.warning("%s cannot be written now (%s). The crawl goes on.", path, error.strerror)
            self._blocked[path] = str(error.strerror)
        else:
            self._blocked.pop(path, None)

    async def _keep_up(self) -> None:
        with suppress(Unavailable, Timeout):
            await self._collection.db.call(self._copy)
        now = self._clock.monotonic()
        if not self._feed or self._feed_due is None or now < self._feed_due or self._state.stopping:
            return
        try:
            await self._feed.send(self._copies)
        except OSError as error:
            logger.warning("%s. It will be tried again.", error)
        self._feed_due = self._next_time(now, least=_SEND_EVERY, factor=20)

    def _next_time(self, started: float, least: float, factor: int) -> float:
        """Work that has taken long is done less often."""
        return started + max(least, factor * (self._clock.monotonic() - started))

    def _copy(self) -> None:
        started = self._clock.monotonic()
        if self._state.stopping or started < self._copies_due or self._has_other_workers():
            return
        with self._copies.lock.acquire(blocking=False):
            self._copies.catch_up()
            if self._blocked:  # each try may write a whole file in vain
                self._copies_due = self._next_time(started, least=0, factor=20)
            started = self._clock.monotonic()
            if started > self._table_due and self._pacer.sent:
                self._copies.write_files_table()
                self._table_due = self._next_time(started, least=10, factor=100)

    def _has_other_workers(self) -> bool:
        """Then each would copy everything, so they leave it until their end."""
        return self._collection.db.shared and len(self._collection.live_runs(self._spider)) > 1

    async def finish(self) -> Ending:
        figures = await self._collection.db.call(self._write_folder)
        for path, why in self._blocked.items():
            self._console.remark(
                f"{path.name} is out of date, as it could not be written ({why}). Close any program that has it open,"
                " then run `scrapy export` or the same command."
            )
        if self._feed and self._feed_due is not None:
            await self._feed.send(self._copies)
            self._console.remark(f"The request log is at {self._feed.shown}")
        return figures

    def _write_folder(self) -> Ending:
        self._copies.catch_up(final=True)
        self._copies.write_files_table()
        seeds = Coverage(self._collection)
        self._copies.write_coverage(seeds)
        with self._unless_blocked(self._folder / REPORT_NAME):
            write_report(self._collection, self._folder, seeds=seeds)
        found = changes.counts(self._collection.db).get(self._writer.run)
        return Ending(totals(self._collection), found, seeds.problems() if self._spider == "site" else [])
