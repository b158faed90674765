"""How URLs ended that were never in our queue: those of other people's spiders, and of the files pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass

from politespiders.policy.failures import Failure
from politespiders.policy.purpose import Purpose
from politespiders.policy.secrets import mask_url
from politespiders.store.database import Database, Row
from politespiders.store.keys import key_of
from politespiders.store.requests import Exchange, clean_detail
from politespiders.store.rows import UrlState


@dataclass(slots=True)
class UrlEnding:
    key: bytes
    url: str
    site: str
    purpose: Purpose
    time: float
    attempts: int = 0
    status: int | None = None  # without it or a failure, the URL counts as queued
    failure: Failure | None = None
    depth: int = 0
    referrer: str = ""

    @classmethod
    def of(cls, last: Exchange) -> "UrlEnding":
        return cls(
            key=last.key,
            url=last.url,
            site=last.site,
            purpose=last.purpose,
            time=last.time,
            attempts=last.attempt,
            status=last.status,
            failure=last.failure,
            depth=last.depth or 0,
            referrer=last.referrer,
        )

    @property
    def state(self) -> UrlState:
        if self.failure:
            return UrlState.after(self.failure)
        if self.status is None:
            return UrlState.DEFERRED
        return UrlState.FETCHED

    def row(self, spider: str) -> Row:
        return (
            self.key,
            spider,
            mask_url(self.url),
            self.site,
            self.purpose,
            key_of(spider, self.referrer) if self.referrer else None,
            self.depth,
            self.state,
            self.failure and self.failure.reason,
            self.failure and clean_detail(self.failure.detail),
            self.status,
            self.attempts,
            self.time,
        )


def record(db: Database, spider: str, endings: Sequence[UrlEnding]) -> None:
    last_of_each = {ending.key: ending for ending in endings}
    db.bulk(
        "INSERT INTO urls (key, spider, url, site, purpose, parent, depth, state, reason, detail, status, attempts,"
        " answered_at) VALUES {rows} ON CONFLICT (key) DO UPDATE SET state = excluded.state, reason = excluded.reason,"
        " detail = excluded.detail, status = excluded.status, attempts = excluded.attempts,"
        " answered_at = excluded.answered_at",
        [ending.row(spider) for ending in last_of_each.values()],
    )
