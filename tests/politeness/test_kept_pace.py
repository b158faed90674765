"""The pace outlasts a run, and holds between crawls that count sites differently."""

import pytest

from tests.support import fake_dns
from tests.support.crawls import delay, finish
from tests.support.web import Answer, page


def test_a_slower_delay_is_kept_until_a_run_names_another(job, site):
    job.crawl(seeds=site.fan(4).url(), DOWNLOAD_DELAY=2.5, POLITE_MAX_REQUESTS=1)
    for _ in range(2):
        assert "DOWNLOAD_DELAY=2.5" in job.crawl(DOWNLOAD_DELAY=None, POLITE_MAX_REQUESTS=1)
    assert min(site.gaps) >= 2.5
    job.crawl(DOWNLOAD_DELAY=0.01, POLITE_MAX_REQUESTS=2)
    assert site.gaps[-1] < 2
    assert "Keeping" not in job.crawl(DOWNLOAD_DELAY=None, POLITE_MAX_REQUESTS=1)
    assert site.gaps[-1] >= 2
    assert [run["settings"]["DOWNLOAD_DELAY"] for run in job.ask("report")["runs"]] == [*["2.5"] * 3, "0.01", "2"]


def test_pace_by_domain_is_kept(job, site):
    names = [f"{name}.example.org" for name in "abc"]
    fake_dns.use(job, dict.fromkeys(names, site.host))
    site.otherwise = page()
    seeds = " ".join(f"http://{name}:{site.port}/" for name in names)
    job.crawl(seeds=seeds, POLITE_PACE_BY="domain", DOWNLOAD_DELAY=0.3, POLITE_MAX_REQUESTS=1)
    assert "POLITE_PACE_BY=domain" in job.crawl(DOWNLOAD_DELAY=0.3)
    assert len(site.paths) == 3
    assert min(site.gaps) >= 0.3


@pytest.mark.parametrize("ways", [("host", "domain"), ("domain", "host", "domain")])
@pytest.mark.parametrize("on_postgres", [False, True])
def test_crawls_that_differ_in_pace_by_share_each_hosts_clock(request, new_job, new_site, ways, on_postgres):
    sites = {f"{name}.example.org": new_site(delay(0.25)).fan(4) for name in ("news", "shop")}
    database = request.getfixturevalue("database") if on_postgres else None
    crawls = []
    for number, way in enumerate(ways):
        job = new_job(f"crawl{number}")
        fake_dns.use(job, {name: site.host for name, site in sites.items()})
        seeds = " ".join(f"http://{name}:{site.port}/" for name, site in sites.items())
        options = {"POLITE_PACE_BY": way, "POLITE_DATABASE": database, "POLITE_COLLECTION": f"c{number}"}
        crawls.append(job.start("crawl", "site", seeds=seeds, **options))
    finish(*crawls)
    for site in sites.values():
        assert len(site.paths) == 5 * len(ways)
        assert min(site.gaps) >= 0.25


def test_a_pause_binds_a_crawl_that_paces_otherwise(new_job, site):
    site["/"] = Answer("", 429, {"Retry-After": "3600"})
    for way in ("domain", "host"):
        job = new_job(way)
        fake_dns.use(job, {"news.example.org": site.host})
        job.crawl(seeds=f"http://news.example.org:{site.port}/", POLITE_PACE_BY=way)
    assert len(site.visits) == 2


@pytest.mark.parametrize("options", [{"POLITE_MAX_WAIT": 1}, {"RETRY_TIMES": 0}])
def test_a_site_whose_robots_txt_asked_for_a_wait_is_taken_up_again(job, new_site, options):
    site, other = new_site().fan(1), new_site(delay(0.5)).fan(9)
    site["/robots.txt"] = [Answer("", 429, {"Retry-After": "2"}), Answer("", 404)]
    said = job.crawl(seeds=f"{site.url()} {other.url()}", **options)
    assert site.paths == ["/", "/1"]
    assert site.gaps[0] >= 2
    assert "12 fetched, 0 failed, 0 queued" in said


def test_two_that_never_let_us_in_do_not_keep_a_run_going(job, new_site):
    sites = [new_site(), new_site()]
    for site in sites:
        site["/robots.txt"] = Answer("", 429, {"Retry-After": "1"})
    assert "2 robots_unreachable" in job.crawl(seeds=" ".join(site.url() for site in sites))
    assert all(len(site.visits) in (3, 6) for site in sites)
