"""Picks the next site whose turn has come. A slow site therefore never holds up a fast one."""

from functools import partial
from math import inf
from typing import Protocol, Self

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders import _compat
from politespiders.core.clock import Clock, Timer
from politespiders.core.context import context_of
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.exceptions import Failed, Stopped
from politespiders.policy.pace import LONGEST_SLEEP
from politespiders.politeness.admission import Action, Decision
from politespiders.politeness.holds import Holds
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.robots import ReadTask, Robots
from politespiders.politeness.robots_download import PATIENCE
from politespiders.scheduler.forecast import Forecast
from politespiders.scheduler.handed_out import HandedOut
from politespiders.scheduler.site_heap import SiteHeap

_BURST = 3  # between two looks at the sockets; more would keep answers waiting, and so lengthen each gap
_MOST_LOOK_UPS = 32


class SiteQueues(Protocol):
    """Waiting requests, in one queue for each site."""

    def peek(self, site: str) -> Request | None:
        """None if the site has nothing now. Its owner adds it again when it has."""

    def take(self, site: str) -> Request:
        """The request that `peek` has just shown."""


class DueSites:
    def __init__(
        self,
        crawler: Crawler,
        queues: SiteQueues,
        keeps: bool,
        state: RunState,
        forecast: Forecast,
        robots: Robots,
        pacer: Pacer,
        holds: Holds,
        clock: Clock,
    ) -> None:
        """With `keeps`, the requests of a site on hold stay in their queue for a later run.

        Without, they are handed out for the middlewares to turn back, so that their errbacks hear of it.
        """
        self.active: set[str] = set()  # sites that this run still expects to serve
        self.on_hold: set[str] = set()
        self.handed_out = HandedOut()
        self._crawler = crawler
        self._queues = queues
        self._keeps = keeps
        self._state = state
        self._forecast = forecast
        self._robots = robots
        self._pacer = pacer
        self._holds = holds
        self._clock = clock
        self._heap = SiteHeap()
        self._awaiting_robots: dict[str, Request] = {}  # by site
        self._burst = 0
        self._knows_of_cap = False
        self._watching = False
        self._alarm: Timer | None = None
        self._alarm_at = inf

    @classmethod
    def from_crawler(cls, crawler: Crawler, queues: SiteQueues, *, keeps: bool) -> Self:
        return cls(
            crawler,
            queues,
            keeps,
            part(crawler, RunState),
            part(crawler, Forecast),
            part(crawler, Robots),
            part(crawler, Pacer),
            part(crawler, Holds),
            part(crawler, Clock),
        )

    def add(self, site: str) -> None:
        """The site has something to hand out."""
        if site not in self.active and site not in self.on_hold:
            self.active.add(site)
            self._look_again(site)

    def next_request(self) -> Request | None:
        """If there is none now, the engine is woken when there may be."""
        if not self._state.is_running:
            return None
        self.handed_out.keep_only(self._crawler.engine.downloader.active)
        if self._pacer.capped and not self._knows_of_cap:  # nothing is worth waiting for any more
            self._knows_of_cap = True
            for site in self.active:
                self._heap.push(site, -inf)
        now = self._clock.monotonic()
        request = self._pick(now)
        if request:
            self._burst += 1
            return request
        self._burst = 0
        if now < self._heap.next_due < self._alarm_at:
            self._set_alarm(self._heap.next_due, now)
        return None

    def _pick(self, now: float) -> Request | None:
        while self._heap.next_due <= now and self._robots.looking_up < _MOST_LOOK_UPS:
            if self._burst >= _BURST:
                self.wake_engine()
                return None
            site = self._heap.pop_due(now)
            if site is None:
                return None
            request = self._serve(site, now)
            if request:
                return request
        return None

    def _serve(self, site: str, now: float) -> Request | None:
        request = self._queues.peek(site)
        if request is None:
            self.active.discard(site)
            self.on_hold.discard(site)
            return None
        decision = self._forecast.of(request, behind_others=True)
        if not decision or (decision.action is Action.DEFER and not self._keeps):
            return self._hand_out(site, now, needs_turn=False)
        if decision.action is Action.DEFER:
            self._put_on_hold(site, request, decision, now)
            return None
        self._lift_hold(site, request)
        if decision.action is Action.READ_ROBOTS:
            return self._read_robots(site, request, now)
        if decision.action is Action.WAIT:
            self._wait(site, request, decision.wait, now)
            return None
        return self._hand_out(site, now, needs_turn=decision.action is Action.SEND)

    def _hand_out(self, site: str, now: float, *, needs_turn: bool) -> Request:
        request = self._queues.take(site)
        context_of(request).can_go_back = self._keeps
        if needs_turn:
            self.handed_out.add(request, self._pacer.site(request.url))
            self._watch()
        else:
            self.handed_out.add(request, None)
        self._heap.push(site, now)
        return request

    def _wait(self, site: str, request: Request, seconds: float, now: float) -> None:
        if seconds < inf:
            seconds = min(seconds, LONGEST_SLEEP)
            self._heap.push(site, now + seconds, seconds)
        else:
            self._pacer.site(request.url).at_next_change(partial(self._look_again, site))

    def _put_on_hold(self, site: str, request: Request, decision: Decision, now: float) -> None:
        """If the site's time comes while others are crawled, it goes on."""
        assert decision.failure
        self.active.discard(site)
        self.on_hold.add(site)
        self._holds.put(request, decision.failure)
        if decision.wait < inf:
            self._wait(site, request, decision.wait, now)

    def _lift_hold(self, site: str, request: Request) -> None:
        self._holds.lift(request)
        if site in self.on_hold:
            self.on_hold.remove(site)
            self.active.add(site)

    def _read_robots(self, site: str, request: Request, now: float) -> Request | None:
        if not self._robots.waits_for_page(request):
            self._burst += 1
            self._awaiting_robots[site] = request
            self._watch()
            self._robots.start_reading(request).add_done_callback(partial(self._robots_read, site))
            return None
        if self._pacer.site(request.url).promised:  # another is on its way to fetch it
            self._wait(site, request, inf, now)
            return None
        return self._hand_out(site, now, needs_turn=True)

    def _robots_read(self, site: str, task: ReadTask) -> None:
        self._awaiting_robots.pop(site, None)
        if task.cancelled():
            return
        error = task.result()
        if error and not isinstance(error, Failed | Stopped):
            self._state.fail(error)
        self._look_again(site)

    def _look_again(self, site: str) -> None:
        if site in self.active or site in self.on_hold:
            self._heap.push(site, self._clock.monotonic())
            self.wake_engine()

    def wake_engine(self) -> None:
        _compat.wake(self._crawler.engine)

    def _set_alarm(self, at: float, now: float) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm_at = at
        self._alarm = self._clock.call_later(max(at - now, 0.001), self._ring)

    def _ring(self) -> None:
        self._alarm_at = inf
        self.wake_engine()

    def _watch(self) -> None:
        if not self._watching:
            self._watching = True
            self._clock.call_later(PATIENCE, self._pass_what_is_held_up)

    def _pass_what_is_held_up(self) -> None:
        """A middleware may hold a request, or robots.txt, until it has the answer to a login that is still queued."""
        self._watching = False
        if self._state.stopping:
            return
        self.handed_out.pass_held_up()
        if _compat.has_project_middlewares(self._crawler):
            self._pass_held_up_robots()
        if self.handed_out or self._awaiting_robots:
            self._watch()

    def _pass_held_up_robots(self) -> None:
        for site, request in list(self._awaiting_robots.items()):
            self._robots.withdraw_if_held_up(request)
            if self._robots.waits_for_page(request):
                del self._awaiting_robots[site]
                self._look_again(site)
