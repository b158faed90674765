"""Scrapy's pipelines, middlewares, signals and settings, on the built-in spiders."""

import json
import signal

import pytest

from tests.support.job import until
from tests.support.samples import pdf
from tests.support.web import document, page

COMPONENTS = """
import asyncio, json, os, pathlib
from scrapy import signals
from scrapy.exceptions import DropItem, IgnoreRequest, StopDownload

def name(item):
    return str(item.get("n") or item["url"].rpartition("/")[2])

class Choosy:
    async def process_item(self, item):
        await asyncio.sleep(float(os.environ.get("SLOW", 0)))
        if name(item) == "1":
            raise DropItem("not wanted")
        if name(item) == os.environ.get("BREAKS_ON"):
            raise KeyError("oops")
        return {**item, "checked": True}

class Twice:
    async def process_spider_output(self, response, result):
        async for item in result:
            yield item
            yield {"about": name(item)}

class Buggy:
    def process_request(self, request):
        if request.url.endswith("/1") and os.environ.get("BUG"):
            eval(os.environ["BUG"])

class Listener:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.heard = {"bytes": 0}
        for name in ("headers_received", "bytes_received", "request_scheduled", "spider_closed"):
            crawler.signals.connect(getattr(self, name), getattr(signals, name))
        return self

    def headers_received(self, headers):
        if b"html" not in headers["Content-Type"]:
            raise StopDownload(fail=False)

    def bytes_received(self, data):
        self.heard["bytes"] += len(data)

    def request_scheduled(self, request):
        if request.url.endswith("/1"):
            raise IgnoreRequest

    def spider_closed(self):
        pathlib.Path("heard.json").write_text(json.dumps(self.heard))
"""
CHOOSY = '{"mine.Choosy": 100}'


@pytest.fixture(autouse=True)
def components(job):
    (job.home / "mine.py").write_text(COMPONENTS)


def checked(job):
    return {line["url"].rpartition("/")[2]: line["checked"] for line in job.lines()}


def test_pages_are_what_the_pipelines_let_through(job, site):
    site.fan(2)["/1"] = page("/3")
    site["/3"] = page()
    job.crawl(seeds=site.url(), ITEM_PIPELINES=CHOOSY)
    assert checked(job) == {"": True, "2": True, "3": True}
    job.crawl(refresh=0, ITEM_PIPELINES=CHOOSY)
    assert len(job.lines()) == 3


def test_and_what_a_spider_middleware_adds(job, site):
    job.crawl(seeds=site.fan(1).url(), SPIDER_MIDDLEWARES='{"mine.Twice": 100}')
    assert [line.get("about") for line in job.lines()] == [None, "", None, "1"]


def test_a_bug_in_a_pipeline_loses_no_page(job, site):
    job.environment["BREAKS_ON"] = "2"
    said = job.run("crawl", "site", seeds=site.fan(3).url(), ITEM_PIPELINES=CHOOSY).stderr
    assert "KeyError" in said
    assert "1 component_error" in said
    del job.environment["BREAKS_ON"]
    job.crawl(retry="component_error", ITEM_PIPELINES=CHOOSY)
    assert checked(job) == {"": True, "2": True, "3": True}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_amid_a_slow_pipeline_loses_and_doubles_nothing(job, site, how):
    job.environment["SLOW"] = "1"
    crawl = job.start("crawl", "site", seeds=site.fan(30).url(), ITEM_PIPELINES=CHOOSY)
    until(lambda: len(site.paths) > 10)
    crawl.send_signal(how)
    crawl.wait(20)
    job.crawl(ITEM_PIPELINES=CHOOSY)
    assert len(job.lines()) == len(checked(job)) == 30


def test_records_are_what_the_pipelines_let_through_and_still_come_once(job, site):
    site["/a"] = document(json.dumps({"data": [{"n": 1}, {"n": 2}], "next": "/b"}), "application/json")
    site["/b"] = document(json.dumps({"data": [{"n": 2}, {"n": 3}], "next": "/c"}), "application/json")
    site["/c"] = document(json.dumps({"data": [{"n": 4}]}), "application/json")
    options = {"url": site.url("/a"), "records": "data", "next": "next", "id": "n", "ITEM_PIPELINES": CHOOSY}
    job.environment["BREAKS_ON"] = "3"
    assert "retry=component_error" in job.run("crawl", "api", **options).stderr
    del job.environment["BREAKS_ON"]
    job.crawl("api", retry="component_error", **options)
    assert job.lines("records.jsonl") == [{"n": number, "checked": True} for number in (2, 3, 4)]


@pytest.mark.parametrize(("bug", "error"), [("{}['oops']", "KeyError"), ("open('token')", "FileNotFoundError")])
def test_a_bug_in_a_middleware_is_named_with_its_traceback_and_tried_once(job, site, bug, error):
    job.environment["BUG"] = bug
    done = job.run("crawl", "site", seeds=site.fan(2).url(), DOWNLOADER_MIDDLEWARES='{"mine.Buggy": 500}')
    assert done.stderr.count('mine.py", line') == 1
    (row,) = [row for row in job.log if row["url"] == site.url("/1")]
    assert (row["failure_reason"], row["detail"].partition(":")[0]) == ("component_error", error)
    assert site.paths == ["/", "/2"]


def test_signals_fire_and_a_stopped_download_never_counts(job, new_site):
    site = new_site("User-agent: *\nDisallow: /3").fan(3)
    site["/"] = page("/1", "/2", "/3", "/a.pdf", "/notes")
    site["/a.pdf"], site["/notes"] = document(pdf()), document("Notes", "text/plain")
    job.crawl(seeds=site.url(), files="pdf", EXTENSIONS='{"mine.Listener": 0}')
    assert site.paths == ["/", "/2", "/a.pdf", "/notes"]
    assert [line["url"] for line in job.lines()] == [site.url(), site.url("/2")]
    assert [row["state"] for row in job.table("files.csv")] == ["failed"]
    assert json.loads((job.home / "heard.json").read_text())["bytes"] == sum(int(row["bytes"]) for row in job.sent)


@pytest.mark.parametrize(("depth", "limit", "pages"), [(None, 1, 2), (None, 5, 6), (2, 5, 2), (0, 2, 3)])
def test_depth_limit_counts_as_in_scrapy(job, site, depth, limit, pages):
    site.otherwise = lambda visit: page(f"/{int(visit.path[1:]) + 1}")
    job.crawl(seeds=site.url("/0"), depth=depth, DEPTH_LIMIT=limit)
    assert len(site.paths) == pages


def test_download_maxsize_binds_pages(job, site):
    site["/"] = page(text="x" * 2000)
    job.crawl(seeds=site.url(), DOWNLOAD_MAXSIZE=1000)
    assert job.reason(site.url()) == "too_large"


def test_a_setting_without_effect_is_named_with_what_to_use(job, site):
    said = job.crawl(seeds=site.fan(0).url(), JOBDIR="job", REDIRECT_ENABLED=False, DOWNLOAD_DELAY_JITTER=0)
    warnings = [line.partition("WARNING: ")[2] for line in said.splitlines() if "no effect" in line]
    assert [(line.split()[0], "POLITE_DIR" in line) for line in warnings] == [
        ("JOBDIR", True),
        ("REDIRECT_ENABLED", False),
    ]
