"""The few plain lines that end a run."""

from collections.abc import Iterator
from datetime import UTC, datetime

from politespiders.core.cloud import on_scrapy_cloud
from politespiders.core.state import Run
from politespiders.policy.failures import KINDS
from politespiders.report.advice import certificate_advice
from politespiders.store.totals import Totals

_ENDINGS = {"finished": "Finished", "shutdown": "Stopped", "closespider_timeout": "Time is up", "error": "Stopped"}


def closing_lines(run: Run, totals: Totals, reason: str) -> Iterator[str]:
    failed = sum(totals.failures.values())
    ending = (
        "Ended with work left" if reason == "finished" and totals.queued else _ENDINGS.get(reason, f"Ended ({reason})")
    )
    yield (
        f"{ending}: {totals.fetched:,} fetched, {failed:,} failed, {totals.queued:,} queued."
        f" This run sent {_count(run.pacer.sent, 'request')}."
    )
    if failed:
        yield "Failed: " + ", ".join(f"{n:,} {name} ({KINDS[name]})" for name, n in totals.failures.items())
    if totals.certificates:
        yield certificate_advice(totals)
    if given_up := run.tally["given up"]:
        yield f"Given up: {_count(given_up, 'request')} that your code waited for. No queue holds them for a later run."
    if totals.skipped:
        yield "Skipped: " + ", ".join(f"{n:,} {rule}" for rule, n in totals.skipped.items())
    if totals.queued:
        for hold in totals.holds:
            sites = hold.example if hold.sites == 1 else f"{hold.sites:,} sites, such as {hold.example}"
            when = (
                f"; come back after {datetime.fromtimestamp(hold.until, UTC):%Y-%m-%d %H:%M:%S} UTC"
                if hold.until
                else ""
            )
            yield f"Left for later ({hold.reason}): {sites}{when}"
        for name in ("budget", "cache_miss"):
            if name in totals.deferred:
                yield f"Left for later ({name}): {_count(totals.deferred[name], 'URL')}"
    yield from run.remarks
    if on_scrapy_cloud():
        yield "The results are this job's items. Its disk is not kept; only with POLITE_DATABASE can a job continue."
        return
    yield f"Everything is in {run.folder.path}; open report.html there."
    if totals.queued or reason != "finished" or _transient(totals) > totals.certificate_faults:
        if run.built_in and (run.config.cache != "off" or "%(time)s" in run.config.folder):
            yield f"To continue, run the same command with -s POLITE_DIR={run.folder.path}"
        elif run.built_in or run.crawler.settings["JOBDIR"]:
            yield "To continue, run the same command."
        elif run.has_own_scheduler:
            yield "What is left is in your scheduler. If that keeps its queue, the same command continues."
        else:
            yield "This spider's queue is not kept. With -s JOBDIR=... a later run continues it."


def has_transient(totals: Totals) -> bool:
    return bool(_transient(totals))


def _transient(totals: Totals) -> int:
    return sum(number for reason, number in totals.failures.items() if KINDS[reason] == "transient")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
