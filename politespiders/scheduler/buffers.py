"""Each site's next few URLs. The rest wait in the database."""

from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from scrapy import Request

from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.scheduler.due_sites import Rota
from politespiders.store.queue import Task

_MOST_AHEAD = 256


@dataclass(slots=True, eq=False)
class Lane:
    ready: deque[Request] = field(default_factory=deque)  # built already: the head, and retries
    tasks: deque[Task] = field(default_factory=deque)
    taken: set[int] = field(default_factory=set)  # built, and not yet settled in the database
    more: bool = True  # whether the database may hold others
    ahead: int = 2  # how many to read ahead; grows with the site's speed

    @property
    def dry(self) -> bool:
        return not (self.tasks or self.ready or self.more)

    def would_prefer(self, rank: int) -> bool:
        """Whether a new URL of this rank belongs among those read ahead."""
        try:
            return rank < self.tasks[-1].rank
        except IndexError:  # empty, perhaps only since a moment ago: this may run in a thread
            return True

    def clear(self) -> None:
        """Forget what was read ahead. Requests that came from no task have nowhere else to wait."""
        self.taken.difference_update(request.meta[keys.TASK].id for request in self.ready if keys.TASK in request.meta)
        self.ready = deque(request for request in self.ready if keys.TASK not in request.meta)
        self.tasks.clear()
        self.more = False


class Lanes(dict[str, Lane]):
    """The lanes by site, and the rota that serves them."""

    request_for: Callable[[Task], Request]  # both from when the frontier has started
    owns: Callable[[str], bool]

    def __init__(self, run: Run) -> None:
        self._run = run
        # With the cache on, a site that is set aside may still have hits, so all its URLs are tried.
        self.rota = Rota(run, self, keeps=run.config.cache == "off")
        self.hungry: dict[str, None] = {}  # lanes that wait for a refill, in order
        self._unopened: OrderedDict[str, None] = OrderedDict()

    @property
    def busy(self) -> bool:
        return bool(self.rota.active or self.hungry or self._unopened)

    def next(self) -> Request | None:
        while self._unopened and self._has_room():
            self.rota.add(self._unopened.popitem(last=False)[0])
        return self.rota.next()

    def _has_room(self) -> bool:
        """Under a cap, sites come in few at a time, or a test run would spend it all on robots.txt files."""
        cap = self._run.config.cap
        return cap is None or self._run.pacer.capped or 2 * (len(self.rota.active) + len(self.hungry)) < cap

    def expect(self, site: str) -> None:
        """The database may hold more for this site than its lane does."""
        if site not in self:
            self[site] = Lane()
            self._unopened[site] = None
        self[site].more = True
        self._serve(site)

    def refill(self, site: str, tasks: list[Task], more: bool) -> None:
        lane = self[site]
        lane.tasks, lane.more = deque(task for task in tasks if task.id not in lane.taken), more
        self.hungry.pop(site, None)
        if not lane.dry:
            self._serve(site)

    def _serve(self, site: str) -> None:
        if site not in self._unopened:
            self.rota.add(site)

    def put_first(self, site: str, request: Request) -> None:
        self.setdefault(site, Lane()).ready.appendleft(request)
        self.rota.add(site)

    def peek(self, lane: str) -> Request | None:
        waiting = self[lane]
        if not self.owns(lane):
            waiting.clear()
        if not waiting.ready and waiting.tasks:
            task = waiting.tasks.popleft()
            waiting.taken.add(task.id)
            waiting.ready.append(self.request_for(task))
        if waiting.ready:
            return waiting.ready[0]
        if waiting.more and lane not in self.hungry:
            waiting.ahead = min(waiting.ahead * 2, _MOST_AHEAD)
            self.hungry[lane] = None
            self._run.journal.hurry()
        return None

    def take(self, lane: str) -> Request:
        return self[lane].ready.popleft()
