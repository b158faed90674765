"""Read-only questions about a whole collection. Each statement is short, so a running crawl is never held up."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from politespiders.store.database import Database, Row
from politespiders.store.folder import in_use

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
    other_handlers: list[str] | None  # download handlers that are not ours; None if the run did not say
    has_unseen_answers: bool  # which a middleware gave in place of the network


class Sent(NamedTuple):
    """A row of the log that went to the network."""

    id: int
    time: float
    seconds: float | None
    required_gap: float | None
    stated_gap: float | None
    site: str
    purpose: str
    reason: str | None
    bytes: int | None
    run: int
    pace_rule: str
    url: str
    server: str | None
    agent: str | None


class Reserved(NamedTuple):
    site: str
    signals: list[str]
    kept: int  # URLs
    left_out: int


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
        unseen = (details.get("other_handlers"), details.get("has_unseen_answers", False))
        found.append(PastRun._make((number, spider, started, ended or min(alive_until, now), outcome, *parts, *unseen)))
    return found


def sent(db: Database) -> Iterator[Sent]:
    """In no order."""
    columns = ", ".join(Sent._fields[1:])
    finished = f"SELECT id, {columns} FROM requests WHERE source = 'network' AND id > ?"
    last = 0
    for rows in db.pages(finished, size=5000):
        last = rows[-1][0]
        yield from map(Sent._make, rows)
    # Requests still under way, and the last ones of a killed run. One statement, so that none counts twice.
    rows = db.run(
        f"{finished} UNION ALL SELECT 0, {columns} FROM open_requests AS f"
        " WHERE NOT EXISTS (SELECT 1 FROM requests WHERE run = f.run AND seq = f.seq)",
        last,
    )
    yield from map(Sent._make, rows)


def reserved(db: Database) -> list[Reserved]:
    """What the sites have reserved from some use, the most first."""
    kept = "CASE WHEN status BETWEEN 200 AND 299 AND reason IS NULL THEN key END"
    left_out = "CASE WHEN reason = 'rights_reserved' THEN key END"
    rows = db.run(
        f"SELECT site, signals, count(DISTINCT {kept}), count(DISTINCT {left_out}) FROM requests"
        " WHERE signals IS NOT NULL GROUP BY site, signals"
    )
    found = [Reserved(site, signals.split(), *counts) for site, signals, *counts in rows if any(counts)]
    return sorted(found, key=lambda group: (-group.kept - group.left_out, group))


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


def robots_dates(db: Database) -> Iterator[Row]:
    """Of each copy: its id, site, origin and time, whether it could be read, and its size."""
    for rows in db.pages("SELECT id, site, origin, fetched_at, problem IS NULL, length(body) FROM robots WHERE id > ?"):
        yield from rows


def robots_body(db: Database, number: int) -> bytes:
    return bytes(db.value("SELECT body FROM robots WHERE id = ?", number))


def newest_robots(db: Database, origin: str) -> Row | None:
    """Status, problem and body."""
    sql = "SELECT status, problem, body FROM robots WHERE origin = ? ORDER BY fetched_at DESC LIMIT 1"
    return next(iter(db.run(sql, origin)), None)
