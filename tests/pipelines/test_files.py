"""The pipeline in somebody else's project, where Scrapy's FilesPipeline used to be."""

import json
import sys
from hashlib import sha256

import pytest

from tests.spiders.test_files import PDF, landing, verdicts
from tests.spiders.test_files_landing import only_from
from tests.support import samples
from tests.support.web import Answer, document, moved, page

SPIDER = """
import dataclasses
import scrapy


class AsItem(scrapy.Item):
    name = scrapy.Field()
    file_urls = scrapy.Field()
    files = scrapy.Field()


@dataclasses.dataclass
class AsDataclass:
    name: str
    file_urls: list
    files: list = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class WithoutResults:
    name: str
    file_urls: list


class Papers(scrapy.Spider):
    name = "papers"
    custom_settings = {"ITEM_PIPELINES": {"politespiders.pipelines.files.FilesPipeline": 1}}

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        urls = [response.urljoin(href) for href in response.css("a::attr(href)").getall()]
        for kind in (dict, AsItem, AsDataclass, WithoutResults):
            yield kind(name=kind.__name__, file_urls=urls)
        yield {"name": "no files"}
"""


@pytest.fixture
def run(job, site):
    """Gives the items by name."""
    (job.home / "papers.py").write_text(SPIDER)
    job.program = [sys.executable, "-m", "scrapy"]
    job.settings["ADDONS"] = '{"politespiders.Addon": 0}'

    def run(**settings):
        job.succeed("runspider", "papers.py", "-O", "items.json", url=site.url(), **settings)
        return {item["name"]: item for item in json.loads((job.home / "items.json").read_text())}

    return run


def test_items_of_each_kind_list_the_files_that_passed(job, site, new_site, run):
    storage = new_site("User-agent: *\nDisallow: /private\nCrawl-delay: 0.2")
    site["/"] = page("/a", "/wall.pdf", "/private", "/loop", "/busy.pdf", "mailto:someone@example.org")
    site["/a"], site["/b"], storage["/a.pdf"] = moved("/b"), landing(storage.url("/a.pdf")), document(PDF)
    site["/wall.pdf"], site["/private"], site["/loop"] = page(), moved(storage.url("/private")), moved("/loop")
    site["/busy.pdf"] = Answer("", 500)
    items = run()
    digest = sha256(PDF).hexdigest()
    expected = {"url": site.url("/a"), "path": "a.pdf", "checksum": digest, "status": "downloaded", "type": "pdf"}
    for name in ("dict", "AsItem", "AsDataclass"):
        assert [{key: file[key] for key in expected} for file in items[name]["files"]] == [expected]
    assert "files" not in items["WithoutResults"].keys() | items["no files"].keys()
    assert sorted(verdicts(job)) == [
        *("invalid_content", "invalid_url", "pdf", "redirect_loop", "robots_disallowed", "server_error")
    ]
    assert storage.paths == ["/a.pdf"]
    assert min(storage.gaps) >= 0.2
    assert [row["attempts"] for row in job.table("files.csv") if "busy" in row["url"]] == ["3"]


def test_scrapys_settings_apply_and_a_later_run_fetches_only_what_is_missing(job, site, run):
    site["/"] = page("/kept", "/lost", "/picture")
    site["/kept"], site["/lost"], site["/picture"] = document(PDF), document(PDF), document(samples.image())
    store = job.home / "store"
    settings = {"FILES_STORE": store, "FILES_RESULT_FIELD": "got", "POLITE_EXPECT": "pdf"}
    run(**settings)
    (store / "lost.pdf").unlink()
    got = run(**settings)["dict"]["got"]
    assert [(file["path"], file["status"]) for file in got] == [("kept.pdf", "uptodate"), ("lost.pdf", "downloaded")]
    assert sorted(path.name for path in store.iterdir()) == ["kept.pdf", "lost.pdf"]
    assert site.paths.count("/kept") == 1


def test_landing_pages_referers_and_names(job, site, run):
    site["/"] = page("/record", "/get.php?id=2")
    site["/record"] = Answer('<html><embed type="application/pdf" src="/get.php?id=1">')
    site["/get.php?id=1"] = only_from(site.url("/record"), "one.pdf")
    site["/get.php?id=2"] = only_from(site.url(), "two.pdf")
    items = run(SPIDER_MIDDLEWARES='{"politespiders.pipelines.file_links.FileLinksMiddleware": 10}')
    assert [file["path"] for file in items["dict"]["files"]] == ["record.pdf", "two.pdf"]
    assert verdicts(job) == ["pdf", "pdf"]


def test_a_site_that_gives_one_page_for_all_files_is_left_alone(job, site, run):
    site["/"] = page(*(f"/{number}.pdf" for number in range(40)))
    site.otherwise = page(text="Prove that you are human")
    run(DOWNLOAD_DELAY=0.1)
    assert len(site.paths) < 30
    assert verdicts(job).count("site_down") == 41 - len(site.paths)


def test_a_wrong_expect_stops_the_crawl(job, site, run):
    done = job.run("runspider", "papers.py", url=site.url(), POLITE_EXPECT="application/pdf")
    assert done.returncode != 0
    assert "POLITE_EXPECT takes file types" in done.stderr
    assert not site.visits
