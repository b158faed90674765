"""Picks the next site whose turn has come. A slow site therefore never holds up a fast one."""

import asyncio
import time
from functools import partial
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Protocol

from scrapy import Request

from politespiders import _compat
from politespiders.core.state import Run
from politespiders.exceptions import Failed, Stopped
from politespiders.policy.failures import Failure
from politespiders.policy.pace import Turn
from politespiders.politeness.leases import Site
from politespiders.politeness.robots_download import PATIENCE

_BURST = 12  # between two looks at the sockets; more would make servers seem slow to AutoThrottle
_MOST_LOOK_UPS = 32
_LONGEST_SLEEP = 30.0  # the time of day moves on while a laptop sleeps, and our timers do not


class Lanes(Protocol):
    """Waiting requests, in one lane for each site."""

    def peek(self, lane: str) -> Request | None:
        """None if the lane has nothing now. It is added to the rota again when it has."""

    def take(self, lane: str) -> Request: ...


class Rota:
    def __init__(self, run: Run, lanes: Lanes, keeps: bool) -> None:
        """With `keeps`, the requests of a site that is set aside stay in their lane for a later run.

        Without, they are handed out for the gate to turn back, so that their errbacks hear of it.
        """
        self.run = run
        self.keeps = keeps
        self.active: set[str] = set()  # lanes that this run still expects to serve
        self.aside: dict[str, Failure] = {}
        self.out: dict[Request, Site | None] = {}  # handed out, and still in the downloader
        self._lanes = lanes
        self._heap: list[tuple[float, int, str]] = []
        self._due: dict[str, float] = {}  # which of a lane's entries in the heap counts
        self._order = count()
        self._reading: dict[str, Request] = {}  # lanes that wait for this request's robots.txt
        self._long_out: set[Request] = set()  # since before the last look for what is held up
        self._watching = False
        self._burst = 0
        self._capped = False
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = inf
        run.rotas.append(self)
        run.robots.on_looked_up.append(self.wake)

    def add(self, lane: str) -> None:
        """The lane has something to hand out."""
        if lane not in self.active and lane not in self.aside:
            self.active.add(lane)
            self._look_again(lane)

    def wake(self) -> None:
        _compat.wake(self.run.crawler.engine)

    def _look_again(self, lane: str) -> None:
        if lane in self.active or lane in self.aside:
            self._push(lane, time.monotonic())
            self.wake()

    def _push(self, lane: str, due: float) -> None:
        if due < self._due.get(lane, inf):
            self._due[lane] = due
            heappush(self._heap, (due, next(self._order), lane))

    def next(self) -> Request | None:
        if not self.run.is_open or self.run.stopping:
            return None
        self._collect()
        if self.run.pacer.capped and not self._capped:  # nothing is worth waiting for any more
            self._capped = True
            for lane in self.active:
                self._push(lane, 0.0)
        heap, now = self._heap, time.monotonic()
        while heap and heap[0][0] <= now and self.run.robots.looking_up < _MOST_LOOK_UPS:
            if self._burst >= _BURST:
                self.wake()
                break
            due, _, lane = heappop(heap)
            if self._due.get(lane) == due:
                del self._due[lane]
                if request := self._serve(lane, now):
                    self._burst += 1
                    return request
        self._burst = 0
        if heap and now < heap[0][0] < self._timer_at:
            self._set_timer(heap[0][0], now)
        return None

    def _collect(self) -> None:
        """Every path through the middlewares ends in leaving the downloader, and no hook sees them all."""
        for request in self.out.keys() - self.run.crawler.engine.downloader.active:
            self._release(request)
            del self.out[request]

    def _release(self, request: Request) -> None:
        if site := self.out[request]:
            self.out[request] = None
            site.promised -= 1
            site.changed()

    def _watch(self) -> None:
        if not self._watching:
            self._watching = True
            asyncio.get_running_loop().call_later(PATIENCE, self._pass_what_is_held_up)

    def _pass_what_is_held_up(self) -> None:
        """A middleware may hold a request, or robots.txt, until it has the answer to a login that is still queued."""
        self._watching = False
        if self.run.stopping:
            return
        for request in self._long_out & self.out.keys():
            if not self.run.has_exchange(request):  # else it has passed the gate
                self._release(request)
        self._long_out = set(self.out)
        for lane, request in list(self._reading.items()):
            self.run.robots.give_up_if_held(request)
            if self.run.robots.waits_for_page(request):
                del self._reading[lane]
                self._look_again(lane)
        if self.out or self._reading:
            self._watch()

    def _set_timer(self, at: float, now: float) -> None:
        def ring() -> None:
            self._timer_at = inf
            self.wake()

        if self._timer:
            self._timer.cancel()
        self._timer_at = at
        self._timer = asyncio.get_running_loop().call_later(max(at - now, 0.001), ring)

    def _serve(self, lane: str, now: float) -> Request | None:
        run, robots = self.run, self.run.robots
        request = self._lanes.peek(lane)
        if request is None:
            self.active.discard(lane)
            self.aside.pop(lane, None)
            return None
        if run.needs_no_turn(request):
            return self._hand_out(lane, None, now)
        clocks = run.pacer.clocks(request.url)
        site = clocks[0]
        if reading := robots.known(request):
            if robots.refusal(request, reading):
                self._take_up(lane, request)
                return self._hand_out(lane, None, now)
            turn = run.pacer.turn(clocks, promised=site.promised + site.waiting)
        elif postponed := robots.postponed(request):
            turn = postponed
        elif robots.waits_for_page(request):
            turn = Turn(inf if site.promised else 0.0, "robots")
        else:
            self._take_up(lane, request)
            self._burst += 1
            self._reading[lane] = request
            self._watch()
            robots.start_reading(request).add_done_callback(partial(self._robots_read, lane))
            return None
        wait, hold = turn.wait, turn.hold
        if hold and not self.keeps:
            return self._hand_out(lane, None, now)
        if hold:
            self._set_aside(lane, request, hold)
        else:
            self._take_up(lane, request)
        if not wait:
            return self._hand_out(lane, site, now)
        if wait < inf:
            self._push(lane, now + min(wait, _LONGEST_SLEEP))
        elif not hold:
            site.watchers.append(partial(self._look_again, lane))
        return None

    def _hand_out(self, lane: str, site: Site | None, now: float) -> Request:
        request = self._lanes.take(lane)
        self.out[request] = site
        if site:
            site.promised += 1
            self._watch()
        self._push(lane, now)
        return request

    def _robots_read(self, lane: str, task: "asyncio.Task[Exception | None]") -> None:
        self._reading.pop(lane, None)
        error = None if task.cancelled() else task.result()
        if error and not isinstance(error, Failed | Stopped):
            self.run.fail(error)
        self._look_again(lane)

    def _set_aside(self, lane: str, request: Request, hold: Failure) -> None:
        """If the site's time comes while others are crawled, it goes on."""
        before = self.aside.get(lane)
        self.active.discard(lane)
        self.aside[lane] = hold
        if not before or before.reason != hold.reason:
            self.run.set_aside(request, hold)

    def _take_up(self, lane: str, request: Request) -> None:
        if lane in self.aside:
            del self.aside[lane]
            self.active.add(lane)
            self.run.take_up(request.url)
