"""Promises 3 and 4: the last middleware holds each request until its site is due. Only it moves a site's clock."""

import asyncio
import time
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from math import inf

from scrapy import Request
from scrapy.http import Response

from politespiders import _compat
from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.exceptions import Failed, Stopped
from politespiders.middlewares.base import RunMiddleware
from politespiders.policy.failures import Failure
from politespiders.policy.pace import Turn
from politespiders.policy.urls import needs_no_network
from politespiders.politeness.leases import Site

_LONGEST_SLEEP = 30.0


class GateMiddleware(RunMiddleware):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        # No more than there are connections for, so that nothing waits after the gate.
        self._room = asyncio.Semaphore(min(run.config.concurrency or 1 << 30, run.most_connections or 1 << 30))
        self._lines: defaultdict[Site, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._passed: dict[Request, tuple[Site, ...]] = {}

    async def process_request(self, request: Request) -> None:
        if needs_no_network(request.url):
            return
        if self.run.config.cache == "only":
            raise Failed(Failure("cache_miss"))
        clocks = self.run.pacer.clocks(request.url)
        if clocks[0].waiting or self._room.locked() or (await self._try(request, clocks)).wait:
            await self._wait(request, clocks)

    async def _try(self, request: Request, clocks: tuple[Site, ...]) -> Turn:
        """Let the request pass if it may. Nothing else runs between the last check and its passing."""
        await self._room.acquire()
        try:
            if self.run.drops(request):
                raise Stopped
            robots = request.meta.get(keys.PURPOSE) == "robots"
            turn = self.run.pacer.turn(clocks, robots=robots)
            if turn.hold:
                raise Failed(turn.hold, turn.wait)
            if not turn.wait and not robots and not self.run.robots.known(request):
                turn = Turn(0.001, "robots")  # it expired while we waited
        except BaseException:
            self._room.release()
            raise
        if turn.wait:
            self._room.release()
        else:
            self._pass(request, clocks, turn)
        return turn

    async def _wait(self, request: Request, clocks: tuple[Site, ...]) -> None:
        site = clocks[0]
        site.waiting += 1
        try:
            async with AsyncExitStack() as stack:
                stack.enter_context(_compat.extra_room(self.run.crawler.engine))
                # The first in line may itself be waiting for a robots.txt.
                if request.meta.get(keys.PURPOSE) != "robots":
                    await stack.enter_async_context(self._lines[site])
                while True:
                    await self.run.robots.permit(request)
                    if not (wait := (await self._try(request, clocks)).wait):
                        return
                    changed = asyncio.Event()
                    site.watchers.append(changed.set)
                    with suppress(TimeoutError):
                        async with asyncio.timeout(min(wait, _LONGEST_SLEEP)):
                            await changed.wait()
        finally:
            site.waiting -= 1
            if not site.waiting:
                self._lines.pop(site, None)
                site.changed()

    def _pass(self, request: Request, clocks: tuple[Site, ...], turn: Turn) -> None:
        run, site, exchange = self.run, clocks[0], self.run.exchange(request)
        exchange.time, exchange.started, exchange.source = run.pacer.wall(), time.monotonic(), "network"
        if (last_end := max(site.last_end, site.last_reread)) > -inf:
            exchange.gap = exchange.started - last_end
        exchange.required_gap, exchange.stated_gap, exchange.pace_rule = turn.gap, turn.stated, turn.rule
        self._passed[request] = clocks
        run.journal.open.add(exchange)
        run.pacer.send(clocks)

    def process_response(self, request: Request, response: Response) -> Response:
        self.run.addresses.note(request, response)
        self._answered(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._answered(request)

    def _answered(self, request: Request) -> None:
        clocks = self._passed.pop(request, None)
        if not clocks:
            return
        exchange = self.run.exchange(request)
        exchange.ended = exchange.ended or time.monotonic()
        exchange.seconds = exchange.ended - exchange.started
        # Scrapy's AutoThrottle keeps its delay on the slot. We apply it here, so that nothing waits after the gate.
        downloader, name = self.run.crawler.engine.downloader, request.meta.get("download_slot", "")
        if slot := downloader.slots.get(name):
            # It would also shorten a delay that the user has set in DOWNLOAD_SLOTS.
            slot.delay = max(slot.delay, downloader.per_slot_settings.get(name, {}).get("delay", 0))
            for clock in clocks:
                clock.throttle = slot.delay
        self.run.pacer.answered(clocks, exchange.ended, reread=bool(request.meta.get(keys.REREAD)))
        self._room.release()
        clocks[0].changed()
