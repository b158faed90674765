"""The rows that asked for files, the files' names, and the facts of those that are held."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from politespiders.policy.filenames import distinct_stem, safe_stem, stem_for_url, stem_key
from politespiders.policy.secrets import mask_url
from politespiders.policy.text import storable
from politespiders.store.database import Database, Row, last_id
from politespiders.store.rows import UrlNotes

_NAME_IS_REUSED = "name IN (SELECT name FROM file_rows WHERE id > ? AND name <> '')"


class HeldFile(NamedTuple):
    final_url: str  # masked
    path: str  # from the collection's folder if it lies inside, else absolute or a URI
    type: str
    bytes: int
    sha256: str
    fetched_at: float
    name: str | None = None  # as Content-Disposition gives it
    signals: str | None = None  # with spaces between them


def add_rows(db: Database, spider: str, rows: Sequence[tuple[bytes, str, str, dict[str, str]]]) -> None:
    """Rows of the user's table: the URL's key, the id, the URL and the other columns."""
    db.bulk(
        "INSERT INTO file_rows (spider, key, name, url, columns) VALUES {rows}",
        [(spider, key, storable(name), storable(mask_url(url)), json.dumps(more)) for key, name, url, more in rows],
    )


def last_row(db: Database) -> int:
    return int(db.value("SELECT max(id) FROM file_rows") or 0)


def supersede(db: Database, spider: str, last_old: int) -> list[str]:
    """Let a new table replace the rows up to `last_old`. Those that it leaves out follow it if their file is held.

    Returns the paths of held files whose id now has another URL.
    """
    if not last_old:
        return []
    paths = _free_names(db, last_old)
    db.run(f"DELETE FROM file_rows WHERE id <= ? AND {_NAME_IS_REUSED}", last_old, last_old)
    db.run(
        "INSERT INTO file_rows (spider, key, name, url, columns)"
        " SELECT spider, key, name, url, columns FROM file_rows AS old WHERE id <= ?"
        " AND EXISTS (SELECT 1 FROM files WHERE key = old.key AND path IS NOT NULL)"
        " AND NOT EXISTS (SELECT 1 FROM file_rows WHERE key = old.key AND id > ?) ORDER BY id",
        last_old,
        last_old,
    )
    db.run("DELETE FROM file_rows WHERE id <= ?", last_old)
    return paths + _drop_unasked(db, spider)


def _free_names(db: Database, last_old: int) -> list[str]:
    """No file keeps the name of an id that now means another. Those that are not held are named afresh."""
    renamed = (
        "SELECT key FROM file_rows AS old WHERE id <= ? AND id = (SELECT min(id) FROM file_rows WHERE key = old.key)"
        " AND NOT EXISTS (SELECT 1 FROM file_rows WHERE key = old.key AND name = old.name AND id > ?)"
    )
    db.run(f"DELETE FROM files WHERE path IS NULL AND key IN ({renamed})", last_old, last_old)
    reused = f"{renamed} AND {_NAME_IS_REUSED}"
    freed = db.run(f"DELETE FROM files WHERE key IN ({reused}) RETURNING key, path", last_old, last_old, last_old)
    keys = [key for key, _ in freed]
    db.among("UPDATE urls SET state = 'queued' WHERE key IN ({list})", keys)
    _forget_validators(db, keys)
    return [path for _, path in freed]


def drop_rows(db: Database, spider: str, last_old: int) -> None:
    """Take back a table that could not be read to its end."""
    db.run("DELETE FROM file_rows WHERE spider = ? AND id > ?", spider, last_old)
    _drop_unasked(db, spider)


def _drop_unasked(db: Database, spider: str) -> list[str]:
    unasked = "spider = ? AND purpose = 'file' AND NOT EXISTS (SELECT 1 FROM file_rows WHERE key = urls.key)"
    paths = db.run(f"DELETE FROM files WHERE key IN (SELECT key FROM urls WHERE {unasked}) RETURNING path", spider)
    db.run(f"DELETE FROM urls WHERE {unasked}", spider)
    return [path for (path,) in paths if path]


def name_rows(db: Database, after: int) -> int:
    """One part of a walk that names files in the table's order, so that no name depends on who answers first."""
    rows = db.page("SELECT id, key, name, url FROM file_rows WHERE id > ?", after=after)
    claim_stems(db, [row[1:] for row in rows])
    return last_id(rows)


def claim_stems(db: Database, wanted: Sequence[tuple[bytes, str, str]]) -> dict[bytes, str]:
    """A name of its own for each (key, id, URL), even on a disk that ignores case. A URL keeps its first name."""
    stems = dict(db.among("SELECT key, stem FROM files WHERE key IN ({list})", [key for key, _, _ in wanted]))
    wishes = [(key, safe_stem(name) if name else stem_for_url(url)) for key, name, url in wanted if key not in stems]
    sql = "SELECT stem_key FROM files WHERE stem_key IN ({list})"
    taken = {taken for (taken,) in db.among(sql, [stem_key(stem) for _, stem in wishes])}
    new = []
    for key, stem in wishes:
        if key not in stems:
            while stem_key(stem) in taken:
                stem = distinct_stem(stem, key.hex())
                taken.update(taken for (taken,) in db.among(sql, [stem_key(stem)]))
            taken.add(stem_key(stem))
            stems[key] = stem
            new.append((key, stem, stem_key(stem)))
    db.bulk("INSERT INTO files (key, stem, stem_key) VALUES {rows}", new)
    return stems


def claim_stem(db: Database, key: bytes, url: str, from_site: str) -> str:
    """For a file that has arrived. The site's name for it takes the place of its URL's, but never of an id."""
    if from_site:
        has_id = "EXISTS (SELECT 1 FROM file_rows WHERE key = files.key AND name <> '')"
        db.run(f"DELETE FROM files WHERE key = ? AND path IS NULL AND NOT {has_id}", key)
    return claim_stems(db, [(key, from_site, url)])[key]


def blame_bot_check(db: Database, keys: Sequence[bytes], detail: str) -> None:
    """Only later files have shown what the page was that came in place of these."""
    sql = "UPDATE urls SET reason = 'challenge', detail = ? WHERE reason = 'invalid_content' AND key IN ({list})"
    db.among(sql, keys, detail)


def mark_held(db: Database, key: bytes, file: HeldFile) -> None:
    db.run(f"UPDATE files SET {' = ?, '.join(HeldFile._fields)} = ? WHERE key = ?", *file, key)


def held(db: Database, key: bytes) -> HeldFile | None:
    sql = f"SELECT {', '.join(HeldFile._fields)} FROM files WHERE key = ? AND path IS NOT NULL"
    return next(map(HeldFile._make, db.run(sql, key)), None)


def held_page(db: Database, spider: str, after: int) -> list[Row]:
    """Id, key, path and size of the next held files."""
    return db.page(
        "SELECT u.id, u.key, f.path, f.bytes FROM urls AS u JOIN files AS f ON f.key = u.key"
        " WHERE u.spider || '' = ? AND f.path IS NOT NULL AND u.id > ?",
        spider,
        after=after,
        size=500,
    )


def held_otherwise(db: Database, types: Sequence[str], last: int) -> dict[bytes, str]:
    """The paths of the files that rows up to `last` hold as none of these types."""
    return dict(
        db.run(
            "SELECT key, path FROM files WHERE path IS NOT NULL"
            f" AND EXISTS (SELECT 1 FROM file_rows WHERE key = files.key AND id <= ?)"
            f" AND type NOT IN ({','.join('?' * len(types))})",
            last,
            *types,
        )
    )


def _forget_validators(db: Database, keys: Sequence[bytes]) -> None:
    """A 304 is of no use without the file."""
    rows = db.among("SELECT key, notes FROM urls WHERE key IN ({list}) AND notes IS NOT NULL", keys)
    notes = [(key, UrlNotes.from_json(text)._replace(validated="").to_json()) for key, text in rows]
    db.bulk("UPDATE urls SET notes = v.column2 FROM (VALUES {rows}) AS v WHERE key = v.column1", notes)


def forget(db: Database, keys: Sequence[bytes]) -> None:
    """These files have gone missing."""
    _forget_validators(db, keys)
    db.among(f"UPDATE files SET {' = NULL, '.join(HeldFile._fields)} = NULL WHERE key IN ({{list}})", keys)
