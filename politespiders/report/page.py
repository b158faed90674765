"""report.html: one page that needs no network and runs no script. Its words and layout are in page.html."""

from pathlib import Path
from typing import NamedTuple

from politespiders.policy.failures import KINDS
from politespiders.report import advice, verdict
from politespiders.report.charts import gap_chart, time_chart
from politespiders.report.figures import MANY_PAGES, Figures, SiteFigures, gather
from politespiders.report.gaps import MOST_POINTS
from politespiders.report.methods import methods
from politespiders.report.site_list import site_entries
from politespiders.store import history
from politespiders.store.collection import Collection
from politespiders.store.copies import replacing
from politespiders.store.coverage import Coverage
from politespiders.store.database import Database

REPORT_NAME = "report.html"
_MOST_EXAMPLES = 5
_OUTCOMES = {"shutdown": "stopped by the user", "closespider_timeout": "time was up"}


class _FailureRow(NamedTuple):
    reason: str
    urls: int
    examples: list[tuple[str, str]]


class _RunRow(NamedTuple):
    number: int
    started: float
    seconds: float
    outcome: str
    command: str
    changed: dict[str, str]
    is_first: bool


def write_report(
    collection: Collection, folder: Path, page_folder: Path | None = None, *, seeds: Coverage | None = None
) -> Figures:
    """The page goes into the collection's folder, unless another is given. `seeds` saves counting them again."""
    from politespiders.report.markup import render  # Jinja2 is slow to import

    figures = gather(collection, folder, seeds)
    cautions = list(verdict.cautions(figures))
    sites = site_entries(collection.db, figures.asked)
    page = render(
        "report/page.html",
        figures=figures,
        totals=figures.totals,
        headline=verdict.headline(figures),
        cautions=cautions,
        tone=_tone(figures, cautions),
        sites=sites,
        sites_left_out=len(figures.asked) - len(sites),
        breaching_sites=[site for site in figures.sites if site.permission.examples],
        busy_sites=[site for site in figures.sites if site.audit.pages > MANY_PAGES],
        failures=_failures(collection.db, figures),
        waiting_sites=_waiting_sites(figures),
        waiting_reasons=_waiting_reasons(figures),
        runs=_runs(figures),
        methods=methods(figures),
        advice=advice,
        gap_chart=gap_chart,
        time_chart=time_chart,
        many_pages=MANY_PAGES,
        most_examples=_MOST_EXAMPLES,
        most_points=MOST_POINTS,
    )
    with replacing((page_folder or folder) / REPORT_NAME) as file:
        file.write(page)
    return figures


def _tone(figures: Figures, cautions: list[str]) -> str:
    is_forbidden = any(site.permission.disallowed and not site.notes.waived for site in figures.sites)
    if figures.violations or figures.outside_hours or figures.crowded or is_forbidden:
        return "bad"
    if cautions:
        return "mixed"
    return "good"


def _failures(db: Database, figures: Figures) -> dict[str, list[_FailureRow]]:
    """By kind, for the kinds that occur."""
    by_kind: dict[str, list[_FailureRow]] = {kind: [] for kind in advice.KINDS}
    for reason, urls in figures.totals.failures.items():
        examples = history.failed_examples(db, reason, _MOST_EXAMPLES)
        by_kind[KINDS[reason]].append(_FailureRow(reason, urls, examples))
    return {kind: rows for kind, rows in by_kind.items() if rows}


def _waiting_sites(figures: Figures) -> list[SiteFigures]:
    waiting = [site for site in figures.sites if site.queued or site.notes.hold]
    return sorted(waiting, key=lambda site: -site.queued)


def _waiting_reasons(figures: Figures) -> list[str]:
    reasons = [hold.reason for hold in figures.totals.holds]
    reasons.extend(figures.totals.deferred)
    return list(dict.fromkeys(reasons))


def _runs(figures: Figures) -> list[_RunRow]:
    rows = []
    before: dict[str, str] = {}
    for run in figures.runs:
        arguments = " ".join(f"-a {name}={value}" for name, value in run.arguments.items())
        facts = run.versions | run.settings
        changed = {name: facts.get(name, "unset") for name in facts | before if facts.get(name) != before.get(name)}
        row = _RunRow(
            number=run.run,
            started=run.started,
            seconds=run.until - run.started,
            outcome=_OUTCOMES.get(run.outcome, run.outcome.replace("_", " ")),
            command=f"{run.spider} {arguments}",
            changed=changed,
            is_first=not before,
        )
        rows.append(row)
        before = facts
    return rows
