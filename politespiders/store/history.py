"""Read-only questions about a whole collection. Each statement is short, so a running crawl is never held up."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from politespiders.store.database import Database, Row
from politespiders.store.folder import in_use

_SENT = "time, seconds, required_gap, stated_gap, site, purpose, reason, bytes, run, pace_rule"
RUNNING = "running"
CUT_SHORT = "cut_short"


class PastRun(NamedTuple):
    run: int
    spider: str
    started: float
    until: float  # its end, or its last sign of life
    outcome: str
    settings: dict[str, str]
    arguments: dict[str, str]
    versions: dict[str, str]


class SiteNotes(NamedTuple):
    terms_url: str | None = None
    waived: int = 0
    hold: str | None = None
    hold_detail: str | None = None
    hold_until: float | None = None


class DatedRobots(NamedTuple):
    site: str
    origin: str
    fetched_at: float
    status: int | None
    problem: str | None
    size: int
    start: bytes


def runs(db: Database, folder: Path) -> list[PastRun]:
    now = db.now()
    found = []
    sql = "SELECT id, spider, started, alive_until, ended, outcome, details FROM runs ORDER BY id"
    for number, spider, started, alive_until, ended, outcome, text in db.run(sql):
        if ended is None:
            outcome = RUNNING if alive_until > now and (db.shared or in_use(folder)) else CUT_SHORT
        details = json.loads(text)
        parts = (details.get(name, {}) for name in ("settings", "arguments", "versions"))
        found.append(PastRun(number, spider, started, ended or min(alive_until, now), outcome, *parts))
    return found


def sent(db: Database) -> Iterator[list[Row]]:
    """The requests that went to the network, in parts and in no order. Each row is an id, then `_SENT`."""
    last = 0
    for rows in db.pages(f"SELECT id, {_SENT} FROM requests WHERE source = 'network' AND id > ?", size=5000):
        last = rows[-1][0]
        yield rows
    # Requests still under way, and the last ones of a killed run. One statement, so that none counts twice.
    yield db.run(
        f"SELECT id, {_SENT} FROM requests WHERE source = 'network' AND id > ? UNION ALL SELECT 0, {_SENT}"
        " FROM open_requests AS f WHERE NOT EXISTS (SELECT 1 FROM requests WHERE run = f.run AND seq = f.seq)",
        last,
    )


def cache_hits(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM requests WHERE source = 'cache'"))


def site_notes(db: Database) -> dict[str, SiteNotes]:
    return {row[0]: SiteNotes(*row[1:]) for row in db.run(f"SELECT site, {', '.join(SiteNotes._fields)} FROM sites")}


def queued_by_site(db: Database) -> dict[str, int]:
    counts: dict[str, int] = {}
    for state in ("queued", "deferred"):  # each has an index of its own, in this order
        for site, count in db.run(f"SELECT site, count(*) FROM urls WHERE state = '{state}' GROUP BY spider, site"):
            counts[site] = counts.get(site, 0) + count
    return counts


def failed_examples(db: Database, reason: str, most: int) -> list[Row]:
    """The URL and the detail of some that failed for this reason."""
    return db.run("SELECT url, detail FROM urls WHERE state = 'failed' AND reason = ? LIMIT ?", reason, most)


def files(db: Database) -> dict[str, Any]:
    held = db.run("SELECT type, count(*), sum(bytes) FROM files WHERE path IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1")
    not_held = "NOT EXISTS (SELECT 1 FROM files WHERE key = urls.key AND path IS NOT NULL)"
    sql = f"SELECT state, count(*) FROM urls WHERE purpose = 'file' AND {not_held} GROUP BY state"
    states: dict[str, int] = dict(db.run(sql))
    return {
        "held": sum(count for _, count, _ in held),
        "failed": states.get("failed", 0),
        "queued": states.get("queued", 0) + states.get("deferred", 0),
        "types": [{"type": kind, "files": count, "bytes": int(size or 0)} for kind, count, size in held],
    }


def robots_count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM robots"))


def robots(db: Database, longest: int) -> Iterator[DatedRobots]:
    """Every copy, with at most `longest` bytes of its body."""
    sql = (
        "SELECT id, site, origin, fetched_at, status, problem, length(body), substr(body, 1, ?) FROM robots"
        " WHERE id > ?"
    )
    for rows in db.pages(sql, longest, size=200):
        for _, *facts, start in rows:
            yield DatedRobots._make((*facts, start or b""))


def unread_robots(db: Database) -> list[Row]:
    """The site and the time of each robots.txt that could not be read."""
    return db.run("SELECT site, fetched_at FROM robots WHERE problem IS NOT NULL")


def newest_robots(db: Database, origin: str) -> Row | None:
    """Status, problem and body."""
    sql = "SELECT status, problem, body FROM robots WHERE origin = ? ORDER BY fetched_at DESC LIMIT 1"
    return next(iter(db.run(sql, origin)), None)
