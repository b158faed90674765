"""The program of a pool's process. It imports only what its jobs need, so it starts quickly and stays small."""

import os
import pickle
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from politespiders.processes.messages import LENGTH_BYTES, Ending, Job, Reply, pack
from politespiders.tuning import tune

if sys.platform != "win32":
    import resource


def main() -> None:
    # The crawl decides when to stop, and a signal meant for it must not look like a job's fault.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with _connect() as connection, connection.makefile("rb") as jobs:
        connection.setblocking(True)  # whatever default the parent has, as on Scrapy Cloud
        threading.Thread(target=_end_with_parent, args=(os.dup(0),), daemon=True).start()
        _close_standard_streams()
        tune()
        memory = _Memory()
        connection.sendall(pack(Reply(Ending.RETURNED)))
        for length in iter(lambda: jobs.read(LENGTH_BYTES), b""):
            job = pickle.loads(jobs.read(int.from_bytes(length)))
            connection.sendall(_do(job, memory))
            del job


def _connect() -> socket.socket:
    handle = pickle.load(sys.stdin.buffer)
    if sys.platform == "win32":
        return socket.fromshare(handle)
    os.set_inheritable(handle, False)
    return socket.socket(fileno=handle)


def _end_with_parent(pipe: int) -> None:
    """The pipe closes when the parent ends, however it ends. A thread of its own sees that even during a job."""
    os.read(pipe, 1)
    os._exit(0)


def _close_standard_streams() -> None:
    """Nobody reads what a library prints."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)


class _Memory:
    """Only Linux enforces a limit."""

    def __init__(self) -> None:
        self.measure()
        if sys.platform != "win32":
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            self._most, self._hard = resource.getrlimit(resource.RLIMIT_DATA)

    def measure(self) -> None:
        if sys.platform == "linux":
            self._held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()

    def allow(self, more: int) -> None:
        if sys.platform == "linux":
            limit = self._most
            if more and not 0 <= self._most < self._held + more:
                limit = self._held + more
            resource.setrlimit(resource.RLIMIT_DATA, (limit, self._hard))


def _limit_cpu(seconds: float) -> None:
    """The timer's signal ends the process, even inside a parser written in C."""
    with suppress(AttributeError):  # Windows has only the parent's limit on time
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _do(job: Job, memory: _Memory) -> bytes:
    memory.allow(job.memory)
    _limit_cpu(job.cpu_seconds)
    started = time.monotonic()
    try:
        result = job.work()
        return pack(Reply(Ending.RETURNED, result, time.monotonic() - started))
    except MemoryError:
        return _OUT_OF_MEMORY
    except Exception as error:
        return pack(Reply(Ending.RAISED, error))
    finally:
        _limit_cpu(0)
        memory.allow(0)
        if job.is_setup:
            memory.measure()


_OUT_OF_MEMORY = pack(Reply(Ending.OUT_OF_MEMORY))  # made now, while there is room
