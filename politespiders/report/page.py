"""report.html: one page that needs no network and runs no script."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from politespiders import __version__
from politespiders.policy.failures import KINDS
from politespiders.policy.text import duration
from politespiders.report import advice, verdict
from politespiders.report.charts import time_chart
from politespiders.report.figures import MANY_PAGES, Figures, gather
from politespiders.report.markup import Html, document, join, link, section, table, tag
from politespiders.report.site_list import site_section
from politespiders.report.units import count, moment, size
from politespiders.store import history
from politespiders.store.collection import Collection
from politespiders.store.copies import replacing
from politespiders.store.database import Database

REPORT_NAME = "report.html"
_IN_VIEW, _MOST_ROWS, _EXAMPLES = 10, 2000, 5
_OUTCOMES = {"shutdown": "stopped by the user", "closespider_timeout": "time was up"}


def write_report(collection: Collection, folder: Path, page_folder: Path | None = None) -> Figures:
    """The page goes into the collection's folder, unless another is given."""
    figures = gather(collection, folder)
    page = document(
        "Crawl report",
        _opening(figures),
        site_section(collection.db, figures.asked),
        _courtesy(figures),
        _over_time(figures),
        _failures(collection.db, figures),
        _skipped(figures),
        _files(figures),
        _queue(figures),
        _runs(figures),
        section("For a methods section", tag("p.methods", verdict.methods(figures))),
        tag("footer", f"Written by politespiders {__version__}. Each request is a row of requests.csv."),
    )
    with replacing((page_folder or folder) / REPORT_NAME) as file:
        file.write(page)
    return figures


def _opening(figures: Figures) -> Html:
    totals, cautions = figures.totals, list(verdict.cautions(figures))
    tone = "bad" if figures.violations else "mixed" if cautions else "good"
    numbers = {
        "requests sent": figures.requests,
        "URLs fetched": totals.fetched,
        "failed or refused": sum(totals.failures.values()),
        "skipped by rule": sum(totals.skipped.values()),
        "still queued": totals.queued,
    }
    return tag(
        "header",
        tag("p.kicker", f"Crawl report · {moment(figures.now)}"),
        tag(
            f"div.verdict.{tone}",
            tag("h1", verdict.headline(figures)),
            *(tag("p", "Identified as ", tag("code", agent)) for agent in figures.values_of("USER_AGENT")),
            tag("ul", *(tag("li", caution) for caution in cautions)) if cautions else None,
        ),
        tag("div.numbers", *(tag("div", tag("b", number), label) for label, number in numbers.items())),
    )


def _long_table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> Html:
    """The first rows, and the others behind a fold."""
    if len(rows) <= _IN_VIEW:
        return table(heads, rows)
    rest = table(heads, rows[_IN_VIEW:_MOST_ROWS])
    note = tag("p.note", "scrapy report --json lists them all.") if len(rows) > _MOST_ROWS else None
    fold = tag("details.more", tag("summary", f"{len(rows) - _IN_VIEW:,} more"), rest, note)
    return join([table(heads, rows[:_IN_VIEW]), fold])


def _courtesy(figures: Figures) -> Html | None:
    rows = [
        (site.name, site.audit.pages, link(site.notes.terms_url) if site.notes.terms_url else "No link was seen")
        for site in figures.sites
        if site.audit.pages > MANY_PAGES
    ]
    if not rows:
        return None
    words = (
        f"These sites were asked for more than {MANY_PAGES} pages. Read their terms of use, and consider contacting"
        " the owner, who may offer the data in a way that costs both sides less."
    )
    return section("Terms and owners", tag("p", words), _long_table(("Site", "#Pages", "Terms of use"), rows))


def _over_time(figures: Figures) -> Html | None:
    if not figures.timeline:
        return None
    legend = (tag("span.sent", f"requests in each {duration(figures.timeline.step)}"), tag("span.failed", "failed"))
    cached = f"The cache gave {count(figures.cache_hits, 'more answer')}, for which nothing was sent."
    return section(
        "Requests over time",
        tag("p.legend", *legend),
        time_chart(figures.timeline),
        tag("p.note", cached) if figures.cache_hits else None,
    )


def _failures(db: Database, figures: Figures) -> Html:
    def parts() -> Iterator[Html]:
        for kind, meaning in advice.KINDS.items():
            rows = [
                (
                    tag("code", reason),
                    number,
                    join([advice.advice_for_all(reason, figures.totals), _examples(db, reason, number)]),
                )
                for reason, number in figures.totals.failures.items()
                if KINDS[reason] == kind
            ]
            if rows:
                yield from (tag("h3", kind.capitalize()), tag("p.note", meaning))
                yield tag("div.reasons", table(("Reason", "#URLs", "What to do next"), rows))

    return section("Failures", join(parts()) or tag("p", "No URL failed."))


def _examples(db: Database, reason: str, number: int) -> Html:
    items = (
        tag("li", link(url), f" ({detail})" if detail else None)
        for url, detail in history.failed_examples(db, reason, _EXAMPLES)
    )
    return tag("details.note", tag("summary", "Examples" if number > _EXAMPLES else "URLs"), tag("ul", *items))


def _skipped(figures: Figures) -> Html | None:
    rows = [(tag("code", rule), number, advice.advice(rule)) for rule, number in figures.totals.skipped.items()]
    return section("Skipped", tag("div.reasons", table(("Rule", "#URLs", "Meaning"), rows))) if rows else None


def _files(figures: Figures) -> Html | None:
    if not (files := figures.files):
        return None
    rows = [(kind["type"], kind["files"], size(kind["bytes"])) for kind in files["types"]]
    words = f"{files['held']:,} held, {files['failed']:,} failed, {files['queued']:,} queued. files.csv lists each."
    return section("Files", tag("p", words), table(("Type", "#Files", "#Size"), rows) if rows else None)


def _queue(figures: Figures) -> Html:
    totals = figures.totals
    if not totals.queued:
        return section("Still queued", tag("p", "Nothing is queued."))
    waiting = sorted((site for site in figures.sites if site.queued or site.notes.hold), key=lambda site: -site.queued)
    rows = [
        (
            *(site.name, site.queued, site.notes.hold_detail or site.notes.hold or "Not reached yet"),
            f"after {moment(site.notes.hold_until)}" if site.notes.hold_until else "any time",
        )
        for site in waiting
    ]
    reasons = dict.fromkeys([*(hold.reason for hold in totals.holds), *totals.deferred])
    return section(
        "Still queued",
        tag("p", f"{count(totals.queued, 'URL')} in the queue. To continue, run the same command on this collection."),
        *(tag("p.note", tag("code", reason), ": ", advice.advice(reason)) for reason in reasons),
        _long_table(("Site", "#URLs", "Why", "Come back"), rows) if rows else None,
    )


def _runs(figures: Figures) -> Html:
    rows = []
    before: dict[str, str] = {}
    for run in figures.runs:
        arguments = " ".join(f"-a {name}={value}" for name, value in run.arguments.items())
        facts = run.versions | run.settings
        changed = [(name, facts.get(name, "unset")) for name in facts | before if facts.get(name) != before.get(name)]
        title = "Changed since the run before" if before else "Settings and versions"
        more = tag("details.note", tag("summary", title), table(("Name", "Value"), changed)) if changed else None
        outcome = _OUTCOMES.get(run.outcome, run.outcome.replace("_", " "))
        command = join([tag("code", f"{run.spider} {arguments}"), more])
        rows.append((run.run, tag("time", moment(run.started)), duration(run.until - run.started), outcome, command))
        before = facts
    return section("Runs and settings", _long_table(("#Run", "Started", "#Took", "Outcome", "Spider"), rows))
