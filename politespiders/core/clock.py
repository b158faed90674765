"""The time. Whatever paces or commits is given a clock, so that a test can move it by hand."""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol


class Timer(Protocol):
    def cancel(self) -> None: ...


class Clock:
    monotonic = staticmethod(time.monotonic)  # for gaps. It stands still while a laptop sleeps
    system = staticmethod(time.time)  # this machine's Unix time, which may be wrong

    def __init__(self) -> None:
        self._error = 0.0

    def wall(self) -> float:
        """Unix time. With a shared database it is that server's."""
        return self.system() + self._error

    def correct(self, server_time: Callable[[], float], tolerance: float = 0.0) -> None:
        """Follow the server, if it is further off than `tolerance` and than its answer's way can explain."""
        before = self.system()
        theirs = server_time()
        after = self.system()
        error = theirs - (before + after) / 2
        if abs(error - self._error) > max(tolerance, abs(after - before) / 2):
            self._error = error

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Timer:
        return asyncio.get_running_loop().call_later(seconds, callback)
