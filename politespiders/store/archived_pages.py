"""The pages that stand, each with the place of its latest answer in the archive."""

from collections.abc import Iterator
from typing import NamedTuple

from politespiders.store.database import Database
from politespiders.store.duplicates import ORIGINAL_URL
from politespiders.store.seeds import SEED_ID, SEED_URL

# A page on which a parser or a pipeline has failed did arrive whole.
_READ_IN_VAIN = "('parser_error', 'component_error')"
_PAGES = (
    "FROM urls AS u LEFT JOIN requests AS r ON r.id = (SELECT max(id) FROM requests WHERE key = u.key"
    " AND purpose = 'page' AND status BETWEEN 200 AND 299 AND archive_file IS NOT NULL"
    f" AND (reason IS NULL OR reason IN {_READ_IN_VAIN}))"
    " WHERE u.spider || '' = 'site' AND u.purpose = 'page'"
    f" AND (u.version > 0 OR (u.reason IN {_READ_IN_VAIN} AND u.status BETWEEN 200 AND 299))"
)


class ArchivedPage(NamedTuple):
    id: int
    url: str
    depth: int
    referrer: str | None
    seed: str
    seed_id: str | None
    duplicate_of: str | None

    # None if no answer of it was archived.
    run: int | None
    file: int | None
    offset: int | None
    size: int | None
    signals: str | None


def standing(db: Database) -> Iterator[ArchivedPage]:
    sql = (
        f"SELECT u.id, u.url, u.depth, (SELECT url FROM urls WHERE key = u.parent), {SEED_URL}, {SEED_ID},"
        f" {ORIGINAL_URL}, r.run, r.archive_file, r.archive_offset, r.bytes, r.signals"
        f" {_PAGES} AND u.gone = 0 AND u.id > ?"
    )
    for rows in db.pages(sql, size=500):
        yield from map(ArchivedPage._make, rows)


def gone(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM urls WHERE purpose = 'page' AND version > 0 AND gone = 1"))
