"""Read-only questions about one URL. All go by index, so a collection's size does not matter."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from politespiders.store.database import Database
from politespiders.store.keys import key_of

_ATTEMPT = ("time", "run", "url", "attempt", "source", "status", "reason", "detail", "bytes", "seconds")


class UrlRow(NamedTuple):
    """A row of `urls`."""

    key: bytes
    spider: str
    url: str
    site: str
    purpose: str
    state: str
    reason: str | None
    detail: str | None
    parent: bytes | None
    depth: int
    target: str | None
    status: int | None
    duplicate_of: bytes | None


_SELECT = f"SELECT {', '.join(UrlRow._fields)} FROM urls WHERE "


def spiders(db: Database) -> list[str]:
    """The one that ran last comes first."""
    return [name for (name,) in db.run("SELECT spider FROM runs GROUP BY spider ORDER BY max(id) DESC")]


def by_key(db: Database, key: bytes) -> UrlRow | None:
    return next(map(UrlRow._make, db.run(_SELECT + "key = ?", key)), None)


def find(db: Database, names: Sequence[str], url: str) -> UrlRow | None:
    """Where several spiders met the URL, one that fetched it speaks for it."""
    found = [known for name in names if (known := by_key(db, key_of(name, url)))]
    return min(found, key=lambda known: (known.state != "fetched", known.state == "skipped"), default=None)


def find_api_page(db: Database, url: str) -> UrlRow | None:
    """The one scan: an API may give many pages at one URL, so their keys hold more than that."""
    return next(map(UrlRow._make, db.run(_SELECT + "purpose = 'api' AND url = ? ORDER BY id DESC LIMIT 1", url)), None)


def path_to(db: Database, known: UrlRow) -> list[str]:
    """From the seed to this URL."""
    steps = {known.key: known.url}
    while known.parent and known.parent not in steps and (parent := by_key(db, known.parent)):
        known = parent
        steps[known.key] = known.url
    return list(reversed(steps.values()))


def redirects_from(db: Database, known: UrlRow) -> tuple[list[UrlRow], bool]:
    """This URL and those that it leads to, and whether they go round in a circle."""
    chain = {known.key: known}
    while known.state == "redirected" and known.target and (after := by_key(db, key_of(known.spider, known.target))):
        if after.key in chain:
            return list(chain.values()), True
        chain[after.key] = known = after
    return list(chain.values()), False


def attempts(db: Database, keys: Sequence[bytes]) -> list[dict[str, Any]]:
    rows = {}
    for table in ("open_requests", "requests"):  # the second has the later word
        for seq, *row in db.among(f"SELECT seq, {', '.join(_ATTEMPT)} FROM {table} WHERE key IN ({{list}})", keys):
            rows[row[1], seq] = dict(zip(_ATTEMPT, row, strict=True))
    return sorted(rows.values(), key=lambda row: row["time"])


def hold_on(db: Database, site: str) -> tuple[str | None, str | None, float | None]:
    """Why the site was left for later, in detail, and until when."""
    rows = db.run("SELECT hold, hold_detail, hold_until FROM sites WHERE site = ?", site)
    return rows[0] if rows else (None, None, None)
