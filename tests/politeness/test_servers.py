"""Pace by server, and the delays of DOWNLOAD_SLOTS, as the servers see them."""

import json
import re
import signal

import pytest

from tests.support import fake_dns
from tests.support.job import until
from tests.support.web import Answer, moved, page


def blogs(job, server, count, **more):
    """So many sites at one address. Returns their front pages."""
    names = [f"user{number}.blogs.test" for number in range(count)]
    fake_dns.use(job, dict.fromkeys(names, server.host) | more)
    server.otherwise = Answer("<p>A post", wait=0.05)
    return " ".join(f"http://{name}:{server.port}/" for name in names)


def most_places(visits, delay):
    """The most sites that had a request under way, or answered less than `delay` ago."""
    return max(
        len({other.headers["host"] for other in visits if other.came <= visit.came < other.answered + delay})
        for visit in visits
    )


@pytest.mark.parametrize(("places", "most"), [(None, {6}), (2, {2}), (0, set(range(7, 15)))])
def test_sites_at_one_address_share_its_places(job, site, places, most):
    job.crawl(seeds=blogs(job, site, 14), DOWNLOAD_DELAY=0.3, POLITE_SITES_PER_SERVER=places)
    assert (len(job.lines()), most_places(site.visits, 0.3) in most) == (14, True)
    report = job.ask("report")
    (server,) = report["servers"]
    assert (server["address"], server["sites"], server["requests"], report["crowded"]) == (site.host, 14, 28, 0)
    assert server["most_at_once"] <= max(most)
    assert "Shared servers" in (job.folder / "report.html").read_text("utf-8")


def test_a_crowded_server_holds_up_no_other_and_progress_allows_for_it(job, site, new_site):
    other = new_site().fan(5)
    seeds = f"{blogs(job, site, 300)} {other.url()}"
    crawl = job.start("crawl", "site", seeds=seeds, DOWNLOAD_DELAY=0.3, POLITE_SITES_PER_SERVER=1, LOGSTATS_INTERVAL=1)
    until(lambda: len(other.paths) == 6 and "a place at the server that it shares" in crawl.log.read_text())
    assert len(site.visits) < 100
    until(lambda: re.search(r"at least [89]\d s left", crawl.log.read_text()))  # 300 pages at 0.3 s
    crawl.send_signal(signal.SIGINT)
    assert crawl.wait(10) == 0
    report = job.ask("report")
    assert (report["queued"] > 200, report["fetched"] + report["queued"]) == (True, 306)


def test_one_site_needs_one_place_for_several_requests_at_once(job, site):
    site["/"] = page(*(f"/{number}" for number in range(8)))
    site.otherwise = Answer("<p>Slow", wait=0.3)
    options = {"CONCURRENT_REQUESTS_PER_DOMAIN": 4, "AUTOTHROTTLE_ENABLED": False, "POLITE_SITES_PER_SERVER": 1}
    job.crawl(seeds=site.url(), DOWNLOAD_DELAY=0, **options)
    assert (min(site.gaps) < 0, job.ask("report")["servers"]) == (True, [])


def test_other_peoples_spiders_share_them_too(theirs, site):
    theirs.settings["SPIDER_MODULES"] = "their_spiders"
    theirs.crawl("links", first=blogs(theirs, site, 8), DOWNLOAD_DELAY=0.2, POLITE_SITES_PER_SERVER=2)
    assert (len(site.paths), most_places(site.visits, 0.2)) == (8, 2)


def test_behind_a_proxy_the_domain_stands_for_the_address_and_no_name_is_looked_up(job, site):
    seeds = blogs(job, site, 6)
    job.environment["http_proxy"] = site.url("")
    job.crawl(seeds=seeds, DOWNLOAD_DELAY=0.2, POLITE_SITES_PER_SERVER=2)
    assert (len(site.visits), most_places(site.visits, 0.2)) == (12, 2)
    assert [server["address"] for server in job.ask("report")["servers"]] == ["blogs.test"]
    assert not (job.home / "look-ups.txt").exists()


def test_the_address_that_counts_is_the_one_connected_to(job, new_site):
    """A dead one costs no row and no retry. The host is looked up once, so the name cannot move meanwhile."""
    live = new_site(host="127.9.251.2").fan(2)
    spare = new_site(host="127.9.251.3", port=live.port)
    fake_dns.use(job, {"a.test": [spare.host, live.host], "b.test": [live.host, "127.9.251.1"]})
    job.crawl(seeds=f"http://a.test:{live.port}/ http://b.test:{live.port}/", RETRY_ENABLED=False)
    assert (len(live.visits), len(job.sent), len(job.lines()), spare.visits) == (8, 8, 6, [])
    assert [(server["address"], server["requests"]) for server in job.ask("report")["servers"]] == [(live.host, 8)]
    assert sorted((job.home / "look-ups.txt").read_text().split()) == ["a.test", "b.test"]


def test_a_host_whose_every_address_is_dead_fails(job, site):
    fake_dns.use(job, {"a.test": ["127.9.252.1", "127.9.252.2"]})
    job.crawl(seeds=f"http://a.test:{site.port}/", RETRY_TIMES=1)
    assert [row["failure_reason"] for row in job.sent] == ["connection"] * 2


def test_download_slots_lower_our_delay_but_never_the_sites(job, new_site):
    named, stating, unnamed = new_site().fan(5), new_site("User-agent: *\nCrawl-delay: 0.4").fan(1), new_site().fan(0)
    slots = json.dumps({site.host: {"delay": 0.05} for site in (named, stating)})
    job.crawl(seeds=" ".join(site.url() for site in (named, stating, unnamed)), DOWNLOAD_DELAY=2, DOWNLOAD_SLOTS=slots)
    assert (min(named.gaps) >= 0.05, sum(named.gaps) < 6) == (True, True)
    assert (0.4 <= min(stating.gaps) < 2, min(unnamed.gaps) >= 2) == (True, True)
    report = job.ask("report")
    assert (report["violations"], "For 2 named sites its own wait was shorter" in report["methods"]) == (0, True)


def test_one_slow_redirect_does_not_slow_a_resolver_for_good(job, site):
    site["/0"] = Answer(status=302, headers={"Location": "/0/end"}, wait=0.25)
    site.otherwise = lambda visit: moved(f"{visit.path}/more") if visit.path.count("/") < 9 else page()
    job.crawl(seeds=site.url("/0"), take="all", depth=0)
    gaps = [float(row["required_gap"]) for row in job.sent]
    assert (max(gaps) >= 1, gaps[-1] < 0.5) == (True, True)


def test_a_long_queue_at_our_own_delay_is_named_at_the_start(job, site):
    (job.home / "list.txt").write_text("\n".join(site.url(f"/{number}") for number in range(1000)))
    said = job.crawl("files", urls="list.txt", DOWNLOAD_DELAY=2, POLITE_MAX_REQUESTS=0)
    assert f"{site.host} has 1,000 URLs waiting. At 2 s each, they take at least 33 min." in said
    assert f'DOWNLOAD_SLOTS={{"{site.host}": {{"delay": 0.5}}}}' in said


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("POLITE_SITES_PER_SERVER", "-1"),
        ("DOWNLOAD_SLOTS", '{"doi.org": 1}'),
        ("DOWNLOAD_SLOTS", '{"doi.org": {"delay": -1}}'),
        ("DOWNLOAD_SLOTS", '{"doi.org": {"delay": "1"}}'),
        ("POLITE_USE", "ai"),
    ],
)
def test_a_mistake_gets_one_message(job, site, name, value):
    assert f"{name} must be" in job.refused("crawl", "site", seeds=site.url(), **{name: value})
    assert not site.visits
