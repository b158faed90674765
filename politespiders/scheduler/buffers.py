"""Each site's next few URLs. The rest wait in the database."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice

from scrapy import Request

from politespiders.core.context import context_of
from politespiders.store.rows import Task

_MOST_AHEAD = 256


@dataclass(slots=True, eq=False)
class _Buffer:
    requests: deque[Request] = field(default_factory=deque)  # built already: the next one, and retries
    tasks: deque[Task] = field(default_factory=deque)
    unsettled: set[int] = field(default_factory=set)  # tasks that have been built, and are still queued in the database
    may_have_more: bool = True  # in the database
    read_ahead: int = 2  # grows with the site's speed


class Buffers:
    """Only `refill_size` and `would_prefer` may be called from the database's thread."""

    def __init__(self, build: Callable[[Task], Request]) -> None:
        self._build = build
        self._buffers: dict[str, _Buffer] = {}
        self._wanting: dict[str, None] = {}  # sites that wait for a refill, in order

    def __contains__(self, site: str) -> bool:
        return site in self._buffers

    @property
    def wanting(self) -> int:
        """How many sites wait for a refill."""
        return len(self._wanting)

    def first_wanting(self, most: int) -> list[str]:
        return list(islice(self._wanting, most))

    def stop_wanting(self, sites: Iterable[str]) -> None:
        for site in sites:
            self._wanting.pop(site, None)

    def expect(self, site: str) -> None:
        """The database may have more for this site than its buffer does."""
        self._buffer(site).may_have_more = True

    def _buffer(self, site: str) -> _Buffer:
        if site not in self._buffers:
            self._buffers[site] = _Buffer()
        return self._buffers[site]

    def peek(self, site: str) -> Request | None:
        """If the buffer has run out, it asks for a refill."""
        buffer = self._buffers[site]
        if not buffer.requests and buffer.tasks:
            task = buffer.tasks.popleft()
            buffer.unsettled.add(task.id)
            buffer.requests.append(self._build(task))
        if buffer.requests:
            return buffer.requests[0]
        if buffer.may_have_more and site not in self._wanting:
            buffer.read_ahead = min(buffer.read_ahead * 2, _MOST_AHEAD)
            self._wanting[site] = None
        return None

    def take(self, site: str) -> Request:
        return self._buffers[site].requests.popleft()

    def put_first(self, site: str, request: Request) -> None:
        self._buffer(site).requests.appendleft(request)

    def refill_size(self, site: str) -> int:
        buffer = self._buffers[site]
        return buffer.read_ahead + len(buffer.unsettled)

    def would_prefer(self, site: str, rank: int) -> bool:
        """Whether a new URL of this rank belongs among those read ahead."""
        try:
            return rank < self._buffers[site].tasks[-1].rank
        except IndexError:  # empty, perhaps only since a moment ago
            return True

    def refill(self, site: str, tasks: list[Task], may_have_more: bool) -> None:
        buffer = self._buffers[site]
        buffer.tasks = deque(task for task in tasks if task.id not in buffer.unsettled)
        buffer.may_have_more = may_have_more
        self._wanting.pop(site, None)

    def settle(self, task: Task) -> None:
        self._buffers[task.site].unsettled.discard(task.id)

    def unsettled(self, site: str) -> int:
        return len(self._buffer(site).unsettled)

    def is_exhausted(self, site: str) -> bool:
        buffer = self._buffers[site]
        return not (buffer.tasks or buffer.requests or buffer.may_have_more)

    def clear(self, site: str) -> None:
        """Forget what was read ahead. Requests that came from no task have nowhere else to wait."""
        buffer = self._buffer(site)
        others: deque[Request] = deque()
        for request in buffer.requests:
            task = context_of(request).task
            if task:
                buffer.unsettled.discard(task.id)
            else:
                others.append(request)
        buffer.requests = others
        buffer.tasks.clear()
        buffer.may_have_more = False
