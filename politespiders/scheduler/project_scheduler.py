"""Paces what the engine takes from a project's own scheduler, such as scrapy-redis's.

A request that has been taken is only in memory, where a kill loses it. So few are taken ahead of their turn, and
those of a site on hold are given back. The scheduler is then gone through in passes, to reach what lies behind them.
"""

from typing import Self

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler, Scheduler
from scrapy.crawler import Crawler

from politespiders import _compat
from politespiders.config import CacheMode, Config
from politespiders.core.backlog import Backlog
from politespiders.core.clock import Clock
from politespiders.core.context import context_of
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.politeness.admission import Action
from politespiders.politeness.holds import Holds
from politespiders.politeness.pacer import Pacer
from politespiders.scheduler.forecast import Forecast

_MOST_WAITING = 15  # with one in flight, as many as stock Scrapy takes
_BURST = 50  # given back between two looks at the sockets
_LEAST_REST = 5.0  # between passes that nothing new calls for

# In a request's meta, as they must pass through the scheduler's storage.
_GIVEN_BACK = "polite_given_back"  # the request's own priority and dont_filter
_QUEUED_IN = "polite_queued_in"  # the pass


def pace_project_scheduler(crawler: Crawler) -> "PacedScheduler | None":
    """Unless our own queue picks the requests, or Scrapy's scheduler keeps them in memory anyway."""
    scheduler = crawler.engine.scheduler
    if scheduler is None or part(crawler, Config).built_in or part(crawler, Backlog).has_queues:
        return None
    if type(scheduler) is Scheduler and not crawler.settings["JOBDIR"]:
        return None
    paced = PacedScheduler.from_crawler(crawler, scheduler)
    # On the instance, so that the project's code still finds its own class at `engine.scheduler`.
    for name in ("next_request", "has_pending_requests", "close"):
        setattr(scheduler, name, getattr(paced, name))
    return paced


class PacedScheduler:
    def __init__(
        self,
        crawler: Crawler,
        scheduler: BaseScheduler,
        uses_cache: bool,
        state: RunState,
        forecast: Forecast,
        pacer: Pacer,
        holds: Holds,
        clock: Clock,
    ) -> None:
        self.left_at_close = 0
        self._crawler = crawler
        self._scheduler = scheduler
        self._uses_cache = uses_cache
        self._state = state
        self._forecast = forecast
        self._pacer = pacer
        self._holds = holds
        self._clock = clock
        self._next = scheduler.next_request
        self._has_pending = scheduler.has_pending_requests
        self._close = getattr(scheduler, "close", None)
        self._taken: set[Request] = set()  # and still in the downloader
        self._kept_out: list[Request] = []  # deferred, and a stack would only hand them out again
        self._pass = 0
        self._start_pass()

    @classmethod
    def from_crawler(cls, crawler: Crawler, scheduler: BaseScheduler) -> Self:
        paced = cls(
            crawler,
            scheduler,
            part(crawler, Config).cache is not CacheMode.OFF,
            part(crawler, RunState),
            part(crawler, Forecast),
            part(crawler, Pacer),
            part(crawler, Holds),
            part(crawler, Clock),
        )
        crawler.signals.connect(paced._scheduled, signals.request_scheduled)
        crawler.signals.connect(paced._arrived, signals.request_dropped)
        crawler.signals.connect(paced._wake, signals.request_reached_downloader)
        crawler.signals.connect(paced._idle, signals.spider_idle)
        return paced

    def _start_pass(self) -> None:
        self._return_kept_out()
        # Also the priority of what it gives back: below all others, and below that of any earlier pass or run.
        self._pass = min(-int(self._clock.system()), self._pass - 1)
        self._given_back = 0
        self._new = 0  # queued during this pass, and not yet seen again
        self._at_end = False
        self._next_pass = self._clock.monotonic() + _LEAST_REST

    @property
    def _can_get_nothing_more(self) -> bool:
        return self._pacer.capped and not self._uses_cache

    def has_pending_requests(self) -> bool:
        if self._can_get_nothing_more or (self._at_end and not self._new):
            return False
        return self._has_pending()

    def next_request(self) -> Request | None:
        self._taken &= self._crawler.engine.downloader.active
        if not self._state.is_running or self._can_get_nothing_more:
            return None
        if len(self._taken) - self._pacer.in_flight >= _MOST_WAITING:
            return None
        if self._wants_new_pass():
            self._start_pass()
        if self._at_end:
            return None
        started = self._clock.monotonic()
        request = self._find()
        if self._given_back or self._kept_out:  # a long queue is gone through less often
            self._next_pass += 20 * (self._clock.monotonic() - started)
        return request

    def _wants_new_pass(self) -> bool:
        if self._at_end and self._new and not self._taken:  # it lies behind what we gave back
            return True
        return (self._at_end or bool(self._kept_out)) and self._clock.monotonic() > self._next_pass

    def _find(self) -> Request | None:
        for _ in range(_BURST):
            request = self._next()
            if request is None:
                return None
            self._arrived(request)
            seen = self._restore(request)
            if not self._is_deferred(request):
                self._taken.add(request)
                context_of(request).can_go_back = True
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
        decision = self._forecast.of(request, behind_others=False)
        if not decision or decision.action is Action.REFUSE:
            return False
        if decision.failure:
            self._holds.put(request, decision.failure)
            return True
        self._holds.lift(request)
        return False

    def _give_back(self, request: Request) -> None:
        request.meta[_GIVEN_BACK] = [request.priority, request.dont_filter]
        request.priority = self._pass
        request.dont_filter = True
        self._scheduler.enqueue_request(request)

    def _restore(self, request: Request) -> bool:
        """Returns whether this pass has given it back before."""
        if _GIVEN_BACK not in request.meta:
            return False
        seen = request.priority == self._pass
        request.priority, request.dont_filter = request.meta.pop(_GIVEN_BACK)
        return seen

    def _return_kept_out(self) -> None:
        while self._kept_out:
            self._give_back(self._kept_out.pop())

    def _scheduled(self, request: Request) -> None:
        request.meta[_QUEUED_IN] = self._pass
        self._new += 1
        self._at_end = False

    def _arrived(self, request: Request) -> None:
        if request.meta.pop(_QUEUED_IN, None) == self._pass:
            self._new = max(self._new - 1, 0)

    def _wake(self) -> None:
        _compat.wake(self._crawler.engine)

    def _idle(self) -> None:
        if self._can_get_nothing_more:  # a spider that waits for more work would wait for ever
            self._state.close_spider("finished")

    def close(self, reason: str) -> object:
        self._return_kept_out()
        if hasattr(self._scheduler, "__len__"):
            self.left_at_close = len(self._scheduler)
        if self._close:
            return self._close(reason)
        return None
