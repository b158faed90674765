"""The report's sentences. Each claims only what the figures show."""

from collections.abc import Iterator

from politespiders.report.advice import advice, advice_for_all, remedy
from politespiders.report.figures import MANY_PAGES, Figures
from politespiders.report.limits import limits_of
from politespiders.report.methods import reservation_counts
from politespiders.report.units import count, moment, numbered, seconds, some
from politespiders.store.coverage import Problem
from politespiders.store.totals import Totals

_MOST_LINES = 10
_MOST_SERVERS = 3


def headline(figures: Figures) -> str:
    """What could not be seen comes first."""
    unseen = [limit.label for limit in limits_of(figures)]
    sent = f"{count(figures.requests, 'request')} to {count(len(figures.asked), 'site')}"
    finding = " ".join(_breaches(figures))
    if not figures.requests:
        finding = "The log shows no request." if unseen else "No request was sent."
    elif not finding and unseen:
        finding = f"In the log of {sent}, it found no breach."
    elif not finding:
        finding = f"The pace was kept, and so was robots.txt: {sent}, none too soon, forbidden or outside the hours."
    if unseen:
        return f"The audit cannot vouch for {' or '.join(unseen)}. {finding}"
    return finding


def _breaches(figures: Figures) -> Iterator[str]:
    def requests(numbers: list[int]) -> str:
        return f"{count(sum(numbers), 'request')} to {count(sum(map(bool, numbers)), 'site')}"

    sites = figures.sites
    if figures.violations:
        yield f"The pace was broken: {requests([site.audit.violations for site in sites])} came too soon."
    if figures.disallowed:
        yield f"robots.txt forbade {requests([site.permission.disallowed for site in sites])}."
    if figures.outside_hours:
        yield f"Visit-time was broken by {requests([site.permission.outside_hours for site in sites])}."
    if figures.crowded:
        yield f"A shared server had no place free for {count(figures.crowded, 'request')}."


def cautions(figures: Figures) -> Iterator[str]:
    """What a reader must know before relying on the headline."""
    for limit in limits_of(figures):
        yield limit.sentence
    if taken := [run.run for run in figures.runs if "nofollow" in run.arguments.get("take", "").lower()]:
        yield f"Links marked nofollow were taken by the user, from run {taken[0]}."
    if figures.parallel_runs:
        yield f"In {numbered(figures.parallel_runs)}, sites that state no pace could get several requests at once."
    off = ("false", "0")
    if unchecked := [r.run for r in figures.runs if r.settings.get("DOWNLOAD_VERIFY_CERTIFICATES", "").lower() in off]:
        yield f"Certificate checks were off in {numbered(unchecked)}."


def change_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {change}" for change, number in counts.items())


def seed_problems(problems: list[Problem], totals: Totals) -> Iterator[str]:
    for name, seeds, examples in problems:
        which = examples[0] if seeds == 1 else f"{seeds:,} seeds, such as {examples[0]}"
        yield f"Next to nothing from {which} ({name}): {remedy(name, totals)}"


def describe(figures: Figures) -> Iterator[str]:
    """The report in a few lines, for a terminal."""
    totals, asked = figures.totals, figures.asked
    yield headline(figures)
    yield from cautions(figures)
    yield (
        f"URLs: {totals.fetched:,} fetched, {sum(totals.failures.values()):,} failed,"
        f" {sum(totals.skipped.values()):,} skipped, {totals.queued:,} queued."
    )
    if asked:
        width = max(4, *(len(site.name) for site in asked[:_MOST_LINES]))
        row = f"{{:{width}}}  {{:>9}}  {{:>11}}  {{:>12}}  {{:>8}}".format
        yield from ("", row("Site", "Requests", "Stated pace", "Shortest gap", "Too soon"))
        for name, audit, *_ in asked[:_MOST_LINES]:
            yield row(name, f"{audit.requests:,}", seconds(audit.stated), seconds(audit.min_gap), audit.violations)
        if len(asked) > _MOST_LINES:
            yield f"... and {count(len(asked) - _MOST_LINES, 'more site')}"
        yield ""
    for server in figures.servers[:_MOST_SERVERS]:
        yield (
            f"{server.address} serves {server.sites:,} of the sites, such as {server.examples[0]}."
            f" It had up to {count(server.most_at_once, 'request')} at once."
        )
    if figures.reserved:
        yield reservation_counts(figures)
    for reason, number in totals.failures.items():
        yield f"{number:,} {reason}: {advice_for_all(reason, totals)}"
    yield from seed_problems(figures.problems, totals)
    if figures.changes:
        yield f"Changes: {change_counts(figures.all_changes)}. changes.csv names them."
    for hold in totals.holds if totals.queued else ():
        when = f" Come back after {moment(hold.until)}." if hold.until else ""
        yield f"{count(hold.sites, 'site')} left for later ({hold.reason}): {advice(hold.reason)}{when}"
    if busy := [site.name for site in asked if site.audit.pages > MANY_PAGES]:
        yield f"Over {MANY_PAGES} pages were asked of {some(busy)}: read the terms of use, and write to the owner."
