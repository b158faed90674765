"""The log of requests.

A request is written to `open_requests` before it leaves. Its row in `requests`, which never changes, replaces that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from politespiders.policy.failures import Failure
from politespiders.policy.purpose import Purpose
from politespiders.policy.secrets import mask, mask_url
from politespiders.policy.text import printable
from politespiders.store.database import Database, Row

_COLUMNS = (
    "run, seq, time, site, key, method, url, purpose, attempt, source, status, reason, detail, bytes, content_type,"
    " seconds, gap, required_gap, stated_gap, pace_rule, depth, referrer, archive_file, archive_offset,"
    " server, agent, signals"
)
NO_ANSWER_YET = "the run ended before its answer was recorded"


class Source(StrEnum):
    NETWORK = auto()
    CACHE = auto()
    NONE = auto()  # the request was held back


@dataclass(slots=True, eq=False)
class Exchange:
    """One row: a request that was sent, answered from the cache, or held back."""

    seq: int
    time: float
    site: str
    key: bytes  # of the URL that it serves
    method: str
    url: str
    purpose: Purpose
    attempt: int
    depth: int | None
    referrer: str
    source: Source = Source.NONE
    status: int | None = None
    failure: Failure | None = None
    detail: str = ""  # if it has neither an answer nor a failure
    size: int | None = None
    content_type: str = ""
    seconds: float | None = None
    gap: float | None = None
    required_gap: float | None = None
    stated_gap: float | None = None
    pace_rule: str = ""
    archive_file: int | None = None  # its number among the run's
    archive_offset: int | None = None
    server: str = ""  # the address that it went to, or the domain that stood for that
    agent: str = ""  # its product token, if that is not the run's
    signals: str = ""  # those of its answer that reserve it from some use

    def row(self, run: int) -> Row:
        reason = None
        detail = self.detail
        if self.failure:
            reason = self.failure.reason
            detail = self.failure.detail
        return (
            run,
            self.seq,
            self.time,
            self.site,
            self.key,
            self.method,
            mask_url(self.url),
            self.purpose,
            self.attempt,
            self.source,
            self.status,
            reason,
            clean_detail(detail),
            self.size,
            clean_detail(self.content_type),
            self.seconds,
            self.gap,
            self.required_gap,
            self.stated_gap,
            self.pace_rule,
            self.depth,
            printable(mask_url(self.referrer)[:4000]),
            self.archive_file,
            self.archive_offset,
            self.server or None,
            self.agent or None,
            self.signals or None,
        )


def clean_detail(text: str) -> str:
    return text and printable(mask(text)[:500])


def log(db: Database, run: int, exchanges: Sequence[Exchange]) -> None:
    _insert(db, "requests", [exchange.row(run) for exchange in exchanges])


def add_open(db: Database, run: int, exchanges: Sequence[Exchange]) -> None:
    """These are about to leave."""
    _insert(db, "open_requests", [exchange.row(run) for exchange in exchanges])


def remove_open(db: Database, run: int, seqs: Sequence[int]) -> None:
    db.among("DELETE FROM open_requests WHERE run = ? AND seq IN ({list})", seqs, run)


def adopt_open(db: Database) -> None:
    """Give the last requests of killed runs their rows."""
    dead = f"run IN (SELECT id FROM runs WHERE ended IS NOT NULL OR alive_until < {db.NOW})"
    rows = db.run(f"DELETE FROM open_requests WHERE {dead} RETURNING {_COLUMNS}")
    detail = _COLUMNS.split(", ").index("detail")
    _insert(db, "requests", [(*row[:detail], NO_ANSWER_YET, *row[detail + 1 :]) for row in sorted(rows)])


def _insert(db: Database, table: str, rows: Sequence[Row]) -> None:
    db.bulk(f"INSERT INTO {table} ({_COLUMNS}) VALUES {{rows}} ON CONFLICT DO NOTHING", rows)
