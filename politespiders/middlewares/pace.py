"""Promises 3 and 4: the last middleware keeps each request until its site is due. Only it moves a site's clock."""

import asyncio
import sys
from collections import defaultdict
from contextlib import suppress
from math import inf
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders.config import CacheMode, Config
from politespiders.core.clock import Clock
from politespiders.core.context import Transfer, context_of
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.exceptions import Failed, NotSent, Stopped
from politespiders.http.addresses import Addresses
from politespiders.http.open_files import connection_limit
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.pace import LONGEST_SLEEP
from politespiders.policy.purpose import Purpose
from politespiders.policy.urls import needs_no_network
from politespiders.politeness.admission import Action, Admission, Decision
from politespiders.politeness.known_rules import KnownRules
from politespiders.politeness.leases import Leases
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.request_log import RequestLog
from politespiders.politeness.robots import Robots
from politespiders.politeness.servers import Servers
from politespiders.politeness.site import Site
from politespiders.politeness.throttle import Throttle
from politespiders.politeness.waiting import waiting_for
from politespiders.store.requests import Source


class PaceMiddleware:
    def __init__(
        self,
        crawler: Crawler,
        config: Config,
        state: RunState,
        admission: Admission,
        robots: Robots,
        known: KnownRules,
        pacer: Pacer,
        servers: Servers,
        throttle: Throttle,
        leases: Leases,
        addresses: Addresses,
        log: RequestLog,
        clock: Clock,
    ) -> None:
        self._crawler = crawler
        self._state = state
        self._admission = admission
        self._robots = robots
        self._known = known
        self._pacer = pacer
        self._servers = servers
        self._throttle = throttle
        self._leases = leases
        self._addresses = addresses
        self._log = log
        self._clock = clock
        self._only_cache = config.cache is CacheMode.ONLY
        # No more than there are connections for, so that nothing waits after its turn.
        limits = (config.concurrency, connection_limit(crawler.settings, config.concurrency))
        self._room = asyncio.Semaphore(min(filter(None, limits), default=sys.maxsize))
        self._lines: defaultdict[Site, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._in_flight: dict[Request, tuple[Site, ...]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(
            crawler,
            part(crawler, Config),
            part(crawler, RunState),
            part(crawler, Admission),
            part(crawler, Robots),
            part(crawler, KnownRules),
            part(crawler, Pacer),
            part(crawler, Servers),
            part(crawler, Throttle),
            part(crawler, Leases),
            part(crawler, Addresses),
            part(crawler, RequestLog),
            part(crawler, Clock),
        )

    async def process_request(self, request: Request) -> None:
        if needs_no_network(request.url):
            return
        if self._only_cache:
            raise Failed(Failure(Reason.CACHE_MISS))
        clocks = self._pacer.clocks(request.url)
        if not clocks[0].waiting and not self._room.locked():
            await self._try(request, clocks)
        if request not in self._in_flight:
            await self._wait_in_line(request, clocks)
        had_turn_at = self._clock.monotonic()
        await self._log.write_ahead(request)
        if self._state.drops(request) or self._leases.lapsed_since(had_turn_at):
            raise NotSent("its turn was lost while its row was written")
        self._log.announce(request)

    async def _try(self, request: Request, clocks: tuple[Site, ...]) -> Decision:
        """Give the request its turn if it may have it. Nothing else runs between the decision and that."""
        await self._room.acquire()
        try:
            if self._state.drops(request):
                raise Stopped
            decision = self._admission.decide(request, routed=True)
            decision.raise_if_failed()
            if decision.action is Action.SEND:
                self._take_turn(request, clocks, decision)
            return decision
        finally:
            if request not in self._in_flight:
                self._room.release()

    async def _wait_in_line(self, request: Request, clocks: tuple[Site, ...]) -> None:
        site = clocks[0]
        try:
            with waiting_for(self._crawler, site, request):
                if context_of(request).purpose is Purpose.ROBOTS:  # the first in line may itself be waiting for it
                    await self._wait_for_turn(request, clocks)
                    return
                async with self._lines[site]:
                    await self._wait_for_turn(request, clocks)
        finally:
            if not site.waiting:
                self._lines.pop(site, None)

    async def _wait_for_turn(self, request: Request, clocks: tuple[Site, ...]) -> None:
        while True:
            decision = await self._try(request, clocks)
            if decision.action is Action.SEND:
                return
            if decision.action is Action.READ_ROBOTS:  # it has expired while we waited
                await self._robots.read(request, routed=True)
                continue
            changed = asyncio.Event()
            clocks[0].at_next_change(changed.set)
            with suppress(TimeoutError):
                async with asyncio.timeout(min(decision.wait, LONGEST_SLEEP)):
                    await changed.wait()

    def _take_turn(self, request: Request, clocks: tuple[Site, ...], decision: Decision) -> None:
        turn = decision.turn
        destination = decision.destination
        assert turn
        assert destination
        now = self._clock.monotonic()
        exchange = self._log.exchange(request)
        exchange.time = self._clock.wall()
        exchange.source = Source.NETWORK
        exchange.required_gap = turn.gap
        exchange.stated_gap = turn.stated
        exchange.pace_rule = turn.rule
        exchange.server = destination.server
        exchange.agent = self._known.other_token(request)
        last_end = max(clocks[0].last_end, clocks[0].last_reread)
        if last_end > -inf:
            exchange.gap = now - last_end
        context_of(request).transfer = Transfer(now, destination)
        self._in_flight[request] = clocks
        self._servers.send(destination.server, clocks[0])
        self._pacer.send(clocks)

    def process_response(self, request: Request, response: Response) -> Response:
        self._addresses.note(request, response)
        self._end_turn(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._end_turn(request, has_left=not isinstance(exception, NotSent))

    def _end_turn(self, request: Request, has_left: bool = True) -> None:
        clocks = self._in_flight.pop(request, None)
        if not clocks:
            return
        context = context_of(request)
        transfer = context.transfer
        assert transfer
        assert transfer.destination
        transfer.ended = transfer.ended or self._clock.monotonic()
        exchange = self._log.exchange(request)
        exchange.seconds = transfer.ended - transfer.started
        exchange.status = transfer.status
        exchange.size = transfer.size
        if context.watch:
            context.watch.since = transfer.ended
        if has_left:
            self._throttle.follow(request, transfer.status, clocks)
            self._pacer.answered(clocks, transfer.ended, reread=context.is_reread)
        else:
            self._pacer.not_sent_after_all(clocks)
        self._servers.answered(transfer.destination.server, clocks[0], transfer.ended)
        self._room.release()
        clocks[0].changed()
