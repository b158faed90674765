from politespiders.policy.failures import Failure
from politespiders.store import endings, requests
from politespiders.store.endings import UrlEnding
from tests.support.rows import exchange, look, url


def test_a_request_has_one_row_however_often_it_is_logged(db):
    odd = exchange(2, url("?api_key=hunter22"), detail="a\0b", content_type="\ud800", size=2**40, gap=1e-7)
    for _ in range(2):
        with db.writing():
            requests.log(db, 1, [exchange(1), odd])
    assert db.run("SELECT seq, bytes, gap FROM requests ORDER BY id") == [(1, None, None), (2, 2**40, 1e-7)]
    assert "hunter22" not in str(db.run("SELECT * FROM requests"))


def test_only_a_dead_runs_open_requests_become_rows(collection, db):
    with db.writing():
        dead, alive = (collection.start_run("site", {}) for _ in range(2))
        db.run("UPDATE runs SET alive_until = 0 WHERE id = ?", dead)
        for run in (dead, alive):
            requests.add_open(db, run, [exchange(1, status=None), exchange(2, status=None)])
        requests.remove_open(db, dead, [1])
        requests.adopt_open(db)
    assert db.run("SELECT run, seq, detail FROM requests") == [(dead, 2, requests.NO_ANSWER_YET)]
    assert db.run("SELECT DISTINCT run FROM open_requests") == [(alive,)]


def test_the_last_word_on_another_spiders_url_counts(queue):
    failed = exchange(1, url("x"), status=503, failure=Failure("server_error"))
    endings.record(
        queue.db, "site", [UrlEnding.of(last) for last in (exchange(3, url("y"), status=None), failed, failed)]
    )
    assert (look(queue, url("x")), look(queue, url("y"))) == (("failed", "server_error"), ("deferred", None))
    endings.record(queue.db, "site", [UrlEnding.of(exchange(2, url("x")))])
    assert look(queue, url("x"), "state, reason, status") == ("fetched", None, 200)
