"""Opens the run's folder, database and clocks before the first request, and closes them after the last."""

import json
import logging
import time
from contextlib import ExitStack
from functools import partial
from secrets import token_hex
from typing import Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from politespiders import _compat
from politespiders.core import cloud
from politespiders.core.state import Run
from politespiders.core.ticker import Ticker
from politespiders.core.writer import Journal
from politespiders.documents.remote.address import hide_password
from politespiders.documents.storage import check_store
from politespiders.extensions.details import arguments_of, details
from politespiders.extensions.kept_pace import keep_pace
from politespiders.extensions.outputs import Outputs
from politespiders.extensions.preflight import NewFolders, check_command, keeps_files, refusing
from politespiders.extensions.summary import closing_lines, has_transient
from politespiders.http.failures import is_closing
from politespiders.policy.errors import InputError
from politespiders.policy.secrets import mask
from politespiders.politeness.leases import Leases
from politespiders.scheduler.project_scheduler import pace_project_scheduler
from politespiders.store import requests, sites
from politespiders.store.clocks import Clocks
from politespiders.store.collection import Collection, key_of
from politespiders.store.database import StoreError
from politespiders.store.folder import Folder

_TRANSIENT_LASTS = 86400.0  # for so long, the same command goes back to failures that may have passed
_MOST_LAPSED_LOOKS = 10  # a second, in which a worker that was merely busy renews its leases
_LOOKS_BEFORE_EXPLAINING = 15
_BAD_FOLDER = "POLITE_DIR", "Name a folder that can be written to."
_BAD_LOG = "POLITE_LOG_FILE or POLITE_DIR", "Name a place that can be written to."
_BAD_FILE = (
    "the collection",
    "If it is damaged, give POLITE_DIR a new folder, or restore it from a copy and delete any -wal and -shm beside it.",
)
_BAD_SERVER = "POLITE_DATABASE", "Check its address and login, and that the server is running."


class Lifecycle:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._resources = ExitStack()
        self._started = False
        self._lapsed_looks = 0
        self._stopping_looks = 0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        cloud.mask_platform_logs()
        hide_password(str(crawler.settings["FILES_STORE"]))
        extension = cls(Run.of(crawler))
        crawler.signals.connect(extension.spider_opened, signals.spider_opened)
        crawler.signals.connect(extension.spider_closed, signals.spider_closed)
        return extension

    async def spider_opened(self, spider: Spider) -> None:
        run = self.run
        try:
            if not run.problem:
                self._open(spider)  # never yields, so the run is open before any other handler of this signal
                await self._outputs.start_feed()
                self._started = True
        except Exception as error:
            run.note_problem(error)
        if run.problem:
            raise CloseSpider("error", error=True)

    def _open(self, spider: Spider) -> None:
        run, config = self.run, self.run.config
        check_command(run, spider)
        _compat.use_bundled_suffixes()
        run.addresses.name_hosts(spider)

        arguments = arguments_of(spider)
        command = json.dumps([arguments, mask(config.database), config.collection], sort_keys=True)
        self._command = key_of(command).hex()
        # `robots` and `survey` share the clocks of POLITE_DATABASE, and make no collection there.
        database = "" if getattr(spider, "keeps_own_log", False) else config.database
        with refusing(*_BAD_FOLDER):
            self._open_folder(spider)
        with refusing(*_BAD_SERVER if database else _BAD_FILE):
            number = self._open_collection(spider, database, arguments)
        with refusing(*_BAD_LOG if config.log_file else _BAD_FOLDER):
            self._outputs.open()
            run.folder.keep_reserve()
            if config.cache == "off":
                run.folder.mark_unfinished(self._command)
        with refusing(*_BAD_SERVER if config.database else _BAD_FOLDER):
            clocks = Clocks.open(config.database, config.state_dir, run.folder.path)

        run.robots.journal = run.journal = Journal(run.collection, number, spider.name, run.fail)
        run.pacer.leases = Leases(clocks, run.journal.flush, run.fail)
        self._tickers = Ticker(self._watch, 0.1, run.fail), Ticker(self._outputs.keep_up, 1.0, run.fail)
        run.is_open = True
        if not run.built_in:
            pace_project_scheduler(run)
        for opener in run.on_open:
            opener()
        if run.folder.continued:
            run.voice.say(f"Continuing the unfinished collection in {run.folder.path}")

    def _open_folder(self, spider: Spider) -> None:
        run, config = self.run, self.run.config
        new = NewFolders(config.folder)
        run.folder = Folder.open(config.folder, spider.name, self._command, may_continue=config.cache == "off")
        new.note(run.folder.path)
        self._resources.callback(lambda: None if self._started or run.pacer.sent else new.remove())
        self._resources.callback(run.folder.close)

    def _open_collection(self, spider: Spider, database: str, arguments: dict[str, str]) -> int:
        """Returns the run's number."""
        run, config = self.run, self.run.config
        collection = Collection.open(run.folder.path, database, config.collection or spider.name)
        self._resources.callback(collection.db.close)
        run.collection = collection
        self._outputs = Outputs(run)
        if keeps_files(run, spider):
            check_store(run.crawler.settings)
        with collection.db.writing():
            collection.set_note("identity", collection.note("identity") or token_hex(8))
            kept = keep_pace(run)
            number = collection.start_run(spider.name, details(run.crawler.settings, kept, arguments))
            requests.adopt_flights(collection.db)
            if not run.built_in:
                sites.clear_holds(collection.db)
        for name, value in kept.items():
            run.voice.say(f"Keeping this collection's {name}={value}. To change it, add -s {name}=...")
        if collection.db.shared:
            run.pacer.clock_error = -time.time() / 2 + collection.db.now() - time.time() / 2
        return number

    async def _watch(self) -> None:
        run = self.run
        # Scrapy sends no signal when it begins to close, and waits for every request in the gate.
        if _compat.is_stopping_fast(run.crawler.engine):
            run.halt()
        elif is_closing(run.crawler):
            run.stop()
            self._explain_slow_stop()
        # A worker that is cut off from the database must be gone from its sites before others take them over.
        lapsed = run.config.database and run.pacer.leases.lapsed_since(time.monotonic())
        self._lapsed_looks = self._lapsed_looks + 1 if lapsed else 0
        if self._lapsed_looks > _MOST_LAPSED_LOOKS:
            run.cut_transfers()

    def _explain_slow_stop(self) -> None:
        self._stopping_looks += 1
        if self._stopping_looks == _LOOKS_BEFORE_EXPLAINING:
            awaited = sum(not self.run.drops(request) for request in self.run.crawler.engine.downloader.active)
            if awaited:
                self.run.voice.say(
                    f"Stopping once the requests that your code waits for are answered ({awaited:,} now), at their"
                    " sites' pace. Another Ctrl-C gives them up for good."
                )

    async def spider_closed(self, reason: str) -> None:
        run = self.run
        with self._resources:
            if run.is_open:
                try:
                    await self._close(reason)
                except Exception as error:
                    run.note_problem(error)
                run.is_open = False
        if run.problem:
            run.crawler.stats.set_value("finish_reason_error", True)
            advice = " Nothing is lost: once that is put right, the same command continues."
            run.voice.say(
                f"Error: {run.problem}{'' if isinstance(run.problem, InputError) else '.' + advice}", logging.ERROR
            )

    async def _close(self, reason: str) -> None:
        run = self.run
        run.halt()
        await run.break_off()
        for ticker in self._tickers:
            await ticker.stop()
        await run.pacer.leases.close()
        run.folder.free_reserve()
        if not run.built_in and (run.has_own_scheduler or run.crawler.settings["JOBDIR"]):
            run.journal.later(partial(run.collection.set_note, "in JOBDIR", run.tally["queued"]))
        await run.journal.close(reason)
        try:
            figures = await self._outputs.finish()
        except (StoreError, OSError):
            if run.problem:
                return
            raise
        if reason == "finished" and not figures.queued:
            if run.built_in and has_transient(figures) and run.config.cache == "off":
                run.folder.mark_unfinished(self._command, _TRANSIENT_LASTS)
            else:
                run.folder.mark_finished()
        if self._started and not isinstance(run.problem, InputError):
            for line in closing_lines(run, figures, reason):
                run.voice.say(line)
