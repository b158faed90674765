from contextlib import closing

import pytest

from politespiders.policy.errors import InputError
from politespiders.report.why import describe, explain
from politespiders.store.collection import Collection
from tests.support.web import Answer, document, moved, page


def why(job, url):
    """In this process, which saves a start for each question."""
    with closing(Collection.open(job.folder).db) as db:
        return explain(db, url)


def test_every_url_is_accounted_for(job, new_site):
    site = new_site("User-agent: *\nDisallow: /staff")
    site["/"] = page("/a", "/shop", "/staff", "/old", "/ping", "/flaky")
    site["/a"], site["/b"] = page("/b"), page("/deep")
    site["/old"], site["/ping"], site["/pong"] = moved("/gone"), moved("/pong"), moved("/ping")
    site["/flaky"] = [Answer(status=500), page()]
    job.crawl(seeds=site.url(), deny="shop", depth=3)
    fates = {
        "/b#part": ("fetched", None),
        "/shop": ("skipped", "deny"),
        "/deep": ("skipped", "depth"),
        "/staff": ("failed", "robots_disallowed"),
        "/old": ("failed", "not_found"),
        "/ping": ("failed", "redirect_loop"),
        "/robots.txt": ("fetched", None),
        "/a/": ("unknown", None),
    }
    facts = {path: why(job, site.url(path)) for path in fates}
    assert {path: (found["state"], found["reason"]) for path, found in facts.items()} == fates
    assert all(len(list(describe(found))) > 1 for found in facts.values())
    assert facts["/deep"]["path"] == [site.url(path) for path in ("/", "/a", "/b", "/deep")]
    assert facts["/staff"]["detail"] == "line 2: Disallow: /staff"
    assert facts["/a/"]["similar"] == [site.url("/a")]
    with_login = site.url("/flaky").replace("://", "://me:password@")
    assert [attempt["status"] for attempt in why(job, with_login)["attempts"]] == [500, 200]
    assert f"It redirects to {site.url('/gone')}" in job.succeed("why", site.url("/old")).stdout
    with pytest.raises(InputError, match="not a URL"):
        why(job, "two words")


def test_a_queued_url_has_its_sites_reason(job, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 3600")
    job.crawl(seeds=site.url())
    facts = why(job, site.url())
    assert (facts["state"], facts["reason"], facts["kind"]) == ("queued", "long_wait", "deferred")
    assert facts["come_back"] == job.ask("report")["sites"][0]["come_back"] is not None
    assert "<td>after 2" in (job.folder / "report.html").read_text("utf-8")


def test_a_file_has_its_hops_and_its_path(job, site):
    site["/a.txt"], site["/store/a.txt"] = moved("/store/a.txt"), document("Some words.\n", "text/plain")
    (job.home / "list.csv").write_text(f"id,url\none,{site.url('/a.txt')}\ntwo,see library\n")
    job.crawl("files", urls="list.csv")
    facts = why(job, site.url("/a.txt"))
    assert [attempt["status"] for attempt in facts["attempts"]] == [302, 200]
    assert (job.folder / facts["file"]).read_text() == "Some words.\n"
    assert why(job, "see library")["reason"] == "invalid_url"


def test_an_api_page_is_found_by_its_url(job, site):
    site["/1"] = document(f'{{"items": [{{"id": 1}}], "next": "{site.url("/2")}"}}', "application/json")
    job.crawl("api", url=site.url("/1"), records="items", next="next")
    facts = why(job, site.url("/2"))
    assert (facts["reason"], facts["path"]) == ("not_found", [site.url("/1"), site.url("/2")])
