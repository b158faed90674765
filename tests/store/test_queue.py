from politespiders.policy.failures import Failure
from politespiders.policy.purpose import Purpose
from politespiders.policy.redirects import RedirectChain
from politespiders.store import claims, refresh, reopen, sites
from politespiders.store.budget import Budget
from politespiders.store.rows import Offer, Outcome, Result, UrlNotes, UrlState
from politespiders.store.totals import totals
from tests.support.rows import exchange, look, queued, settle, take, url


def test_redirects_go_first_and_then_the_shallowest(queue):
    queue.offer([Offer(url("deep"), 3), Offer(url("seed")), Offer(url("hop"), 4, hops=1), Offer(url("", "b.example"))])
    assert queued(queue) == ["hop", "seed", "deep"]
    assert queue.waiting() == queue.take_arrivals().counts == {"a.example": 3, "b.example": 1}
    found = queue.next_tasks({"a.example": 2, "none.example": 5, "b.example": 5})
    assert [len(tasks) for tasks in found.values()] == [2, 0, 1]


def test_a_url_is_queued_once_at_its_least_depth(queue):
    queue.offer([Offer(url("seed")), Offer(url("x"), 5), Offer(url("x"), 4)])
    queue.offer([Offer(url("x"), 2, queue.key(url("seed")))])
    queue.offer([Offer(url("x"), 3)])
    assert [(task.depth, task.referrer) for task in take(queue)] == [(1, None), (2, url("seed"))]
    queue.offer([Offer(url("x"), 1)])
    assert look(queue, url("x"), "depth, parent") == (1, None)


def test_a_skipped_url_is_queued_once_a_link_may_be_followed(queue):
    queue.offer([Offer(url("x"), 2, skip="nofollow")])
    assert look(queue, url("x")) == ("skipped", "nofollow")
    queue.offer([Offer(url("x"), 3)])
    queue.offer([Offer(url("x"), 1, skip="nofollow")])
    assert look(queue, url("x"), "state, depth") == ("queued", 3)


def test_of_two_workers_outcomes_only_the_first_is_stored(queue):
    queue.offer([Offer(url("x"), notes=UrlNotes(bare=True))])
    (task,) = take(queue)
    first, second = (Outcome(task, UrlState.FETCHED, results=[Result(key, "pages", "{}")]) for key in (b"1", b"2"))
    assert (queue.settle([first], 1.0), queue.settle([second], 2.0)) == ([first], [])
    assert queue.has_results([b"1", b"2"]) == {b"1"}
    assert look(queue, url("x"), "state, version, answered_at, notes") == ("fetched", 1, 1.0, '{"bare": true}')


def test_a_file_moves_to_the_site_of_its_next_hop(queue):
    queue.offer([Offer(url("x"), purpose=Purpose.FILE)])
    notes = UrlNotes(redirects=RedirectChain([url("x"), url("y", "b.example")], may_be_private=False), redirected_in=1)
    settle(queue, url("x"), "queued", target=url("y", "b.example"), notes=notes, exchange=exchange(1))
    (task,) = take(queue, "b.example")
    assert (task.url, task.target, task.notes, queued(queue)) == (url("x"), url("y", "b.example"), notes, [])


def test_text_that_no_database_takes_is_stored_all_the_same(queue):
    queue.offer([Offer(url("x"))])
    settle(queue, url("x"), "failed", reason="connection", detail="a\0b\ud800")
    queue.refuse(["no\0url\ud800"] * 2, "page")
    assert queue.db.value("SELECT count(*) FROM urls WHERE state = 'failed'") == 2


def test_a_later_run_takes_up_what_it_is_told_to(collection, queue):
    fates = {
        "late": ("deferred", "long_wait", ""),
        "slow": ("failed", "timeout", ""),
        "gone": ("failed", "not_found", ""),
        "paper": ("skipped", "not_a_page", "pdf"),
        "old": ("fetched", None, ""),
    }
    queue.offer([Offer(url(path)) for path in fates])
    for path, (state, reason, detail) in fates.items():
        settle(queue, url(path), state, reason=reason, detail=detail)
    assert totals(collection)[:4] == (1, 1, {"not_found": 1, "timeout": 1}, {"not_a_page": 1})
    reopen.deferred(queue)
    assert reopen.failures(queue, ["timeout", "dns"]) == 1
    reopen.documents(queue, ["pdf"])
    refresh.begin(collection, queue, 3600)
    assert queued(queue) == ["late", "slow", "paper"]
    for _ in range(2):  # the second finishes the first
        refresh.begin(collection, queue, 0)
    assert queued(queue) == ["late", "slow", "paper", "old"]


def test_sites_are_renamed_when_the_pace_is_by_domain(queue):
    queue.offer([Offer(url("", "one.example.org")), Offer(url("", "two.example.org"))])
    queue.pace_by = "domain"
    assert reopen.rename_sites(queue, reopen.rename_sites(queue, 0)) == 0
    assert queue.waiting() == {"example.org": 2}


def test_a_budget_lets_in_the_most_linked_to_of_each_depth(queue):
    queue.offer([*(Offer(url(path), 2) for path in "abc"), Offer(url("deep"), 3), Offer(url("z", "b.example"), 2)])
    queue.db.run("UPDATE urls SET inlinks = 9 WHERE url = ?", url("c"))
    budget = Budget(queue, per_host=2, in_all=0)
    assert (sorted(budget.begin()), queue.waiting()) == (["a.example", "b.example"], {})
    budget.admit("a.example")
    assert (queued(queue), queued(queue, "b.example")) == (["c", "a"], [])
    budget.admit("a.example")
    assert (queued(queue), look(queue, url("b"))) == (["c", "a", "deep"], ("deferred", "budget"))


def test_top_n_counts_all_sites_together(queue):
    queue.offer([Offer(url(path, site), 2) for site in ("a.example", "b.example") for path in "xy"])
    budget = Budget(queue, per_host=0, in_all=3)
    budget.begin()
    for _ in range(2):
        budget.admit()
    assert queue.waiting() == {"a.example": 2, "b.example": 1}


def test_a_site_has_one_worker_until_that_parts_with_it_or_dies(collection, db):
    with db.writing():
        one, two = (collection.start_run("site", {}) for _ in range(2))
        collection.beat(one)
        assert claims.claim(db, "site", one, ["a", "b"]) == {"a", "b"}
        claims.release(db, "site", two, ["a"])
        claims.release(db, "site", one, ["b"])
        assert claims.claim(db, "site", two, ["a", "b"]) == {"b"}
        db.run("UPDATE runs SET alive_until = 0 WHERE id = ?", two)
        claims.void_dead(db, "site")
    assert claims.holders(db, "site") == {"a": one}


def test_what_is_known_of_a_site(collection, db):
    good = sites.RobotsCopy(1.5, 200, None, b"Disallow: /\0\xff")
    with db.writing():
        for copy in (good, good, sites.RobotsCopy(2.0, None, "timeout", b"")):
            sites.save_robots(db, "https://a.example", "a.example", copy)
        sites.set_terms(db, "a", url("terms"))
        sites.set_waived(db, "a")
        sites.set_hold(db, "a", Failure("site_down"))
        sites.set_hold(db, "b", Failure("long_wait"), db.now() - 1)
        sites.set_hold(db, "c", Failure("request_cap"))
    assert sites.last_robots(db, "https://a.example") == good
    assert (sites.on_hold(db), len(totals(collection).holds)) == ({"a"}, 3)
    sites.clear_holds(db)
    assert db.run("SELECT terms_url, waived, hold FROM sites WHERE site = 'a'") == [(url("terms"), 1, None)]
