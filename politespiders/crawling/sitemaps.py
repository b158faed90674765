"""The `site` spider's sitemaps: found through each seed's robots.txt, and read into pages at depth 2."""

import asyncio
from contextlib import suppress
from functools import partial

from scrapy import Request
from scrapy.http import Response

from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.crawling.arguments import batches
from politespiders.exceptions import Failed
from politespiders.policy.failures import Failure
from politespiders.policy.urls import origin_of, resolve, split_login
from politespiders.readers.sitemaps import NotASitemap, read_sitemap
from politespiders.store.queue import Offer, Outcome, Queue, Task

_DEEPEST_INDEX = 5  # the protocol allows no index within an index, yet sites have them


class Sitemaps:
    def __init__(self, run: Run, queue: Queue) -> None:
        self._run = run
        self._queue = queue
        self._origins: set[str] = set()

    async def of_seed(self, url: str, local: bool) -> list[Offer]:
        origin = origin_of(url)
        if origin in self._origins:
            return []
        self._origins.add(origin)
        with suppress(Failed):  # the site is left for a later run, which asks again
            reading = await self._run.robots.read(Request(url, meta=keys.own_meta("page", local)))
            if not reading.problem or self._run.config.allow_unreachable:
                named = filter(None, (resolve(name, origin + "/") for name in reading.rules.sitemaps))
                urls = [split_login(name)[0] for name in named] or [origin + "/sitemap.xml"]
                trusted = self._run.addresses.is_local(url)
                return [
                    Offer(
                        name, 1, self._queue.key(url), "sitemap", local=trusted or (local and origin_of(name) == origin)
                    )
                    for name in urls
                ]
        return []

    async def of_earlier_seeds(self) -> None:
        """Seeds that earlier runs fetched, perhaps without asking for sitemaps."""
        journal = self._run.journal
        for seeds in batches(iter(await journal.commit(self._queue.seeds_without_sitemap)), 50):
            found = await asyncio.gather(*(self.of_seed(url, local) for url, local in seeds))
            await journal.commit(partial(self._queue.offer, [offer for offers in found for offer in offers]))

    def read(self, task: Task, response: Response) -> Outcome:
        try:
            sitemap = read_sitemap(response.body, response.url)
        except NotASitemap as error:
            return Outcome.of(task, Failure("invalid_content", str(error)))
        detail = "read up to the protocol's limit" if sitemap.cut else ""
        links = [split_login(url)[0] for url in sitemap.pages]
        return Outcome(
            task, "fetched", detail=detail, links=links, offers=self.nested(task, response, sitemap.sitemaps)
        )

    def nested(self, task: Task, response: Response, urls: list[str]) -> list[Offer]:
        """The sitemaps that this one lists, or redirects to."""
        local, skip = (
            self._run.addresses.is_local(response.url),
            "trap_sitemap" if task.hops >= _DEEPEST_INDEX else None,
        )
        return [Offer(split_login(url)[0], 1, task.key, "sitemap", skip, local, task.hops + 1) for url in urls]
