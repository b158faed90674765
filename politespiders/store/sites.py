"""What a collection knows of each site: its robots.txt, its terms, and why it is on hold."""

from typing import NamedTuple

from politespiders.policy.failures import Failure
from politespiders.store.database import Database
from politespiders.store.requests import clean_detail


class RobotsCopy(NamedTuple):
    fetched_at: float
    status: int | None
    problem: str | None  # why it could not be read
    body: bytes


def save_robots(db: Database, origin: str, site: str, copy: RobotsCopy) -> None:
    problem = copy.problem and clean_detail(copy.problem)
    db.bulk(
        "INSERT INTO robots (origin, site, fetched_at, status, problem, body) VALUES {rows} ON CONFLICT DO NOTHING",
        [(origin, site, copy.fetched_at, copy.status, problem, copy.body)],
    )


def last_robots(db: Database, origin: str) -> RobotsCopy | None:
    """The newest copy that could be read."""
    rows = db.run(
        "SELECT fetched_at, status, problem, body FROM robots WHERE origin = ? AND problem IS NULL"
        " ORDER BY fetched_at DESC LIMIT 1",
        origin,
    )
    return RobotsCopy(*rows[0]) if rows else None


def _set(db: Database, site: str, **columns: object) -> None:
    changes = ", ".join(f"{name} = excluded.{name}" for name in columns)
    db.bulk(
        f"INSERT INTO sites (site, {', '.join(columns)}) VALUES {{rows}} ON CONFLICT (site) DO UPDATE SET {changes}",
        [(site, *columns.values())],
    )


def set_terms(db: Database, site: str, url: str) -> None:
    _set(db, site, terms_url=url)


def set_waived(db: Database, site: str) -> None:
    """The user claimed the owner's leave to ignore Allow and Disallow here."""
    _set(db, site, waived=1)


def set_hold(db: Database, site: str, hold: Failure | None, until: float | None = None) -> None:
    if hold:
        _set(db, site, hold=hold.reason, hold_detail=clean_detail(hold.detail), hold_until=until)
    else:
        _set(db, site, hold=None, hold_detail=None, hold_until=until)


def clear_holds(db: Database) -> None:
    db.run("UPDATE sites SET hold = NULL, hold_detail = NULL, hold_until = NULL WHERE hold IS NOT NULL")


def on_hold(db: Database) -> set[str]:
    """Sites that some worker has put on hold. One worker's cap is no reason for another."""
    sql = f"SELECT site FROM sites WHERE hold <> 'request_cap' AND (hold_until IS NULL OR hold_until > {db.NOW})"
    return {site for (site,) in db.run(sql)}


class TdmCopy(NamedTuple):
    """A tdmrep.json. The body is empty if the site has none."""

    fetched_at: float
    body: bytes


def save_tdm_file(db: Database, origin: str, copy: TdmCopy) -> None:
    db.bulk("INSERT INTO tdm_files VALUES {rows} ON CONFLICT DO NOTHING", [(origin, *copy)])


def last_tdm_file(db: Database, origin: str) -> TdmCopy | None:
    rows = db.run("SELECT fetched_at, body FROM tdm_files WHERE origin = ? ORDER BY fetched_at DESC LIMIT 1", origin)
    return TdmCopy(*rows[0]) if rows else None
