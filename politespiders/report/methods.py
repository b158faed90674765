"""A paragraph for a paper."""

from collections import Counter
from collections.abc import Iterator

from politespiders.report.figures import Figures
from politespiders.report.limits import limits_of
from politespiders.report.run_terms import RunTerms
from politespiders.report.units import count, moment, numbered, seconds
from politespiders.store.history import CUT_SHORT


def methods(figures: Figures) -> str:
    if not figures.runs:
        return ""
    totals = figures.totals
    sentences = [
        *_what_was_sent(figures),
        *_pace(figures),
        *_uses(figures),
        *_audit(figures),
        f"Of the URLs met, {totals.fetched:,} were fetched, {sum(totals.failures.values()):,} failed or were refused,"
        f" {sum(totals.skipped.values()):,} were skipped by rule and {totals.queued:,} remained queued.",
    ]
    return " ".join(sentences)


def reservation_counts(figures: Figures) -> str:
    kept: Counter[str] = Counter()
    for group in figures.reserved:
        kept.update(dict.fromkeys(group.signals, group.kept))
    named = ", ".join(f"{urls:,} {signal}" for signal, urls in sorted(kept.items()) if urls)
    sites = count(len({group.site for group in figures.reserved}), "site")
    left_out = count(sum(group.left_out for group in figures.reserved), "URL")
    return f"Some uses were reserved at {sites}. Left out for that: {left_out}; kept with a signal: {named or 'none'}."


def _what_was_sent(figures: Figures) -> Iterator[str]:
    first = moment(figures.runs[0].started)[:10]
    last = moment(max(run.until for run in figures.runs))[:10]
    when = f"on {first}" if first == last else f"from {first} to {last}"
    ours, scrapy = (
        " and ".join(dict.fromkeys(run.versions.get(name, "?") for run in figures.runs))
        for name in ("politespiders", "Scrapy")
    )
    agents = " and ".join(f"“{agent}”" for agent in figures.values_of("USER_AGENT"))
    yield (
        f"Data were collected {when} (UTC) with politespiders {ours} (Scrapy {scrapy}),"
        f" which identified itself as {agents}."
    )
    cached = ""
    if figures.cache_hits:
        cached = f" and took {count(figures.cache_hits, 'answer')} from a local cache"
    yield f"It logged {count(figures.requests, 'request')} to {count(len(figures.asked), 'site')}{cached}."
    exceptions = len({*figures.waived, *figures.without_robots})
    except_at = ""
    if exceptions:
        except_at = f", except at {count(exceptions, 'site')} where they were waived or unreadable"
    yield f"It was set to read each site's robots.txt first and to obey its rules (RFC 9309){except_at}."


def _pace(figures: Figures) -> Iterator[str]:
    limits = [RunTerms.of(run).limits for run in figures.runs]
    delay = min(each.delay for each in limits)
    if delay:
        yield (
            f"The crawler was set to wait at least {seconds(delay)} between an answer and the next request to that"
            " site, or longer where the site asked for it."
        )
    else:
        yield "The crawler was set to wait between requests only where a site called for it."
    shorter = {(site, own) for each in limits for site, own in each.site_delays.items() if own < delay}
    if shorter:
        least = seconds(min(own for _, own in shorter))
        yield f"For {count(len(dict(shorter)), 'named site')} its own wait was shorter, down to {least}."
    if figures.servers and all(each.places for each in limits):
        yield f"Sites on one server took turns, at most {max(each.places for each in limits)} at a time in a run."


def _uses(figures: Figures) -> Iterator[str]:
    for uses in filter(None, figures.values_of("POLITE_USE")):
        runs = [run.run for run in figures.runs if run.settings.get("POLITE_USE") == uses]
        during = "" if len(runs) == len(figures.runs) else f" in {numbered(runs)}"
        yield (
            f"The declared use was {uses.replace(',', ' and ')}{during}, and what sites reserved from it by"
            " Content-Signal, Content-Usage or TDMRep was not kept."
        )
    if figures.reserved:
        yield reservation_counts(figures)


def _audit(figures: Figures) -> Iterator[str]:
    def some(number: int) -> str:
        return count(number, "request") if number else "no request"

    yield (
        f"An audit of the request log against the stored robots.txt files found {some(figures.violations)} sent sooner"
        f" than required, {some(figures.disallowed)} forbidden and {some(figures.outside_hours)} outside the hours."
    )
    if figures.crowded:
        yield f"It found {some(figures.crowded)} sent while a shared server had no place free."
    unseen = [limit.label for limit in limits_of(figures)]
    if unseen:
        yield f"It cannot vouch for {' or '.join(unseen)}."
    killed = sum(run.outcome == CUT_SHORT for run in figures.runs)
    if killed:
        yield f"The collection had {count(killed, 'interrupted run')}."
