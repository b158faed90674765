from politespiders.policy.purpose import Purpose
from politespiders.store import files, files_table
from politespiders.store.files import HeldFile
from politespiders.store.rows import Offer
from tests.support.rows import queued, settle, url


def ask(queue, **table):
    """Load a table of ids and paths, as the files spider does. Returns the files whose names are needed."""
    db, last_old = queue.db, files.last_row(queue.db)
    queue.offer([Offer(url(path), purpose=Purpose.FILE) for path in table.values()])
    files.add_rows(db, "site", [(queue.key(url(p)), name, url(p), {"url": "a\0"}) for name, p in table.items()])
    retired = files.supersede(db, "site", last_old)
    files.name_rows(db, 0)
    return retired


def hold(queue, path):
    key = queue.key(url(path))
    settle(queue, url(path))
    stem = files.claim_stems(queue.db, [(key, "", url(path))])[key]
    files.mark_held(queue.db, key, HeldFile(url(path), f"files/{stem}.pdf", "pdf", 2**33, "00", 1e9))
    return key


def shown(queue):
    return {row["id"]: (row["state"], row["path"]) for row in files_table.rows(queue.db, files_table.columns(queue.db))}


def test_every_row_is_accounted_for(queue):
    ask(queue, one="1", again="1", two="2", three="3")
    key = hold(queue, "1")
    settle(queue, url("2"), "failed", reason="not_found")
    held = ("held", "files/one.pdf")
    assert shown(queue) == {"one": held, "again": held, "two": ("failed", None), "three": ("queued", None)}
    assert [row["id"] for row in files_table.rows_of(queue.db, key)] == ["one", "again"]
    assert files_table.columns(queue.db)[-2:] == ["signals", "url (yours)"]


def test_names_differ_even_on_a_disk_that_ignores_case(queue):
    ask(queue, paper="1", PAPER="2")
    paths = [files.held(queue.db, hold(queue, path)).path.lower() for path in "12"]
    assert paths[0] == "files/paper.pdf" != paths[1]


def test_a_new_table_keeps_held_files_and_frees_reused_names(queue):
    ask(queue, kept="1", dropped="2", reused="3")
    for path in "13":
        hold(queue, path)
    assert ask(queue, reused="4") == ["files/reused.pdf"]
    assert shown(queue) == {"reused": ("queued", None), "kept": ("held", "files/kept.pdf")}
    assert queued(queue) == ["4"]


def test_half_a_table_is_taken_back(queue):
    ask(queue, one="1")
    last_old = files.last_row(queue.db)
    queue.offer([Offer(url("2"), purpose=Purpose.FILE)])
    files.add_rows(queue.db, "site", [(queue.key(url("2")), "two", url("2"), {})])
    files.drop_rows(queue.db, "site", last_old)
    assert (list(shown(queue)), queued(queue)) == (["one"], ["1"])


def test_a_file_that_has_gone_missing_is_queued_again(queue):
    ask(queue, one="1")
    key = hold(queue, "1")
    assert [row[1:] for row in files.held_page(queue.db, "site", 0)] == [(key, "files/one.pdf", 2**33)]
    files.forget(queue.db, [key])
    queue.requeue([key])
    assert (files.held(queue.db, key), shown(queue)) == (None, {"one": ("queued", None)})
