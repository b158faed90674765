"""Long-lived processes, started one by one while work waits for them."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import TypeVar, cast

from politespiders.processes.messages import Job
from politespiders.processes.process import Limits, Overrun, Process, TooSlow

T = TypeVar("T")
_TRIAL = 0.05  # seconds for which the processes are watched before another is started
_FULLY_USED = 0.7


class PoolClosed(Exception):
    """It says nothing of the job."""


class ProcessPool:
    def __init__(self, size: int) -> None:
        self.size = size
        self.processes: set[Process] = set()
        self._idle: list[Process] = []
        self._waiters: deque[asyncio.Future[Process]] = deque()
        self._growing: asyncio.Task[None] | None = None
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
        if not self._growing and self._could_use_more:
            self._growing = asyncio.create_task(self._grow_while_busy())

    @property
    def _could_use_more(self) -> bool:
        return bool(self._waiters) and len(self.processes) < self.size

    async def _grow_while_busy(self) -> None:
        while self._could_use_more:
            if not self.processes or (await self._are_fully_used() and self._could_use_more):
                await self._start_one()
        self._growing = None

    async def _are_fully_used(self) -> bool:
        """Jobs also wait because the event loop is busy. Then another process would only cost."""
        for process in self.processes:
            process.take_busy_seconds()
        started = time.monotonic()
        await asyncio.sleep(_TRIAL)
        enough = _FULLY_USED * (time.monotonic() - started)
        busy = [process.take_busy_seconds() for process in self.processes]
        return all(seconds is None or seconds > enough for seconds in busy)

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
            if process in self._idle and process.is_set_up:
                self._end(process, gently=True)
            else:
                process.kill()
        if self._growing:
            await asyncio.wait([self._growing])
        for process in list(self.processes):
            self._end(process)
        if self._endings:
            await asyncio.wait(self._endings)
