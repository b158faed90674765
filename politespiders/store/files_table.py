"""The rows of files.csv."""

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from politespiders.policy.failures import KINDS
from politespiders.policy.secrets import mask_url, mask_urls_in
from politespiders.policy.text import iso_time
from politespiders.store.database import Database, Row
from politespiders.store.seeds import SEED_ID
from politespiders.store.stored_links import LinkingPages

COLUMNS = (
    "id",
    "url",
    "final_url",
    "state",
    "path",
    "type",
    "bytes",
    "sha256",
    "failure_kind",
    "failure_reason",
    "attempts",
    "fetched_at",
)
# Lists often have columns with these names. Those keep them, and ours gives way.
YIELDING_COLUMNS = ("name", "referrer", "link_text", "seed_id", "signals")
_FACTS = (
    "u.state, COALESCE(u.reason, (SELECT hold FROM sites WHERE site = u.site)), u.attempts, u.parent,"
    f" {SEED_ID}, f.final_url, f.path, f.type, f.bytes, f.sha256, f.fetched_at, f.name, f.signals"
)
_ASKED = (
    f"SELECT r.id, r.name, r.url, r.columns, {_FACTS} FROM file_rows AS r"
    " LEFT JOIN urls AS u ON u.key = r.key LEFT JOIN files AS f ON f.key = r.key WHERE "
)
_MET = (
    f"SELECT u.id, '', u.url, '{{}}', {_FACTS} FROM urls AS u LEFT JOIN files AS f ON f.key = u.key"
    " WHERE u.purpose = 'file' AND u.state <> 'skipped' AND u.site <> ''"
    " AND NOT EXISTS (SELECT 1 FROM file_rows WHERE key = u.key) AND "
)


class _Facts(NamedTuple):
    number: int
    id: str
    url: str
    columns: str  # the user's, as JSON
    state: str | None
    reason: str | None
    attempts: int | None
    parent: bytes | None
    seed_id: str | None
    final_url: str | None
    path: str | None
    type: str | None
    size: int | None
    sha256: str | None
    fetched_at: float | None
    name: str | None
    signals: str | None


def columns(db: Database) -> list[str]:
    theirs: dict[str, object] = {}
    for page in db.pages("SELECT id, columns FROM file_rows WHERE columns <> '{}' AND id > ?"):
        for _, as_json in page:
            theirs.update(json.loads(as_json))
    ours = [_our_name(name, theirs) for name in YIELDING_COLUMNS]
    return [*COLUMNS, *ours, *map(_their_name, theirs)]


def rows(db: Database, names: list[str]) -> Iterator[dict[str, Any]]:
    """The user's table in its order, then the files that crawls came across. `names` are the table's columns."""
    theirs = set(names[len(COLUMNS) + len(YIELDING_COLUMNS) :])
    pages = LinkingPages(db)
    for sql in (_ASKED + "r.id > ?", _MET + "u.id > ?"):
        for page in db.pages(sql):
            for row in page:
                yield _shown(row, pages, theirs)


def rows_of(db: Database, key: bytes) -> list[dict[str, Any]]:
    found = db.run(_ASKED + "r.key = ? ORDER BY r.id", key) or db.run(_MET + "u.key = ?", key)
    return [_shown(row, LinkingPages(db)) for row in found]


def rows_without_url(db: Database, after: int) -> list[tuple[int, dict[str, Any]]]:
    """The next rows that name no usable URL, each after its number."""
    pages = LinkingPages(db)
    found = db.page(_ASKED + "u.site || '' = '' AND r.id > ?", after=after, size=500)
    return [(row[0], _shown(row, pages)) for row in found]


def _shown(row: Row, pages: LinkingPages, their_names: Collection[str] = ()) -> dict[str, Any]:
    file = _Facts._make(row)
    theirs = {_their_name(name): mask_urls_in(value) for name, value in json.loads(file.columns).items()}
    shown = dict.fromkeys(COLUMNS) | {
        "id": file.id,
        "url": mask_url(file.url),
        "final_url": file.final_url,
        "state": _state(file),
        "path": file.path,
        "type": file.type,
        "bytes": file.size,
        "sha256": file.sha256,
        "attempts": file.attempts,
        "fetched_at": file.fetched_at and iso_time(file.fetched_at),
    }
    if file.reason in KINDS and (file.state == "failed" or not file.path):  # a refresh may fail on one that is held
        shown |= {"failure_kind": str(KINDS[file.reason]), "failure_reason": file.reason}
    referrer, link_text = pages.of(file.url, file.parent)
    more = (file.name, referrer, link_text, file.seed_id, file.signals)
    for name, value in zip(YIELDING_COLUMNS, more, strict=True):
        shown[_our_name(name, their_names or theirs)] = value and mask_urls_in(value)
    return shown | theirs


def _state(file: _Facts) -> str:
    if file.path:
        return "held"
    if file.state == "failed":
        return "failed"
    return "queued"


def _our_name(name: str, their_names: Collection[str]) -> str:
    return f"{name} (ours)" if name in their_names else name


def _their_name(name: str) -> str:
    return f"{name} (yours)" if name in COLUMNS else name
