"""Each site's clock, shared by crawls. A crawl leases a site, paces it in memory, and hands it on when asked.

Times cross this module as seconds from now, so only the database's clock is ever compared with another's.
"""

import logging
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple

from filelock import FileLock, Timeout

from politespiders.store import schema
from politespiders.store.collection import LIFE, connect
from politespiders.store.database import Database, Sqlite, StoreError, Unavailable

logger = logging.getLogger(__name__)
_FORGET_AFTER = 30 * 86400
_TIME_TO_RETURN = 2.0  # for an owner that has been missed: it may have been the database that was away
_FIELDS = "last_end, paused_until, pause_rule, delay, delay_origin, delay_until"


class SavedClock(NamedTuple):
    """A site's clock. `delay` is the longest that a robots.txt states, and binds others until `delay_until`."""

    last_end: float
    paused_until: float
    pause_rule: str
    delay: float
    delay_origin: str
    delay_until: float

    def shifted(self, seconds: float) -> "SavedClock":
        last_end, paused_until, rule, delay, origin, until = self
        return SavedClock(last_end + seconds, paused_until + seconds, rule, delay, origin, until + seconds)


class Clocks:
    def __init__(self, db: Database, folder: Path | None = None) -> None:
        self.db = db
        self.me = token_hex(8)
        self._folder = folder
        # Held for as long as this process lives, so that its death is known at once.
        self._lock = self._lock_of(self.me)
        try:
            if self._lock:
                self._lock.acquire()
            schema.migrate(db, schema.CLOCKS)
        except Exception:
            self.close()
            raise

    @classmethod
    def open(cls, database: str, state_dir: Path, last_resort: Path) -> "Clocks":
        if database:
            return cls(connect(database, "polite_clocks"))
        problem: Exception | None = None
        for folder in _places(state_dir, last_resort):
            try:
                folder.mkdir(parents=True, exist_ok=True)
                clocks = cls(Sqlite(folder / "clocks.db", patience=0.1), folder)
            except Unavailable:  # other crawls are there, so no other place will do
                raise
            except (OSError, StoreError) as error:
                problem = problem or error
                continue
            if problem:
                logger.warning("Cannot use POLITE_STATE_DIR (%s); the sites' clocks are in %s", problem, folder)
            return clocks
        raise StoreError(f"No folder can hold the sites' clocks: {problem}")

    def _lock_of(self, owner: str) -> FileLock | None:
        return FileLock(self._folder / f"{owner}.lock") if self._folder else None

    def renew(self) -> bool:
        """A sign of life. Returns False if we had been struck off, and so have lost our sites."""
        db = self.db
        until = f"{self.db.NOW} + {LIFE}"
        if db.run(f"UPDATE owners SET alive_until = {until}, missed_at = NULL WHERE id = ? RETURNING 1", self.me):
            return True
        db.run(f"INSERT INTO owners (id, alive_until) VALUES (?, {until})", self.me)
        return False

    def mine(self) -> set[str]:
        return {site for (site,) in self.db.run("SELECT site FROM clocks WHERE owner = ?", self.me)}

    def asked_for(self) -> list[str]:
        """Our sites that another crawl is waiting for."""
        return [
            site for (site,) in self.db.run("SELECT site FROM clocks WHERE owner = ? AND heir IS NOT NULL", self.me)
        ]

    def acquire(self, waited: Mapping[str, float]) -> dict[str, SavedClock]:
        """Lease those of the sites that are free. For the others, whoever has waited longest is next."""
        if not waited:
            return {}
        db = self.db
        now = db.now()
        sites = list(waited)
        self._evict_dead(now)
        db.bulk("INSERT INTO clocks (site) VALUES {rows} ON CONFLICT DO NOTHING", [(site,) for site in sites])
        gained = db.among(
            "UPDATE clocks SET owner = ?, heir = NULLIF(heir, ?) WHERE (owner IS NULL OR owner = ?)"
            f" AND site IN ({{list}}) RETURNING site, {_FIELDS}",
            sites,
            self.me,
            self.me,
            self.me,
        )
        saved = {site: SavedClock(*fields).shifted(-now) for site, *fields in gained}
        db.bulk(
            "UPDATE clocks SET heir = ?, heir_since = v.column2 FROM (VALUES {rows}) AS v"
            " WHERE site = v.column1 AND (heir IS NULL OR heir_since > v.column2 + 0.05)",
            [(site, now - seconds) for site, seconds in waited.items() if site not in saved],
            self.me,
        )
        return saved

    def _evict_dead(self, now: float) -> None:
        db = self.db
        for owner, alive_until, missed_at in db.run(
            "SELECT id, alive_until, missed_at FROM owners WHERE id <> ?", self.me
        ):
            if self._gone(owner) or (missed_at and now > missed_at + _TIME_TO_RETURN):
                # It may have sent a request at its last moment, so each of its sites starts a full delay.
                db.run("UPDATE clocks SET last_end = ? WHERE owner = ?", min(now, alive_until), owner)
                self._strike_off(owner)
            elif alive_until < now and not missed_at:
                db.run("UPDATE owners SET missed_at = ? WHERE id = ?", now, owner)

    def _gone(self, owner: str) -> bool:
        lock = self._lock_of(owner)
        if not lock:
            return False
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        _discard(lock)
        return True

    def _strike_off(self, owner: str) -> None:
        self.db.run("UPDATE clocks SET heir = NULL WHERE heir IS NOT NULL AND heir = ?", owner)
        self.db.run("UPDATE clocks SET owner = heir, heir = NULL WHERE owner = ?", owner)
        self.db.run("DELETE FROM owners WHERE id = ?", owner)

    def save(self, saved: Mapping[str, SavedClock]) -> None:
        now = self.db.now() if saved else 0
        changes = ", ".join(f"{name} = v.column{n}" for n, name in enumerate(_FIELDS.split(", "), 2))
        self.db.bulk(
            f"UPDATE clocks SET {changes} FROM (VALUES {{rows}}) AS v WHERE site = v.column1 AND owner = v.column8",
            [(site, *clock.shifted(now), self.me) for site, clock in saved.items()],
        )

    def release(self, sites: Sequence[str]) -> None:
        self.db.among(
            "UPDATE clocks SET owner = heir, heir = NULL WHERE owner = ? AND site IN ({list})", sites, self.me
        )

    def leave(self) -> None:
        """Give up every site, whose clocks have been saved."""
        self._strike_off(self.me)
        long_ago = self.db.now() - _FORGET_AFTER
        self.db.run(
            "DELETE FROM clocks WHERE owner IS NULL AND last_end + delay < ? AND paused_until < ?", long_ago, long_ago
        )

    def close(self) -> None:
        self.db.close()
        if self._lock:
            _discard(self._lock)


def _discard(lock: FileLock) -> None:
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


def _places(state_dir: Path, last_resort: Path) -> Iterator[Path]:
    """Without a home folder, the user's crawls still meet in the temporary one."""
    yield state_dir
    with suppress(OSError):
        user = os.getuid() if hasattr(os, "getuid") else 0
        spare = Path(tempfile.gettempdir(), f"politespiders-{user}")
        spare.mkdir(mode=0o700, exist_ok=True)
        if spare.lstat().st_uid == user:
            yield spare
    yield last_resort
