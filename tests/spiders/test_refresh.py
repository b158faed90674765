"""A refresh says what has changed, and nothing else."""

import pytest

from tests.support.samples import pdf
from tests.support.web import Answer, article, document, moved, page


def changes(job, site, run=2):
    rows = [row for row in job.table("changes.csv") if row["run"] == str(run)]
    found = {row["url"].removeprefix(site.url("")): row["change"] for row in rows}
    assert len(found) == len(rows)
    return found


def conditional(body, etag):
    return lambda visit: Answer(status=304) if visit.headers.get("if-none-match") == etag else document(body, ETag=etag)


def test_pages(either, site):
    job = either
    links = ["/sidebar", "/edited", "/retitled", "/deleted", "/down", "/moved", "/aging"]
    site["/"] = article("home", *links)
    site["/sidebar"] = [article("a"), article("a", "/added", "/added-copy", aside="New this month")]
    site["/edited"] = [article("b"), article("b", more="<p>A correction follows.")]
    site["/retitled"] = [page(title="Old"), page(title="New")]
    site["/deleted"] = [article("c"), Answer(status=410)]
    site["/down"] = [article("d"), Answer(status=503)]
    site["/moved"] = [article("e"), moved("/new-place", 301)]
    site["/aging"] = [article("h", more=f"<p>We met {then} ago.") for then in ("about an hour", "29 days")]
    site["/new-place"] = article("e")
    site["/added"] = article("f", "/below")
    site["/added-copy"] = site["/added"]
    site["/below"] = article("g")
    (job.home / "list.csv").write_text(f"id,url\n=org,{site.url()}\n")
    assert "Changes" not in job.crawl(seeds="list.csv")
    assert job.table("changes.csv") == []
    before = len(job.lines())

    said = job.crawl(refresh=0, RETRY_TIMES=0)

    assert changes(job, site) == {
        **dict.fromkeys(("/edited", "/retitled"), "changed"),
        **dict.fromkeys(("/deleted", "/moved"), "gone"),
        **dict.fromkeys(("/added", "/below", "/new-place"), "new"),
    }
    assert {(row["kind"], row["site"], row["seed_id"]) for row in job.table("changes.csv")} == {
        ("page", site.host, "'=org")
    }
    assert site.url("/sidebar") not in [line["url"] for line in job.lines()[before:]]
    assert "Changes: 3 new, 2 changed, 2 gone." in said
    assert job.ask("report")["changes"] == {"new": 3, "changed": 2, "gone": 2}
    assert '<section id="changes">' in (job.folder / "report.html").read_text()


def test_a_page_that_comes_back_is_new_and_one_that_stays_away_is_gone_once(job, site):
    site["/"] = [page("/back", "/away", "/unlinked"), page("/back", "/away")]
    site["/back"] = [article("a"), Answer(status=404), article("a")]
    site["/away"] = site["/unlinked"] = article("b")
    job.crawl(seeds=site.url())
    site["/away"] = site["/unlinked"] = Answer(status=404)
    job.crawl(refresh=0)
    job.crawl(refresh=0)
    assert changes(job, site, run=3) == {"/back": "new"}
    assert site.paths.count("/unlinked") == 2


def test_a_site_that_was_away_altogether_is_found_again(job, site):
    site["/"] = [page("/a"), Answer(status=404), page("/a")]
    site["/a"] = [article("a"), Answer(status=404), article("a")]
    job.crawl(seeds=site.url())
    for _ in range(2):
        job.crawl(refresh=0)
    assert changes(job, site, run=3) == {"/": "new", "/a": "new"}


def test_going_on_going_wider_and_reading_otherwise_are_no_changes(job, site):
    (job.home / "mine.py").write_text("def parse(response):\n    return {'n': 1}")
    site["/"] = article("home", "/a", "/b")
    site["/a"] = article("a", "/deep")
    site.otherwise = lambda visit: article(visit.path)
    job.crawl(seeds=site.url(), depth=2, POLITE_MAX_REQUESTS=2)
    job.crawl()
    job.crawl(depth=3, refresh=0, seeds=site.url("/another"))
    for other in (
        {"markdown": "true"},
        {"markdown": "", "content": "false"},
        {"content": ""},
        {"parser": "mine.py:parse"},
    ):
        job.crawl(refresh=0, **other)
    assert job.table("changes.csv") == []
    assert len(job.lines()) == 5 * 5


def test_with_a_users_parser_its_result_decides(job, site):
    (job.home / "mine.py").write_text("def parse(response):\n    return {'aside': response.css('aside::text').get()}")
    site["/"] = [article("a", "/b"), article("other", "/b")]
    site["/b"] = [article("b", aside="1"), article("b", aside="2")]
    job.crawl(seeds=site.url(), parser="mine.py:parse")
    job.crawl(refresh=0)
    assert changes(job, site) == {"/b": "changed"}


def test_an_outage_of_the_whole_site_changes_nothing_and_the_next_refresh_is_whole(job, site):
    site.fan(3)
    job.crawl(seeds=site.url())
    site["/1"] = [Answer(status=503), page(text="/1")]
    job.crawl(refresh=0, RETRY_TIMES=0)
    site["/2"] = page(text="edited")
    job.crawl(refresh=0)
    assert (changes(job, site), changes(job, site, run=3)) == ({}, {"/2": "changed"})


@pytest.mark.parametrize("spider", ["site", "files"])
def test_files(either, site, spider):
    job = either
    names = ["/tagged.pdf", "/plain.pdf", "/edited.pdf", "/deleted.pdf", "/down.pdf", "/broken.pdf", "/hop.pdf"]
    site["/"] = page(*names)
    site["/tagged.pdf"] = conditional(pdf("tagged"), '"1"')
    site["/plain.pdf"] = document(pdf("plain"))
    site["/edited.pdf"] = [document(pdf("old"), ETag='"1"'), document(pdf("new"), ETag='"2"')]
    site["/deleted.pdf"] = [document(pdf("deleted")), Answer(status=404)]
    site["/down.pdf"] = [document(pdf("down")), Answer(status=500)]
    site["/broken.pdf"] = [document(pdf("whole")), Answer("<html>Please log in"), document(pdf("whole"))]
    site["/hop.pdf"] = moved("/stored.pdf", 301)
    site["/stored.pdf"] = conditional(pdf("stored"), '"1"')
    lists = {"seeds": site.url(), "files": "pdf"} if spider == "site" else {"urls": " ".join(map(site.url, names))}
    job.crawl(spider, **lists)
    with (job.folder / "files/plain.pdf").open("ab") as file:
        file.write(b"% my notes")
    before = {path: path.read_bytes() for path in (job.folder / "files").iterdir()}

    job.crawl(spider, refresh=0, RETRY_TIMES=0)

    assert changes(job, site) == {"/edited.pdf": "changed", "/deleted.pdf": "gone"}
    assert {row["kind"] for row in job.table("changes.csv")} == {"file"}
    rows = {row["url"].rpartition("/")[2]: row for row in job.table("files.csv")}
    new = job.folder / rows["edited.pdf"]["path"]
    assert {path: path.read_bytes() for path in (job.folder / "files").iterdir()} == before | {new: pdf("new")}
    assert new not in before
    assert {row["state"] for row in rows.values()} == {"held"}
    assert rows["deleted.pdf"]["failure_reason"] == "not_found"
    assert [row["url"] for row in job.log if row["status"] == "304"] == [site.url(names[0]), site.url("/stored.pdf")]

    (job.folder / "files/tagged.pdf").unlink()
    job.crawl(spider, refresh=0, RETRY_TIMES=0)
    assert (job.folder / "files/tagged.pdf").read_bytes() == pdf("tagged")
    assert changes(job, site, run=3) == {}
    assert site.paths.count("/broken.pdf") == 3


class Publisher:
    """Forty pages in a sitemap."""

    def __init__(self, site):
        self.site = site
        self.editions = dict.fromkeys((f"/{number}" for number in range(40)), 1)
        self.lastmods = dict(self.editions)
        site["/"] = page()
        site["/sitemap.xml"] = self._sitemap
        site.otherwise = lambda visit: article(f"{visit.path}, edition {self.editions[visit.path]}")

    def _sitemap(self, visit):
        entries = (
            f"<url><lastmod>2020-0{n}-01</lastmod><loc>{self.site.url(p)}</loc></url>" for p, n in self.lastmods.items()
        )
        return document(f"<urlset>{''.join(entries)}</urlset>", "application/xml")

    def edit(self, *paths, announced=True):
        for path in paths:
            self.editions[path] = self.editions.get(path, 0) + 1
            if announced:
                self.lastmods[path] = self.editions[path]

    def refresh(self, job):
        """Returns the pages that it asked for."""
        self.site.visits.clear()
        job.crawl(refresh=0, RETRY_TIMES=0)
        return set(self.site.paths) & self.editions.keys()


def test_a_lastmod_that_has_proved_reliable_saves_the_request(either, site):
    publisher = Publisher(site)
    either.crawl(seeds=site.url(), sitemaps="true")
    publisher.edit("/1")
    assert len(publisher.refresh(either)) == 40
    publisher.edit("/2", "/40")
    del publisher.lastmods["/3"]
    asked = publisher.refresh(either)
    assert {"/2", "/3", "/40"} <= asked
    assert len(asked) < 14
    assert changes(either, site, run=3) == {"/2": "changed", "/40": "new"}
    assert either.ask("why", site.url(min(publisher.editions.keys() - asked)))["reason"] == "lastmod"

    site["/sitemap.xml"] = Answer(status=500)
    assert len(publisher.refresh(either)) == 41


@pytest.mark.parametrize("history", ["nothing changed", "it has missed a change"])
def test_a_lastmod_that_has_not_saves_none(job, site, history):
    publisher = Publisher(site)
    job.crawl(seeds=site.url(), sitemaps="true")
    if history != "nothing changed":
        publisher.edit("/1")
        publisher.edit("/2", announced=False)
    publisher.refresh(job)
    assert len(publisher.refresh(job)) == 40


def test_a_lastmod_that_stops_moving_is_found_out(job, site):
    publisher = Publisher(site)
    for number in range(40, 200):  # so that some are among those that are checked
        publisher.edit(f"/{number}")
    job.settings |= {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": False}
    job.crawl(seeds=site.url(), sitemaps="true")
    publisher.edit("/1")
    publisher.refresh(job)
    publisher.edit(*publisher.editions, announced=False)
    assert len(publisher.refresh(job)) == 200
