import tempfile
from contextlib import ExitStack, closing

import pytest

from politespiders.store.clocks import Clocks, SavedClock

SLOW = SavedClock(-1.0, 600.0, "retry_after", 30.0, "https://a.example", 86400.0)


@pytest.fixture
def crawls(new_connection, tmp_path):
    with ExitStack() as stack:
        connections = [new_connection() for _ in range(3)]
        crawls = [stack.enter_context(closing(Clocks(db, None if db.shared else tmp_path))) for db in connections]
        for crawl in crawls:
            crawl.renew()
        yield crawls


def test_a_site_has_one_owner_and_goes_to_whoever_waited_longest(crawls):
    one, two, three = crawls
    assert list(one.acquire({"a": 0})) == ["a"]
    assert one.asked_for() == []
    assert list(two.acquire({"a": 1, "b": 0})) == ["b"]
    assert (three.acquire({"a": 5}), two.acquire({"a": 1})) == ({}, {})
    assert one.asked_for() == ["a"]
    one.release(["a", "b"])
    assert [crawl.mine() for crawl in crawls] == [set(), {"b"}, {"a"}]


def test_the_clock_goes_with_the_site_and_only_its_owner_sets_it(crawls):
    one, two, _ = crawls
    one.acquire({"a": 0})
    one.save({"a": SLOW})
    two.save({"a": SLOW._replace(paused_until=0.0)})
    one.leave()
    assert two.acquire({"a": 0})["a"] == pytest.approx(SLOW, abs=5)


def test_a_silent_owner_gets_a_moment_to_return_and_then_loses_its_sites(crawls):
    one, two, _ = crawls
    one.acquire({"a": 0})
    one.save({"a": SLOW._replace(last_end=-1000.0)})

    def age(seconds):
        sql = "UPDATE owners SET alive_until = alive_until - ?, missed_at = missed_at - ? WHERE id = ?"
        one.db.run(sql, seconds, seconds, one.me)

    age(11)
    assert two.acquire({"a": 0}) == {}
    assert one.renew()
    age(3)
    assert two.acquire({"a": 0}) == {}
    age(8)
    assert two.acquire({"a": 0}) == {}
    age(3)
    reading = two.acquire({"a": 0})["a"]
    assert reading.last_end > -30  # it may have sent a request at its last moment
    assert (reading.delay, one.renew(), one.mine()) == (30, False, set())


def test_on_one_machine_a_dead_owner_is_known_at_once(tmp_path):
    with closing(Clocks.open("", tmp_path, tmp_path)) as dead:
        dead.renew()
        dead.acquire({"a": 0})
    with closing(Clocks.open("", tmp_path, tmp_path)) as heir:
        assert heir.acquire({"a": 0})["a"].last_end == pytest.approx(0, abs=5)


def test_without_a_state_folder_crawls_still_meet(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "file").touch()
    with (
        closing(Clocks.open("", tmp_path / "file/state", tmp_path / "one")) as one,
        closing(Clocks.open("", tmp_path / "file/state", tmp_path / "two")) as two,
    ):
        one.renew()
        assert (list(one.acquire({"a": 0})), two.acquire({"a": 0})) == (["a"], {})
    assert "POLITE_STATE_DIR" in caplog.text
