import os
import time

import pytest

from tests.support.web import Answer, moved, page


@pytest.fixture
def crawl(new_job, site):
    """Each call is a new collection on one cache, named relative to a folder without scrapy.cfg."""
    jobs = []

    def crawl(mode, **options):
        site.visits.clear()
        jobs.append(new_job(f"run{len(jobs)}"))
        jobs[-1].crawl(**{"seeds": site.url(), "POLITE_CACHE": mode} | options)
        return jobs[-1]

    return crawl


def entries(job):
    return [path for path in (job.home / ".scrapy/httpcache").rglob("*") if path.is_file()]


def test_a_hit_costs_no_delay_and_nothing_against_the_cap(crawl, site):
    site.fan(20)["/1"] = moved("/2")
    first = crawl("use")
    for mode in ("use", "only"):
        again = crawl(mode, DOWNLOAD_DELAY=200, POLITE_MAX_REQUESTS=0)
        assert site.visits == []
        assert {row["source"] for row in again.log} == {"cache"}
        assert sorted(line["text"] for line in again.lines()) == sorted(line["text"] for line in first.lines())


def test_hits_are_served_past_a_miss_that_has_to_wait(crawl, site):
    site.fan(3)["/1"] = Answer("", 503)
    crawl("use")
    assert len(crawl("use", POLITE_MAX_REQUESTS=0).lines()) == 3
    assert site.visits == []


def test_what_may_pass_is_never_stored(crawl, site):
    site.fan(3)
    site["/1"], site["/2"] = Answer("", 500), Answer("", 403, {"cf-mitigated": "challenge"})
    site["/3"] = Answer("", 404)
    crawl("use")
    offline = crawl("only")
    assert [offline.reason(site.url(f"/{n}")) for n in (1, 2, 3)] == ["cache_miss", "cache_miss", "not_found"]
    assert site.visits == []


def test_only_sends_nothing_even_with_an_empty_cache(crawl, site):
    assert crawl("only").reason(site.url()) == "cache_miss"
    assert site.visits == []


def test_a_replay_names_what_robots_txt_forbids(crawl, site):
    site.fan(1)["/robots.txt"] = Answer("User-agent: *\nDisallow: /1")
    crawl("use")
    assert crawl("only").reason(site.url("/1")) == "robots_disallowed"


def test_refresh_always_asks_and_then_stores(crawl, site):
    site["/"] = [page(text="old"), page(text="new")]
    crawl("use")
    crawl("refresh")
    assert len(site.visits) == 2
    assert crawl("only").lines()[0]["text"] == "new"


def test_an_entry_cut_short_is_a_miss(crawl, site):
    site.fan(5)
    for number, path in enumerate(entries(crawl("use"))):
        os.truncate(path, (0, 10, 33, 100, path.stat().st_size - 20, path.stat().st_size - 1)[number % 6])
    assert len(crawl("use").lines()) == 6
    assert len(site.visits) == 7


def test_entries_expire(crawl, site):
    site.fan(0)
    crawl("use")
    time.sleep(1.1)
    crawl("use", HTTPCACHE_EXPIRATION_SECS=1)
    assert site.paths == ["/"]


def test_it_holds_no_secret_in_the_clear(crawl, site):
    site["/?token=hunter2"] = Answer("your token is hunter2", headers={"Set-Cookie": "session=hunter2"})
    stored = entries(crawl("use", seeds=site.url("/?token=hunter2")))
    assert len(stored) == 2
    assert not any(b"hunter2" in path.read_bytes() for path in stored)


def test_a_cache_that_cannot_work_stops_the_crawl(job, site):
    storage = {"HTTPCACHE_STORAGE": "scrapy.extensions.httpcache.DbmCacheStorage"}
    assert "cache" in job.refused("crawl", "site", seeds=site.url(), HTTPCACHE_ENABLED=True, **storage)
    (job.home / "file").touch()
    assert "file" in job.refused(
        "crawl", "site", seeds=site.url(), HTTPCACHE_ENABLED=True, HTTPCACHE_DIR=job.home / "file"
    )
    assert site.visits == []
