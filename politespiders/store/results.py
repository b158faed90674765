"""The stored lines of pages and records: all of them for the folder's copies, and those that stand for an export.

A page's lines stand if they are above its `results_after`, and it is neither `gone` nor a duplicate.
"""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from politespiders.policy.result_mask import ResultMask
from politespiders.policy.secrets import mask_declared, mask_url, mask_urls_in
from politespiders.policy.urls import site_of
from politespiders.store.database import Database, last_id
from politespiders.store.duplicates import ORIGINAL_URL
from politespiders.store.keys import result_key
from politespiders.store.packing import unpack
from politespiders.store.queue import Queue
from politespiders.store.seeds import SEED_ID, SEED_URL

_BYTES_AT_ONCE = 1 << 20
_ROWS = (
    "SELECT r.id, r.data, r.packed, r.depth, u.url, u.depth, (SELECT url FROM urls WHERE key = u.parent),"
    f" {SEED_URL}, {SEED_ID}, {ORIGINAL_URL}, r.id > u.results_after"
    " FROM results AS r LEFT JOIN urls AS u ON u.key = r.source"
)


class _Row(NamedTuple):
    id: int
    data: str
    packed: bytes | None
    stated_depth: int | None  # None unless the line's place is as we wrote it

    # Of its URL today.
    url: str
    depth: int | None
    referrer: str | None
    seed: str
    seed_id: str | None
    duplicate_of: str | None
    is_latest: bool


class StoredLines:
    def __init__(self, db: Database) -> None:
        self._db = db

    def after(self, kind: str, last: int) -> Iterator[tuple[int, str]]:
        """Each with its id. A shorter path, or another original, that was found since its fetch is put in."""
        for ids in self._batches(kind, last):
            for row in self._rows(" AND (u.depth <> r.depth OR (u.revised = 1 AND r.depth > 0))", ids):
                line = unpack(row.data, row.packed)
                fields = row.depth and _fields_of(line)
                if fields:
                    line = json.dumps(fields | self._place(row, fields), ensure_ascii=False)
                yield row.id, line

    def note_standing(self) -> None:
        """As of this moment, whatever a crawl stores later."""
        self._db.run("CREATE TEMPORARY TABLE standing (id BIGINT PRIMARY KEY)")
        self._db.run(
            "INSERT INTO standing SELECT r.id FROM results AS r LEFT JOIN urls AS u ON u.key = r.source"
            " WHERE r.kind <> 'pages' "
            " OR (r.id > u.results_after AND u.gone = 0 AND u.purpose = 'page' AND u.duplicate_of IS NULL)"
        )

    def standing(self, kind: str) -> Iterator[dict[str, Any]]:
        """Those that `note_standing` has found."""
        for ids in self._batches(kind, 0, "EXISTS (SELECT 1 FROM standing WHERE id = r.id)"):
            for row in self._rows("", ids):
                yield self._current(row, kind)

    def first_of(self, url_key: bytes, version: int) -> dict[str, Any] | None:
        """The first line of a page's latest fetch that gave any."""
        keys = [result_key(url_key, earlier, 0) for earlier in range(version)]
        found = self._db.among("SELECT id FROM results WHERE key IN ({list})", keys)
        if not found:
            return None
        (row,) = self._rows("", [max(found)[0]])
        return _fields_of(unpack(row.data, row.packed))

    def _current(self, row: _Row, kind: str) -> dict[str, Any]:
        line = unpack(row.data, row.packed)
        fields = _fields_of(line)
        if fields is None:
            return {"value": line}
        if kind == "pages" and "fetched_at" in fields and "run" not in fields:  # from 0.1.0
            fields = fields | {"site": site_of(row.url), **self._seed(row), "run": None, "duplicate_of": None} | fields
        if row.stated_depth:
            fields |= self._place(row, fields)
        return fields

    def _batches(self, kind: str, after: int, condition: str = "true") -> Iterator[list[int]]:
        """Ids whose lines fit in memory together, as one can have many megabytes."""
        size_of = f"{self._db.SIZE_OF.format('r.data')} + COALESCE(length(r.packed), 0)"
        sql = f"SELECT r.id, {size_of} FROM results AS r WHERE {condition} AND r.kind = ? AND r.id > ?"
        for page in self._db.pages(sql, kind, after=after, size=500):
            ids = []
            total = 0
            for number, size in page:
                ids.append(number)
                total += size
                if total >= _BYTES_AT_ONCE or number == last_id(page):
                    yield ids
                    ids = []
                    total = 0

    def _rows(self, join_if: str, ids: list[int]) -> Iterator[_Row]:
        return map(_Row._make, self._db.among(f"{_ROWS}{join_if} WHERE r.id IN ({{list}}) ORDER BY 1", ids))

    def _place(self, row: _Row, fields: dict[str, Any]) -> dict[str, Any]:
        place = {"depth": row.depth, "referrer": self._shown(row.referrer)}
        if fields.get("run"):  # else a `seed` is the user's own
            place |= self._seed(row)
            if row.is_latest:
                place["duplicate_of"] = self._shown(row.duplicate_of)
        return {name: value for name, value in place.items() if name in fields}  # a pipeline may have dropped one

    def _seed(self, row: _Row) -> dict[str, Any]:
        return {"seed": self._shown(row.seed), "seed_id": row.seed_id and mask_urls_in(row.seed_id)}

    def _shown(self, url: str | None) -> str | None:
        if not url or mask_url(url) == url:
            return url
        return mask_declared(self._mask.url(url))

    @cached_property
    def _mask(self) -> ResultMask:
        """It reads every seed, and few URLs need it."""
        return Queue(self._db, "site").mask_of_seeds()


def _fields_of(line: str) -> dict[str, Any] | None:
    """None for a record that is no object, and for a line in which version 0.1.0 has masked a number."""
    try:
        fields = json.loads(line)
    except ValueError:
        return None
    if not isinstance(fields, dict):
        return None
    return fields
