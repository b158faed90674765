"""Gets each origin's tdmrep.json once a day: from the collection, or by a request of its own."""

import asyncio
from typing import NamedTuple, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders.config import CacheMode, Config
from politespiders.core.clock import Clock
from politespiders.core.context import RequestContext, context_of_answer
from politespiders.core.parts import part
from politespiders.core.state import RunState, is_awaited_by_project
from politespiders.core.writer import Writer
from politespiders.exceptions import Failed, Stopped
from politespiders.http.addresses import Addresses
from politespiders.http.download import download
from politespiders.http.redirects import Redirects
from politespiders.http.site_files import request_beside
from politespiders.policy.failures import Failure, Kind, Reason
from politespiders.policy.purpose import Purpose
from politespiders.policy.redirects import RedirectChain
from politespiders.policy.robots import MAX_ROBOTS_BYTES
from politespiders.policy.urls import origin_of
from politespiders.policy.wishes import TDMREP_PATH, TdmRules
from politespiders.politeness.known_rules import LIFETIME
from politespiders.politeness.robots import UNREACHABLE_FOR, Robots
from politespiders.store import sites
from politespiders.store.sites import TdmCopy


class _Known(NamedTuple):
    rules: TdmRules | Failure  # or why they are not known
    expires: float  # by the wall clock


class TdmFiles:
    def __init__(
        self,
        crawler: Crawler,
        keeps_copies: bool,
        state: RunState,
        robots: Robots,
        addresses: Addresses,
        redirects: Redirects,
        writer: Writer,
        clock: Clock,
    ) -> None:
        self._crawler = crawler
        self._keeps_copies = keeps_copies
        self._state = state
        self._robots = robots
        self._addresses = addresses
        self._redirects = redirects
        self._writer = writer
        self._clock = clock
        self._known: dict[str, _Known] = {}  # by origin
        self._reading: dict[str, asyncio.Lock] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(
            crawler,
            part(crawler, Config).cache is not CacheMode.ONLY,  # a replay's copy may be of any age
            part(crawler, RunState),
            part(crawler, Robots),
            part(crawler, Addresses),
            part(crawler, Redirects),
            part(crawler, Writer),
            part(crawler, Clock),
        )

    def rules_for(self, url: str) -> TdmRules | None:
        """None if the file must be read first. Raises Failed while it cannot be."""
        known = self._known.get(origin_of(url))
        if not known or known.expires < self._clock.wall():
            return None
        if isinstance(known.rules, Failure):
            raise Failed(known.rules)
        return known.rules

    async def read(self, page: Request) -> TdmRules:
        """Raises Failed if the site is not to be had, and Stopped if the crawl ends first."""
        origin = origin_of(page.url)
        async with self._reading.setdefault(origin, asyncio.Lock()):
            while True:
                rules = self.rules_for(origin)
                if rules:
                    return rules
                if self._state.drops(page):
                    raise Stopped
                self._known[origin] = await self._get(page, origin)

    async def _get(self, page: Request, origin: str) -> _Known:
        copy = await self._writer.read(sites.last_tdm_file, self._writer.db, origin)
        if copy and copy.fetched_at > max(self._clock.wall() - LIFETIME, self._robots.copies_since):
            return _Known(TdmRules(copy.body), copy.fetched_at + LIFETIME)
        answer = await self._download(page, origin)
        now = self._clock.wall()
        if isinstance(answer, Failure):
            return _Known(Failure(Reason.ROBOTS_UNREACHABLE, f"tdmrep.json: {answer}"), now + UNREACHABLE_FOR)
        if self._keeps_copies:
            self._writer.later(sites.save_tdm_file, self._writer.db, origin, TdmCopy(now, answer))
        return _Known(TdmRules(answer), now + LIFETIME)

    async def _download(self, page: Request, origin: str) -> bytes | Failure:
        """A site that does not give it has none, as its specification says. But an outage is no leave."""
        is_awaited = is_awaited_by_project(self._crawler, page)

        async def fetch(chain: RedirectChain) -> Response:
            context = RequestContext(Purpose.TDMREP, chain.may_be_private, is_awaited=is_awaited)
            request = request_beside(page, chain.url, context, "application/json,*/*", direct=True)
            request.meta["download_maxsize"] = MAX_ROBOTS_BYTES
            return await download(self._crawler, request, direct=True)

        start = RedirectChain([origin + TDMREP_PATH], self._addresses.may_be_private(page))
        try:
            response = (await self._redirects.follow(start, fetch)).response
            failure = context_of_answer(response).failure
            if not failure:
                return response.body
        except Failed as error:
            if error.failure.kind is Kind.DEFERRED:
                raise
            failure = error.failure
        if failure.kind is Kind.TRANSIENT or failure.reason is Reason.COMPONENT_ERROR:
            return failure
        return b""
