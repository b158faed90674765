import asyncio
import os
import select
import signal
import subprocess
import sys
import zipfile
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

import politespiders
from politespiders.readers.checks import Checker, check_file
from tests.support import samples

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and named pipes")


@pytest.fixture
def paper(tmp_path):
    path = tmp_path / "paper"
    path.write_bytes(samples.pdf())
    return path


@pytest.fixture
def endless(tmp_path):
    """A file whose check does not end."""
    os.mkfifo(tmp_path / "endless")
    return tmp_path / "endless"


def run(scenario, loop_factory=None, **limits):
    async def main():
        checker = Checker(**limits)
        try:
            await scenario(checker)
        finally:
            await checker.close()
        assert all(process.returncode is not None for process in processes(checker))

    with asyncio.Runner(loop_factory=loop_factory) as runner:
        runner.run(main())


def processes(checker):
    return [worker.process for worker in checker._workers]


@asynccontextmanager
async def stuck(checker, endless):
    task = asyncio.create_task(checker.check(endless, ["pdf"], ""))
    with await asyncio.to_thread(endless.open, "wb"):  # returns once the worker has opened it
        yield task


@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
def test_two_workers_give_the_verdicts_of_check_file(paper, loop):
    async def scenario(checker):
        assert processes(checker) == []
        expected = [["pdf"], ["zip"], []] * 3
        verdicts = await asyncio.gather(*(checker.check(paper, expect, "") for expect in expected))
        assert verdicts == [check_file(paper, expect, "") for expect in expected]
        assert len(processes(checker)) == 2

    run(scenario, pytest.importorskip(loop).new_event_loop)


def test_an_overrun_is_invalid(endless):
    async def scenario(checker):
        failure = (await checker.check(endless, ["pdf"], "")).failure
        assert failure.reason == "invalid_content"
        assert "took more than" in failure.detail

    run(scenario, seconds=0.05)


def test_a_dead_worker_costs_only_the_file_it_was_checking(paper, endless):
    async def scenario(checker):
        async with stuck(checker, endless) as task:
            assert (await checker.check(paper, ["pdf"], "")).failure is None
            for process in processes(checker):
                process.kill()
                process.wait()
            assert "died" in (await task).failure.detail
        assert (await checker.check(paper, ["pdf"], "")).failure is None

    run(scenario)


@pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced memory limit")
def test_memory_is_capped(paper, tmp_path):
    path = tmp_path / "vast"
    gif = samples.image("gif")
    path.write_bytes(gif[:6] + b"\xff" * 4 + gif[10:])  # 65,535 pixels each way

    async def scenario(checker):
        assert (await checker.check(path, ["gif"], "")).failure.reason == "invalid_content"
        assert (await checker.check(paper, ["pdf"], "")).failure is None
        assert str(768 * 2**20) in Path(f"/proc/{processes(checker)[-1].pid}/limits").read_text()

    run(scenario)


def test_io_errors_and_a_failed_start_are_no_verdict(paper, tmp_path, monkeypatch):
    async def scenario(checker):
        with pytest.raises(FileNotFoundError):
            await checker.check(tmp_path / "absent", [], "")
        with monkeypatch.context() as patch:
            patch.setattr(sys, "path", [])
            with pytest.raises(OSError, match=r"cannot start.*No module named"):
                await checker.check(paper, [], "")
        with pytest.raises(IsADirectoryError):
            await checker.check(tmp_path, [], "")

    run(scenario)


def test_cancelling_and_closing_end_a_check(paper, endless):
    async def scenario(checker):
        async with stuck(checker, endless) as task:
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert processes(checker)[0].wait(30) == -signal.SIGKILL
        async with stuck(checker, endless) as task:
            await checker.close()
            with pytest.raises(OSError, match="closed"):
                await task
        with pytest.raises(OSError, match="closed"):
            await checker.check(paper, [], "")

    run(scenario)


def test_workers_ignore_ctrl_c(paper):
    async def scenario(checker):
        await checker.check(paper, [], "")
        [process] = processes(checker)
        process.send_signal(signal.SIGINT)
        assert (await checker.check(paper, [], "")).failure is None
        assert processes(checker) == [process]

    run(scenario)


PARENT = """
import asyncio, sys
from pathlib import Path
sys.path.insert(0, sys.argv[1])
from politespiders.readers import checks
assert ".egg" in checks.__file__ and "scrapy" not in sys.modules

async def main():
    checker = checks.Checker()
    print((await checker.check(Path(sys.argv[2]), [], "")).type, flush=True)
    await checker.check(Path(sys.argv[3]), [], "")

asyncio.run(main())
"""


def test_a_worker_runs_from_a_zipped_egg_and_ends_with_its_parent(paper, endless, tmp_path):
    package, egg = Path(politespiders.__file__).parent, tmp_path / "project.egg"
    with zipfile.ZipFile(egg, "w") as archive:
        for source in package.rglob("*.py"):
            # Marked, to show that the worker runs this copy and not an installed one.
            marked = source.read_text("utf-8").replace('b"ready\\n"', 'b"egg\\n"')
            archive.writestr(str(source.relative_to(package.parent)), marked)
    with subprocess.Popen([sys.executable, "-c", PARENT, egg, paper, endless], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"pdf\n"
        with endless.open("wb") as pipe:
            parent.kill()
            reader_gone = select.poll()
            reader_gone.register(pipe, select.POLLERR)
            assert reader_gone.poll(30_000)
