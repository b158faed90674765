"""The log of requests."""

from collections.abc import Sequence
from dataclasses import dataclass

from politespiders.policy.failures import Failure
from politespiders.policy.secrets import mask, mask_url
from politespiders.policy.text import printable
from politespiders.store.collection import key_of
from politespiders.store.database import Database, Row

COLUMNS = (
    "run, seq, time, site, key, method, url, purpose, attempt, source, status, reason, detail, bytes, content_type,"
    " seconds, gap, required_gap, stated_gap, pace_rule, depth, referrer"
)
NO_ANSWER_YET = "the run ended before the answer did"


@dataclass(slots=True, eq=False)
class Exchange:
    """One row: a request that was sent, answered from the cache, or held back."""

    seq: int
    time: float
    site: str
    key: bytes  # of the URL that it serves
    method: str
    url: str
    purpose: str
    attempt: int
    depth: int | None
    referrer: str
    source: str = "none"
    status: int | None = None
    failure: Failure | None = None
    detail: str = ""
    size: int | None = None
    content_type: str = ""
    seconds: float | None = None
    gap: float | None = None
    required_gap: float | None = None
    stated_gap: float | None = None
    pace_rule: str = ""
    started: float = 0.0  # on the monotonic clock, as is `ended`
    ended: float = 0.0

    def row(self, run: int) -> Row:
        detail = self.failure.detail if self.failure else self.detail
        url = mask_url(self.url)
        return (
            *(run, self.seq, self.time, self.site, self.key, self.method, url, self.purpose, self.attempt),
            *(self.source, self.status, self.failure and self.failure.reason, clean_detail(detail), self.size),
            *(clean_detail(self.content_type), self.seconds, self.gap, self.required_gap, self.stated_gap),
            *(self.pace_rule, self.depth, printable(mask_url(self.referrer)[:4000])),
        )


def clean_detail(text: str) -> str:
    return text and printable(mask(text)[:500])


def log(db: Database, run: int, exchanges: Sequence[Exchange]) -> None:
    db.bulk(f"INSERT INTO requests ({COLUMNS}) VALUES {{rows}} ON CONFLICT DO NOTHING", [e.row(run) for e in exchanges])


def log_flights(db: Database, run: int, exchanges: Sequence[Exchange]) -> None:
    """Write down slow requests that are still under way, so that a kill cannot hide them."""
    db.bulk(f"INSERT INTO flights ({COLUMNS}) VALUES {{rows}} ON CONFLICT DO NOTHING", [e.row(run) for e in exchanges])


def land(db: Database, run: int, seqs: Sequence[int]) -> None:
    db.among("DELETE FROM flights WHERE run = ? AND seq IN ({list})", seqs, run)


def adopt_flights(db: Database) -> None:
    """Give the last requests of killed runs their rows."""
    dead = f"run IN (SELECT id FROM runs WHERE ended IS NOT NULL OR alive_until < {db.NOW})"
    rows = db.run(f"DELETE FROM flights WHERE {dead} RETURNING {COLUMNS}")
    at = COLUMNS.replace(" ", "").split(",").index("detail")
    db.bulk(
        f"INSERT INTO requests ({COLUMNS}) VALUES {{rows}} ON CONFLICT DO NOTHING",
        [(*row[:at], NO_ANSWER_YET, *row[at + 1 :]) for row in rows],
    )


def note_fates(db: Database, spider: str, exchanges: Sequence[Exchange]) -> None:
    """Record how URLs ended that were never in our queue: those of other people's spiders."""
    rows = {}
    for e in exchanges:
        state = "fetched"
        if e.failure:
            state = "deferred" if e.failure.kind == "deferred" else "failed"
        elif e.status is None:
            state = "deferred"
        reason, detail = (e.failure.reason, clean_detail(e.failure.detail)) if e.failure else (None, None)
        parent = key_of(spider, e.referrer) if e.referrer else None
        fate = (state, reason, detail, e.status, e.attempt, e.time)
        rows[e.key] = (e.key, spider, mask_url(e.url), e.site, e.purpose, parent, e.depth or 0, *fate)
    db.bulk(
        "INSERT INTO urls (key, spider, url, site, purpose, parent, depth, state, reason, detail, status, attempts,"
        " answered_at) VALUES {rows} ON CONFLICT (key) DO UPDATE SET state = excluded.state, reason = excluded.reason,"
        " detail = excluded.detail, status = excluded.status, attempts = excluded.attempts,"
        " answered_at = excluded.answered_at",
        list(rows.values()),
    )
