"""Bounds the memory of large answers, from their arrival until their results are committed.

One that finds no room waits in the cache, or in a temporary file with its connection closed.
"""

import asyncio
from collections import deque
from typing import NamedTuple, Self

from scrapy.crawler import Crawler

from politespiders import signals
from politespiders.config import Config
from politespiders.core.parts import part
from politespiders.core.readers import process_count
from politespiders.exceptions import Stopped
from politespiders.store.rows import Task

LARGE = 1 << 19  # bytes. Smaller answers are bounded by their number
_ROOM_FOR_EACH_PROCESS = 12_000_000


class _Waiter(NamedTuple):
    task: Task
    size: int
    turn: asyncio.Future[None]


class LargeAnswers:
    def __init__(self, room: int) -> None:
        """The last one to be let in may go past `room`."""
        self._room = room
        self._sizes: dict[int, int] = {}  # by task
        self._total = 0
        self._waiters: deque[_Waiter] = deque()
        self._stopping = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        answers = cls(_ROOM_FOR_EACH_PROCESS * process_count(part(crawler, Config), crawler.settings))
        crawler.signals.connect(answers.run_stopping, signals.run_stopping)
        return answers

    @property
    def is_overfull(self) -> bool:
        """As through another download handler or cache storage, whose answers do not wait."""
        return self._total > 2 * self._room + max(self._sizes.values(), default=0)

    def __contains__(self, task: Task) -> bool:
        return task.id in self._sizes

    async def wait_for_room(self, task: Task, size: int) -> None:
        if size <= LARGE:
            return
        self.release(task)  # of an earlier try
        if self._total < self._room:
            self.count(task, size)
            return
        if self._stopping:
            raise Stopped
        waiter = _Waiter(task, size, asyncio.get_running_loop().create_future())
        self._waiters.append(waiter)
        await waiter.turn

    def count(self, task: Task, size: int) -> None:
        if size > LARGE:
            self._total += size - self._sizes.get(task.id, 0)
            self._sizes[task.id] = size

    def release(self, task: Task) -> None:
        self._total -= self._sizes.pop(task.id, 0)
        while self._waiters and self._total < self._room:
            waiter = self._waiters.popleft()
            if not waiter.turn.done():
                self.count(waiter.task, waiter.size)
                waiter.turn.set_result(None)

    def run_stopping(self) -> None:
        self._stopping = True
        while self._waiters:
            waiter = self._waiters.popleft()
            if not waiter.turn.done():
                waiter.turn.set_exception(Stopped())
