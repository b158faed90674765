"""Sitemaps' `lastmod`, which saves a refresh its request where it has proved reliable on that site.

In a refresh, a listed page waits as `fetched`, with the reason `lastmod`, until its sitemap has been read again.
All functions run inside a transaction.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from politespiders.policy.purpose import Purpose
from politespiders.store.database import Database
from politespiders.store.queue import Queue
from politespiders.store.rows import Outcome, UrlState

REASON = "lastmod"
_ENOUGH_UNCHANGED = 3
_CHECKED = 16  # one page in so many is asked for all the same, another each run
_UNCERTAIN_DAY = 2 * 86400.0  # a date without a time ends somewhere within that
_WAITING = f"u.state = 'fetched' AND u.reason = '{REASON}'"


class _Trust(NamedTuple):
    """Of the pages that a refresh has asked for."""

    announced: int = 0  # changed, and their lastmod had moved
    unchanged: int = 0  # and their lastmod had not
    missed: int = 0  # changed, though their lastmod had not moved

    @property
    def is_proved(self) -> bool:
        return not self.missed and self.announced > 0 and self.unchanged >= _ENOUGH_UNCHANGED


def hold_back(queue: Queue) -> None:
    """At the start of a refresh."""
    queue.db.run(
        f"UPDATE urls SET state = 'fetched', reason = '{REASON}'"
        " WHERE spider = ? AND state = 'queued' AND purpose = 'page' AND version > 0 AND depth > 1 AND status < 400"
        " AND key IN (SELECT l.key FROM lastmods AS l JOIN urls AS s ON s.key = l.sitemap WHERE s.state = 'queued')",
        queue.spider,
    )


def update(queue: Queue, run: int, outcomes: Sequence[Outcome]) -> None:
    _judge(queue, [outcome for outcome in outcomes if _is_refreshed(outcome)])
    for outcome in outcomes:
        if outcome.task.purpose is Purpose.SITEMAP and outcome.state not in (UrlState.QUEUED, UrlState.DEFERRED):
            _read_again(queue, run, outcome)


def _is_refreshed(outcome: Outcome) -> bool:
    return bool(outcome.task.version and outcome.status) and outcome.state is UrlState.FETCHED


def _read_again(queue: Queue, run: int, sitemap: Outcome) -> None:
    """Queue its waiting pages, but for those that it says are unchanged. One that failed says that of none."""
    db = queue.db
    today = {queue.key(url): lastmod for url, lastmod in sitemap.lastmods.items()}
    waiting = db.run(
        "SELECT u.key, u.site, u.answered_at, l.lastmod, l.has_moved FROM lastmods AS l JOIN urls AS u ON u.key = l.key"
        f" WHERE l.sitemap = ? AND {_WAITING}",
        sitemap.task.key,
    )
    trust = _trust(db, {site for _, site, *_ in waiting})
    asked = []
    for key, site, answered_at, lastmod, has_moved in waiting:
        is_same = today.get(key) == lastmod and not has_moved and _is_before(lastmod, answered_at)
        is_checked = (key[0] + run) % _CHECKED == 0
        if not (is_same and trust[site].is_proved) or is_checked:
            asked.append(key)
    queue.requeue(asked)
    listed = db.run("SELECT key FROM lastmods WHERE sitemap = ?", sitemap.task.key)
    db.among("DELETE FROM lastmods WHERE key IN ({list})", [key for (key,) in listed if key not in today])
    db.bulk(
        "INSERT INTO lastmods (key, sitemap, lastmod) VALUES {rows} ON CONFLICT (key) DO UPDATE"
        " SET lastmod = excluded.lastmod, has_moved = 1"
        " WHERE lastmods.lastmod <> excluded.lastmod AND lastmods.sitemap = excluded.sitemap",
        [(key, sitemap.task.key, lastmod) for key, lastmod in today.items()],
    )


def _is_before(lastmod: str, answered_at: float) -> bool:
    """Else the page may have changed again on the day that we fetched it."""
    try:
        moment = datetime.fromisoformat(lastmod)
    except ValueError:
        return False
    if moment.tzinfo:
        return moment.timestamp() <= answered_at
    return moment.replace(tzinfo=UTC).timestamp() + _UNCERTAIN_DAY <= answered_at


def _judge(queue: Queue, refreshed: Sequence[Outcome]) -> None:
    db = queue.db
    pages = [outcome for outcome in refreshed if outcome.task.purpose is Purpose.PAGE and outcome.task.depth > 1]
    sql = "SELECT key, has_moved FROM lastmods WHERE key IN ({list})"
    moved: dict[bytes, int] = dict(db.among(sql, [outcome.task.key for outcome in pages]))
    listed = [outcome for outcome in pages if outcome.task.key in moved]
    trust = _trust(db, {outcome.task.site for outcome in listed})
    proved = [site for site in trust if trust[site].is_proved]
    for outcome in listed:
        announced, unchanged, missed = trust[outcome.task.site]
        if moved[outcome.task.key]:
            announced += outcome.has_changed
        else:
            unchanged += not outcome.has_changed
            missed += outcome.has_changed
        trust[outcome.task.site] = _Trust(announced, unchanged, missed)
    db.among("UPDATE lastmods SET has_moved = 0 WHERE key IN ({list})", [key for key in moved if moved[key]])
    db.bulk(
        "INSERT INTO lastmod_trust VALUES {rows} ON CONFLICT (site) DO UPDATE"
        " SET announced = excluded.announced, unchanged = excluded.unchanged, missed = excluded.missed",
        [(site, *counts) for site, counts in trust.items()],
    )
    for site in proved:
        if trust[site].missed:
            queue.requeue([key for (key,) in db.run(f"SELECT key FROM urls AS u WHERE {_WAITING} AND site = ?", site)])


def _trust(db: Database, sites: set[str]) -> dict[str, _Trust]:
    sql = "SELECT site, announced, unchanged, missed FROM lastmod_trust WHERE site IN ({list})"
    return dict.fromkeys(sites, _Trust()) | {site: _Trust(*counts) for site, *counts in db.among(sql, list(sites))}
