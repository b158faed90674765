"""The few plain lines that end a run."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple, Self

from scrapy.crawler import Crawler

from politespiders.config import CacheMode, Config
from politespiders.core.cloud import on_scrapy_cloud
from politespiders.core.console import Console
from politespiders.core.folder import RunFolder
from politespiders.core.parts import part
from politespiders.extensions.tally import Tally
from politespiders.policy.failures import KINDS
from politespiders.politeness.pacer import Pacer
from politespiders.report.advice import certificate_advice
from politespiders.report.units import count
from politespiders.report.verdict import change_counts, seed_problems
from politespiders.store.coverage import Problem
from politespiders.store.totals import Hold, Totals

_ENDINGS = {"finished": "Finished", "shutdown": "Stopped", "closespider_timeout": "Time is up", "error": "Stopped"}


class Ending(NamedTuple):
    totals: Totals
    changes: dict[str, int] | None  # that this run has found
    problems: list[Problem]


class Summary:
    def __init__(
        self, config: Config, has_jobdir: bool, console: Console, folder: RunFolder, pacer: Pacer, tally: Tally
    ) -> None:
        self._config = config
        self._has_jobdir = has_jobdir
        self._console = console
        self._folder = folder
        self._pacer = pacer
        self._tally = tally

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(
            part(crawler, Config),
            bool(crawler.settings["JOBDIR"]),
            part(crawler, Console),
            part(crawler, RunFolder),
            part(crawler, Pacer),
            part(crawler, Tally),
        )

    def say(self, ending: Ending, reason: str, has_own_scheduler: bool) -> None:
        totals = ending.totals
        lines = list(self._counts(totals, reason))
        if ending.changes:
            lines.append(f"Changes: {change_counts(ending.changes)}. changes.csv names them.")
        lines += [*seed_problems(ending.problems, totals), *_left_for_later(totals), *self._console.remarks]
        if on_scrapy_cloud():
            lines.append(
                "The results are this job's items. Its disk is not kept; only with POLITE_DATABASE can a job continue."
            )
        else:
            lines.append(f"Everything is in {self._folder.path}; open report.html there.")
            if totals.queued or reason != "finished" or totals.transient_failures > totals.certificate_faults:
                lines.append(self._how_to_continue(has_own_scheduler))
        for line in lines:
            self._console.say(line)

    def _counts(self, totals: Totals, reason: str) -> Iterator[str]:
        failed = sum(totals.failures.values())
        ending = _ENDINGS.get(reason, f"Ended ({reason})")
        if reason == "finished" and totals.queued:
            ending = "Ended with work left"
        yield (
            f"{ending}: {totals.fetched:,} fetched, {failed:,} failed, {totals.queued:,} queued."
            f" This run sent {count(self._pacer.sent, 'request')}."
        )
        if failed:
            yield "Failed: " + ", ".join(f"{n:,} {name} ({KINDS[name]})" for name, n in totals.failures.items())
        if totals.certificates:
            yield certificate_advice(totals)
        if self._tally.given_up:
            requests = count(self._tally.given_up, "request")
            yield f"Given up: {requests} that your code waited for. No queue holds them for a later run."
        if totals.skipped:
            yield "Skipped: " + ", ".join(f"{n:,} {rule}" for rule, n in totals.skipped.items())

    def _how_to_continue(self, has_own_scheduler: bool) -> str:
        config = self._config
        if config.built_in and (config.cache is not CacheMode.OFF or "%(time)s" in config.folder):
            return f"To continue, run the same command with -s POLITE_DIR={self._folder.path}"
        if config.built_in or self._has_jobdir:
            return "To continue, run the same command."
        if has_own_scheduler:
            return "What is left is in your scheduler. If that keeps its queue, the same command continues."
        return "This spider's queue is not kept. With -s JOBDIR=... a later run continues it."


def _left_for_later(totals: Totals) -> Iterator[str]:
    if not totals.queued:
        return
    yield from map(_describe, totals.holds)
    for name in ("budget", "cache_miss"):
        if name in totals.deferred:
            yield f"Left for later ({name}): {count(totals.deferred[name], 'URL')}"


def _describe(hold: Hold) -> str:
    sites = hold.example
    if hold.sites > 1:
        sites = f"{hold.sites:,} sites, such as {hold.example}"
    line = f"Left for later ({hold.reason}): {sites}"
    if hold.until:
        line += f"; come back after {datetime.fromtimestamp(hold.until, UTC):%Y-%m-%d %H:%M:%S} UTC"
    return line
