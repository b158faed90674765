"""The audit finds what is planted in a stored log, and says first what it could not see."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from politespiders.report import verdict
from politespiders.report.figures import gather
from politespiders.store import requests, sites
from politespiders.store.collection import Collection
from politespiders.store.sites import RobotsCopy
from tests.support.job import until
from tests.support.logs import START, exchanges, made_up
from tests.support.web import Answer, page

DAY = 86400


def findings(report):
    return report["violations"], report["disallowed"], report["outside_hours"]


def test_it_finds_each_breach_that_is_planted_in_a_real_crawls_log(job, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 0.2\nDisallow: /private").fan(3)
    job.crawl(seeds=site.url())
    assert findings(job.ask("report")) == (0, 0, 0)
    with closing(sqlite3.connect(job.folder / "collection.db", isolation_level=None)) as db:
        db.execute("UPDATE requests SET url = ? WHERE url = ?", (site.url("/private/1"), site.url("/1")))
        assert findings(job.ask("report")) == (0, 1, 0)
        before = "(SELECT time + seconds FROM requests WHERE url LIKE '%/2')"
        db.execute(f"UPDATE requests SET time = {before} + 0.05, required_gap = 0, stated_gap = 0 WHERE url LIKE '%/3'")
        assert findings(job.ask("report")) == (1, 1, 0)
        (hour,) = db.execute("SELECT CAST(max(time) / 3600 AS INTEGER) FROM requests").fetchone()
        hours = f"\nVisit-time: {(hour - 2) % 24:02}00-{(hour + 2) % 24:02}00"
        db.execute("UPDATE robots SET body = CAST(body || ? AS BLOB)", (hours,))
        db.execute("UPDATE requests SET time = time + 43200 WHERE url LIKE '%/'")
    report = job.ask("report")
    assert findings(report) == (1, 1, 1)
    assert report["verdict"] == (
        "The pace was broken: 1 request to 1 site came too soon. robots.txt forbade 1 request to 1 site."
        " Visit-time was broken by 1 request to 1 site."
    )
    html = (job.folder / "report.html").read_text("utf-8")
    assert ("line 3: Disallow: /private" in html, 'class="verdict bad"' in html) == (True, True)


def audited(folder, copies, rows, **settings):
    """`copies` are of https://a.example: the seconds after START, and the text or None if it was unreadable."""
    with made_up(folder, **settings) as collection:
        for seconds, text in copies:
            copy = RobotsCopy(START + seconds, 200, "timeout" if text is None else None, (text or "").encode())
            sites.save_robots(collection.db, "https://a.example", "a.example", copy)
        requests.log(collection.db, 1, [replace(row, seq=number) for number, row in enumerate(rows)])
    collection = Collection.open(folder)
    with closing(collection.db):
        return gather(collection, folder)


NOTHING = "User-agent: *\nDisallow: /"


@pytest.mark.parametrize(
    ("copies", "disallowed", "unchecked"),
    [
        ([(0, ""), (15, NOTHING)], 2, 0),
        ([(0, NOTHING), (15, "")], 1, 0),
        ([(15, "")], 0, 1),
        ([(0, ""), (5, None)], 0, 0),
        ([(-DAY, ""), (0, None)], 3, 0),
        ([(0, NOTHING + "\nUser-agent: LabBot\nDisallow: /2")], 1, 0),
    ],
)
def test_the_copy_then_in_force_decides(tmp_path, copies, disallowed, unchecked):
    figures = audited(tmp_path, copies, exchanges("a.example", [10, 10, 10]))
    assert (figures.disallowed, figures.without_copy) == (disallowed, unchecked)
    assert "was kept" not in verdict.headline(figures) or not (disallowed or unchecked)


def test_the_runs_own_delay_binds_whatever_the_row_says(tmp_path):
    assert audited(tmp_path, [(0, "")], exchanges("a.example", [2, 1], required=0)).violations == 1


@pytest.mark.parametrize(("places", "crowded"), [("2", 2), ("3", 0), ("0", 0)])
def test_a_request_without_a_place_is_found(tmp_path, places, crowded):
    rows = [replace(row, server="192.0.2.1") for name in "abc" for row in exchanges(f"{name}.example", [2.1])]
    figures = audited(tmp_path, [], rows, POLITE_SITES_PER_SERVER=places)
    assert [(server.sites, server.most_at_once, server.crowded) for server in figures.servers] == [(3, 3, crowded)]


def test_a_request_is_judged_under_its_own_agent(theirs, new_site):
    site = new_site(NOTHING + "\nUser-agent: OtherBot\nAllow: /").fan(0)
    asked = [{"url": site.url(), "headers": {"User-Agent": "OtherBot/1.0 (other@example.org)"}}]
    theirs.crawl("each", requests=json.dumps(asked))
    assert (site.paths, theirs.ask("report")["verdict"].startswith("The pace was kept")) == (["/"], True)


ANSWERING = """
from scrapy.http import HtmlResponse

class Browser:
    def process_request(self, request):
        return HtmlResponse(request.url, body=b"<p>Rendered")
"""


@pytest.mark.parametrize(
    ("settings", "unseen"),
    [
        (
            {"DOWNLOAD_HANDLERS": {"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"}},
            "another download handler",
        ),
        ({"DOWNLOADER_MIDDLEWARES": {"answering.Browser": 800}}, "a middleware's own answers"),
        ({"ROBOTSTXT_OBEY": 0}, "the user's waiver"),
    ],
)
def test_what_could_not_be_seen_comes_first(theirs, site, settings, unseen):
    (theirs.home / "answering.py").write_text(ANSWERING)
    theirs.crawl("links", first=site.fan(1).url(), **{name: json.dumps(value) for name, value in settings.items()})
    said = theirs.succeed("report").stdout
    assert (said.startswith(f"The audit cannot vouch for {unseen}."), "was kept" in said) == (True, False)
    assert f"It cannot vouch for {unseen}." in theirs.ask("report")["methods"]


def test_after_a_kill_each_request_still_has_its_robots_txt(either, site):
    site["/"] = [Answer(wait=100), page()]
    crawl = either.start("crawl", "site", seeds=site.url(), DOWNLOAD_DELAY=0)
    until(lambda: site.paths)
    crawl.kill()
    crawl.wait()
    report = either.ask("report")
    assert (report["requests"], report["unchecked"], report["verdict"].startswith("The audit cannot")) == (2, 0, True)
