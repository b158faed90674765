"""Opens the run's folder, database and clocks before the first request, and closes them after the last."""

import json
import logging
from contextlib import ExitStack
from secrets import token_hex
from typing import Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.signals import spider_closed, spider_opened

from politespiders import _compat, signals
from politespiders.config import Config, is_named
from politespiders.core import cloud
from politespiders.core.backlog import Backlog
from politespiders.core.clock import Clock
from politespiders.core.console import Console
from politespiders.core.folder import RunFolder
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.core.writer import Writer
from politespiders.documents.remote.address import hide_password
from politespiders.documents.storage import check_store
from politespiders.extensions import preflight
from politespiders.extensions.details import arguments_of, details
from politespiders.extensions.outputs import Outputs
from politespiders.extensions.summary import Summary
from politespiders.http.addresses import Addresses
from politespiders.policy.errors import InputError
from politespiders.policy.secrets import mask
from politespiders.policy.wishes import uses_of
from politespiders.politeness.leases import Leases
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.wishes import Wishes
from politespiders.scheduler.project_scheduler import pace_project_scheduler
from politespiders.store import archive, requests, sites
from politespiders.store.clocks import Clocks
from politespiders.store.collection import Collection
from politespiders.store.database import StoreError
from politespiders.store.keys import key_of
from politespiders.store.totals import Totals

_TRANSIENT_LASTS = 86400.0  # for so long, the same command goes back to failures that may have passed
_DATABASE_STATS = ("statements", "round_trips", "seconds_writing")


class Lifecycle:
    def __init__(
        self,
        crawler: Crawler,
        config: Config,
        state: RunState,
        console: Console,
        clock: Clock,
        folder: RunFolder,
        writer: Writer,
        leases: Leases,
        pacer: Pacer,
        wishes: Wishes,
        addresses: Addresses,
        backlog: Backlog,
        summary: Summary,
    ) -> None:
        self._crawler = crawler
        self._config = config
        self._state = state
        self._console = console
        self._clock = clock
        self._folder = folder
        self._writer = writer
        self._leases = leases
        self._pacer = pacer
        self._wishes = wishes
        self._addresses = addresses
        self._backlog = backlog
        self._summary = summary
        self._resources = ExitStack()
        self._started = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        cloud.mask_platform_logs()
        hide_password(str(crawler.settings["FILES_STORE"]))
        lifecycle = cls(
            crawler,
            part(crawler, Config),
            part(crawler, RunState),
            part(crawler, Console),
            part(crawler, Clock),
            part(crawler, RunFolder),
            part(crawler, Writer),
            part(crawler, Leases),
            part(crawler, Pacer),
            part(crawler, Wishes),
            part(crawler, Addresses),
            part(crawler, Backlog),
            part(crawler, Summary),
        )
        crawler.signals.connect(lifecycle.spider_opened, spider_opened)
        crawler.signals.connect(lifecycle.spider_closed, spider_closed)
        return lifecycle

    async def spider_opened(self, spider: Spider) -> None:
        try:
            if not self._state.problem:
                self._open(spider)  # never yields, so the run is open before any other handler of this signal
                await self._outputs.start()
                self._started = True
        except Exception as error:
            self._state.note_problem(error)
        if self._state.problem:
            raise CloseSpider("error", error=True)

    def _open(self, spider: Spider) -> None:
        config = self._config
        preflight.check_command(config, spider)
        _compat.use_bundled_suffixes()
        self._addresses.name_hosts(spider)
        with preflight.refusing_folder():
            self._open_folder(spider)
        # `robots` and `survey` share the clocks of POLITE_DATABASE, and make no collection there.
        database = "" if getattr(spider, "keeps_own_log", False) else config.database
        with preflight.refusing_collection(database):
            collection = Collection.open(self._folder.path, database, config.collection or spider.name)
            self._resources.callback(collection.db.close)
            self._outputs = Outputs.from_crawler(self._crawler, collection, spider.name)
            if preflight.keeps_files(collection, spider):
                check_store(self._crawler.settings)
            run = self._start_run(collection, spider)
        with preflight.refusing_copies(config.log_file):
            archive.repair(self._folder.path)
            self._outputs.open()
            self._folder.keep_reserve()
            self._folder.mark_unfinished()
        with preflight.refusing_clocks(config.database):
            clocks = Clocks.open(config.database, config.state_dir, self._folder.path)
        self._writer.open(collection, run, spider.name)
        self._leases.open(clocks)
        self._project_scheduler = pace_project_scheduler(self._crawler)
        self._state.open()
        if self._folder.is_continued:
            self._console.say(f"Continuing the unfinished collection in {self._folder.path}")

    def _open_folder(self, spider: Spider) -> None:
        command = [arguments_of(spider), mask(self._config.database), self._config.collection]
        self._folder.open(spider.name, key_of(json.dumps(command, sort_keys=True)).hex())
        self._resources.callback(self._close_folder)

    def _close_folder(self) -> None:
        self._folder.close()
        if not self._started and not self._pacer.sent:
            self._folder.remove_if_new()

    def _start_run(self, collection: Collection, spider: Spider) -> int:
        """Returns the run's number."""
        settings = self._crawler.settings
        with collection.db.writing():
            collection.set_note("identity", collection.note("identity") or token_hex(8))
            # Each run records the settings in force, so the last one speaks for all.
            earlier = collection.last_settings()
            unnamed = {name: earlier[name] for name in earlier if not is_named(settings, name)}
            kept = self._pacer.keep_pace(unnamed) | self._wishes.keep_uses(unnamed)
            run = collection.start_run(spider.name, details(settings, self._config, kept, arguments_of(spider)))
            requests.adopt_open(collection.db)
            if not self._config.built_in:
                sites.clear_holds(collection.db)
        for name, value in kept.items():
            self._console.say(f"Keeping this collection's {name}={value}. To change it, add -s {name}=...")
        if earlier and self._wishes.uses - uses_of(earlier.get("POLITE_USE", "")):
            self._console.remark("POLITE_USE binds from this run on. What earlier runs kept stays, with its signals.")
        if collection.db.shared:
            self._clock.correct(collection.db.now)
        return run

    async def spider_closed(self, reason: str) -> None:
        with self._resources:
            if self._state.is_open:
                try:
                    await self._close(reason)
                except Exception as error:
                    self._state.note_problem(error)
                self._state.close()
        if self._state.problem:
            self._say_problem(self._state.problem)

    async def _close(self, reason: str) -> None:
        self._state.halt()
        await self._state.break_off()
        await self._outputs.stop()
        await self._leases.close()
        self._folder.free_reserve()
        await self._crawler.signals.send_catch_log_async(signals.run_closing)
        self._note_queue_elsewhere()
        await self._writer.close(reason)
        for name in _DATABASE_STATS:
            self._crawler.stats.set_value(f"polite/database/{name}", getattr(self._writer.db, name))
        try:
            ending = await self._outputs.finish()
        except (StoreError, OSError):
            if self._state.problem:
                return
            raise
        self._mark_folder(ending.totals, reason)
        if self._started and not isinstance(self._state.problem, InputError):
            self._summary.say(ending, reason, has_own_scheduler=self._project_scheduler is not None)

    def _note_queue_elsewhere(self) -> None:
        """What another's spider has left waiting is in no table of ours."""
        if self._project_scheduler:
            left = self._project_scheduler.left_at_close
        elif self._crawler.settings["JOBDIR"] and not self._config.built_in:
            left = self._backlog.by_site().total()
        else:
            return
        self._writer.later(self._writer.collection.set_note, "in JOBDIR", left)

    def _mark_folder(self, totals: Totals, reason: str) -> None:
        if reason != "finished" or totals.queued:
            return
        self._folder.mark_finished()
        if self._config.built_in and totals.transient_failures:
            self._folder.mark_unfinished(_TRANSIENT_LASTS)

    def _say_problem(self, problem: Exception) -> None:
        self._crawler.stats.set_value("finish_reason_error", True)
        line = f"Error: {problem}"
        if not isinstance(problem, InputError):
            line += ". Nothing is lost: once that is put right, the same command continues."
        self._console.say(line, logging.ERROR)
