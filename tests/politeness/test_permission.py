import sqlite3
from contextlib import closing

import pytest

from tests.support import fake_dns
from tests.support.web import Answer, document, moved, page


def age_robots(job, seconds):
    with closing(sqlite3.connect(job.folder / "collection.db")) as db, db:
        db.execute("UPDATE robots SET fetched_at = fetched_at - ?", (seconds,))


def test_a_long_robots_txt_is_obeyed_whatever_the_page_limit(job, new_site):
    site = new_site("User-agent: *\n" + "# padding\n" * 52_000 + "Disallow: /2\n" + "# more\n" * 500_000).fan(2)
    job.crawl(seeds=site.url(), POLITE_MAX_PAGE_SIZE=1000)
    assert site.paths == ["/", "/1"]
    assert job.reason(site.url("/2")) == "robots_disallowed"


@pytest.mark.parametrize(
    "answer", [Answer("", 503), Answer("", 429), Answer(raw=lambda file: None), moved("file:///x")]
)
def test_an_unreachable_robots_txt_forbids_all_unless_the_user_allows(new_job, site, answer):
    site.fan(1)["/robots.txt"] = answer
    careful, bold = new_job("careful"), new_job("bold")
    careful.crawl(seeds=site.url())
    assert site.paths == []
    assert careful.reason(site.url()) == "robots_unreachable"
    assert "Going on without" in bold.crawl(seeds=site.url(), POLITE_ROBOTS_UNREACHABLE="allow")
    assert site.paths == ["/", "/1"]


def test_a_robots_txt_behind_a_bot_check_or_in_a_loop(job, new_site):
    guarded, looping = new_site().fan(0), new_site().fan(0)
    guarded["/robots.txt"] = Answer("", 503, {"cf-mitigated": "challenge"})
    looping["/robots.txt"] = moved("/robots.txt")
    job.crawl(seeds=f"{guarded.url()} {looping.url()}")
    assert (job.reason(guarded.url()), len(guarded.visits)) == ("challenge", 1)
    assert [visit.path for visit in looping.visits] == ["/robots.txt", "/robots.txt", "/"]


def test_a_dead_hosts_log_says_why(job, site):
    site.close()
    fake_dns.use(job, {})
    job.crawl(seeds=f"{site.url()} http://gone.example/")
    details = {row["url"]: row["detail"] for row in job.log if row["failure_reason"] == "robots_unreachable"}
    assert "connection" in details[site.url()]
    assert "dns" in details["http://gone.example/"]


def test_each_port_has_its_own_robots_txt_and_all_share_the_slowest_pace(job, new_site):
    strict = new_site("User-agent: *\nDisallow: /1\nCrawl-delay: 0.2").fan(2)
    lax = new_site(host=strict.host).fan(2)
    job.crawl(seeds=f"{strict.url()} {lax.url()}")
    assert (strict.paths, lax.paths) == (["/", "/2"], ["/", "/1", "/2"])
    strict.visits = sorted(strict.visits + lax.visits, key=lambda visit: visit.came)
    assert min(strict.gaps) >= 0.2


def test_the_owners_leave_waives_the_paths_but_not_the_pace(job, new_site):
    site = new_site("User-agent: *\nDisallow: /\nCrawl-delay: 0.2").fan(1)
    job.crawl(seeds=site.url(), ROBOTSTXT_OBEY=False)
    assert site.paths == ["/", "/1"]
    assert min(site.gaps) >= 0.2


def test_robots_txt_is_read_again_after_a_day(job, site):
    site.fan(3)
    job.crawl(seeds=site.url(), POLITE_MAX_REQUESTS=2)
    site["/robots.txt"] = document("User-agent: *\nDisallow: /", "text/plain")
    job.crawl(POLITE_MAX_REQUESTS=1)
    age_robots(job, 86401)
    job.crawl()
    assert [visit.path for visit in site.visits] == ["/robots.txt", "/", "/1", "/robots.txt"]


def test_a_site_with_a_delay_of_a_day_gets_its_turn(job, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 86400").fan(1)
    job.crawl(seeds=site.url())
    age_robots(job, 86401)
    with closing(sqlite3.connect(job.home / "state/clocks.db")) as db, db:
        db.execute("UPDATE clocks SET last_end = last_end - 86401, paused_until = 0")
    assert "come back after" in job.crawl()
    assert [visit.path for visit in site.visits] == ["/robots.txt", "/robots.txt", "/"]


def test_a_public_site_cannot_lead_to_a_private_address(job, new_site):
    public, inner = new_site(), new_site().fan(0)
    by_name = f"http://inner.example:{inner.port}/"
    in_hex = f"http://0x7f.{inner.host.partition('.')[2]}:{inner.port}/hex"
    public["/"] = page(inner.url("/link"), by_name, in_hex, "/away")
    public["/away"] = moved(inner.url("/redirect"))
    public["/robots.txt"] = document(f"Sitemap: {inner.url('/map')}", "text/plain")
    fake_dns.use(job, {"public.example": public.host, "inner.example": inner.host}, public=[public.host])
    job.crawl(seeds=f"http://public.example:{public.port}/", external="true", sitemaps="true")
    assert inner.visits == []
    for url in (by_name, *map(inner.url, ("/link", "/hex", "/redirect", "/map"))):
        assert job.reason(url) == "private_address"


def test_a_public_robots_txt_cannot_redirect_to_a_private_address(job, new_site):
    public, inner = new_site().fan(0), new_site()
    public["/robots.txt"] = moved(inner.url("/robots.txt"))
    fake_dns.use(job, {"public.example": public.host}, public=[public.host])
    job.crawl(seeds=f"http://public.example:{public.port}/")
    assert (inner.visits, public.paths) == ([], [])


def test_a_name_that_the_user_gave_may_be_private(job, site):
    fake_dns.use(job, {"intranet.example": site.fan(1).host})
    job.crawl(seeds=f"http://intranet.example:{site.port}/")
    assert site.paths == ["/", "/1"]


def test_cookies_work_without_a_download(job, site):
    welcome = moved("/", **{"Set-Cookie": "seen=1; Domain=shop.example"})
    site["/"] = lambda visit: page(text="in") if visit.headers.get("cookie") == "seen=1" else welcome
    fake_dns.use(job, {"shop.example": site.host})
    job.environment["TLDEXTRACT_CACHE"] = str(job.home / "empty")
    job.crawl(seeds=f"http://shop.example:{site.port}/")
    assert [line["text"] for line in job.lines()] == ["in"]
