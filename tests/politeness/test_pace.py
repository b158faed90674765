import signal
import time
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest

from tests.support import fake_dns
from tests.support.job import until
from tests.support.web import Answer, moved, page


def test_the_longest_delay_holds_for_every_request(job, new_site):
    sites = {
        new_site("User-agent: *\nCrawl-delay: 0.3"): 0.3,
        new_site("User-agent: *\nRequest-rate: 4/1"): 0.25,
        new_site("User-agent: *\nCrawl-delay: 0.01"): 0.1,
    }
    for site in sites:
        site.fan(3)["/1"] = moved("/elsewhere")
        site["/2"] = [Answer(raw=lambda file: None), Answer(wait=0.1)]
    job.crawl(seeds=",".join(site.url() for site in sites), DOWNLOAD_DELAY=0.1, CONCURRENT_REQUESTS_PER_DOMAIN=8)
    for site, delay in sites.items():
        assert len(site.paths) == 6
        assert min(site.gaps) >= delay
    assert len(job.sent) == 21


def test_a_slow_site_does_not_hold_up_a_fast_one(job, new_site):
    slow, fast = new_site("User-agent: *\nCrawl-delay: 100").fan(50), new_site().fan(20)
    job.start("crawl", "site", seeds=f"{slow.url()} {fast.url()}", CONCURRENT_REQUESTS=1)
    until(lambda: len(fast.paths) == 21)
    assert slow.paths == []


def test_autothrottle_gives_a_slow_server_more_rest(job, site):
    site.fan(2)["/1"] = Answer(wait=0.2)
    job.crawl(seeds=site.url())
    assert site.gaps[-1] >= 0.8
    assert job.sent[-1]["pace_rule"] == "autothrottle"


def test_several_at_once_only_without_any_delay(job, new_site):
    free, stating = new_site(), new_site("User-agent: *\nCrawl-delay: 0.01")
    for site in (free, stating):
        site["/"] = page(*(f"/{n}" for n in range(6)))
        site.otherwise = Answer(wait=0.3)
    options = {"DOWNLOAD_DELAY": 0, "CONCURRENT_REQUESTS_PER_DOMAIN": 3, "AUTOTHROTTLE_ENABLED": False}
    job.crawl(seeds=f"{free.url()} {stating.url()}", **options)
    assert max(sum(v.came <= at.came < v.answered for v in free.visits) for at in free.visits) in (2, 3)
    assert min(stating.gaps) >= 0.01


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True)])
def test_retry_after_pauses_the_whole_site(job, site, status, as_date):
    def busy(visit):
        return Answer("", status, {"Retry-After": formatdate(time.time() + 2, usegmt=True) if as_date else "1"})

    site.fan(2)["/1"] = [busy, page()]
    job.crawl(seeds=site.url())
    assert site.gaps[2] >= 1
    assert len(job.lines()) == 3


def test_a_long_retry_after_ends_the_run_and_binds_the_next(new_job, site):
    site.fan(2)["/1"] = Answer("", 429, {"Retry-After": "3600"})
    first, second = new_job("first"), new_job("second")
    assert "come back after" in first.crawl(seeds=site.url())
    assert [row["failure_reason"] for row in first.log if row["source"] == "none"] == ["long_wait"]
    assert "1 queued" in second.crawl(seeds=site.url())
    assert [visit.path for visit in site.visits] == ["/robots.txt", "/", "/1"]


def test_visit_time_may_cross_midnight(job, new_site):
    before, after = (datetime.now(UTC) + timedelta(hours=hours) for hours in (-1, 1))
    nearly_always = new_site(f"User-agent: *\nVisit-time: {before:%H%M}-{before - timedelta(minutes=1):%H%M}").fan(1)
    not_now = new_site(f"User-agent: *\nVisit-time: {after:%H%M}-{before:%H%M}").fan(1)
    job.crawl(seeds=f"{nearly_always.url()} {not_now.url()}")
    assert (len(nearly_always.paths), not_now.paths) == (2, [])
    assert job.reason(not_now.url()) == "visit_time"


def test_a_ban_is_not_hammered_and_spoils_nothing(job, site):
    site["/"] = page(*(f"/{n}" for n in range(40)))
    site.otherwise = Answer("", 403)
    assert "site_down" in job.crawl(seeds=site.url(), POLITE_BACKOFF=0.1, POLITE_MAX_WAIT=0.5)
    assert len(site.paths) == 1 + 5 + 3
    assert all(gap >= pause for gap, pause in zip(site.gaps[-3:], (0.1, 0.2, 0.4), strict=True))
    site.otherwise = page()
    job.crawl(retry="forbidden")
    assert len(job.lines()) == 41


@pytest.mark.parametrize(
    ("by", "hosts"), [("host", ("example.org", "www.example.org")), ("domain", ("a.example.org", "b.example.org"))]
)
def test_host_names_of_one_site_share_its_pace(job, site, by, hosts):
    fake_dns.use(job, dict.fromkeys(hosts, site.fan(2).host))
    job.crawl(seeds=" ".join(f"http://{host}:{site.port}/" for host in hosts), POLITE_PACE_BY=by, DOWNLOAD_DELAY=0.1)
    assert len(site.visits) == 8
    assert min(site.gaps) >= 0.1


def test_the_cap_is_exact_and_is_not_spent_on_robots_txt(job, new_site):
    sites = [new_site().fan(2) for _ in range(12)]
    job.crawl(seeds=" ".join(site.url() for site in sites), POLITE_TEST_MODE=True)
    assert sum(len(site.visits) for site in sites) == len(job.sent) == 10
    assert len(job.lines()) >= 3
    job.crawl()
    assert all(sorted(site.paths) == ["/", "/1", "/2"] for site in sites)


@pytest.mark.parametrize("robots", ["User-agent: *\nCrawl-delay: 200", None])
def test_ctrl_c_does_not_wait_for_a_delay_or_an_answer(job, new_site, robots):
    site = new_site(robots)
    site["/"] = Answer(wait=200)
    crawl = job.start("crawl", "site", seeds=site.url())
    until(lambda: len(site.visits) == (1 if robots else 2))
    crawl.send_signal(signal.SIGINT)
    assert crawl.wait(20) == 0
    assert "1 queued" in crawl.log.read_text()
    assert "Traceback" not in crawl.log.read_text()
    assert len(job.sent) == len(site.visits)


def test_the_time_budget_ends_a_run(job, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 200")
    said = job.crawl(seeds=site.url(), CLOSESPIDER_TIMEOUT=2, LOGSTATS_INTERVAL=0.5)
    assert "Time is up" in said
    assert "waiting for its Crawl-delay" in said
