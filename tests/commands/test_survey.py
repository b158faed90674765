from tests.support.browser import ask
from tests.support.web import Answer


def test_a_list_of_sites_is_asked_for_robots_txt_only_and_only_once(job, new_site):
    sites = [new_site(f"User-agent: testbot\nCrawl-delay: {delay}") for delay in (1, 10, 3600)] + [new_site()]
    broken = new_site()
    broken["/robots.txt"] = Answer(status=500)
    lines = [*(site.url("/page") for site in sites), sites[0].url(), f"{broken.host}:{broken.port}", "two words"]
    (job.home / "sites.txt").write_text("\n".join(lines))
    summary = job.ask("survey", "sites.txt", POLITE_MAX_REQUESTS=2)
    assert summary["not_asked"]["request_cap"] >= 3
    summary = job.ask("survey", "sites.txt")
    assert (summary["sites"], summary["with_delay"], summary["median_delay"]) == (5, 3, 10)
    assert (summary["outcomes"]["missing"], summary["outcomes"]["unreachable"]) == (1, 1)
    assert summary["not_asked"] == {"invalid_url": 1}
    assert [[visit.path for visit in site.visits] for site in sites] == [["/robots.txt"]] * 4
    assert job.table("survey-requests/requests.csv")[0]["purpose"] == "robots"


def test_files_need_no_identity_and_are_read_as_any_robot(job):
    (job.home / "saved").mkdir()
    (job.home / "saved/a.example").write_text("User-agent: scrapy\nCrawl-delay: 5\nUser-agent: *\nCrawl-delay: 7")
    summary = job.ask("survey", "saved", USER_AGENT=None, POLITE_DIR=None)
    assert (summary["agent"], summary["median_delay"]) == ("*", 7)
    headline, bars = ask(job.home / summary["html"], "[all('h1')[0].innerText, all('.bar').map(b => b.offsetWidth)]")
    assert headline == "1 of 1 site (100.0%) give all robots (*) a Crawl-delay, with a median of 7 s."
    assert len(bars) == 2
    assert min(bars) > 100


def test_a_list_needs_an_identity(job, site):
    assert "USER_AGENT" in job.refused("survey", site.url(), USER_AGENT=None)
    assert site.visits == []
