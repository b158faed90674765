"""What later runs have found new, changed or gone."""

from collections.abc import Iterator, Sequence
from enum import StrEnum, auto

from politespiders.policy.purpose import Purpose
from politespiders.policy.secrets import mask_url, mask_urls_in
from politespiders.policy.text import iso_time
from politespiders.policy.urls import site_of
from politespiders.store.database import Database, Row
from politespiders.store.rows import Outcome, UrlState

COLUMNS = ("run", "time", "change", "kind", "url", "site", "seed_id")


class Change(StrEnum):
    NEW = auto()
    CHANGED = auto()
    GONE = auto()


def record(db: Database, run: int, outcomes: Sequence[Outcome]) -> None:
    """Inside their transaction, once it is known which are duplicates."""
    rows = []
    for outcome in outcomes:
        task = outcome.task
        kind = outcome.purpose or task.purpose
        change = _change_of(outcome)
        if change and kind in (Purpose.PAGE, Purpose.FILE):
            rows.append((run, change, kind, task.url, task.seed_id, task.key))
    db.bulk(
        f"INSERT INTO changes (time, run, change, kind, url, seed_id) SELECT {db.NOW}, column1, column2, column3,"
        " column4, COALESCE(column5, (SELECT name FROM file_rows WHERE key = column6 ORDER BY id LIMIT 1))"
        " FROM (VALUES {rows}) AS v",
        rows,
    )


def _change_of(outcome: Outcome) -> Change | None:
    """Only the original speaks for its duplicates."""
    task = outcome.task
    if outcome.is_gone:
        was_held = task.version and not outcome.was_gone
        return Change.GONE if was_held and not outcome.was_duplicate else None
    if outcome.state is not UrlState.FETCHED:
        return None
    is_new = outcome.was_gone if task.version else task.notes.is_new
    if is_new:
        return None if outcome.is_duplicate else Change.NEW
    if outcome.has_changed and not (outcome.is_duplicate and outcome.was_duplicate):
        return Change.CHANGED
    return None


def rows_after(db: Database, after: int) -> Iterator[tuple[int, list[Row]]]:
    """The rows of changes.csv in parts, each with its last id."""
    for rows in db.pages("SELECT id, run, time, change, kind, url, seed_id FROM changes WHERE id > ?", after=after):
        shown = [
            (run, iso_time(time), change, kind, mask_url(url), site_of(url), mask_urls_in(seed_id or ""))
            for _, run, time, change, kind, url, seed_id in rows
        ]
        yield rows[-1][0], shown


def counts(db: Database) -> dict[int, dict[str, int]]:
    """By run."""
    found: dict[int, dict[str, int]] = {}
    for run, change, count in db.run("SELECT run, change, count(*) FROM changes GROUP BY 1, 2 ORDER BY 1"):
        found.setdefault(run, dict.fromkeys(Change, 0))[change] = count
    return found
