"""Crawls of different collections that want the same site, as the site sees them."""

import os
import sqlite3
import threading
import time
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path

import pytest

from tests.support.crawls import delay, endless, finish, seeds, start_crawl, who
from tests.support.job import until
from tests.support.web import Answer, page


@pytest.fixture
def start(new_job):
    return partial(start_crawl, new_job)


@pytest.fixture(params=["one machine", "postgres"])
def shared(request):
    """The setting by which crawls of different collections meet."""
    return request.getfixturevalue("database") if request.param == "postgres" else None


@pytest.mark.parametrize("names", ["ab", "abc"])
def test_crawls_share_a_sites_pace_and_take_turns(new_site, start, shared, names):
    site = new_site(delay(0.3))
    endless(site, lambda: min(who(site).count(name) for name in names) >= 5)
    finish(*[start(name, seeds=site.url(), POLITE_DATABASE=shared, POLITE_COLLECTION=name) for name in names])
    assert min(site.gaps) >= 0.3
    turns = who(site)
    together = turns[max(map(turns.index, names)) : min(len(turns) - turns[::-1].index(name) for name in names)]
    assert max(len(list(streak)) for _, streak in groupby(together)) <= 3, turns
    assert max(map(together.count, names)) <= 2 * min(map(together.count, names)) + 1, turns


def test_a_dead_owner_is_known_at_once(new_site, start):
    site = new_site(delay(0.3))
    killed = threading.Event()
    endless(site, killed.is_set)
    site["/mine"] = Answer(wait=60)
    heir = start("heir", seeds=site.url())
    until(lambda: site.paths)
    doomed = start("doomed", seeds=site.url("/mine"))
    until(lambda: "/mine" in site.paths)
    doomed.kill()
    killed_at = time.time()
    killed.set()
    finish(heir)
    assert killed_at + 0.3 <= site.visits[-1].came < killed_at + 7  # a lease would have lasted 8 s at least


def test_a_crawl_goes_on_when_the_one_that_waited_for_its_site_has_gone(site, start):
    release = threading.Event()
    site["/"] = lambda visit: release.wait(60) and page("/next")
    first = start("first", seeds=site.url())
    until(lambda: site.paths)
    finish(start("second", seeds=site.url(), CLOSESPIDER_TIMEOUT=2))
    release.set()
    finish(first)
    assert site.paths == ["/", "/next"]


def test_a_crawl_waits_aloud_while_a_suspended_one_locks_the_clocks(site, start, tmp_path):
    finish(start("first", seeds=site.fan(0).url()))
    with closing(sqlite3.connect(tmp_path / "state/clocks.db")) as suspended:
        suspended.execute("BEGIN IMMEDIATE")
        second = start("second", seeds=site.url())
        until(lambda: "Waiting for the sites' clocks" in second.log.read_text())
        assert who(site) == ["first"]
    finish(second)
    assert who(site) == ["first", "second"]


@pytest.mark.parametrize("robots", [delay(600), None], ids=["Crawl-delay", "Retry-After"])
def test_a_long_wait_outlives_a_kill(new_site, start, robots):
    site, marker = new_site(robots), new_site(delay(0.5))
    site["/"] = Answer(status=429, headers={"Retry-After": 600})
    endless(marker, lambda: False)
    doomed = start("doomed", seeds=seeds([site, marker]), POLITE_MAX_WAIT="inf")
    until(lambda: len(marker.visits) >= 5)
    doomed.kill()
    seen = len(site.visits)
    other = start("other", seeds=site.url())
    finish(other)
    assert len(site.visits) == seen == (1 if robots else 2)
    assert "long_wait" in other.log.read_text()


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_waiting_keeps_no_processor_busy(new_site, start, shared):
    """One waits for an answer, one for that one's site, and one (on PostgreSQL) for its team."""
    site = new_site()
    site["/"] = Answer(wait=90)
    crawls = [start("a", seeds=site.url(), POLITE_DATABASE=shared, POLITE_COLLECTION="a")]
    until(lambda: site.paths)
    crawls += [start(n, seeds=site.url(), POLITE_DATABASE=shared, POLITE_COLLECTION=c) for n, c in ("bb", "ca")]
    until(lambda: all((crawl.job.folder / ".unfinished").exists() for crawl in crawls))

    def at_rest():
        before = list(map(cpu_seconds, crawls))
        time.sleep(2)
        return all(cpu_seconds(crawl) - then < 0.1 for crawl, then in zip(crawls, before, strict=True))

    until(at_rest)
    assert [crawl.poll() for crawl in crawls] == [None] * 3
