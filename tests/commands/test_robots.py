import sys
from datetime import UTC, datetime

from politespiders.command_crawls.robots import time_for
from politespiders.policy.stated_pace import StatedPace
from tests.support.job import AGENT, until
from tests.support.web import Answer, moved, page

RULES = "User-agent: *\nCrawl-delay: 0.2\nDisallow: /staff/\nSitemap: https://example.org/map.xml"


def test_it_explains_a_url_and_keeps_the_pace_itself(job, new_site):
    site = new_site(RULES)
    site["/"] = moved("/en/")
    site["/en/"] = page("/terms", head='<link rel="alternate" type="application/rss+xml" href="/rss" title="\x1b[2J">')
    facts = job.ask("robots", site.url("/staff/list"))
    assert (facts["allowed"], facts["rule"], facts["delay"]) == (False, "line 3: Disallow: /staff/", 0.2)
    assert (facts["sitemaps"], facts["seconds_for_1000_pages"]) == (["https://example.org/map.xml"], 200)
    assert (facts["terms_url"], facts["feeds"][0]["url"]) == (site.url("/terms"), site.url("/rss"))
    done = job.succeed("robots", site.url("/news"))
    assert "Allowed for testbot" in done.stdout
    assert "\x1b" not in done.stdout
    assert done.stderr == ""
    assert site.paths == ["/", "/en/"] * 2
    assert min(site.gaps) >= 0.2
    assert not job.folder.exists()


def test_the_front_page_is_not_waited_for(job, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 3600\nVisit-time: 0400-0845")
    job.environment["TZ"] = "JST-9"
    facts = job.ask("robots", site.url())
    assert (facts["visit_time"], facts["visit_time_local"]) == (["04:00-08:45"], ["13:00-17:45 JST"])
    assert "more than 15 s off" in facts["front_page_skipped"]
    assert "long_wait" in job.refused("robots", site.url())
    assert len(site.visits) == 1


def test_unreachable_rules_allow_nothing(job, site):
    site["/robots.txt"] = Answer(status=500)
    assert "Not allowed for testbot: robots.txt cannot be read" in job.succeed("robots", site.url()).stdout
    assert site.paths == []


def test_it_needs_an_identity(job, site):
    assert "USER_AGENT" in job.refused("robots", site.url(), USER_AGENT=None)
    assert site.visits == []


def test_it_shares_the_pace_with_a_running_crawl(job, new_site):
    site = new_site(RULES).fan(500)
    crawl = job.start("crawl", "site", seeds=site.url())
    until(lambda: site.paths)
    assert job.ask("robots", site.url())["front_page_skipped"] is None
    assert crawl.poll() is None
    assert min(site.gaps) >= 0.2


def test_another_projects_outputs_and_waivers_play_no_part(job, new_site):
    site = new_site("User-agent: *\nDisallow: /")
    (job.home / "scrapy.cfg").write_text("[settings]\ndefault = theirs\n")
    (job.home / "theirs.py").write_text(
        f"USER_AGENT = {AGENT!r}\nROBOTSTXT_OBEY = False\nFEEDS = {{'items.json': {{'format': 'json'}}}}\n"
        "JOBDIR = 'queue'\nITEM_PIPELINES = {'missing.Pipeline': 1}\n"
    )
    job.program = [sys.executable, "-m", "scrapy"]
    done = job.succeed("robots", site.url(), USER_AGENT=None)
    assert ("Not allowed" in done.stdout, done.stderr, site.paths) == (True, "", [])
    assert not {"items.json", "queue"} & {path.name for path in job.home.iterdir()}


def test_closed_hours_count_in_the_time_needed():
    pace = StatedPace.parse(["60"], visits=["0400-0500"])
    assert time_for(90, pace, 2, datetime(2027, 1, 1, 4, tzinfo=UTC)) == 86400 + 30 * 60
