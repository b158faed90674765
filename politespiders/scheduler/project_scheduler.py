"""Paces what the engine takes from a project's own scheduler, such as scrapy-redis's.

A request that has been taken is only in memory, where a kill loses it. So few are taken ahead of their turn, and
those of a deferred site are given back. The scheduler is then gone through in passes, to reach what lies behind them.
"""

import time

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler, Scheduler

from politespiders import _compat
from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.policy.failures import Failure

_MOST_WAITING = 15  # with one in flight, as many as stock Scrapy takes
_BURST = 50  # given back between two looks at the sockets
_LEAST_REST = 5.0  # between passes that nothing new calls for


def pace_project_scheduler(run: Run) -> None:
    """Unless our own queue picks the requests, or Scrapy's scheduler keeps them in memory anyway."""
    scheduler = run.crawler.engine.scheduler
    if scheduler is None or run.rotas or (type(scheduler) is Scheduler and not run.crawler.settings["JOBDIR"]):
        return
    paced = PacedScheduler(run, scheduler)
    # On the instance, so that the project's code still finds its own class at `engine.scheduler`.
    for name in ("next_request", "has_pending_requests", "close"):
        setattr(scheduler, name, getattr(paced, name))
    run.rotas.append(paced)
    run.has_own_scheduler = True


class PacedScheduler:
    keeps = True

    def __init__(self, run: Run, scheduler: BaseScheduler) -> None:
        self.run = run
        self.out: set[Request] = set()  # taken, and still in the downloader
        self.aside: dict[str, Failure] = {}
        self._scheduler = scheduler
        self._next = scheduler.next_request
        self._has_pending = scheduler.has_pending_requests
        self._close = getattr(scheduler, "close", None)
        self._kept_out: list[Request] = []  # deferred, and a stack would only hand them out again
        self._pass = 0
        self._start_pass()
        connect = run.crawler.signals.connect
        connect(self._scheduled, signals.request_scheduled)
        connect(self._arrived, signals.request_dropped)
        connect(self._wake, signals.request_reached_downloader)
        connect(self._idle, signals.spider_idle)

    def _start_pass(self) -> None:
        self._return_kept_out()
        # Also the priority of what it gives back: below all others, and below that of any earlier pass or run.
        self._pass = min(-int(time.time()), self._pass - 1)
        self._given_back = 0
        self._new = 0  # queued during this pass, and not yet seen again
        self._at_end = False
        self._next_pass = time.monotonic() + _LEAST_REST

    @property
    def _spent(self) -> bool:
        return self.run.pacer.capped and self.run.config.cache == "off"

    def has_pending_requests(self) -> bool:
        return not self._spent and not (self._at_end and not self._new) and self._has_pending()

    def next_request(self) -> Request | None:
        run = self.run
        self.out &= run.crawler.engine.downloader.active
        if not run.is_open or run.stopping or self._spent or len(self.out) - run.pacer.in_flight >= _MOST_WAITING:
            return None
        if self._wants_new_pass():
            self._start_pass()
        started = time.monotonic()
        request = None if self._at_end else self._find()
        if self._given_back or self._kept_out:  # a long queue is gone through less often
            self._next_pass += 20 * (time.monotonic() - started)
        return request

    def _wants_new_pass(self) -> bool:
        if self._at_end and self._new and not self.out:  # it lies behind what we gave back
            return True
        return (self._at_end or bool(self._kept_out)) and time.monotonic() > self._next_pass

    def _find(self) -> Request | None:
        for _ in range(_BURST):
            if (request := self._next()) is None:
                return None
            self._arrived(request)
            seen = self._restore(request)
            if not self._is_deferred(request):
                self.out.add(request)
                return request
            if seen and self._given_back == 1:
                self._given_back = 0
                self._kept_out.append(request)
                continue
            self._give_back(request)
            self._given_back += 1
            if seen:
                self._at_end = True
                return None
        self._wake()
        return None

    def _is_deferred(self, request: Request) -> bool:
        run, robots = self.run, self.run.robots
        if run.needs_no_turn(request):
            return False
        reading = robots.known(request)
        if reading and robots.refusal(request, reading):
            return False
        clocks = run.pacer.clocks(request.url)
        postponed = None if reading else robots.postponed(request)
        hold = (postponed or run.pacer.turn(clocks, robots=not reading)).hold
        before = self.aside.pop(clocks[0].site, None)
        if hold:
            self.aside[clocks[0].site] = hold
            if not before or before.reason != hold.reason:
                run.set_aside(request, hold)
        elif before:
            run.take_up(request.url)
        return bool(hold)

    def _give_back(self, request: Request) -> None:
        request.meta[keys.GIVEN_BACK] = [request.priority, request.dont_filter]
        request.priority = self._pass
        request.dont_filter = True
        self._scheduler.enqueue_request(request)

    def _restore(self, request: Request) -> bool:
        """Returns whether this pass has given it back before."""
        if keys.GIVEN_BACK not in request.meta:
            return False
        seen = request.priority == self._pass
        request.priority, request.dont_filter = request.meta.pop(keys.GIVEN_BACK)
        return seen

    def _return_kept_out(self) -> None:
        while self._kept_out:
            self._give_back(self._kept_out.pop())

    def _scheduled(self, request: Request) -> None:
        request.meta[keys.QUEUED_IN] = self._pass
        self._new += 1
        self._at_end = False

    def _arrived(self, request: Request) -> None:
        if request.meta.pop(keys.QUEUED_IN, None) == self._pass:
            self._new = max(self._new - 1, 0)

    def _wake(self) -> None:
        _compat.wake(self.run.crawler.engine)

    def _idle(self) -> None:
        if self._spent:  # a spider that waits for more work would wait for ever
            self.run.close_spider("finished")

    def close(self, reason: str) -> object:
        self._return_kept_out()
        if hasattr(self._scheduler, "__len__"):
            self.run.tally["queued"] = len(self._scheduler)
        return self._close(reason) if self._close else None
