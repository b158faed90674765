"""A job that runs at intervals, and sooner on request."""

import asyncio
from collections.abc import Awaitable, Callable

from politespiders.core.clock import Clock


class Ticker:
    def __init__(
        self, job: Callable[[], Awaitable[None]], interval: float, clock: Clock, on_error: Callable[[Exception], None]
    ) -> None:
        """An error in the job ends the ticker."""
        self._job = job
        self._interval = interval
        self._clock = clock
        self._on_error = on_error
        self._due = asyncio.Event()
        self._stopping = False
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._task = asyncio.create_task(self._run())

    def hurry(self) -> None:
        self._due.set()

    async def stop(self) -> None:
        """Lets a job that is under way finish."""
        self._stopping = True
        self._due.set()
        if self._task:
            await self._task

    async def _run(self) -> None:
        while True:
            timer = self._clock.call_later(self._interval, self._due.set)
            await self._due.wait()
            self._due.clear()
            timer.cancel()
            if self._stopping:
                return
            try:
                await self._job()
            except Exception as error:
                self._on_error(error)
                return
