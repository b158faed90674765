"""What each seed has given, and why some have given next to nothing."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from politespiders.policy.secrets import mask_url, mask_urls_in
from politespiders.policy.urls import site_of
from politespiders.store.collection import Collection
from politespiders.store.database import Row

COLUMNS = ("id", "seed", "site", "requests", "pages", "files", "failed", "queued", "problem")
NEEDS_JAVASCRIPT = "needs_javascript"
_MOST_EXAMPLES = 5
_SEED = "COALESCE(u.seed, u.key)"
_IS_SEED = "u.spider || '' = 'site' AND u.depth = 1 AND u.parent IS NULL"
# A seed that only waits is in none of these, so a long list costs no memory.
_BY_STATE = (
    f"SELECT {_SEED}, u.purpose, u.state, u.reason, count(*), count(u.duplicate_of),"
    " max(CASE WHEN u.notes LIKE '%needs_scripts%' THEN 1 ELSE 0 END) FROM urls AS u"
    " WHERE u.spider || '' = 'site' AND u.purpose <> 'sitemap' AND (u.state <> 'skipped' OR u.depth = 1)"
    " AND (u.state NOT IN ('queued', 'deferred') OR u.parent IS NOT NULL) GROUP BY 1, 2, 3, 4"
)
# These hold back no page that a seed could have given.
_HARMLESS = ("external", "media", "not_a_page", "same_page", "action")
_SKIPPED_BY_SEEDS = (
    f"SELECT {_SEED}, link.reason, count(*) FROM urls AS link JOIN urls AS u ON u.key = link.parent"
    " WHERE link.state = 'skipped' AND u.depth = 1 AND (link.site = u.site OR link.reason = 'scope') GROUP BY 1, 2"
)
_REQUESTS = (
    f"SELECT COALESCE({_SEED}, (SELECT seed FROM seed_places WHERE place = r.site)), count(*) FROM requests AS r"
    " LEFT JOIN urls AS u ON u.key = r.key WHERE r.source = 'network' AND (u.spider = 'site' OR r.purpose = 'robots')"
    " GROUP BY 1"
)


class Problem(NamedTuple):
    name: str
    seeds: int
    examples: list[str]


@dataclass(slots=True)
class _Yield:
    pages: int = 0
    copies: int = 0  # among them
    files: int = 0
    failed: int = 0
    queued: int = 0
    needs_scripts: bool = False
    obstacles: Counter[str] = field(default_factory=Counter)  # failures and skip rules


class Coverage:
    def __init__(self, collection: Collection) -> None:
        self._db = collection.db
        crawl = collection.note("site")
        self._yields: defaultdict[bytes, _Yield] = defaultdict(_Yield)
        self._wants_links = not crawl or crawl["arguments"].get("depth", "").strip() != "1"
        if crawl:
            self._count()

    def _count(self) -> None:
        for seed, purpose, state, reason, urls, copies, needs_scripts in self._db.run(_BY_STATE):
            counts = self._yields[seed]
            if state == "fetched" and purpose == "file":
                counts.files += urls
            elif state == "fetched":
                counts.pages += urls
                counts.copies += copies
                counts.needs_scripts |= bool(needs_scripts)
            elif state in ("queued", "deferred"):
                counts.queued += urls
            elif state != "redirected":
                counts.failed += urls if state == "failed" else 0
                counts.obstacles[reason] += urls
        if self._wants_links:
            for seed, rule, links in self._db.run(_SKIPPED_BY_SEEDS):
                if rule not in _HARMLESS:
                    self._yields[seed].obstacles[rule] += links

    def _problem(self, counts: _Yield) -> str:
        """Only of a seed that is done, and has given no more than its own page."""
        if counts.queued or counts.files or counts.pages - counts.copies > 1:
            return ""
        if counts.needs_scripts:
            return NEEDS_JAVASCRIPT
        if counts.obstacles:
            return counts.obstacles.most_common(1)[0][0]
        return "" if counts.pages else "same_page"  # it redirects to a page of another seed

    def problems(self) -> list[Problem]:
        """The commonest first."""
        seeds = defaultdict(list)
        for seed, counts in self._yields.items():
            seeds[self._problem(counts)].append(seed)
        seeds.pop("", None)
        found = [Problem(name, len(keys), self._urls(keys[:_MOST_EXAMPLES])) for name, keys in seeds.items()]
        return sorted(found, key=lambda problem: (-problem.seeds, problem.name))

    def _urls(self, keys: list[bytes]) -> list[str]:
        return [
            mask_url(url) for (url,) in self._db.among("SELECT url FROM urls WHERE key IN ({list}) ORDER BY id", keys)
        ]

    def table(self) -> Iterator[Row]:
        """The header, the rows of lists that have an id or other columns, and then the other seeds."""
        theirs: dict[str, object] = {}
        for rows in self._db.pages("SELECT id, columns FROM seed_rows WHERE columns <> '{}' AND id > ?"):
            for _, columns in rows:
                theirs.update(json.loads(columns))
        yield *COLUMNS, *(f"{name} (yours)" if name in COLUMNS else name for name in theirs)
        requests: dict[bytes, int] = dict(self._db.run(_REQUESTS))
        for sql in (
            "SELECT r.id, r.name, r.columns, u.key, u.url, u.site, u.state FROM seed_rows AS r"
            " JOIN urls AS u ON u.key = r.key WHERE r.id > ?",
            "SELECT u.id, '', '', u.key, u.url, u.site, u.state FROM urls AS u"
            f" WHERE {_IS_SEED} AND NOT EXISTS (SELECT 1 FROM seed_rows WHERE key = u.key) AND u.id > ?",
        ):
            for rows in self._db.pages(sql):
                for _, name, columns, key, url, site, state in rows:
                    own = json.loads(columns) if columns else {}
                    ours = (name and mask_urls_in(name), mask_url(url), site and site_of(url), requests.get(key, 0))
                    yield *ours, *self._counts(key, state), *(mask_urls_in(own.get(name, "")) for name in theirs)

    def _counts(self, key: bytes, state: str) -> Row:
        waits = int(state in ("queued", "deferred"))
        counts = self._yields.get(key)
        if not counts:
            return 0, 0, 0, waits, ""
        return counts.pages, counts.files, counts.failed, counts.queued + waits, "" if waits else self._problem(counts)
