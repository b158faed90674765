"""Everything that the report says, read from a collection once for the page, the terminal and JSON."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from politespiders.policy.text import iso_time
from politespiders.report.audit import audit
from politespiders.report.gaps import Audit
from politespiders.report.permission import Permission
from politespiders.report.run_terms import RunTerms
from politespiders.report.servers import SharedServer
from politespiders.store import changes, history
from politespiders.store.changes import Change
from politespiders.store.collection import Collection
from politespiders.store.coverage import Coverage, Problem
from politespiders.store.history import PastRun, Reserved, SiteNotes
from politespiders.store.skipped import Skipped, by_shape
from politespiders.store.totals import Totals, totals

MANY_PAGES = 100  # above this, a site's owner deserves a word
_STEPS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400, 604800, 2592000)
_MOST_BARS = 100


class SiteFigures(NamedTuple):
    name: str
    audit: Audit
    notes: SiteNotes
    queued: int
    permission: Permission

    @property
    def breaches(self) -> int:
        return self.audit.violations + self.permission.breaches

    def to_json(self) -> dict[str, Any]:
        audit, notes = self.audit, self.notes
        return {
            "site": self.name,
            "requests": audit.requests,
            "pages": audit.pages,
            "bytes": audit.size,
            "min_gap": audit.min_gap and round(audit.min_gap, 4),
            "required_gap": audit.stated,
            "violations": audit.violations,
            "disallowed": self.permission.disallowed,
            "outside_hours": self.permission.outside_hours,
            "queued": self.queued,
            "hold": notes.hold,
            "come_back": notes.hold_until and iso_time(notes.hold_until),
            "waived": bool(notes.waived),
            "terms_url": notes.terms_url,
        }


class Timeline(NamedTuple):
    start: float
    step: int
    sent: list[int]
    failed: list[int]


@dataclass
class Figures:
    now: float
    runs: list[PastRun]
    totals: Totals
    sites: list[SiteFigures]  # those with breaches first, then the busiest
    timeline: Timeline | None
    cache_hits: int
    files: dict[str, Any] | None
    parallel_runs: list[int]  # those that could send several requests at once to a site
    servers: list[SharedServer]
    reserved: list[Reserved]
    skipped: list[Skipped]
    problems: list[Problem]
    changes: dict[int, dict[str, int]]  # by run

    @property
    def all_changes(self) -> dict[str, int]:
        return {change: sum(counts[change] for counts in self.changes.values()) for change in Change}

    @property
    def requests(self) -> int:
        return sum(site.audit.requests for site in self.sites)

    @property
    def violations(self) -> int:
        return sum(site.audit.violations for site in self.sites)

    @property
    def disallowed(self) -> int:
        return sum(site.permission.disallowed for site in self.sites)

    @property
    def outside_hours(self) -> int:
        return sum(site.permission.outside_hours for site in self.sites)

    @property
    def crowded(self) -> int:
        return sum(server.crowded for server in self.servers)

    @property
    def without_copy(self) -> int:
        """Requests that no stored robots.txt speaks for."""
        return sum(site.permission.without_copy for site in self.sites)

    @property
    def without_robots(self) -> list[str]:
        """Sites that the user had crawled although their robots.txt could not be read."""
        return sorted(site.name for site in self.sites if site.permission.despite_outage)

    @property
    def asked(self) -> list[SiteFigures]:
        return [site for site in self.sites if site.audit.requests]

    @property
    def waived(self) -> list[str]:
        return [site.name for site in self.sites if site.notes.waived]

    def values_of(self, setting: str) -> list[str]:
        """What the runs had for it, each value once."""
        return list(dict.fromkeys(run.settings[setting] for run in self.runs if setting in run.settings))

    def to_json(self) -> dict[str, Any]:
        return {
            "requests": self.requests,
            "violations": self.violations,
            "disallowed": self.disallowed,
            "outside_hours": self.outside_hours,
            "crowded": self.crowded,
            "unchecked": self.without_copy,
            "servers": [server._asdict() for server in self.servers],
            "reserved": [group._asdict() for group in self.reserved],
            "cache_hits": self.cache_hits,
            "fetched": self.totals.fetched,
            "failures": self.totals.failures,
            "skipped": self.totals.skipped,
            "skipped_by_shape": [group._asdict() for group in self.skipped],
            "queued": self.totals.queued,
            "changes": self.all_changes,
            "seed_problems": [problem._asdict() for problem in self.problems],
            "files": self.files,
            "runs": [
                run._asdict() | {"started": iso_time(run.started), "until": iso_time(run.until)} for run in self.runs
            ],
            "sites": [site.to_json() for site in self.sites],
        }


def gather(collection: Collection, folder: Path, seeds: Coverage | None = None) -> Figures:
    db = collection.db
    runs = history.runs(db, folder)
    audits, permission, servers = audit(db, runs)
    notes = history.site_notes(db)
    queued = history.queued_by_site(db)
    nothing, no_notes, no_breach = Audit(), SiteNotes(), Permission()
    sites = [
        SiteFigures(
            name,
            audits.get(name, nothing),
            notes.get(name, no_notes),
            queued.get(name, 0),
            permission.get(name, no_breach),
        )
        for name in {*audits, *queued, *(name for name in notes if notes[name].hold or notes[name].waived)}
    ]
    sites.sort(key=lambda site: (-site.breaches, -site.audit.requests, site.name))
    return Figures(
        now=db.now(),
        runs=runs,
        totals=totals(collection),
        sites=sites,
        timeline=_timeline(list(audits.values())) if audits else None,
        cache_hits=history.cache_hits(db),
        files=history.files(db) if "files" in collection.note("kinds", ()) else None,
        parallel_runs=[run.run for run in runs if RunTerms.of(run).is_parallel],
        servers=servers,
        reserved=history.reserved(db),
        skipped=by_shape(db),
        problems=(seeds or Coverage(collection)).problems(),
        changes=changes.counts(db),
    )


def _timeline(audits: list[Audit]) -> Timeline:
    first, last = min(min(site.starts) for site in audits), max(max(site.starts) for site in audits)
    step = next((step for step in _STEPS if last - first < step * _MOST_BARS), int(last - first) // _MOST_BARS + 1)
    sent = Counter(time // step for site in audits for time in site.starts)
    failed = Counter(time // step for site in audits for time in site.failed_at)
    bars = range(int(first // step), int(last // step) + 1)
    return Timeline(bars[0] * step, step, [sent[bar] for bar in bars], [failed[bar] for bar in bars])
