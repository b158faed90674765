"""What a page's links offer to the queue, under today's arguments."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from politespiders.policy.actions import page_behind, registers
from politespiders.policy.purpose import Purpose
from politespiders.policy.same_page import ids_among, without_visitor
from politespiders.policy.scope import Scope
from politespiders.store.rows import NO_NOTES, Offer, UrlNotes
from politespiders.store.twins import Twins

_REMEMBERED = 200_000  # URLs whose repeated links cost no statement
_NEW = UrlNotes(is_new=True)


class Linking(NamedTuple):
    """A page or sitemap with its links. `target` is where it redirects, which adds no depth."""

    key: bytes
    url: str
    purpose: str
    depth: int
    growth: int
    hops: int
    target: str | None
    from_private: bool
    links: Sequence[str]
    has_news: bool = False  # a URL that it is the first to link to is new on its site


class LinkOffers:
    def __init__(self, scope: Scope, twins: Twins) -> None:
        self._scope = scope
        self._twins = twins
        self._seen: dict[str, int] = {}  # the least depth at which each URL has been offered

    def forget_all(self) -> None:
        self._seen.clear()

    def forget(self, url: str) -> None:
        self._seen.pop(url, None)

    def of(self, source: Linking) -> Iterator[Offer]:
        if len(self._seen) > _REMEMBERED:
            self._seen.clear()
        seen = self._seen
        link = _link_from(source)
        if source.target:
            hop = link._replace(url=source.target, depth=source.depth, hops=source.hops + 1, growth=source.growth)
            yield from self.judged(hop)
        unseen = [url for url in source.links if seen.get(url, link.depth + 1) > link.depth]
        ids = ids_among(source.links) if any("?" in url for url in unseen) else ()
        for url in unseen:
            growth = source.growth + 1 if len(url) > len(source.url) else 0
            offers = self.judged(link._replace(url=url, growth=growth, ids=ids), source.links)
            skip = offers[0].skip
            if not (skip and (skip == "trap_growth" or (skip != "external" and self._scope.varies_by_depth))):
                seen[url] = link.depth
            yield from offers

    def of_nofollow(self, source: Linking, links: Sequence[str]) -> list[Offer]:
        link = _link_from(source)
        return [self.judged_nofollow(link._replace(url=url)) for url in links]

    def judged_nofollow(self, link: Offer) -> Offer:
        """It is kept only as its row. So while any rule holds it back, it stays under this one."""
        if "nofollow" in self._scope.take:
            offer = self.judged(link._replace(notes=link.notes._replace(is_nofollow=True)))[0]
            if not offer.skip:
                return offer
        return link._replace(skip="nofollow", notes=NO_NOTES)

    def judged(self, link: Offer, beside: Collection[str] = ()) -> list[Offer]:
        """With its rule, if one holds it back. For a view of a page, that page follows."""
        scope = self._scope
        url = link.url
        skip = scope.verdict(url, link.depth, link.growth, link.hops)
        if not skip and "action" not in scope.take and registers(url, beside):
            skip = "action"
        purpose = scope.purpose(url)
        if not skip:
            return [link._replace(purpose=purpose, page_key=self._page_key(link))]
        offers = [link._replace(purpose=purpose, skip=skip, notes=NO_NOTES)]
        page = skip == "action" and page_behind(url)
        if page:
            offers += self.judged(link._replace(url=page, notes=link.notes._replace(as_linked=url)))
        return offers

    def _page_key(self, link: Offer) -> bytes | None:
        """None where the user's filters hold its clean URL back: it then stands for itself."""
        key = self._twins.page_key(link.url, link.ids)
        if key and self._scope.filtered(without_visitor(link.url, link.ids), link.depth):
            return None
        return key


def _link_from(source: Linking) -> Offer:
    notes = _NEW if source.has_news else NO_NOTES
    return Offer("", source.depth + 1, source.key, Purpose.PAGE, may_be_private=source.from_private, notes=notes)
