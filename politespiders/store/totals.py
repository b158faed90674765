"""The few numbers that sum up a collection."""

from typing import NamedTuple

from politespiders.policy.failures import CERTIFICATE, KINDS, Kind
from politespiders.store.collection import Collection


class Hold(NamedTuple):
    """Sites that were left for a later run, for one reason."""

    reason: str
    sites: int
    example: str
    until: float | None  # when the first of them may be asked again


class CertificateFaults(NamedTuple):
    """The URLs that failed for one reason because a certificate could not be verified."""

    urls: int
    site: str  # of one of them
    detail: str


class Totals(NamedTuple):
    fetched: int
    queued: int
    failures: dict[str, int]  # URLs by reason, the commonest first
    skipped: dict[str, int]  # URLs by rule
    deferred: dict[str, int]  # those of the queued that have a reason of their own
    holds: list[Hold]
    certificates: dict[str, CertificateFaults]  # by reason

    @property
    def transient_failures(self) -> int:
        return sum(urls for reason, urls in self.failures.items() if KINDS[reason] is Kind.TRANSIENT)

    @property
    def certificate_faults(self) -> int:
        return sum(faults.urls for faults in self.certificates.values())


def totals(collection: Collection) -> Totals:
    db = collection.db
    by_state: dict[str, dict[str, int]] = {}
    rows = db.run("SELECT state, reason, count(*) FROM urls WHERE state <> 'queued' GROUP BY 1, 2 ORDER BY 3 DESC, 2")
    for state, reason, count in rows:
        by_state.setdefault(state, {})[reason or "stopped"] = count
    deferred = by_state.get("deferred", {})
    queued = db.value("SELECT count(*) FROM urls WHERE state = 'queued'") + sum(deferred.values())
    holds = db.run("SELECT hold, count(*), min(site), min(hold_until) FROM sites WHERE hold IS NOT NULL GROUP BY hold")
    return Totals(
        fetched=sum(by_state.get("fetched", {}).values()),
        queued=queued + collection.note("in JOBDIR", 0),
        failures=by_state.get("failed", {}),
        skipped=by_state.get("skipped", {}),
        deferred=deferred,
        holds=list(map(Hold._make, holds)),
        certificates=_certificates(collection) if by_state.get("failed") else {},
    )


def _certificates(collection: Collection) -> dict[str, CertificateFaults]:
    rows = collection.db.run(
        "SELECT reason, count(*), min(site || ' ' || detail) FROM urls WHERE state = 'failed'"
        " AND reason IN ('tls', 'robots_unreachable') AND detail LIKE ? GROUP BY reason",
        f"%{CERTIFICATE}%",
    )
    return {reason: CertificateFaults(urls, *example.split(" ", 1)) for reason, urls, example in rows}
