"""The signals, stats, log lines and exceptions on which other people's code relies."""

import gzip
import json
import socket

import pytest

from tests.addon.conftest import items
from tests.support.web import Answer, document, moved, page

STOCK_HANDLER = json.dumps({"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"})


def stats(job):
    return json.loads((job.home / "stats.json").read_text())


def errors(job):
    return {item["url"]: (item["error"], item["reason"]) for item in items(job) if "error" in item}


def test_a_sitemap_spider_gets_the_sitemaps_of_robots_txt_in_every_run(theirs, site):
    site["/robots.txt"] = document(f"Sitemap: {site.url('/a.xml')}", "text/plain")
    for name in "ab":
        site[f"/{name}.xml"] = document(f"<urlset><url><loc>{site.url(f'/{name}')}</loc></url></urlset>", "text/xml")
        site[f"/{name}"] = page()
    options = {"first": f"{site.url('/robots.txt')} {site.url('/b.xml')}", "ROBOTSTXT_OBEY": True}
    theirs.crawl("maps", POLITE_CACHE="use", **options)
    theirs.crawl("maps", **options)  # from the collection's copy
    theirs.crawl("maps", POLITE_CACHE="only", POLITE_DIR="replay", **options)
    assert sorted(item["url"] for item in items(theirs)) == [site.url("/a")] * 3 + [site.url("/b")] * 3
    assert len(site.visits) - len(site.paths) == 1


@pytest.mark.parametrize(("handlers", "fetched"), [(None, ["/", "/1"]), (STOCK_HANDLER, [])])
def test_a_handler_that_stops_downloads_cannot_empty_robots_txt(theirs, new_site, handlers, fetched):
    site = new_site("User-agent: *\nDisallow: /2").fan(2)
    theirs.crawl("watched", first=site.url(), only_html="yes", DOWNLOAD_HANDLERS=handlers)
    assert site.paths == fetched


def test_giving_up_raises_scrapys_alarms(theirs, site):
    site["/"] = Answer("", 500)
    said = theirs.crawl("watched", first=site.url())
    assert "ERROR: Gave up retrying" in said
    wanted = {"retry/count": 2, "retry/max_reached": 1, "retry/reason_count/500 Internal Server Error": 2}
    assert wanted.items() <= stats(theirs).items()
    assert errors(theirs) == {site.url(): ("HttpError", "server_error")}


def test_a_dead_site_raises_them_too(theirs, site):
    with socket.socket() as closed:
        closed.bind((site.host, 0))
        url = f"http://{site.host}:{closed.getsockname()[1]}/"
        theirs.crawl("watched", first=url)
        assert "ERROR: Error downloading" in theirs.run("crawl", "each", requests=json.dumps([{"url": url}])).stderr
    assert errors(theirs) == {url: ("DownloadConnectionRefusedError", "robots_unreachable")}
    assert (stats(theirs)["retry/max_reached"], stats(theirs)["log_count/ERROR"]) == (1, 2)


def test_a_forbidden_start_ends_as_in_scrapy(theirs, new_site):
    site = new_site("User-agent: *\nDisallow: /")
    theirs.crawl("watched", first=site.url())
    wanted = {"reason": "robotstxt_denied", "robotstxt/forbidden": 1, "robotstxt/response_status_count/200": 1}
    assert wanted.items() <= stats(theirs).items()


@pytest.mark.parametrize("handlers", [None, STOCK_HANDLER])
def test_scrapys_size_settings_bind_pages(theirs, site, handlers):
    site.fan(3)["/1"], site["/2"] = page(text="x" * 3000), page(text="x" * 9000)
    site["/3"] = Answer(gzip.compress(b"<p>" + b"x" * 9000), headers={"Content-Encoding": "identity, gzip"})
    options = {"DOWNLOAD_MAXSIZE": 5000, "DOWNLOAD_WARNSIZE": 2000, "DOWNLOAD_HANDLERS": handlers}
    said = theirs.crawl("watched", first=site.url(), **options)
    assert {url: error for url, (error, _) in errors(theirs).items()} == dict.fromkeys(
        (site.url("/2"), site.url("/3")), "DownloadCancelledError"
    )
    assert f"larger than download warn size (2000) in request <GET {site.url('/1')}>" in said


@pytest.mark.parametrize("middleware", ["AccountMiddleware", "OnlyAccountsMiddleware"])
def test_a_middleware_that_cannot_deal_with_robots_txt_costs_no_page(theirs, new_site, middleware):
    site = new_site("User-agent: *\nCrawl-delay: 0.1\nDisallow: /2").fan(2)
    theirs.run("crawl", "watched", first=site.url(), DOWNLOADER_MIDDLEWARES=f'{{"their_spiders.{middleware}": 500}}')
    assert [visit.path for visit in site.visits] == ["/robots.txt", "/", "/1"]
    assert len({visit.headers.get("x-account") for visit in site.visits}) == 1
    assert min(site.gaps) >= 0.1


def test_a_middleware_may_close_the_spider_over_robots_txt(theirs, site):
    theirs.crawl("watched", first=site.url(), DOWNLOADER_MIDDLEWARES='{"their_spiders.ClosingMiddleware": 500}')
    assert (stats(theirs)["reason"], len(site.visits)) == ("enough", 1)


def test_a_file_that_the_user_names_is_read_but_none_that_a_site_does(theirs, site):
    mine, secret = theirs.home / "mine.html", theirs.home / "secret.html"
    mine.write_text("<p>Mine")
    secret.write_text("<p>Secret")
    site["/"], site["/go"] = page(secret.as_uri(), "/go"), moved(secret.as_uri())
    theirs.crawl("watched", first=f"{site.url()} {mine.as_uri()}")
    assert {item["url"] for item in items(theirs) if "error" not in item} == {site.url(), mine.as_uri()}
    assert errors(theirs)[secret.as_uri()] == ("NotSupported", "invalid_url")


def test_the_users_own_file_handler_works_but_no_redirect_reaches_it(theirs, site):
    site["/"], site["/go"] = page("file:///linked", "/go"), moved("file:///redirected")
    theirs.crawl("watched", first=site.url(), DOWNLOAD_HANDLERS='{"file": "their_spiders.FileHandler"}')
    assert {item["url"] for item in items(theirs) if "error" not in item} == {site.url(), "file:///linked"}


def test_the_shell_opens_a_file_without_a_user_agent(job):
    (job.home / "a.html").write_text("<title>Mine</title>")
    done = job.succeed("shell", "./a.html", "-c", "response.css('title::text').get()", USER_AGENT=None)
    assert done.stdout.strip() == "Mine"


def test_the_shell_still_sends_nothing_without_one(job, site):
    job.run("shell", site.url(), "-c", "response", USER_AGENT=None)
    assert site.visits == []


def test_a_request_that_cannot_be_sent_is_no_components_fault(theirs, site):
    request = {"url": site.url(), "encoding": "latin-1", "headers": {"X-Größe": "1"}}
    theirs.run("crawl", "each", requests=json.dumps([request]))
    assert (theirs.reason(site.url()), site.paths) == ("invalid_url", [])
