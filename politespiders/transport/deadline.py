"""The time that one transfer has left."""

import asyncio


class Deadline:
    def __init__(self, seconds: float | None) -> None:
        self.seconds = seconds
        self.timeout = asyncio.timeout(seconds)
        self._is_cut = False

    def renew(self) -> None:
        """A file times out only after silence."""
        if self.seconds and not self._is_cut:
            self.timeout.reschedule(asyncio.get_running_loop().time() + self.seconds)

    def cut(self) -> None:
        self._is_cut = True
        if not self.timeout.expired():
            self.timeout.reschedule(0)
