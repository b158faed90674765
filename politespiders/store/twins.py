"""One row for one page: of the URLs that name it, the first is fetched, and the others are skipped as `same_page`.

`urls.page_key` is the key of a URL's normal form, where that differs from its own.
"""

from collections.abc import Collection, Iterable, Sequence

from politespiders.policy.same_page import has_session, normal_form, without_visitor
from politespiders.store.queue import Queue
from politespiders.store.rows import Offer, UrlState

RULE = "same_page"
_STANDING = (UrlState.QUEUED, UrlState.DEFERRED, UrlState.FETCHED)


class Twins:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue

    def page_key(self, url: str, ids: Collection[str] = ()) -> bytes | None:
        normal = normal_form(without_visitor(url, ids))
        return None if normal == url else self._queue.key(normal)

    def resolve(self, offers: Sequence[Offer]) -> list[Offer]:
        """A twin is held back, and the URL that stands for its page is offered in its place."""
        resolved = [offer for offer in offers if offer.skip]
        wanted = [(offer, offer.page_key or self._queue.key(offer.url)) for offer in offers if not offer.skip]
        rows = self._rows_of({key for _, key in wanted})
        first = {key: next(iter(states)) for key, states in rows.items()}
        for offer, key in sorted(wanted, key=_seeds_then_normal_forms):
            states = rows.get(key, {})
            if offer.depth == 1 or offer.url in states or _is_led_back(offer, states.values()):
                first.setdefault(key, offer.url)
                resolved.append(offer)
                continue
            clean = without_visitor(offer.url, offer.ids) if offer.page_key else offer.url
            url = first.setdefault(key, clean)
            if url != offer.url:
                resolved.append(offer._replace(skip=RULE, detail=url))
                offer = self._in_place_of(offer, url)
            resolved.append(offer)
        return _in_order_of(offers, resolved)

    def _in_place_of(self, offer: Offer, url: str) -> Offer:
        notes = offer.notes
        if has_session(offer.url):
            notes = notes._replace(as_linked=offer.url)
        return offer._replace(url=url, page_key=self.page_key(url, offer.ids), notes=notes)

    def _rows_of(self, keys: Collection[bytes]) -> dict[bytes, dict[str, str]]:
        """For each page, the state of each URL that has been let in, the oldest first."""
        sql = (
            "SELECT id, {0}, url, CASE WHEN target <> '' THEN 'redirected' ELSE state END FROM urls"
            " WHERE {0} IN ({{list}}) AND (state <> 'skipped' OR status > 0)"
        )
        found = [row for column in ("key", "page_key") for row in self._queue.db.among(sql.format(column), list(keys))]
        rows: dict[bytes, dict[str, str]] = {}
        for _, key, url, state in sorted(found):
            rows.setdefault(key, {})[url] = state
        return rows

    def are_known(self, urls: Iterable[str]) -> int:
        """How many of these pages have been let in, under any of their URLs."""
        return len(self._rows_of({self.page_key(url) or self._queue.key(url) for url in urls}))

    def needless(self, urls: Iterable[str]) -> set[str]:
        """Those for whose page another URL stands, which has not merely redirected."""
        keys = {url: self.page_key(url) or self._queue.key(url) for url in urls}
        rows = self._rows_of(set(keys.values()))
        found = set()
        for url, key in keys.items():
            standing = [other for other, state in rows.get(key, {}).items() if state in _STANDING]
            best = min(standing, key=lambda other: without_visitor(other) != other, default=url)
            if best != url and url in standing:
                found.add(url)
        return found


def _is_led_back(offer: Offer, states: Iterable[str]) -> bool:
    """The site insists on this spelling, as it redirects ours."""
    return bool(offer.hops) and UrlState.REDIRECTED in states


def _seeds_then_normal_forms(wanted: tuple[Offer, bytes]) -> tuple[bool, bool]:
    offer, _ = wanted
    return offer.depth > 1, bool(offer.page_key)


def _in_order_of(offers: Sequence[Offer], resolved: list[Offer]) -> list[Offer]:
    """The queue keeps the order in which a page has its links."""
    order = {offer.url: number for number, offer in reversed(list(enumerate(offers)))}
    for offer in resolved:
        if offer.skip == RULE and offer.detail:
            order.setdefault(offer.detail, order[offer.url])
    return sorted(resolved, key=lambda offer: order[offer.url])
