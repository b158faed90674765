"""The report's sentences. Each claims only what the figures show."""

from collections.abc import Iterator

from politespiders.report.advice import advice, advice_for_all, remedy
from politespiders.report.figures import MANY_PAGES, Figures
from politespiders.report.units import count, moment, seconds, some
from politespiders.store.coverage import Problem
from politespiders.store.history import CUT_SHORT, RUNNING
from politespiders.store.totals import Totals

_MOST_LINES = 10


def headline(figures: Figures) -> str:
    if figures.violations:
        sites = sum(1 for site in figures.sites if site.audit.violations)
        return f"The pace was broken: {count(figures.violations, 'request')} to {count(sites, 'site')} came too soon."
    if not figures.requests:
        return "No request was sent."
    return (
        f"The pace was kept: {count(figures.requests, 'request')} to {count(len(figures.asked), 'site')},"
        " none too soon."
    )


def cautions(figures: Figures) -> Iterator[str]:
    """What a reader must know before relying on the headline."""
    if running := _runs(figures, RUNNING):
        yield f"Still running: {running}. These figures are not final."
    if killed := _runs(figures, CUT_SHORT):
        yield f"Cut short: {killed}. Requests of the last second before that may be missing from the log."
    if waived := figures.waived:
        yield f"robots.txt's Allow and Disallow rules were waived by the user for {some(waived)}."
    if taken := [run.run for run in figures.runs if "nofollow" in run.arguments.get("take", "").lower()]:
        yield f"Links marked nofollow were taken by the user, from run {taken[0]}."
    if figures.without_robots:
        yield f"The crawl went on although robots.txt was unreachable at {some(figures.without_robots)}."
    if figures.parallel_runs:
        yield f"In {_numbered(figures.parallel_runs)}, sites that state no pace could get several requests at once."
    off = ("false", "0")
    if unchecked := [r.run for r in figures.runs if r.settings.get("DOWNLOAD_VERIFY_CERTIFICATES", "").lower() in off]:
        yield f"Certificate checks were off in {_numbered(unchecked)}."


def change_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {change}" for change, number in counts.items())


def seed_problems(problems: list[Problem], totals: Totals) -> Iterator[str]:
    for name, seeds, examples in problems:
        which = examples[0] if seeds == 1 else f"{seeds:,} seeds, such as {examples[0]}"
        yield f"Next to nothing from {which} ({name}): {remedy(name, totals)}"


def _runs(figures: Figures, outcome: str) -> str:
    return _numbered([run.run for run in figures.runs if run.outcome == outcome])


def _numbered(runs: list[int]) -> str:
    return f"run{'s' * (len(runs) > 1)} {some(runs)}" if runs else ""


def methods(figures: Figures) -> str:
    """A paragraph for a paper."""
    if not figures.runs:
        return ""
    first, last = moment(figures.runs[0].started)[:10], moment(max(run.until for run in figures.runs))[:10]
    ours, scrapy = (
        " and ".join(dict.fromkeys(run.versions.get(name, "?") for run in figures.runs))
        for name in ("politespiders", "Scrapy")
    )
    agents = " and ".join(f"“{agent}”" for agent in figures.values_of("USER_AGENT"))
    exceptions = len({*figures.waived, *figures.without_robots})
    delays = sorted(map(float, figures.values_of("DOWNLOAD_DELAY")))
    totals = figures.totals
    sentences = [
        f"Data were collected {f'on {first}' if first == last else f'from {first} to {last}'} (UTC)"
        f" with politespiders {ours} (Scrapy {scrapy}), which identified itself as {agents}.",
        f"It sent {count(figures.requests, 'request')} to {count(len(figures.asked), 'site')}"
        + (f" and took {count(figures.cache_hits, 'answer')} from a local cache." if figures.cache_hits else "."),
        "Each site's robots.txt was requested first and its rules were obeyed (RFC 9309)"
        + (f", except at {count(exceptions, 'site')} where they were waived or unreadable." if exceptions else "."),
        f"The crawler was set to wait at least {seconds(delays[0])} between an answer and the next request to that"
        " site, or longer where the site asked for it."
        if delays and delays[0]
        else "The crawler was set to wait between requests only where a site called for it.",
        f"An audit of the request log found {count(figures.violations, 'request')} sent sooner than required."
        if figures.violations
        else "An audit of the request log found no request sent sooner than required.",
        f"Of the URLs met, {totals.fetched:,} were fetched, {sum(totals.failures.values()):,} failed or were refused,"
        f" {sum(totals.skipped.values()):,} were skipped by rule and {totals.queued:,} remained queued.",
    ]
    if killed := sum(run.outcome == CUT_SHORT for run in figures.runs):
        sentences.append(f"The log may lack the last second of {count(killed, 'interrupted run')}.")
    return " ".join(sentences)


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
