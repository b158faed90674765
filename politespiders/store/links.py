"""The links of a `site` collection.

They are kept, so that a shorter path or wider arguments reach further without fetching any page again.
All methods run inside a transaction; those that take `after` do one part of a walk and return where it goes on.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from politespiders.policy.failures import Failure, Reason
from politespiders.policy.purpose import Purpose
from politespiders.policy.scope import Scope, root_of
from politespiders.store import seeds, stored_links
from politespiders.store.collection import Collection
from politespiders.store.database import Row, last_id
from politespiders.store.link_offers import Linking, LinkOffers
from politespiders.store.queue import Queue
from politespiders.store.refresh import GonePages
from politespiders.store.rows import Offer, Outcome, UrlNotes, UrlState
from politespiders.store.twins import Twins

_LONGEST_CYCLE = 25
_LINKING = (
    "SELECT u.id, u.key, u.url, u.purpose, u.depth, u.growth, u.hops, u.target, l.from_private, l.targets, l.packed"
    " FROM urls AS u JOIN links AS l ON l.key = u.key WHERE "
)
_SKIPPED = "SELECT id, url, depth, parent, may_be_private, hops, growth FROM urls WHERE "


class LinkGraph:
    def __init__(self, collection: Collection, queue: Queue, scope: Scope) -> None:
        self.collection = collection
        self.db = queue.db
        self.queue = queue
        self.scope = scope
        self.gone: GonePages | None = None  # in a refresh
        self._twins = Twins(queue)
        self._offers = LinkOffers(scope, self._twins)
        self._rollbacks = self.db.rollbacks
        self._last_root = 0

    def _catch_up(self) -> None:
        if self._rollbacks != self.db.rollbacks:
            self._rollbacks = self.db.rollbacks
            self._offers.forget_all()
        if self.db.shared or not self._last_root:
            self._load_roots()

    def _load_roots(self) -> None:
        for rows in self.db.pages("SELECT id, site, folder FROM roots WHERE id > ?", after=self._last_root):
            for _, site, folder in rows:
                self.scope.add_root(site, folder)
            self._last_root = rows[-1][0]
            self._offers.forget_all()

    def _add_roots(self, roots: Iterable[tuple[str, str]]) -> bool:
        added = self.db.bulk(
            "INSERT INTO roots (site, folder) VALUES {rows} ON CONFLICT DO NOTHING RETURNING id", [*roots]
        )
        self._load_roots()
        return bool(added)

    def seed(self, offers: Sequence[Offer]) -> bool:
        """Returns whether the seeds brought in a new site or folder."""
        self._catch_up()
        grown = self._add_roots({root for offer in offers for root in self.scope.roots_of_seed(offer.url)})
        seeds.claim_places(self.db, [(self.queue.key(offer.url), offer.url) for offer in offers])
        self._spread([], [self._with_page_key(offer) for offer in offers])
        return grown

    def _with_page_key(self, seed: Offer) -> Offer:
        key = self._twins.page_key(seed.url)
        return seed._replace(page_key=key) if key else seed

    def follow(self, outcomes: Sequence[Outcome]) -> None:
        """Store and offer the links of URLs that have just been settled."""
        self._catch_up()
        with_links = [outcome for outcome in outcomes if outcome.links is not None]
        sources = list(map(_linking, with_links))
        stored_links.save(self.db, with_links)
        sources += self._sources([outcome.task.key for outcome in outcomes if outcome.status == 304])
        if any(outcome.results and outcome.depth != outcome.task.depth for outcome in outcomes):
            self.collection.revise()
        self._spread(sources, [offer for outcome in outcomes for offer in self._besides_links(outcome)])
        if self.gone and self.gone.urls:
            self.gone.ask_again(link for source in sources for link in source.links)
        if self.queue.rationed:
            fetched_first = [outcome for outcome in with_links if not outcome.task.version]
            self._count(link for outcome in fetched_first for link in outcome.links or ())
        for outcome in outcomes:
            if outcome.state is UrlState.REDIRECTED:
                self._check_cycle(outcome)
            elif outcome.reason == "low_yield":  # by the page that it was found on, so another's link counts
                self._offers.forget(outcome.task.url)

    def _besides_links(self, outcome: Outcome) -> list[Offer]:
        offers = list(outcome.offers)
        task = outcome.task
        if outcome.nofollow:
            offers += self._without_twins(self._offers.of_nofollow(_linking(outcome), outcome.nofollow))
        if task.notes.as_linked and outcome.state is UrlState.FAILED and 400 <= (outcome.status or 0) < 500:
            hop = Offer(task.notes.as_linked, task.depth, task.key, task.purpose, None, task.may_be_private, hops=1)
            offers.append(self._with_page_key(hop))
        return offers

    def _sources(self, keys: Sequence[bytes]) -> list[Linking]:
        return [_source(row) for row in self.db.among(_LINKING + "u.key IN ({list})", keys)]

    def _spread(self, sources: Sequence[Linking], offers: Sequence[Offer] = ()) -> None:
        while sources or offers:
            links = [offer for source in sources if source.depth == 1 for offer in self._widen_for(source)]
            links += [offer for source in sources for offer in self._offers.of(source)]
            shallower = self.queue.offer([*offers, *self._without_twins(links)])
            if shallower:
                self.collection.revise()
            sources = self._sources(shallower)
            offers = ()

    def _without_twins(self, offers: list[Offer]) -> list[Offer]:
        return offers if "same_page" in self.scope.take else self._twins.resolve(offers)

    def _widen_for(self, seed: Linking) -> list[Offer]:
        """Where a seed turns out to be is inside. Links to there may have been met, and skipped, before we knew."""
        if seed.purpose == Purpose.SITEMAP:
            return []
        if seed.target:
            seeds.claim_target(self.db, seed.key, seed.target)
        place = seed.target or seed.url
        if self.scope.inside(place):
            return []
        self._add_roots([root_of(place)])
        rows = self.db.run(f"{_SKIPPED} reason = 'external' AND site = ?", self.queue.site(place))
        return [offer for row in rows for offer in self._offers.judged(_skipped(row))]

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

    def take_nofollow(self, after: int) -> int:
        """Offer again the links that were held back as `nofollow`."""
        self._catch_up()
        rows = self.db.page(f"{_SKIPPED} reason = 'nofollow' AND id > ?", after=after)
        self._spread([], self._without_twins([self._offers.judged_nofollow(_skipped(row)) for row in rows]))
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
            "SELECT id, url, depth, growth, version, hops FROM urls"
            " WHERE spider || '' = ? AND state || '' = 'queued' AND depth > 1 AND purpose <> 'sitemap' AND id > ?",
            self.queue.spider,
            after=after,
        )
        twins = set() if "same_page" in self.scope.take else self._twins.needless(row[1] for row in rows)
        changes: list[tuple[int, UrlState, str | None]] = []
        for row_id, url, depth, growth, version, hops in rows:
            skip = self.scope.verdict(url, depth, growth, hops) or ("same_page" if url in twins else None)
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
        purpose=task.purpose,
        depth=outcome.depth,
        growth=outcome.growth,
        hops=task.hops,
        target=outcome.target,
        from_private=outcome.from_private,
        links=outcome.links or (),
        has_news=bool(task.version) or task.notes.is_new or _has_moved_on(outcome),
    )


def _has_moved_on(outcome: Outcome) -> bool:
    """Whether a redirect of an earlier run leads elsewhere now."""
    task = outcome.task
    return outcome.state is UrlState.REDIRECTED and bool(task.target) and not task.notes.asked_again


def _skipped(row: Row) -> Offer:
    _, url, depth, parent, may_be_private, hops, growth = row
    return Offer(url, depth, parent, may_be_private=bool(may_be_private), hops=hops, growth=growth)


def _source(row: Row) -> Linking:
    *fields, targets, packed = row[1:]
    return Linking._make((*fields, stored_links.urls_in(targets, packed), False))
