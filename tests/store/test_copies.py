import json
import os

import pytest

from politespiders.policy.errors import InputError
from politespiders.store import requests
from politespiders.store.copies import Copies, check_free
from politespiders.store.queue import Queue
from politespiders.store.rows import Offer, Result
from tests.support.rows import exchange, settle, url


@pytest.fixture
def folder(tmp_path, collection):
    collection.add_kinds("pages")
    collection.set_note("identity", "ours")
    (tmp_path / "folder").mkdir()
    return tmp_path / "folder"


def add(db, *numbers):
    queue = Queue(db, "site")
    with db.writing():
        for number in numbers:
            queue.offer([Offer(url(number), 3)])
            line = json.dumps({"n": number, "depth": 3, "referrer": None})
            settle(queue, url(number), results=[Result(b"%d" % number, "pages", line, 3)])
            requests.log(db, 1, [exchange(number, detail="=1+1")])


def pages(folder, field="n"):
    return [json.loads(line)[field] for line in (folder / "pages.jsonl").read_text().splitlines()]


def same_size_edit(path):
    path.write_bytes(path.read_bytes().replace(b"1", b"7"))
    os.utime(path, (1e9, 1e9))


DAMAGE = {
    "none": lambda path: None,
    "cut": lambda path: os.truncate(path, path.stat().st_size - 5),
    "longer": lambda path: path.write_bytes(path.read_bytes() + b'{"half'),
    "edited": same_size_edit,
    "deleted": lambda path: path.unlink(),
    "marks spoilt": lambda path: path.with_name(".copies.json").write_text("5"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_copies_hold_each_row_once_whatever_became_of_them(collection, db, folder, damage):
    add(db, 1, 2)
    Copies(collection, folder).catch_up()
    for name in ("pages.jsonl", "requests.csv"):
        DAMAGE[damage](folder / name)
    add(db, 3)
    Copies(collection, folder).catch_up()
    assert pages(folder) == [1, 2, 3]
    log = (folder / "requests.csv").read_text().splitlines()
    assert [line.split(",")[3] for line in log] == ["url", url(1), url(2), url(3)]
    assert ",=1+1" not in log[1]


def test_an_intact_copy_is_only_added_to(collection, db, folder):
    copies = Copies(collection, folder)
    copies.catch_up()
    with (folder / "pages.jsonl").open() as follower:
        add(db, 1)
        copies.catch_up()
        assert json.loads(follower.read())["n"] == 1


@pytest.mark.parametrize("cut", [0, 9])
def test_a_log_elsewhere_keeps_other_rows_and_gets_none_twice(collection, db, folder, tmp_path, cut):
    log = tmp_path / "all.csv"
    log.write_text("theirs\n")
    copies = Copies(collection, folder, log)
    add(db, 1)
    copies.catch_up()
    marks = (folder / ".copies.json").read_bytes()
    add(db, 2)
    copies.catch_up()
    (folder / ".copies.json").write_bytes(marks)  # as a kill leaves them
    os.truncate(log, log.stat().st_size - cut)
    add(db, 3)
    copies.catch_up()
    first, *ours = log.read_text().splitlines()
    assert (first, [line.split(",")[3] for line in ours]) == ("theirs", [url(1), url(2), url(3)])


def test_the_final_pass_corrects_depths(collection, db, folder):
    copies = Copies(collection, folder)
    add(db, 1, 2)
    copies.catch_up()
    Queue(db, "site").offer([Offer(url(2), 2, Queue(db, "site").key(url(1)))])
    collection.set_note("revision", 1)
    copies.catch_up(final=True)
    assert (pages(folder, "depth"), pages(folder, "referrer")) == ([3, 2], [None, url(1)])


def test_a_corrected_referrer_loses_the_users_key_and_keeps_the_sites(collection, db, folder):
    queue, seed, view = Queue(db, "site"), url("a?key=opensesame"), url("view?key=1234567")
    add(db, 1, 2)
    queue.offer([Offer(seed), Offer(view, 1, queue.key(seed))])
    queue.offer([Offer(url(1), 2, queue.key(seed)), Offer(url(2), 2, queue.key(view))])
    Copies(collection, folder).catch_up()
    assert pages(folder, "referrer") == [url("a?key=***"), view]


def test_other_peoples_files_are_not_overwritten(collection, folder):
    (folder / "pages.jsonl").touch()
    with pytest.raises(InputError, match="a folder of its own"):
        check_free(folder)
    Copies(collection, folder).catch_up()
    collection.set_note("identity", "theirs")
    with pytest.raises(InputError, match="another collection"):
        Copies(collection, folder).catch_up()


@pytest.mark.parametrize("elsewhere", [False, True])
def test_copies_notice_rows_that_the_database_has_lost(collection, db, folder, tmp_path, elsewhere):
    log = tmp_path / "all.csv" if elsewhere else folder / "requests.csv"
    copies = Copies(collection, folder, log)
    add(db, 1, 2, 3)
    copies.catch_up()
    for table in ("results", "requests"):
        db.run(f"DELETE FROM {table} WHERE id > 1")
    copies.catch_up()
    add(db, 4)
    copies.catch_up()
    assert pages(folder) == [1, 4]
    numbers = [1, 2, 3, 4] if elsewhere else [1, 4]
    assert [line.split(",")[3] for line in log.read_text().splitlines()[1:]] == list(map(url, numbers))


def test_copies_notice_another_row_under_the_same_id(collection, db, folder):
    copies = Copies(collection, folder)
    add(db, 1, 2)
    copies.catch_up()
    db.run("""UPDATE results SET data = '{"n": 7}' WHERE id = 2""")
    copies.catch_up()
    assert pages(folder) == [1, 7]


def test_copies_of_the_first_release_are_written_afresh(collection, db, folder):
    add(db, 1, 2)
    path = folder / "pages.jsonl"
    path.write_text('{"n": "stale"}\n')
    mark = [2, path.stat().st_size, path.stat().st_mtime_ns]
    (folder / ".copies.json").write_text(json.dumps({"identity": "ours", "pages.jsonl": mark}))
    Copies(collection, folder).catch_up()
    assert pages(folder) == [1, 2]
