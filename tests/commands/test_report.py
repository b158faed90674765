"""`report` and `export`, and what all commands share."""

import subprocess
import sys

import pytest

from tests.support.job import until
from tests.support.web import Answer, document, page


def test_the_report_agrees_with_the_server_across_runs(job, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 0.1\nDisallow: /2").fan(4)
    site["/1"] = Answer(status=404)
    job.crawl(seeds=site.url(), POLITE_MAX_REQUESTS=3)
    report = job.ask("report")
    assert (report["queued"] > 0, report["sites"][0]["hold"]) == (True, "request_cap")
    job.crawl(seeds=site.url())
    report = job.ask("report", USER_AGENT=None)
    assert (report["requests"], report["queued"], report["cautions"]) == (len(site.visits), 0, [])
    assert report["failures"] == {"not_found": 1, "robots_disallowed": 1}
    (row,) = report["sites"]
    assert (row["site"], row["required_gap"], row["violations"]) == (site.host, 0.1, 0)
    assert 0.1 <= row["min_gap"] <= min(site.gaps) + 0.001
    assert "The pace was kept" in job.succeed("report").stdout


def test_pauses_and_requests_side_by_side_are_no_violations(job, site):
    site.fan(150)
    site["/7"] = [Answer(status=503, headers={"Retry-After": "1"}), page()]
    job.crawl(seeds=site.url(), DOWNLOAD_DELAY=0, CONCURRENT_REQUESTS_PER_DOMAIN=3, AUTOTHROTTLE_TARGET_CONCURRENCY=2)
    report = job.ask("report")
    assert (report["requests"], report["violations"]) == (len(site.visits), 0)
    assert "several requests at once" in report["cautions"][0]


def test_what_was_waived_is_said(job, new_site):
    site = new_site().fan(1)
    site["/robots.txt"] = Answer(status=500)
    waivers = {"ROBOTSTXT_OBEY": False, "POLITE_ROBOTS_UNREACHABLE": "allow", "DOWNLOAD_VERIFY_CERTIFICATES": False}
    job.crawl(seeds=site.url(), **waivers)
    html = (job.folder / "report.html").read_text("utf-8")
    for words in (f"waived by the user for {site.host}", f"unreachable at {site.host}", "checks were off in run 1"):
        assert words in html


def test_commands_work_during_a_crawl_and_after_a_kill(job, site):
    site["/"], site["/slow"] = page("/slow"), Answer(wait=100)
    crawl = job.start("crawl", "site", seeds=site.url())
    until(lambda: "/slow" in site.paths)
    until(lambda: job.ask("report")["requests"] == 3)
    assert job.ask("report")["runs"][0]["outcome"] == "running"
    assert job.ask("why", site.url("/slow"))["state"] == "queued"
    job.succeed("export")
    assert (len(job.sent), crawl.poll()) == (2, None)

    crawl.kill()
    crawl.wait()
    job.succeed("export")
    assert [row["url"] for row in job.sent] == [site.url(path) for path in ("/robots.txt", "/", "/slow")]
    report = job.ask("report")
    assert (report["requests"], report["runs"][0]["outcome"]) == (3, "cut_short")


def test_export_restores_the_folder(job, site):
    site["/"], site["/a.txt"] = page("/a.txt"), document("Some words.\n", "text/plain")
    job.crawl(seeds=site.url(), files="txt")
    tables = ("pages.jsonl", "files.csv", "changes.csv", "coverage.csv")
    before = {name: (job.folder / name).read_bytes() for name in ("requests.csv", *tables)}
    (job.folder / "requests.csv").write_bytes(before["requests.csv"].swapcase())
    for name in (*tables, "report.html"):
        (job.folder / name).unlink()
    assert len(job.ask("export")["files"]) == 6
    assert {name: (job.folder / name).read_bytes() for name in before} == before
    assert job.ask("report")["files"]["types"] == [{"type": "txt", "files": 1, "bytes": 12}]


def test_without_a_project_commands_take_the_newest_folder(job, new_site):
    old, new = new_site().fan(1), new_site().fan(2)
    for site in (old, new):
        job.crawl(seeds=site.url(), POLITE_DIR=None)
    job.program, job.settings = [sys.executable, "-m", "scrapy"], {}
    assert [site["site"] for site in job.ask("report")["sites"]] == [new.host]
    assert job.ask("why", new.url("/2"))["state"] == "fetched"
    job.succeed("export")


def test_secrets_are_masked(job, site):
    site["/"] = page("/gone?api_key=sesame-123")
    job.crawl(seeds=site.url())
    url = site.url("/gone?api_key=sesame-123")
    texts = [job.succeed("why", url, *more).stdout for more in ([], ["--json"])]
    for text in (*texts, (job.folder / "report.html").read_text("utf-8")):
        assert "api_key=***" in text
        assert "sesame" not in text


@pytest.mark.parametrize(
    ("words", "options", "message"),
    [
        (["report"], {}, "no collection"),
        (["export"], {"POLITE_DIR": None}, "no collection"),
        (["report", "papers"], {}, "papers was not expected"),
        (["why", "--jsno", "example.org"], {}, "--jsno was not expected"),
        (["why"], {}, "URL is missing"),
        (["report"], {"POLITE_FOLDER": "x"}, "POLITE_FOLDER is not a setting"),
        (["robots", "two words"], {}, "not a URL"),
        (["survey", "missing.warc"], {}, "Check the path"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(job, words, options, message):
    assert message in job.refused(*words, **options)
    assert list(job.home.iterdir()) == []


def test_a_damaged_database_gets_one_line(job):
    job.folder.mkdir()
    (job.folder / "collection.db").write_bytes(b"not a database" * 100)
    assert "collection.db" in job.refused("report")


def test_loading_the_commands_imports_nothing_heavy():
    names = ", ".join(f"politespiders.commands.{name}" for name in ("export", "report", "robots", "survey", "why"))
    code = f"import sys, {names}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"politespiders.store", "politespiders.survey", "politespiders.core", "ada_url"} & set(loaded)
