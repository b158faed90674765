"""What site_list.html shows of each site: a line, which opens to its chart and its robots.txt."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from w3lib.encoding import html_to_unicode

from politespiders.report.figures import SiteFigures
from politespiders.report.units import moment, seconds, some
from politespiders.store import history
from politespiders.store.database import Database
from politespiders.store.history import DatedRobots

MOST_SITES = 5000
# A page of this size still opens at once. The database keeps every copy whole.
_ROBOTS_BYTES = 6_000_000
_LEAST_COPY = 1000
_LONGEST_COPY = 512_000


class RobotsVersion(NamedTuple):
    copy: DatedRobots
    title: str
    text: str


class SiteEntry(NamedTuple):
    site: SiteFigures
    pace: str
    robots: list[RobotsVersion]


def site_entries(db: Database, sites: Sequence[SiteFigures]) -> list[SiteEntry]:
    if not sites:
        return []
    shown = sites[:MOST_SITES]
    copies = _robots_copies(db, {site.name for site in shown}, len(sites))
    return [SiteEntry(site, _pace(site), list(_versions(copies[site.name]))) for site in shown]


def _robots_copies(db: Database, names: set[str], of_sites: int) -> defaultdict[str, list[DatedRobots]]:
    expected = max(history.robots_count(db) * len(names) // of_sites, 1)
    copies = defaultdict(list)
    for copy in history.robots(db, min(max(_ROBOTS_BYTES // expected, _LEAST_COPY), _LONGEST_COPY)):
        if copy.site in names:
            copies[copy.site].append(copy)
    return copies


def _pace(site: SiteFigures) -> str:
    audit = site.audit
    if audit.least_stated is not None and audit.least_stated < (audit.stated or 0):
        return f"{seconds(audit.least_stated).removesuffix(' s')} to {seconds(audit.stated)}"
    return seconds(audit.stated)


def _versions(copies: list[DatedRobots]) -> Iterator[RobotsVersion]:
    """A copy that stays the same from day to day is shown once, with its dates."""
    copies.sort(key=lambda copy: (copy.origin, copy.fetched_at))
    for copy, same in groupby(copies, lambda copy: copy._replace(fetched_at=0)):
        dates = [moment(each.fetched_at) for each in same]
        when = some(dates)
        if len(dates) > 3:
            when = f"{len(dates):,} times from {dates[0]} to {dates[-1]}"
        _, text = html_to_unicode("text/plain; charset=utf-8", copy.start)
        yield RobotsVersion(copy, f"{copy.origin}/robots.txt, {when}", text)
