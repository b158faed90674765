"""One process of a pool, as the crawl sees it."""

import asyncio
import pickle
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any, NamedTuple, cast

from politespiders.processes.messages import LENGTH_BYTES, Ending, Job, Reply, pack

# Not multiprocessing, which would import the parent's __main__. The parent's path may hold a zipped egg.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from politespiders.processes.child import main; main()"
_SECONDS_TO_START = 60.0
_SECONDS_TO_EXIT = 2.0
_READ_AHEAD = 1 << 20


class Limits(NamedTuple):
    """Of one job. 0 is no limit."""

    seconds: float = 0.0
    cpu_seconds: float = 0.0  # which a busy machine does not use up
    memory: int = 0


class Overrun(Exception):
    """The job has cost its process. The message goes on from "reading it" or the like."""


class TooSlow(Overrun):
    pass


class Process:
    def __init__(self) -> None:
        self.has_worked = False
        self.is_set_up = False
        self._busy_seconds: float | None = None
        self._socket, self._child_socket = socket.socketpair()
        self.popen = subprocess.Popen(
            [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            pass_fds=self._inherited(),
            start_new_session=True,  # out of Ctrl-C's reach even while it starts
        )
        self._stdin = cast(IO[bytes], self.popen.stdin)
        self._stdout = cast(IO[bytes], self.popen.stdout)
        self._writer: asyncio.StreamWriter | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._timed_out = False

    def _inherited(self) -> list[int]:
        if sys.platform == "win32":
            return []
        return [self._child_socket.fileno()]

    def _handle(self) -> object:
        if sys.platform == "win32":
            return self._child_socket.share(self.popen.pid)
        return self._child_socket.fileno()

    async def start(self) -> None:
        """Raises OSError."""
        with self._child_socket, suppress(BrokenPipeError):
            self._stdin.write(pickle.dumps(self._handle()))
        self._reader, self._writer = await asyncio.open_connection(sock=self._socket, limit=_READ_AHEAD)
        if not await self._reply(_SECONDS_TO_START):
            await asyncio.to_thread(self.popen.wait)
            said = self._stdout.read().decode(errors="replace").strip()
            cause = said.rpartition("\n")[2] or "no answer"
            raise OSError(f"cannot start a process: {cause}")

    async def run(self, job: Job, seconds: float) -> Any:
        """Raises what the job raises, or Overrun."""
        assert self._writer
        reply = None
        if not self._writer.is_closing():
            self._writer.write(pack(job))
            reply = await self._reply(seconds)
        if not reply:
            raise await self._cause_of_death(job, seconds)
        self._busy_seconds = (self._busy_seconds or 0) + reply.seconds
        if reply.ending is Ending.OUT_OF_MEMORY:
            raise Overrun(f"took more than {job.memory / 1e6:,.0f} MB of memory")
        self.has_worked |= not job.is_setup
        if reply.ending is Ending.RAISED:
            raise reply.value
        return reply.value

    def take_busy_seconds(self) -> float | None:
        """Those of the jobs that it has finished since the last call. None if it has finished none."""
        seconds = self._busy_seconds
        self._busy_seconds = None
        return seconds

    async def _reply(self, seconds: float) -> Reply | None:
        """None if the process has ended."""
        if seconds:
            self._count_down(seconds)
        try:
            length = await self._reader.readexactly(LENGTH_BYTES)
            data = await self._reader.readexactly(int.from_bytes(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            self.kill()
            return None
        finally:
            if self._timer:
                self._timer.cancel()
        return cast(Reply, pickle.loads(data))

    def _count_down(self, seconds: float) -> None:
        """Second by second, so that time spent suspended does not count against a job."""
        if seconds > 0:
            self._timer = asyncio.get_running_loop().call_later(min(seconds, 1), self._count_down, seconds - 1)
        else:
            self._timed_out = True
            self.kill()

    async def _cause_of_death(self, job: Job, seconds: float) -> Overrun:
        if self._timed_out:
            return TooSlow(f"took more than {seconds:.0f} s")
        status = await asyncio.to_thread(self.popen.wait)
        if sys.platform != "win32" and status == -signal.SIGPROF:
            return TooSlow(f"took more than {job.cpu_seconds:.0f} s of CPU time")
        return Overrun("crashed its process, or ran out of memory")

    def kill(self) -> None:
        self.popen.kill()
        if self._writer:
            self._writer.transport.abort()

    async def end(self, *, gently: bool = False) -> None:
        """One that ends `gently` flushes its files and runs its exit handlers, as a user's code may expect."""
        if gently and self._writer:
            self._writer.close()
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(self.popen.wait, _SECONDS_TO_EXIT)
        self.kill()
        await asyncio.to_thread(self.popen.wait)
        self._stdin.close()
        self._stdout.close()
