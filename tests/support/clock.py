"""A clock that moves only when a test says so."""

import asyncio
from dataclasses import dataclass, field
from functools import wraps

from politespiders.core.clock import Clock


def in_loop(test):
    """Runs a coroutine as a test."""

    @wraps(test)
    def run(*args, **options):
        asyncio.run(test(*args, **options))

    return run


async def settle():
    """Let everything run that needs no time to pass."""
    for _ in range(30):
        await asyncio.sleep(0)


@dataclass(order=True)
class _Timer:
    at: float
    callback: object = field(compare=False)

    def cancel(self):
        self.callback = lambda: None


class FakeClock(Clock):
    def __init__(self):
        super().__init__()
        self.now = 1000.0
        self.system_ahead = 1_800_000_000.0
        self._timers = []

    def monotonic(self):
        return self.now

    def system(self):
        return self.now + self.system_ahead

    def call_later(self, seconds, callback):
        self._timers.append(_Timer(self.now + seconds, callback))
        return self._timers[-1]

    async def advance(self, seconds):
        """Each timer rings at its time."""
        until = self.now + seconds
        await settle()
        while self._timers and min(self._timers).at <= until:
            self._timers.sort()
            timer = self._timers.pop(0)
            self.now = max(self.now, timer.at)
            timer.callback()
            await settle()
        self.now = until
