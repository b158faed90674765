"""A job that runs at intervals, and sooner on request."""

import asyncio
from collections.abc import Awaitable, Callable


class Ticker:
    def __init__(self, job: Callable[[], Awaitable[None]], interval: float, fail: Callable[[Exception], None]) -> None:
        self._due = asyncio.Event()
        self._stopping = False
        self._task = asyncio.create_task(self._run(job, interval, fail))

    def hurry(self) -> None:
        self._due.set()

    async def _run(
        self, job: Callable[[], Awaitable[None]], interval: float, fail: Callable[[Exception], None]
    ) -> None:
        loop = asyncio.get_running_loop()
        while True:
            timer = loop.call_later(interval, self._due.set)
            await self._due.wait()
            self._due.clear()
            timer.cancel()
            if self._stopping:
                return
            try:
                await job()
            except Exception as error:
                fail(error)
                return

    async def stop(self) -> None:
        """Lets a job that is under way finish."""
        self._stopping = True
        self._due.set()
        await self._task
