"""Every URL that a spider has met, and what became of it. All methods run inside a transaction."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from politespiders.policy.purpose import Purpose
from politespiders.policy.result_mask import ResultMask
from politespiders.policy.urls import site_of
from politespiders.store import seeds
from politespiders.store.database import Database, Row, last_id
from politespiders.store.keys import key_of
from politespiders.store.packing import pack
from politespiders.store.requests import Source, clean_detail
from politespiders.store.rows import NO_NOTES, Offer, Outcome, Task, UrlNotes, UrlState

_NEXT_HOP = -1  # the rank of a URL that is on its way through redirects
_NEXT_TASKS = (
    "SELECT u.rank, u.id, u.key, u.url, u.site, u.depth, u.hops, u.target, u.version,"
    f" (SELECT url FROM urls WHERE key = u.parent), {seeds.SEED_URL}, {seeds.SEED_ID},"
    " u.dull, (SELECT dull FROM urls WHERE key = u.parent), u.purpose, u.may_be_private, u.notes FROM urls AS u"
    " WHERE u.spider = ? AND u.site = ? AND u.state = 'queued' ORDER BY u.rank, u.inlinks DESC, u.id LIMIT ?"
)


@dataclass(slots=True)
class Arrivals:
    """How many queued URLs each site has gained, and the best rank among them."""

    counts: Counter[str] = field(default_factory=Counter)
    best_rank: dict[str, int] = field(default_factory=dict)

    def add(self, site: str, rank: int, count: int = 1) -> None:
        self.counts[site] += count
        self.best_rank[site] = min(rank, self.best_rank.get(site, rank))

    def extend(self, others: "Arrivals") -> None:
        for site, count in others.counts.items():
            self.add(site, others.best_rank[site], count)


class Queue:
    def __init__(self, db: Database, spider: str, pace_by: str = "host", *, rationed: bool = False) -> None:
        """In a `rationed` queue, new URLs wait for a budget to let them in."""
        self.db = db
        self.spider = spider
        self.pace_by = pace_by
        self.rationed = rationed
        self._arrivals = Arrivals()

    def key(self, url: str) -> bytes:
        return key_of(self.spider, url)

    def site(self, url: str) -> str:
        return site_of(url, self.pace_by)

    @property
    def has_arrivals(self) -> bool:
        return bool(self._arrivals.counts)

    def take_arrivals(self) -> Arrivals:
        """Those since the last call."""
        arrivals = self._arrivals
        self._arrivals = Arrivals()
        return arrivals

    def waiting(self) -> dict[str, int]:
        sql = "SELECT site, count(*) FROM urls WHERE spider = ? AND state = 'queued' GROUP BY site"
        return dict(self.db.run(sql, self.spider))

    def next_tasks(self, most: Mapping[str, int]) -> dict[str, list[Task]]:
        """At most so many for each site. They stay queued until they are settled, so a kill loses none."""
        found = self.db.each(_NEXT_TASKS, [(self.spider, site, number) for site, number in most.items()])
        return {site: list(map(_task, rows)) for site, rows in zip(most, found, strict=True)}

    def offer(self, offers: Iterable[Offer]) -> list[bytes]:
        """Add URLs, or improve on what is known of them. Returns the answered ones that are now shallower."""
        best = self._best_for_each_url(offers)
        sql = "SELECT key, state, reason, depth, status, version, site FROM urls WHERE key IN ({list})"
        judged_anew = {}
        raised = {}
        shallower = []
        for key, state, reason, depth, status, version, site in self.db.among(sql, list(best)):
            offer = best.pop(key)
            if state == UrlState.SKIPPED and status is None:
                differs = offer.skip != reason or offer.depth != depth
                if differs and _worth(offer.skip, offer.depth) <= _worth(reason, depth):
                    judged_anew[key] = offer
            elif not offer.skip and offer.depth < depth:
                raised[key] = offer
                if state == UrlState.QUEUED:
                    self._arrivals.add(site, offer.depth, 0)
                if version or state == UrlState.REDIRECTED:
                    shallower.append(key)
        added = judged_anew | best
        seed_of = seeds.of_links(self.db, _links(added | raised))
        self._add(added, seed_of)
        self._raise(raised, seed_of)
        return shallower

    def _add(self, offers: Mapping[bytes, Offer], seed_of: Mapping[bytes, bytes]) -> None:
        self.db.bulk(
            "INSERT INTO urls (key, spider, url, site, purpose, state, reason, parent, depth, rank, hops, growth,"
            " may_be_private, notes, seed, detail, page_key) VALUES {rows}"
            " ON CONFLICT (key) DO UPDATE SET purpose = excluded.purpose,"
            " state = excluded.state, reason = excluded.reason, parent = excluded.parent, depth = excluded.depth,"
            " rank = excluded.rank, hops = excluded.hops, growth = excluded.growth,"
            " may_be_private = excluded.may_be_private, notes = excluded.notes, site = excluded.site,"
            " seed = excluded.seed, detail = excluded.detail, page_key = excluded.page_key",
            [self._offered(key, offer, seed_of.get(key)) for key, offer in offers.items()],
        )

    def _raise(self, offers: Mapping[bytes, Offer], seed_of: Mapping[bytes, bytes]) -> None:
        blob = self.db.TYPES["blob"]
        self.db.bulk(
            "UPDATE urls SET depth = v.column2, rank = CASE WHEN rank < 0 THEN rank ELSE v.column2 END,"
            f" parent = CAST(v.column3 AS {blob}), seed = CAST(v.column6 AS {blob}), growth = v.column4,"
            " may_be_private = may_be_private | v.column5 FROM (VALUES {rows}) AS v WHERE key = v.column1",
            [
                (key, offer.depth, offer.parent, offer.growth, int(offer.may_be_private), seed_of.get(key))
                for key, offer in offers.items()
            ],
        )

    def _best_for_each_url(self, offers: Iterable[Offer]) -> dict[bytes, Offer]:
        best: dict[bytes, Offer] = {}
        for offer in offers:
            key = self.key(offer.name or offer.url)
            other = best.get(key)
            if not other or _worth(offer.skip, offer.depth) < _worth(other.skip, other.depth):
                best[key] = offer
        return best

    def _offered(self, key: bytes, offer: Offer, seed: bytes | None) -> Row:
        site = self.site(offer.url)
        rank = -offer.hops or offer.depth
        reason = offer.skip
        if reason:
            state = UrlState.SKIPPED
        elif self.rationed and not offer.hops and offer.purpose is not Purpose.SITEMAP:
            state = UrlState.DEFERRED
            reason = "budget"
            self._arrivals.add(site, rank, 0)
        else:
            state = UrlState.QUEUED
            self._arrivals.add(site, rank)
        return (
            key,
            self.spider,
            offer.url,
            site,
            offer.purpose,
            state,
            reason,
            offer.parent,
            offer.depth,
            rank,
            offer.hops,
            offer.growth,
            int(offer.may_be_private),
            None if offer.notes == NO_NOTES else offer.notes.to_json(),
            seed,
            offer.detail and clean_detail(offer.detail),
            offer.page_key,
        )

    def refuse(self, texts: Iterable[str], purpose: Purpose) -> None:
        """Account for entries of a list that are no URLs. They have no site, so nothing ever queues them."""
        self.db.bulk(
            "INSERT INTO urls (key, spider, url, purpose, site, state, reason, depth)"
            " SELECT column1, column2, column3, column4, '', 'failed', 'invalid_url', 1 FROM (VALUES {rows}) AS v"
            " WHERE true ON CONFLICT DO NOTHING",
            [(self.key(text), self.spider, clean_detail(text), purpose) for text in texts],
        )

    def settle(self, outcomes: Sequence[Outcome], now: float) -> list[Outcome]:
        """Store outcomes with their results. Returns them, without any that another worker stored first."""
        sql = "SELECT id, state, version, depth, growth, gone FROM urls WHERE id IN ({list})"
        current = {row[0]: row for row in self.db.among(sql, [outcome.task.id for outcome in outcomes])}
        done = []
        for outcome in outcomes:
            _, state, version, depth, growth, gone = current[outcome.task.id]
            if state == UrlState.QUEUED and version == outcome.task.version:
                outcome.depth = depth
                outcome.growth = growth
                outcome.was_gone = bool(gone)
                done.append(outcome)
        self.db.bulk(
            "UPDATE urls SET state = v.column2, reason = v.column3, detail = v.column4, status = NULLIF(v.column5, 0),"
            " target = v.column6, notes = COALESCE(v.column7, notes), purpose = v.column8, site = v.column9,"
            " rank = v.column10, attempts = attempts + v.column11, version = v.column12, answered_at = ?,"
            " gone = COALESCE(CAST(v.column13 AS INTEGER), gone)"
            " FROM (VALUES {rows}) AS v WHERE id = v.column1",
            [self._settled(outcome) for outcome in done],
            now,
        )
        self._store_results(done)
        return done

    def _store_results(self, outcomes: Sequence[Outcome]) -> None:
        self.db.among(
            "UPDATE urls SET results_after = COALESCE((SELECT max(id) FROM results), 0) WHERE id IN ({list})",
            [outcome.task.id for outcome in outcomes if outcome.replaces_results],
        )
        self.db.bulk(
            "INSERT INTO results (key, kind, data, packed, depth, source) VALUES {rows} ON CONFLICT DO NOTHING",
            [
                (result.key, result.kind, *pack(result.data), result.depth, outcome.task.key)
                for outcome in outcomes
                for result in outcome.results
            ],
        )

    def _settled(self, outcome: Outcome) -> Row:
        task = outcome.task
        if outcome.state is UrlState.QUEUED:  # for its next hop, which may be on another site
            site = self.site(outcome.target or task.url)
            rank = _NEXT_HOP
            self._arrivals.add(site, rank)
        else:
            site = self.site(task.url)
            rank = outcome.depth
        is_gone = outcome.is_gone
        return (
            task.id,
            outcome.state,
            outcome.reason,
            clean_detail(outcome.detail),
            outcome.status or 0,
            outcome.target,
            outcome.notes and outcome.notes.to_json(),
            outcome.purpose or task.purpose,
            site,
            rank,
            _attempts(outcome),
            task.version + int(outcome.state is UrlState.FETCHED),
            None if is_gone is None else int(is_gone),
        )

    def requeue(self, keys: Sequence[bytes]) -> None:
        """Ask for these URLs again, from their start."""
        rows = self.db.among(
            "UPDATE urls SET state = 'queued', reason = NULL, detail = NULL WHERE key IN ({list}) RETURNING site, rank",
            keys,
        )
        for site, rank in rows:
            self._arrivals.add(site, rank)

    def seeds_without_sitemap(self) -> list[tuple[str, bool]]:
        """Each with whether it may be private."""
        sql = (
            "SELECT url, may_be_private FROM urls WHERE spider = ? AND depth = 1 AND purpose = 'page' AND site <> ''"
            " AND state IN ('fetched', 'failed', 'skipped')"
            " AND key NOT IN (SELECT parent FROM urls WHERE purpose = 'sitemap' AND parent IS NOT NULL)"
        )
        return [(url, bool(may_be_private)) for url, may_be_private in self.db.run(sql, self.spider)]

    def note_seeds(self, mask: ResultMask, after: int) -> int:
        """One part of a walk over all runs' seeds, as any page may repeat a key that is in one."""
        sql = "SELECT id, url FROM urls WHERE parent IS NULL AND spider || '' = ? AND url LIKE '%=%' AND id > ?"
        rows = self.db.page(sql, self.spider, after=after)
        for _, url in rows:
            mask.note(url)
        return last_id(rows)

    def mask_of_seeds(self) -> ResultMask:
        """The whole walk at once."""
        mask = ResultMask()
        after = self.note_seeds(mask, 0)
        while after:
            after = self.note_seeds(mask, after)
        return mask

    def has_pages(self) -> bool:
        return bool(self.db.run("SELECT 1 FROM results WHERE kind = 'pages' LIMIT 1"))

    def has_results(self, keys: Sequence[bytes]) -> set[bytes]:
        return {key for (key,) in self.db.among("SELECT key FROM results WHERE key IN ({list})", keys)}


def _task(row: Row) -> Task:
    *plain, purpose, may_be_private, notes = row
    return Task._make((*plain, Purpose(purpose), bool(may_be_private), UrlNotes.from_json(notes)))


def _links(offers: Mapping[bytes, Offer]) -> list[seeds.Link]:
    """Those that need a seed. One that is held back gets it when it is let in."""
    return [
        seeds.Link(key, offer.url, offer.parent, offer.hops)
        for key, offer in offers.items()
        if offer.parent and not offer.skip and offer.purpose is not Purpose.API
    ]


def _attempts(outcome: Outcome) -> int:
    """How many tries this outcome adds to its URL's."""
    exchange = outcome.exchange
    if not exchange:
        return 0
    attempts = exchange.attempt
    if outcome.state is UrlState.QUEUED:  # the try goes on with the next hop
        attempts -= 1
    if exchange.source is Source.NONE:
        attempts -= 1
    return max(attempts, 0)


def _worth(skip: str | None, depth: int) -> tuple[int, int]:
    """Of two links to one URL the lesser counts: one that may be followed, then the shallower."""
    if not skip:
        return 0, depth
    if skip == "nofollow":
        return 2, depth
    return 1, depth
