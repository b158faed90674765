import asyncio
import os
import select
import signal
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import pytest

import politespiders
from politespiders.processes.pool import PoolClosed, ProcessPool
from politespiders.processes.process import Limits, Overrun, TooSlow
from tests.support import work
from tests.support.clock import in_loop

NO_LIMITS = Limits()
MB = 1_000_000


@asynccontextmanager
async def open_pool(size=1):
    pool = ProcessPool(size)
    try:
        yield pool
    finally:
        started = [process.popen for process in pool.processes]
        await pool.close()
    assert all(process.returncode is not None for process in started)


@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
def test_results_and_exceptions_come_back_on_either_loop(loop):
    async def scenario():
        async with open_pool() as pool:
            assert not pool.processes
            assert await pool.run(partial(bytes.upper, b"a" * 20 * MB), NO_LIMITS) == b"A" * 20 * MB
            with pytest.raises(FileNotFoundError):
                await pool.run(partial(os.stat, "/absent"), NO_LIMITS)
            assert len(pool.processes) == 1

    with asyncio.Runner(loop_factory=pytest.importorskip(loop).new_event_loop) as runner:
        runner.run(scenario())


@in_loop
async def test_it_grows_to_its_size_for_slow_jobs_and_not_for_quick_ones():
    async with open_pool(3) as pool:
        await pool.run(os.getpid, NO_LIMITS)
        assert len(set(await asyncio.gather(*(pool.run(os.getpid, NO_LIMITS) for _ in range(5))))) == 1
        slow = partial(work.pid_after, 0.2)
        assert len(set(await asyncio.gather(*(pool.run(slow, NO_LIMITS) for _ in range(24))))) == 3


@pytest.mark.parametrize(
    ("job", "limits", "error", "message"),
    [
        (partial(time.sleep, 60), Limits(seconds=0.1), TooSlow, "took more than"),
        (partial(sum, range(10**12)), Limits(cpu_seconds=0.1), TooSlow, "of CPU time"),
        (partial(bytearray, 200 * MB), Limits(memory=100 * MB), Overrun, "100 MB of memory"),
        (os.abort, NO_LIMITS, Overrun, "crashed"),
    ],
    ids=["time", "cpu", "memory", "crash"],
)
@in_loop
async def test_an_overrun_costs_only_its_own_job(job, limits, error, message):
    async with open_pool() as pool:
        jobs = (pool.run(job, limits), pool.run(partial(abs, -1), limits._replace(seconds=0)))
        overrun, after = await asyncio.gather(*jobs, return_exceptions=True)
        assert isinstance(overrun, error)
        assert message in str(overrun)
        assert after == 1


@in_loop
async def test_waiting_uses_no_cpu_time():
    async with open_pool() as pool:
        assert await pool.run(partial(work.pid_after, 0.3), Limits(cpu_seconds=0.1))


@in_loop
async def test_a_job_is_not_blamed_for_what_others_have_left_in_memory():
    async with open_pool() as pool:
        keep = partial(work.keep, 60 * MB)
        assert [await pool.run(keep, Limits(memory=100 * MB)) for _ in range(3)] == [1, 1, 1]


@in_loop
async def test_what_the_setup_loads_counts_against_no_job():
    async with open_pool() as pool:
        setup = partial(work.keep, 300 * MB)
        counts = [await pool.run(partial(work.keep, 10 * MB), Limits(memory=100 * MB), setup) for _ in range(2)]
        assert counts == [2, 3]


@in_loop
async def test_a_process_ignores_ctrl_c_and_is_replaced_if_it_dies_while_idle():
    async with open_pool() as pool:
        pid = await pool.run(os.getpid, NO_LIMITS)
        os.kill(pid, signal.SIGINT)
        assert await pool.run(os.getpid, NO_LIMITS) == pid
        os.kill(pid, signal.SIGKILL)
        assert await pool.run(os.getpid, NO_LIMITS) != pid


@in_loop
async def test_a_default_timeout_for_sockets_changes_nothing():
    socket.setdefaulttimeout(60)
    try:
        async with open_pool() as pool:
            assert await pool.run(partial(abs, -1), NO_LIMITS) == 1
    finally:
        socket.setdefaulttimeout(None)


@in_loop
async def test_a_failed_start_is_no_overrun(monkeypatch):
    async with open_pool() as pool:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "path", [])
            with pytest.raises(OSError, match=r"cannot start.*No module named"):
                await pool.run(os.getpid, NO_LIMITS)
        assert await pool.run(os.getpid, NO_LIMITS)


@pytest.mark.parametrize("started", [True, False])
@in_loop
async def test_closing_ends_every_job_at_once(started):
    async with open_pool() as pool:
        if started:
            await pool.run(os.getpid, NO_LIMITS)
        jobs = [asyncio.create_task(pool.run(partial(time.sleep, 600), NO_LIMITS)) for _ in range(3)]
        await asyncio.sleep(0.005)
    for job in (*jobs, pool.run(os.getpid, NO_LIMITS)):
        with pytest.raises(PoolClosed):
            await job


PARENT = """
import asyncio, sys
from functools import partial
from pathlib import Path
sys.path.insert(0, sys.argv[1])
from politespiders.processes.pool import ProcessPool
from politespiders.processes.process import Limits
from politespiders.readers.html import facts

async def main():
    pool = ProcessPool(1)
    await pool.run(partial(facts.read, facts.Markup(b"", "http://a.test/"), facts.signal_facts), Limits())
    question = "[(name, module.__file__) for name, module in __import__('sys').modules.items() if name in NAMES]"
    print(await pool.run(partial(eval, question, {"NAMES": ("politespiders", "scrapy")}), Limits()), flush=True)
    await pool.run(Path(sys.argv[2]).read_bytes, Limits())

asyncio.run(main())
"""


def test_a_process_runs_from_a_zipped_egg_without_scrapy_and_ends_with_its_parent(tmp_path):
    package = Path(politespiders.__file__).parent
    egg = tmp_path / "project.egg"
    with zipfile.ZipFile(egg, "w") as archive:
        for source in package.rglob("*.py"):
            archive.write(source, source.relative_to(package.parent))
    endless = tmp_path / "endless"
    os.mkfifo(endless)
    with subprocess.Popen([sys.executable, "-c", PARENT, egg, endless], stdout=subprocess.PIPE, text=True) as parent:
        assert parent.stdout.readline() == f"[('politespiders', '{egg}/politespiders/__init__.py')]\n"
        with endless.open("wb") as pipe:
            parent.kill()
            reader_gone = select.poll()
            reader_gone.register(pipe, select.POLLERR)
            assert reader_gone.poll(30_000)
