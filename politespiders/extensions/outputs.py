"""Keeps the folder's readable files, and a remote POLITE_LOG_FILE, up to date during a run and at its end."""

import errno
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import Timeout

from politespiders.core.state import Run
from politespiders.documents.remote.address import is_remote
from politespiders.documents.storage import local_path
from politespiders.policy.filenames import safe_stem
from politespiders.report.page import REPORT_NAME, write_report
from politespiders.store.copies import Copies
from politespiders.store.database import Unavailable
from politespiders.store.totals import Totals, totals

if TYPE_CHECKING:
    from politespiders.extensions.log_feed import LogFeed

logger = logging.getLogger(__name__)
_SEND_EVERY = 60.0
_DISK_FAULTS = {getattr(errno, name, None) for name in ("ENOSPC", "EDQUOT", "EFBIG", "EIO")}


class Outputs:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._table_due = self._feed_due = self._copies_due = 0.0
        self._blocked: dict[Path, str] = {}  # copies that could not be written, and why
        self._feed: LogFeed | None = None
        now = f"{datetime.now(UTC):%Y-%m-%dT%H-%M-%S}"
        log = run.config.log_file.replace("%(name)s", safe_stem(run.spider_name)).replace("%(time)s", now)
        if is_remote(log):
            from politespiders.extensions import log_feed as logfeed

            self._feed = logfeed.LogFeed(run.crawler, log)
        log_file = local_path(log) if log and not self._feed else None
        self.copies = Copies(run.collection, run.folder.path, log_file, self._unless_blocked)

    def open(self) -> None:
        """A POLITE_LOG_FILE that cannot be written from the start is a mistake, and raises OSError."""
        if self._run.config.log_file and not self._feed:
            self.copies.log_file.parent.mkdir(parents=True, exist_ok=True)
            self.copies.log_file.open("ab").close()
        self.copies.catch_up()

    @contextmanager
    def _unless_blocked(self, path: Path) -> Iterator[None]:
        """The database has everything, so a copy that another program holds, as Excel does, can wait."""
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

    async def start_feed(self) -> None:
        """Proves that the log can be sent. Only a log of this collection is replaced, and PostgreSQL's is whole."""
        if not self._feed:
            return
        collection, note = self._run.collection, f"log at {self._feed.shown}"
        await self._feed.send(self.copies, replace=collection.db.shared or collection.note(note, False))
        self._run.journal.later(lambda: collection.set_note(note, True))
        self._feed_due = time.monotonic() + _SEND_EVERY

    async def keep_up(self) -> None:
        with suppress(Unavailable, Timeout):
            await self._run.collection.db.call(self._copy)
        if self._feed and 0 < self._feed_due < (started := time.monotonic()) and not self._run.stopping:
            try:
                await self._feed.send(self.copies)
            except OSError as error:
                logger.warning("%s. It will be tried again.", error)
            self._feed_due = started + max(_SEND_EVERY, 20 * (time.monotonic() - started))

    def _copy(self) -> None:
        """Among several workers each would copy everything, so they leave it until their end."""
        run, collection = self._run, self._run.collection
        if run.stopping or (collection.db.shared and len(collection.live_runs(run.spider_name)) > 1):
            return
        if (began := time.monotonic()) < self._copies_due:
            return
        with self.copies.lock.acquire(blocking=False):
            self.copies.catch_up()
            if self._blocked:  # each try may write a whole file in vain
                self._copies_due = began + 20 * (time.monotonic() - began)
            if (started := time.monotonic()) > self._table_due and run.pacer.sent:
                self.copies.write_files_table()
                self._table_due = started + max(10, 100 * (time.monotonic() - started))

    async def finish(self) -> Totals:
        figures = await self._run.collection.db.call(self._write_folder)
        if self._feed and self._feed_due:
            await self._feed.send(self.copies)
            self._run.remarks.append(f"The request log is at {self._feed.shown}")
        return figures

    def _write_folder(self) -> Totals:
        run = self._run
        self.copies.catch_up(final=True)
        self.copies.write_files_table()
        with self._unless_blocked(run.folder.path / REPORT_NAME):
            write_report(run.collection, run.folder.path)
        for path, why in self._blocked.items():
            run.remarks.append(
                f"{path.name} is out of date, as it could not be written ({why}). Close any program that has it open,"
                " then run `scrapy export` or the same command."
            )
        for remark in run.before_summary:
            remark()
        return totals(run.collection)
