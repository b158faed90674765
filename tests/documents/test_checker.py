import asyncio
import os
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from politespiders.core.readers import Readers
from politespiders.documents import checker
from politespiders.documents.checker import check_within_limits
from politespiders.exceptions import Stopped
from politespiders.processes.pool import ProcessPool
from politespiders.readers.checks import check_file
from tests.support import samples
from tests.support.clock import in_loop


@pytest.fixture
def paper(tmp_path):
    path = tmp_path / "paper"
    path.write_bytes(samples.pdf())
    return path


@asynccontextmanager
async def open_readers(errors):
    readers = Readers(ProcessPool(2), SimpleNamespace(fail=errors.append))
    try:
        yield readers
    finally:
        await readers.close()


@in_loop
async def test_the_verdicts_are_those_of_check_file(paper):
    async with open_readers([]) as readers:
        expected = [["pdf"], ["zip"], []] * 3
        verdicts = await asyncio.gather(*(check_within_limits(readers, paper, expect, "") for expect in expected))
        assert verdicts == [check_file(paper, expect, "") for expect in expected]


@in_loop
async def test_a_check_that_does_not_end_is_invalid(tmp_path, monkeypatch):
    monkeypatch.setattr(checker, "_SECONDS", 0.05)
    os.mkfifo(tmp_path / "endless")
    async with open_readers([]) as readers:
        failure = (await check_within_limits(readers, tmp_path / "endless", ["pdf"], "")).failure
        assert failure.reason == "invalid_content"
        assert "took more than" in failure.detail


@in_loop
async def test_memory_is_capped(paper, tmp_path):
    gif = samples.image("gif")
    (tmp_path / "vast").write_bytes(gif[:6] + b"\xff" * 4 + gif[10:])  # 65,535 pixels each way
    async with open_readers([]) as readers:
        assert (await check_within_limits(readers, tmp_path / "vast", ["gif"], "")).failure.reason == "invalid_content"
        assert (await check_within_limits(readers, paper, ["pdf"], "")).failure is None


@in_loop
async def test_an_io_error_is_no_verdict_and_ends_the_run(tmp_path):
    errors = []
    async with open_readers(errors) as readers:
        with pytest.raises(Stopped):
            await check_within_limits(readers, tmp_path, [], "")
    assert [type(error) for error in errors] == [IsADirectoryError]
