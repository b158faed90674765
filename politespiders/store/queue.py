"""Every URL that a spider has met, and what became of it.

A URL is `queued`, `deferred` (queued, but not for this run), `fetched`, `redirected`, `failed` or `skipped`.
All methods run inside a transaction.
"""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from politespiders.policy.failures import Failure
from politespiders.policy.result_mask import ResultMask
from politespiders.policy.urls import site_of
from politespiders.store.collection import key_of
from politespiders.store.database import Database, Row
from politespiders.store.requests import Exchange, clean_detail


class Task(NamedTuple):
    """A queued URL, as it is handed out."""

    rank: int  # the lowest goes first: redirect hops, then by depth
    id: int
    key: bytes
    url: str
    site: str
    purpose: str
    depth: int
    hops: int
    local: int  # whether it may lie on a private address
    target: str | None  # where it has led so far
    version: int  # how often it has been fetched
    referrer: str | None
    memo_json: str | None

    @property
    def memo(self) -> dict[str, Any]:
        """The spider's own notes on this URL."""
        return json.loads(self.memo_json) if self.memo_json else {}


class Offer(NamedTuple):
    url: str
    depth: int = 1
    parent: bytes | None = None
    purpose: str = "page"
    skip: str | None = None  # the rule that holds it back
    local: bool = False
    hops: int = 0
    growth: int = 0
    memo: dict[str, Any] | None = None
    name: str = ""  # tells apart offers of one URL


class Result(NamedTuple):
    key: bytes
    kind: str  # names its file: pages, records
    data: str  # JSON
    depth: int | None = None  # as `data` states it


@dataclass(slots=True, eq=False)
class Outcome:
    task: Task
    state: str
    reason: str | None = None
    detail: str = ""
    status: int | None = None
    target: str | None = None
    memo: dict[str, Any] | None = None  # None keeps it
    purpose: str | None = None  # None keeps it
    results: Sequence[Result] = ()
    offers: Sequence[Offer] = ()
    links: Sequence[str] | None = None  # None keeps those of an earlier fetch
    local: bool = False  # whether the answer came from a private address
    exchange: Exchange | None = None
    depth: int = field(default=0, init=False)  # by the time it is stored, which may be less than the task's
    growth: int = field(default=0, init=False)

    @classmethod
    def of(cls, task: Task, failure: Failure, status: int | None = None) -> "Outcome":
        state = "deferred" if failure.kind == "deferred" else "failed"
        return cls(task, state, failure.reason, failure.detail, status)


class Queue:
    def __init__(self, db: Database, spider: str, pace_by: str = "host") -> None:
        self.db = db
        self.spider = spider
        self.pace_by = pace_by
        self.rationed = False  # new URLs wait for a budget to let them in
        # Since the frontier last looked: how many URLs each site gained, and the best rank among them.
        self.added: Counter[str] = Counter()
        self.best_rank: dict[str, int] = {}

    def key(self, url: str) -> bytes:
        return key_of(self.spider, url)

    def site(self, url: str) -> str:
        return site_of(url, self.pace_by)

    def waiting(self) -> dict[str, int]:
        return dict(
            self.db.run(
                "SELECT site, count(*) FROM urls WHERE spider = ? AND state = 'queued' GROUP BY site", self.spider
            )
        )

    def touch(self, site: str, rank: int, gained: int = 1) -> None:
        self.added[site] += gained
        self.best_rank[site] = min(rank, self.best_rank.get(site, rank))

    def offer(self, offers: Iterable[Offer]) -> list[bytes]:
        """Add URLs, or improve on what is known of them. Returns the answered ones that are now shallower."""
        best: dict[bytes, Offer] = {}
        for offer in offers:
            key = self.key(offer.name or offer.url)
            if key not in best or _worth(offer.skip, offer.depth) < _worth(best[key].skip, best[key].depth):
                best[key] = offer
        known = self.db.among(
            "SELECT key, state, reason, depth, status, version, site FROM urls WHERE key IN ({list})", list(best)
        )
        again, raised, shallower = [], [], []
        for key, state, reason, depth, status, version, site in known:
            offer = best.pop(key)
            if state == "skipped" and status is None:
                now, before = (offer.skip, offer.depth), (reason, depth)
                if now != before and _worth(*now) <= _worth(*before):
                    again.append(self._row(key, offer))
            elif not offer.skip and offer.depth < depth:
                raised.append((key, offer.depth, offer.parent, offer.growth, int(offer.local)))
                if state == "queued":
                    self.touch(site, offer.depth, 0)
                if version or state == "redirected":
                    shallower.append(key)
        self.db.bulk(
            "INSERT INTO urls (key, spider, url, site, purpose, state, reason, parent, depth, rank, hops, growth,"
            " local, memo) VALUES {rows} ON CONFLICT (key) DO UPDATE SET purpose = excluded.purpose,"
            " state = excluded.state, reason = excluded.reason, parent = excluded.parent, depth = excluded.depth,"
            " rank = excluded.rank, hops = excluded.hops, growth = excluded.growth, local = excluded.local,"
            " memo = excluded.memo, site = excluded.site",
            again + [self._row(key, offer) for key, offer in best.items()],
        )
        self.db.bulk(
            "UPDATE urls SET depth = v.column2, rank = CASE WHEN rank < 0 THEN rank ELSE v.column2 END,"
            f" parent = CAST(v.column3 AS {self.db.TYPES['blob']}), growth = v.column4, local = local | v.column5"
            " FROM (VALUES {rows}) AS v WHERE key = v.column1",
            raised,
        )
        return shallower

    def _row(self, key: bytes, offer: Offer) -> Row:
        url, depth, parent, purpose, reason, local, hops, growth, memo, _ = offer
        site, state, rank = self.site(url), "skipped", -hops or depth
        if not reason:
            waits = self.rationed and not hops and purpose != "sitemap"
            state, reason = ("deferred", "budget") if waits else ("queued", None)
            self.touch(site, rank, 0 if waits else 1)
        memo_json = json.dumps(memo) if memo else None
        return (
            key,
            self.spider,
            url,
            site,
            purpose,
            state,
            reason,
            parent,
            depth,
            rank,
            hops,
            growth,
            int(local),
            memo_json,
        )

    def refuse(self, texts: Iterable[str], purpose: str) -> None:
        """Account for entries of a list that are no URLs. They have no site, so nothing ever queues them."""
        self.db.bulk(
            "INSERT INTO urls (key, spider, url, purpose, site, state, reason, depth)"
            " SELECT column1, column2, column3, column4, '', 'failed', 'invalid_url', 1 FROM (VALUES {rows}) AS v"
            " WHERE true ON CONFLICT DO NOTHING",
            [(self.key(text), self.spider, clean_detail(text), purpose) for text in texts],
        )

    def settle(self, outcomes: Sequence[Outcome], now: float) -> list[Outcome]:
        """Store outcomes with their results. Returns them, without any that another worker stored first."""
        sql = "SELECT id, state, version, depth, growth FROM urls WHERE id IN ({list})"
        current = {row[0]: row[1:] for row in self.db.among(sql, [outcome.task.id for outcome in outcomes])}
        done = [o for o in outcomes if current[o.task.id][:2] == ("queued", o.task.version)]
        for outcome in done:
            outcome.depth, outcome.growth = current[outcome.task.id][2:]
        self.db.bulk(
            "UPDATE urls SET state = v.column2, reason = v.column3, detail = v.column4, status = NULLIF(v.column5, 0),"
            " target = v.column6, memo = COALESCE(v.column7, memo), purpose = v.column8, site = v.column9,"
            " rank = v.column10, attempts = attempts + v.column11, version = v.column12, answered_at = ?"
            " FROM (VALUES {rows}) AS v WHERE id = v.column1",
            [self._settled(outcome) for outcome in done],
            now,
        )
        self.db.bulk(
            "INSERT INTO results (key, kind, data, depth, source) VALUES {rows} ON CONFLICT DO NOTHING",
            [(*result, outcome.task.key) for outcome in done for result in outcome.results],
        )
        return done

    def _settled(self, outcome: Outcome) -> Row:
        task, exchange, moves_on = outcome.task, outcome.exchange, outcome.state == "queued"
        site, rank = self.site(task.url), outcome.depth
        if moves_on:  # to its next hop, which may be on another site
            site, rank = self.site(outcome.target or task.url), -1
            self.touch(site, rank)
        attempts = exchange.attempt - moves_on - (exchange.source == "none") if exchange else 0
        memo = None if outcome.memo is None else json.dumps(outcome.memo)
        return (
            *(task.id, outcome.state, outcome.reason, clean_detail(outcome.detail), outcome.status or 0),
            *(outcome.target, memo, outcome.purpose or task.purpose, site, rank, max(attempts, 0)),
            task.version + (outcome.state == "fetched"),
        )

    def requeue(self, keys: Sequence[bytes]) -> None:
        """Ask for these URLs again, from their start."""
        rows = self.db.among(
            "UPDATE urls SET state = 'queued', reason = NULL, detail = NULL WHERE key IN ({list}) RETURNING site, rank",
            keys,
        )
        for site, rank in rows:
            self.touch(site, rank)

    def seeds_without_sitemap(self) -> list[tuple[str, bool]]:
        sql = (
            "SELECT url, local FROM urls WHERE spider = ? AND depth = 1 AND purpose = 'page' AND site <> ''"
            " AND state IN ('fetched', 'failed', 'skipped')"
            " AND key NOT IN (SELECT parent FROM urls WHERE purpose = 'sitemap' AND parent IS NOT NULL)"
        )
        return [(url, bool(local)) for url, local in self.db.run(sql, self.spider)]

    def note_seeds(self, mask: ResultMask, after: int) -> int:
        """One part of a walk over all runs' seeds, as any page may repeat a key that is in one."""
        sql = "SELECT id, url FROM urls WHERE parent IS NULL AND spider || '' = ? AND url LIKE '%=%' AND id > ?"
        rows = self.db.page(sql, self.spider, after=after)
        for _, url in rows:
            mask.note(url)
        return rows[-1][0] if rows else 0

    def has_results(self, keys: Sequence[bytes]) -> set[bytes]:
        return {key for (key,) in self.db.among("SELECT key FROM results WHERE key IN ({list})", keys)}


def _worth(skip: str | None, depth: int) -> tuple[int, int]:
    """Of two links to one URL the lesser counts: one that may be followed, then the shallower."""
    return (0 if not skip else 2 if skip == "nofollow" else 1), depth
