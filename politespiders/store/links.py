"""The links of a `site` collection.

They are kept, so that a shorter path or wider arguments reach further without fetching any page again.
All methods run inside a transaction; those that take `after` do one part of a walk and return where it goes on.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from politespiders.policy.failures import Failure, Reason
from politespiders.policy.scope import Scope
from politespiders.policy.urls import path_of, site_of
from politespiders.store import seeds, stored_links
from politespiders.store.collection import Collection
from politespiders.store.database import Row, last_id
from politespiders.store.queue import Queue
from politespiders.store.rows import Offer, Outcome, UrlNotes, UrlState

_REMEMBERED = 200_000  # URLs whose repeated links cost no statement
_LONGEST_CYCLE = 25
_LINKING = (
    "SELECT u.id, u.key, u.url, u.depth, u.growth, u.hops, u.target, l.from_private, l.targets, l.packed"
    " FROM urls AS u JOIN links AS l ON l.key = u.key WHERE "
)


class Linking(NamedTuple):
    """A page or sitemap with its links. `target` is where it redirects, which adds no depth."""

    key: bytes
    url: str
    depth: int
    growth: int
    hops: int
    target: str | None
    from_private: bool
    links: Sequence[str]


class LinkGraph:
    def __init__(self, collection: Collection, queue: Queue, scope: Scope) -> None:
        self.collection = collection
        self.db = queue.db
        self.queue = queue
        self.scope = scope
        self._seen: dict[str, int] = {}  # the least depth at which each URL has been offered
        self._rollbacks = self.db.rollbacks
        self._last_root = 0

    def _catch_up(self) -> None:
        if self._rollbacks != self.db.rollbacks or len(self._seen) > _REMEMBERED:
            self._rollbacks = self.db.rollbacks
            self._seen.clear()
        if self.db.shared or not self._last_root:
            self._load_roots()

    def _load_roots(self) -> None:
        for rows in self.db.pages("SELECT id, site, folder FROM roots WHERE id > ?", after=self._last_root):
            for _, site, folder in rows:
                self.scope.add_root(site, folder)
            self._last_root = rows[-1][0]
            self._seen.clear()

    def _add_roots(self, roots: Iterable[tuple[str, str]]) -> bool:
        added = self.db.bulk(
            "INSERT INTO roots (site, folder) VALUES {rows} ON CONFLICT DO NOTHING RETURNING id", [*roots]
        )
        self._load_roots()
        return bool(added)

    def seed(self, offers: Sequence[Offer]) -> bool:
        """Returns whether the seeds brought in a new site."""
        self._catch_up()
        grown = self._add_roots({(site_of(offer.url), "") for offer in offers})
        seeds.claim_places(self.db, [(self.queue.key(offer.url), offer.url) for offer in offers])
        self._spread([], offers)
        return grown

    def follow(self, outcomes: Sequence[Outcome]) -> None:
        """Store and offer the links of URLs that have just been settled."""
        self._catch_up()
        with_links = [outcome for outcome in outcomes if outcome.links is not None]
        sources = list(map(_linking, with_links))
        stored_links.save(self.db, with_links)
        sources += self._sources([outcome.task.key for outcome in outcomes if outcome.status == 304])
        if any(outcome.results and outcome.depth != outcome.task.depth for outcome in outcomes):
            self._revise()
        self._spread(sources, [offer for outcome in outcomes for offer in outcome.offers])
        if self.queue.rationed:
            fetched_first = [outcome for outcome in with_links if not outcome.task.version]
            self._count(link for outcome in fetched_first for link in outcome.links or ())
        for outcome in outcomes:
            if outcome.state is UrlState.REDIRECTED:
                self._check_cycle(outcome)

    def _sources(self, keys: Sequence[bytes]) -> list[Linking]:
        return [_source(row) for row in self.db.among(_LINKING + "u.key IN ({list})", keys)]

    def _spread(self, sources: Sequence[Linking], offers: Sequence[Offer] = ()) -> None:
        while sources or offers:
            shallower = self.queue.offer([*offers, *(offer for source in sources for offer in self._offers(source))])
            if shallower:
                self._revise()
            sources = self._sources(shallower)
            offers = ()

    def _revise(self) -> None:
        """A depth in pages.jsonl is out of date."""
        self.collection.set_note("revision", self.collection.note("revision", 0) + 1)

    def _offers(self, source: Linking) -> Iterator[Offer]:
        scope = self.scope
        seen = self._seen
        target = source.target
        if target:
            if source.depth == 1:
                seeds.claim_target(self.db, source.key, target)
                if not scope.inside(target):
                    yield from self._bring_in(target)
            skip = scope.verdict(target, source.depth, source.growth)
            purpose = scope.purpose(target)
            yield Offer(
                target, source.depth, source.key, purpose, skip, source.from_private, source.hops + 1, source.growth
            )
        depth = source.depth + 1
        for url in [url for url in source.links if seen.get(url, depth + 1) > depth]:
            growth = source.growth + 1 if len(url) > len(source.url) else 0
            skip = scope.verdict(url, depth, growth)
            if not (skip and (skip == "trap_growth" or (skip != "external" and scope.varies_by_depth))):
                seen[url] = depth
            yield Offer(url, depth, source.key, scope.purpose(url), skip, source.from_private, 0, growth)

    def _bring_in(self, target: str) -> Iterator[Offer]:
        """A seed has moved to another domain. Links to there may have been met, and skipped, before we knew."""
        self._add_roots([(site_of(target), path_of(target)[:1000].rpartition("/")[0] + "/")])
        sql = "SELECT url, depth, parent, may_be_private, hops, growth FROM urls WHERE reason = 'external' AND site = ?"
        for url, depth, parent, may_be_private, hops, growth in self.db.run(sql, self.queue.site(target)):
            skip = self.scope.verdict(url, depth, growth)
            yield Offer(url, depth, parent, self.scope.purpose(url), skip, bool(may_be_private), hops, growth)

    def _check_cycle(self, outcome: Outcome) -> None:
        """A redirect back to where it began is followed once, as sites do that to set a cookie. Then it is a loop."""
        cycle = self._cycle(outcome)
        if not cycle:
            return
        if not any(notes.asked_again for notes in cycle):
            key = self.queue.key(outcome.target or "")
            self.db.run("UPDATE urls SET notes = ?, rank = -1 WHERE key = ?", UrlNotes(asked_again=True).to_json(), key)
            self.queue.requeue([key])
            return
        failure = Failure(Reason.REDIRECT_LOOP, "it redirects back to itself")
        sql = "UPDATE urls SET state = 'failed', reason = ?, detail = ?, notes = NULL WHERE key = ?"
        self.db.run(sql, failure.reason, failure.detail, outcome.task.key)
        if outcome.exchange:
            outcome.exchange.failure = failure

    def _cycle(self, outcome: Outcome) -> list[UrlNotes]:
        """The notes on each URL by which this redirect leads back to its own; none if it does not."""
        sql = "SELECT target, notes FROM urls WHERE key = ? AND state = 'redirected'"
        cycle: list[UrlNotes] = []
        url = outcome.target
        while url and len(cycle) < _LONGEST_CYCLE:
            rows = self.db.run(sql, self.queue.key(url))
            if not rows:
                break
            target, notes = rows[0]
            cycle.append(UrlNotes.from_json(notes))
            if url == outcome.task.url:
                return cycle
            url = target
        return []

    def _count(self, links: Iterable[str]) -> None:
        self.db.bulk(
            "UPDATE urls SET inlinks = inlinks + v.column2 FROM (VALUES {rows}) AS v"
            " WHERE key = v.column1 AND state <> 'fetched'",
            [(self.queue.key(url), count) for url, count in Counter(links).items()],
        )

    def replay(self, after: int) -> int:
        """Offer every stored link again, under today's arguments."""
        self._catch_up()
        rows = self.db.page(_LINKING + "u.id > ?", after=after, size=200)
        self._spread([_source(row) for row in rows])
        return last_id(rows)

    def recount(self, after: int) -> int:
        """Count the links to each URL. That costs, so only runs with a budget do it."""
        if not after:
            self.db.run("UPDATE urls SET inlinks = 0 WHERE inlinks > 0")
        rows = self.db.page(_LINKING + "u.id > ?", after=after, size=200)
        self._count(link for row in rows for link in _source(row).links)
        return last_id(rows)

    def narrow(self, after: int) -> int:
        """Take out of the queue what today's arguments hold back."""
        self._catch_up()
        rows = self.db.page(
            "SELECT id, url, depth, growth, version, purpose FROM urls"
            " WHERE spider || '' = ? AND state || '' = 'queued' AND depth > 1 AND purpose <> 'sitemap' AND id > ?",
            self.queue.spider,
            after=after,
        )
        changes: list[tuple[int, UrlState, str | None]] = []
        for row_id, url, depth, growth, version, _ in rows:
            skip = self.scope.verdict(url, depth, growth)
            if skip and version:
                changes.append((row_id, UrlState.FETCHED, None))
            elif skip:
                changes.append((row_id, UrlState.SKIPPED, skip))
        self.db.bulk(
            "UPDATE urls SET state = v.column2, reason = v.column3, status = CASE WHEN version > 0 THEN status END"
            " FROM (VALUES {rows}) AS v WHERE id = v.column1",
            changes,
        )
        return last_id(rows)


def _linking(outcome: Outcome) -> Linking:
    task = outcome.task
    return Linking(
        key=task.key,
        url=task.url,
        depth=outcome.depth,
        growth=outcome.growth,
        hops=task.hops,
        target=outcome.target,
        from_private=outcome.from_private,
        links=outcome.links or (),
    )


def _source(row: Row) -> Linking:
    *fields, targets, packed = row[1:]
    return Linking._make((*fields, stored_links.urls_in(targets, packed)))
