"""Blocking work that must hold up neither the event loop nor the end of the process.

Python waits for an executor's threads at exit, so one that is stuck on a silent server would hold up Ctrl-C.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


class DaemonThread:
    """Does its jobs one after another."""

    def __init__(self, name: str | None = None) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._thread = Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    def submit(self, work: Callable[[], T]) -> asyncio.Future[T]:
        result: Future[T] = Future()
        self._jobs.put((work, result))
        return asyncio.wrap_future(result)

    def finish(self) -> None:
        """End once the jobs so far are done."""
        self._jobs.put(None)

    def join(self) -> None:
        self._thread.join()

    def _serve(self) -> None:
        for work, result in iter(self._jobs.get, None):
            if not result.set_running_or_notify_cancel():
                continue
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)


def in_daemon_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """In a thread of its own."""
    thread = DaemonThread()
    result = thread.submit(work)
    thread.finish()
    return result
