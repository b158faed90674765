"""Requests that the project's own code waits for: they are in no queue, and must neither be lost nor hang."""

import json
import signal

import pytest

from tests.addon.conftest import items
from tests.support.job import until
from tests.support.samples import pdf
from tests.support.web import document, page

PIPELINES = ["scrapy.pipelines.files.FilesPipeline", "politespiders.pipelines.files.FilesPipeline"]


def start_papers(theirs, front, store, pipeline):
    paths = [f"/{number}.pdf" for number in range(5)]
    front["/"] = page(*map(store.url, paths))
    for path in paths:
        store[path] = document(pdf(path))
    options = {"ITEM_PIPELINES": json.dumps({pipeline: 1}), "FILES_STORE": "store", "JOBDIR": "job"}
    return theirs.start("crawl", "papers", first=front.url(), **options)


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_stop_finishes_a_pipelines_downloads_at_the_sites_pace(theirs, new_site, pipeline):
    store = new_site("User-agent: *\nCrawl-delay: 0.6")
    store["/robots.txt"].wait = 1.5  # so that the stop comes amid robots.txt
    crawl = start_papers(theirs, new_site(), store, pipeline)
    until(lambda: store.visits)
    crawl.send_signal(signal.SIGINT)
    assert crawl.wait(60) == 0
    assert [len(item["files"]) for item in items(theirs)] == [1] * 5
    assert len(store.visits) == 6
    assert min(store.gaps) >= 0.6
    assert "Another Ctrl-C" in crawl.log.read_text()


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_second_ctrl_c_gives_them_up_and_says_so(theirs, new_site, pipeline):
    store = new_site("User-agent: *\nCrawl-delay: 100")
    crawl = start_papers(theirs, new_site(), store, pipeline)
    until(lambda: store.visits)
    crawl.send_signal(signal.SIGINT)
    until(lambda: "Another Ctrl-C" in crawl.log.read_text())
    crawl.send_signal(signal.SIGINT)
    crawl.wait(20)
    assert store.paths == []
    assert "Given up: 5 requests" in crawl.log.read_text()


@pytest.mark.parametrize("scheduler", [None, "their_spiders.OwnScheduler"])
@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_middleware_may_await_a_login(theirs, new_site, scheduler, elsewhere):
    site = new_site("User-agent: *\nCrawl-delay: 0.1\nDisallow: /2").fan(2)
    login = new_site() if elsewhere else site
    login["/token"] = document("abc", "text/plain")
    options = {"DOWNLOADER_MIDDLEWARES": '{"their_spiders.TokenMiddleware": 543}', "LOGIN_URL": login.url("/token")}
    theirs.crawl("watched", first=site.url(), SCHEDULER=scheduler, **options)
    assert [visit.path for visit in site.visits] == ["/robots.txt", *["/token"] * (not elsewhere), "/", "/1"]
    assert site.visits[-1].headers["x-token"] == "abc"
    assert min(site.gaps) >= 0.1
    assert len(theirs.sent) == len({*map(id, site.visits + login.visits)})


@pytest.mark.parametrize("scheduler", [None, "their_spiders.OwnScheduler"])
def test_or_send_it_through_the_scheduler(theirs, new_site, scheduler):
    site = new_site("User-agent: *\nCrawl-delay: 0.1\nDisallow: /2").fan(2)
    site["/token"] = page()
    middlewares = '{"their_spiders.QueuedLoginMiddleware": 543}'
    options = {"DOWNLOADER_MIDDLEWARES": middlewares, "LOGIN_URL": site.url("/token"), "SCHEDULER": scheduler}
    theirs.crawl("watched", first=site.url(), **options)
    assert [visit.path for visit in site.visits] == ["/robots.txt", "/token", "/", "/1"]
    assert min(site.gaps) >= 0.1


def test_a_login_that_robots_txt_forbids_is_not_sent(theirs, new_site):
    site = new_site("User-agent: *\nDisallow: /token").fan(0)
    options = {"DOWNLOADER_MIDDLEWARES": '{"their_spiders.TokenMiddleware": 543}', "LOGIN_URL": site.url("/token")}
    theirs.crawl("watched", first=site.url(), **options)
    assert site.paths == []
    assert [item["reason"] for item in items(theirs)] == ["robots_disallowed"]
