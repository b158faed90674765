"""A project's own scheduler keeps what cannot be sent soon."""

import pickle
import sqlite3
from contextlib import closing

import pytest

from tests.addon.conftest import items
from tests.support.job import until
from tests.support.web import page

ORDERS = {"fifo": "id", "lifo": "id DESC", "priority": "priority DESC, url"}


@pytest.fixture(params=ORDERS)
def shared(request, theirs):
    theirs.settings |= {"SCHEDULER": "their_spiders.SharedScheduler", "QUEUE_ORDER": ORDERS[request.param]}
    return theirs


def queued(job):
    with closing(sqlite3.connect(job.home / "queue.db")) as db:
        return [pickle.loads(data) for (data,) in db.execute("SELECT data FROM queue")]


def test_a_cap_leaves_the_rest_in_the_queue(shared, site):
    said = shared.crawl("watched", first=site.fan(200).url(), POLITE_MAX_REQUESTS=5)
    assert (len(site.visits), len(queued(shared))) == (5, 197)
    assert "197 queued" in said
    shared.crawl("watched", first=site.url(), DOWNLOAD_DELAY=0)
    assert len(site.paths) == len(set(site.paths)) == len(items(shared)) == 201


def test_a_kill_loses_no_more_than_under_stock_scrapy(shared, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 0.3").fan(200)
    crawl = shared.start("crawl", "watched", first=site.url())
    until(lambda: len(site.paths) > 6)
    crawl.kill()
    crawl.wait()
    assert 201 - len(site.paths) - len(queued(shared)) <= 16


def test_a_deferred_site_is_given_back_and_holds_up_no_other(shared, new_site):
    front, slow, fast = new_site(), new_site("User-agent: *\nCrawl-delay: 3600"), new_site()
    fast.otherwise = lambda visit: page(*[f"/{int(visit.path[1:]) + 1}"] * (visit.path != "/9"))
    waiting = [slow.url(f"/{number}") for number in range(120)]
    front["/"] = page(*waiting[:60], fast.url("/0"), *waiting[60:])
    said = shared.crawl("watched", first=front.url())
    assert (slow.paths, len(fast.paths)) == ([], 10)
    assert sorted(request["url"] for request in queued(shared)) == sorted(waiting)
    assert not any("error" in item for item in items(shared))
    assert "Left for later (long_wait)" in said
    assert len([row for row in shared.log if row["source"] == "none"]) == 1

    slow.otherwise = page()
    slow["/robots.txt"].body = ""
    shared.crawl("watched", first=front.url(), POLITE_DIR="new", POLITE_STATE_DIR="new-state", DOWNLOAD_DELAY=0)
    assert sorted(map(slow.url, slow.paths)) == sorted(waiting)
