"""One collection: its database, the notes kept between runs, and the runs themselves."""

import json
import time
from pathlib import Path
from typing import Any

from politespiders.policy.errors import InputError
from politespiders.store import schema
from politespiders.store.database import Database, Sqlite

DATABASE_NAME = "collection.db"
SCHEMA_PREFIX = "collection_"
LIFE = 10.0  # seconds that a run, and its lease on sites, outlive their last sign of life
EARLIER_RELEASE_AT_WORK = "A crawl of an earlier release is using this collection. Let it end, or stop it, first."


def connect(url: str, schema_name: str) -> Database:
    if not url.startswith(("postgresql://", "postgres://")):
        raise InputError("POLITE_DATABASE must be a postgresql:// URL; leave it unset for SQLite in the folder")
    try:
        from politespiders.store.postgres import Postgres
    except ImportError:
        raise InputError("POLITE_DATABASE needs the extra `postgres`: install politespiders[postgres]") from None
    return Postgres(url, schema_name)


def _outwait_earlier_release(db: Database) -> None:
    """A migration would stop its workers. One that has just been killed seems alive for a few seconds more."""
    deadline = time.monotonic() + LIFE + 1
    while db.run(f"SELECT 1 FROM runs WHERE ended IS NULL AND alive_until > {db.NOW}"):
        if not schema.is_outdated(db, schema.COLLECTION):  # another worker of this release was quicker
            return
        if time.monotonic() > deadline:
            raise InputError(EARLIER_RELEASE_AT_WORK)
        time.sleep(0.25)


class Collection:
    def __init__(self, db: Database) -> None:
        self.db = db
        try:
            if db.shared and schema.is_outdated(db, schema.COLLECTION):
                _outwait_earlier_release(db)
            schema.migrate(db, schema.COLLECTION)
        except Exception:
            db.close()
            raise

    @classmethod
    def open(cls, folder: Path, database: str = "", name: str = "") -> "Collection":
        if not database:
            return cls(Sqlite(folder / DATABASE_NAME))
        if len((SCHEMA_PREFIX + name).encode()) > 63:  # PostgreSQL would cut it short, and mix two collections
            raise InputError(f"POLITE_COLLECTION is longer than {63 - len(SCHEMA_PREFIX)} bytes")
        return cls(connect(database, SCHEMA_PREFIX + name))

    def note(self, name: str, default: Any = None) -> Any:
        value = self.db.value("SELECT value FROM notes WHERE name = ?", name)
        return default if value is None else json.loads(value)

    def set_note(self, name: str, value: object) -> None:
        self.db.run(
            "INSERT INTO notes VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            name,
            json.dumps(value),
        )

    def revise(self) -> None:
        """Some line of pages.jsonl is out of date."""
        self.set_note("revision", self.note("revision", 0) + 1)

    def add_kinds(self, *kinds: str) -> None:
        """The folder shall have these copies: pages, records, files."""
        self.set_note("kinds", sorted({*self.note("kinds", ()), *kinds}))

    def last_settings(self) -> dict[str, str]:
        """Those that the latest run recorded."""
        details = self.db.value("SELECT details FROM runs ORDER BY id DESC LIMIT 1")
        return dict(json.loads(details or "{}").get("settings", {}))

    def start_run(self, spider: str, details: dict[str, Any]) -> int:
        now = self.db.NOW
        if not self.db.shared:  # we hold the folder's lock, so no other run is alive
            self.db.run(f"UPDATE runs SET alive_until = {now} - 1 WHERE ended IS NULL AND alive_until > {now} - 1")
        run: int = self.db.value(
            f"INSERT INTO runs (spider, started, alive_until, details) VALUES (?, {now}, {now} + ?, ?) RETURNING id",
            spider,
            LIFE,
            json.dumps(details, default=str),
        )
        return run

    def add_detail(self, run: int, name: str, value: object) -> None:
        """What has turned out since the run's start."""
        details = json.loads(self.db.value("SELECT details FROM runs WHERE id = ?", run))
        self.db.run("UPDATE runs SET details = ? WHERE id = ?", json.dumps(details | {name: value}), run)

    def beat(self, run: int, commits: int = 0) -> None:
        """A sign of life, with the number of the run's transaction that gives it."""
        self.db.run(f"UPDATE runs SET alive_until = {self.db.NOW} + ?, commits = ? WHERE id = ?", LIFE, commits, run)

    def commits(self, run: int) -> int:
        return int(self.db.value("SELECT commits FROM runs WHERE id = ?", run))

    def end_run(self, run: int, outcome: str) -> None:
        self.db.run(f"UPDATE runs SET ended = {self.db.NOW}, outcome = ? WHERE id = ?", outcome, run)

    def live_runs(self, spider: str) -> list[int]:
        """The workers that share this spider's queue now, oldest first."""
        sql = f"SELECT id FROM runs WHERE spider = ? AND ended IS NULL AND alive_until > {self.db.NOW} ORDER BY id"
        return [run for (run,) in self.db.run(sql, spider)]
