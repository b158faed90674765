import asyncio
from contextlib import asynccontextmanager, closing

import pytest

from politespiders.core.writer import Writer
from politespiders.exceptions import Stopped
from politespiders.store import requests
from politespiders.store.collection import Collection
from politespiders.store.database import StoreError, Unavailable
from tests.support.clock import FakeClock, in_loop, settle
from tests.support.rows import exchange


@asynccontextmanager
async def open_writer(folder):
    clock = FakeClock()
    errors = []
    writer = Writer(clock, errors.append)
    collection = Collection.open(folder)
    with closing(collection.db):
        writer.open(collection, collection.start_run("site", {}), "site")
        yield writer, clock, errors


def seen_by_another(folder, sql):
    with closing(Collection.open(folder).db) as db:
        return db.run(sql)


class Contributor:
    def __init__(self, events):
        self.events = events
        self.has_work = True

    def next_batch(self):
        return self if self.has_work else None

    def read(self):
        self.events.append("read")

    def write(self):
        self.events.append("write")

    def committed(self, batch):
        self.has_work = False
        self.events.append("committed")


@in_loop
async def test_work_waits_for_the_next_commit_unless_somebody_waits_for_it(tmp_path):
    async with open_writer(tmp_path) as (writer, clock, _):
        writer.later(writer.collection.set_note, "a", 1)
        await clock.advance(0.19)
        assert seen_by_another(tmp_path, "SELECT name FROM notes") == []
        await clock.advance(0.02)
        assert seen_by_another(tmp_path, "SELECT name FROM notes") == [("a",)]
        writer.later(writer.collection.set_note, "a", 2)
        assert await writer.commit(writer.collection.note, "a") == 2


@in_loop
async def test_an_idle_writer_gives_only_life_signs(tmp_path):
    async with open_writer(tmp_path) as (writer, clock, _):
        await clock.advance(1.9)
        assert writer.collection.commits(writer.run) == 0
        await clock.advance(8)
        assert writer.collection.commits(writer.run) == 4


@in_loop
async def test_a_contributor_writes_before_the_jobs(tmp_path):
    async with open_writer(tmp_path) as (writer, _, _):
        events = []
        writer.add_contributor(Contributor(events))
        await writer.commit(events.append, "job")
        assert events == ["read", "write", "job", "committed"]


@in_loop
async def test_a_commit_whose_answer_was_lost_is_not_done_twice(tmp_path, monkeypatch):
    async with open_writer(tmp_path) as (writer, _, errors):
        writer.db.shared = True
        commit = writer.db._commit

        def lose_the_answer():
            commit()
            monkeypatch.undo()
            raise Unavailable("gone")

        monkeypatch.setattr(writer.db, "_commit", lose_the_answer)
        calls = []
        assert await writer.commit(lambda: calls.append(1) or "result") == "result"
        assert (calls, errors) == ([1], [])


@in_loop
async def test_a_database_that_is_away_is_awaited_until_the_run_stops(tmp_path):
    async with open_writer(tmp_path) as (writer, clock, errors):

        def away():
            clock.now += 100
            raise Unavailable("gone")

        waiting = asyncio.create_task(writer.commit(away))
        await settle()
        assert not waiting.done()
        writer.run_stopping()
        with pytest.raises(Stopped):
            await waiting
        assert [str(error) for error in errors] == ["gone"]


@in_loop
async def test_after_an_error_only_the_request_log_is_still_written(tmp_path):
    async with open_writer(tmp_path) as (writer, _, errors):

        def full():
            raise StoreError("the disk is full")

        writer.rows.add(exchange(1))
        writer.later(writer.collection.set_note, "lost", 1)
        for _ in range(2):
            with pytest.raises(Stopped):
                await writer.commit(full)
        await writer.close("error")
        assert len(errors) == 1
        assert writer.db.run("SELECT seq FROM requests") == [(1,)]
        assert writer.collection.note("lost") is None


@in_loop
async def test_a_request_is_on_disk_before_it_leaves_and_ends_with_one_row(tmp_path):
    async with open_writer(tmp_path) as (writer, _, _):
        answered, unanswered, unsent = (exchange(seq, status=None) for seq in (1, 2, 3))
        before = writer.db.statements
        await asyncio.gather(*map(writer.rows.write_ahead, (answered, unanswered, unsent)))
        assert writer.db.statements == before + 1
        assert seen_by_another(tmp_path, "SELECT seq FROM open_requests ORDER BY 1") == [(1,), (2,), (3,)]
        answered.status = 200
        writer.rows.add(answered)
        writer.rows.withdraw(unsent)
        await writer.close("shutdown")
        rows = writer.db.run("SELECT seq, status, detail FROM requests ORDER BY id")
        assert rows == [(1, 200, ""), (2, None, requests.NO_ANSWER_YET)]
        assert writer.db.run("SELECT seq FROM open_requests") == []
