"""Long-lived processes, started when there is work that waits."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar, cast

from politespiders.processes.messages import Job
from politespiders.processes.process import Limits, Overrun, Process, TooSlow

T = TypeVar("T")


class PoolClosed(Exception):
    """It says nothing of the job."""


class ProcessPool:
    def __init__(self, size: int) -> None:
        self.size = size
        self.processes: set[Process] = set()
        self._idle: list[Process] = []
        self._waiters: deque[asyncio.Future[Process]] = deque()
        self._starting: asyncio.Task[None] | None = None
        self._endings: set[asyncio.Task[None]] = set()
        self._closed = False

    @property
    def waiting(self) -> int:
        """Jobs that have no process yet."""
        return len(self._waiters)

    async def run(self, work: Callable[[], T], limits: Limits, setup: Callable[[], None] | None = None) -> T:
        """`work` is a module's function, or a `partial` of one. `setup` runs once in each process, without limits.

        Raises what they raise, Overrun, PoolClosed, or OSError if no process can be started.
        """
        process = await self._take()
        had_worked = process.has_worked
        try:
            return await self._run_in(process, work, limits, setup)
        except Overrun as overrun:
            if isinstance(overrun, TooSlow) or not had_worked:
                raise
        # An earlier job may have used up its memory, or it may have died while idle.
        return await self._run_in(await self._take(urgent=True), work, limits, setup)

    async def _run_in(
        self, process: Process, work: Callable[[], T], limits: Limits, setup: Callable[[], None] | None
    ) -> T:
        try:
            if setup and not process.is_set_up:
                await process.run(Job(setup, is_setup=True), 0)
                process.is_set_up = True
            result = await process.run(Job(work, limits.cpu_seconds, limits.memory), limits.seconds)
        except (Overrun, asyncio.CancelledError):
            self._end(process)
            self._grow()
            self._require_open()
            raise
        except Exception:
            self._give_back(process)
            raise
        self._give_back(process)
        return cast(T, result)

    async def _take(self, *, urgent: bool = False) -> Process:
        self._require_open()
        while self._idle:
            process = self._idle.pop()
            if not urgent or process.popen.poll() is None:
                return process
            self._end(process)
        waiter: asyncio.Future[Process] = asyncio.get_running_loop().create_future()
        if urgent:
            self._waiters.appendleft(waiter)
        else:
            self._waiters.append(waiter)
        self._grow()
        return await waiter

    def _give_back(self, process: Process) -> None:
        while self._waiters:
            waiter = self._waiters.popleft()
            if not waiter.done():
                waiter.set_result(process)
                return
        self._idle.append(process)

    def _grow(self) -> None:
        """One at a time, so that a short burst does not start a process for every core."""
        if self._waiters and not self._starting and len(self.processes) < self.size:
            self._starting = asyncio.create_task(self._start_one())

    async def _start_one(self) -> None:
        process = None
        try:
            self._require_open()
            process = Process()
            self.processes.add(process)
            await process.start()
            self._give_back(process)
        except (OSError, PoolClosed) as error:
            if process:
                self._end(process)
            self._turn_away(error)
        self._starting = None
        self._grow()

    def _end(self, process: Process, *, gently: bool = False) -> None:
        if process in self.processes:
            self.processes.remove(process)
            ending = asyncio.create_task(process.end(gently=gently))
            self._endings.add(ending)
            ending.add_done_callback(self._endings.discard)

    def _turn_away(self, error: Exception) -> None:
        while self._waiters:
            waiter = self._waiters.popleft()
            if not waiter.done():
                waiter.set_exception(error)

    def _require_open(self) -> None:
        if self._closed:
            raise PoolClosed

    async def close(self) -> None:
        """Jobs that are under way, or come later, raise PoolClosed."""
        self._closed = True
        self._turn_away(PoolClosed())
        for process in list(self.processes):
            process_is_idle = process in self._idle
            if process_is_idle and process.is_set_up:
                self._end(process, gently=True)
            else:
                process.kill()
        if self._starting:
            await asyncio.wait([self._starting])
        for process in list(self.processes):
            self._end(process)
        endings: list[asyncio.Task[Any]] = list(self._endings)
        if endings:
            await asyncio.wait(endings)
