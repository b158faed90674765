"""The `site` spider's sitemaps: found through each seed's robots.txt, and read into pages at depth 2."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders.config import Config
from politespiders.core.context import RequestContext
from politespiders.core.parts import part
from politespiders.core.readers import Readers
from politespiders.core.writer import Writer
from politespiders.crawling.arguments import batches
from politespiders.exceptions import Failed
from politespiders.http.addresses import Addresses
from politespiders.policy.failures import KINDS, Failure, Kind, Reason
from politespiders.policy.purpose import Purpose
from politespiders.policy.urls import origin_of, path_of, resolve, split_login
from politespiders.politeness.robots import Robots
from politespiders.processes.process import Limits, Overrun
from politespiders.readers.sitemaps import NotASitemap, Sitemap, read_sitemap
from politespiders.store.queue import Queue
from politespiders.store.rows import Offer, Outcome, Task, UrlNotes, UrlState

_DEEPEST_INDEX = 5  # the protocol allows no index within an index, yet sites have them
_USUAL = "/sitemap.xml"
_NEXT_USUAL = "/sitemap_index.xml"
_LIMITS = Limits(seconds=600, cpu_seconds=60, memory=600_000_000)  # which the reader's own limits keep well within


class Sitemaps:
    def __init__(
        self,
        queue: Queue,
        allow_unreachable: bool,
        robots: Robots,
        addresses: Addresses,
        readers: Readers,
        writer: Writer,
    ) -> None:
        self._queue = queue
        self._allow_unreachable = allow_unreachable
        self._robots = robots
        self._addresses = addresses
        self._readers = readers
        self._writer = writer
        self._origins: set[str] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler, queue: Queue) -> Self:
        return cls(
            queue,
            part(crawler, Config).allow_unreachable,
            part(crawler, Robots),
            part(crawler, Addresses),
            part(crawler, Readers),
            part(crawler, Writer),
        )

    async def of_seed(self, seed: str, may_be_private: bool) -> list[Offer]:
        origin = origin_of(seed)
        if origin in self._origins:
            return []
        self._origins.add(origin)
        try:
            known = await self._robots.read(Request(seed, meta=RequestContext(may_be_private=may_be_private).meta()))
        except Failed:  # the site is left for a later run, which asks again
            return []
        if known.problem and not self._allow_unreachable:
            return []
        named = filter(None, (resolve(name, origin + "/") for name in known.rules.sitemaps))
        urls = [split_login(url)[0] for url in named] or [origin + _USUAL]
        offers = []
        for url in urls:
            private = self._addresses.is_private(seed) or (may_be_private and origin_of(url) == origin)
            offers.append(Offer(url, 1, self._queue.key(seed), Purpose.SITEMAP, may_be_private=private))
        return offers

    async def of_earlier_seeds(self) -> None:
        """Seeds that earlier runs fetched, perhaps without asking for sitemaps."""
        seeds = await self._writer.commit(self._queue.seeds_without_sitemap)
        for some in batches(iter(seeds), 50):
            found = await asyncio.gather(*(self.of_seed(*seed) for seed in some))
            await self._writer.commit(self._queue.offer, [offer for offers in found for offer in offers])

    async def read(self, task: Task, response: Response) -> Outcome:
        try:
            sitemap = await self._read(response)
        except NotASitemap as error:
            return Outcome.of(task, Failure(Reason.INVALID_CONTENT, str(error)))
        except Overrun as overrun:
            return Outcome.of(task, Failure(Reason.TOO_LARGE, f"reading the sitemap {overrun}"))
        outcome = Outcome(task, UrlState.FETCHED, links=sitemap.pages, lastmods=sitemap.lastmods)
        outcome.offers = self.nested(task, response, sitemap.sitemaps)
        if sitemap.cut:
            outcome.detail = "read up to the protocol's limit"
        return outcome

    async def _read(self, response: Response) -> Sitemap:
        return await self._readers.run(partial(read_sitemap, response.body, response.url), _LIMITS)

    async def add_listed(self, outcome: Outcome, response: Response) -> None:
        """A seed may itself be a feed or a sitemap."""
        with suppress(NotASitemap, Overrun):
            sitemap = await self._read(response)
            outcome.links = sitemap.pages
            outcome.offers = self.nested(outcome.task, response, sitemap.sitemaps)

    def in_place_of(self, outcome: Outcome) -> list[Offer]:
        """The other usual place, if the site has no sitemap at the first."""
        task = outcome.task
        is_its_redirect = task.hops == 1 and path_of(task.referrer or "") == _USUAL and "map" not in path_of(task.url)
        if not (path_of(task.url) == _USUAL or is_its_redirect) or not _is_absent(outcome):
            return []
        return [Offer(origin_of(task.url) + _NEXT_USUAL, 1, task.key, Purpose.SITEMAP, None, task.may_be_private)]

    def nested(self, task: Task, response: Response, urls: list[str]) -> list[Offer]:
        """The sitemaps that this one lists, or redirects to."""
        from_private = self._addresses.is_private(response.url)
        skip = None
        if task.hops >= _DEEPEST_INDEX:
            skip = "trap_sitemap"
        notes = UrlNotes(is_new=bool(task.version) or task.notes.is_new)  # and so are the pages that it alone lists
        return [
            Offer(url, 1, task.key, Purpose.SITEMAP, skip, from_private, task.hops + 1, notes=notes) for url in urls
        ]


def _is_absent(outcome: Outcome) -> bool:
    if outcome.state is UrlState.REDIRECTED:
        return path_of(outcome.target or "") == "/"
    if outcome.state is UrlState.FAILED:
        return KINDS[outcome.reason or ""] is Kind.PERMANENT
    return outcome.links == [] and not outcome.offers
