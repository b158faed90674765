from collections import deque
from itertools import pairwise

import pytest

from politespiders.core.state import RunState
from politespiders.core.writer import Writer
from politespiders.policy.urls import site_of
from politespiders.scheduler.due_sites import DueSites
from tests.support.clock import in_loop
from tests.support.parts import open_run, own_request


class Queues(dict):
    def peek(self, site):
        return next(iter(self[site]), None)

    def take(self, site):
        return self[site].popleft()


def due_sites_with(run, pages, keeps=True, **delays):
    queues = Queues()
    due_sites = DueSites.from_crawler(run, queues, keeps=keeps)
    for site, delay in delays.items():
        run.knows(f"https://{site}/", f"User-agent: *\nCrawl-delay: {delay}\nDisallow: /private")
        queues[site] = deque(own_request(f"https://{site}/{page}") for page in pages)
        due_sites.add(site)
    return due_sites


async def crawl(run, due_sites, seconds):
    """Asks only when woken, as the engine does. Returns when each site was sent a request."""
    started = run.clock.now
    sent = {}
    while run.clock.now < started + seconds:
        while run.engine.wakes:
            run.engine.wakes = 0
            for request in iter(due_sites.next_request, None):
                sent.setdefault(site_of(request.url), []).append(run.clock.now - started)
                run.send(request.url)
        await run.clock.advance(0.05)
    return sent


@in_loop
async def test_each_site_goes_at_its_own_pace(tmp_path):
    async with open_run(tmp_path, DOWNLOAD_DELAY=0) as run:
        due_sites = due_sites_with(run, range(4), slow=5, quick=1)
        sent = await crawl(run, due_sites, 16)
        for site, delay in (("slow", 5), ("quick", 1)):
            gaps = [after - before for before, after in pairwise(sent[site])]
            assert gaps == pytest.approx([delay + 0.05] * 3, abs=0.05)
        assert not due_sites.active


@in_loop
async def test_a_site_has_one_request_in_the_downloader(tmp_path):
    async with open_run(tmp_path, DOWNLOAD_DELAY=0) as run:
        due_sites = due_sites_with(run, range(2), a=0)
        due_sites.next_request()
        await run.clock.advance(0)
        run.engine.downloader.active.add(due_sites.next_request())
        assert due_sites.next_request() is None
        run.engine.downloader.active.clear()  # a middleware has dropped it
        assert due_sites.next_request().url == "https://a/1"


@in_loop
async def test_a_forbidden_request_costs_no_turn(tmp_path):
    async with open_run(tmp_path) as run:
        due_sites = due_sites_with(run, ["private/1", "private/2", "open"], a=60)
        run.send("https://a/")
        assert [request.url for request in iter(due_sites.next_request, None)] == [
            "https://a/private/1",
            "https://a/private/2",
        ]


@in_loop
async def test_a_site_on_hold_gets_one_row_and_goes_on_when_its_time_comes(tmp_path):
    async with open_run(tmp_path, DOWNLOAD_DELAY=0, POLITE_MAX_WAIT=1) as run:
        due_sites = due_sites_with(run, range(2), a=4)
        db = run[Writer].db
        assert len((await crawl(run, due_sites, 2))["a"]) == 1
        assert (due_sites.active, due_sites.on_hold) == (set(), {"a"})
        assert db.run("SELECT reason FROM requests") == db.run("SELECT hold FROM sites") == [("long_wait",)]
        assert len((await crawl(run, due_sites, 3))["a"]) == 1
        assert db.run("SELECT hold FROM sites") == [(None,)]


@in_loop
async def test_a_queue_that_keeps_nothing_hands_out_what_is_deferred(tmp_path):
    async with open_run(tmp_path, POLITE_MAX_REQUESTS=0) as run:
        due_sites = due_sites_with(run, range(3), keeps=False, a=1)
        assert len(list(iter(due_sites.next_request, None))) == 3


@in_loop
async def test_the_cap_ends_every_wait(tmp_path):
    async with open_run(tmp_path, POLITE_MAX_REQUESTS=3, DOWNLOAD_DELAY=0) as run:
        due_sites = due_sites_with(run, range(5), slow=200, quick=0.5)
        assert sum(map(len, (await crawl(run, due_sites, 1)).values())) == 3
        assert (due_sites.active, due_sites.on_hold) == (set(), {"slow", "quick"})


@in_loop
async def test_nothing_is_handed_out_once_the_run_is_stopping(tmp_path):
    async with open_run(tmp_path) as run:
        due_sites = due_sites_with(run, ["private"], a=0)
        run[RunState].stop()
        assert due_sites.next_request() is None
