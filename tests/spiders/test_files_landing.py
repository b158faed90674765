"""What stands between a list and its files: landing pages, download scripts and bot checks."""

import gzip

import pytest

from tests.spiders.test_files import PDF, fetch, landing, listing, verdicts
from tests.support import fake_dns, samples
from tests.support.web import Answer, document, moved, page

FASTLY = Answer('<!doctype html><title>Client Challenge</title><script src="/_fs-ch-1Ab/script.js"></script>')


def named(disposition, text="A paper"):
    return document(samples.pdf(text), **{"Content-Disposition": disposition})


def only_from(referer, name):
    answer = named(f'attachment; filename="{name}"', name)
    return lambda visit: answer if visit.headers.get("referer") == referer else Answer("", 403)


def referers(site):
    return {visit.path: visit.headers.get("referer") for visit in site.visits}


def paths(job):
    return [row["path"].removeprefix("files/") for row in job.table("files.csv")]


def test_viewers_frames_and_links(job, site):
    site["/cites"], site["/stamp.jsp"] = landing("/stamp.jsp"), Answer('<iframe src="/getPDF.jsp?n=1"></iframe>')
    site["/getPDF.jsp?n=1"], site["/get/1"] = moved("/get/1"), only_from(site.url("/stamp.jsp"), "1.pdf")
    site["/web/viewer.html?file=%2F2.pdf"], site["/2.pdf"] = page(), document(PDF)
    site["/several"], site["/terms"] = page("/2.pdf", "/3.pdf"), page("/terms-of-sale.pdf")
    found = fetch(job, site, "/cites", "/web/viewer.html?file=%2F2.pdf", "/several", "/terms")
    assert found == ["pdf", "pdf", "invalid_content", "invalid_content"]
    details = {row["url"]: row["detail"] for row in job.log}
    assert "links to 2 files" in details[site.url("/several")]
    assert "terms-of-sale.pdf, which seems to be another document" in details[site.url("/terms")]
    assert not {"/3.pdf", "/terms-of-sale.pdf"} & set(site.paths)


def test_frames_within_frames_end(job, site):
    site.otherwise = lambda visit: Answer(f'<iframe src="{visit.path}x"></iframe>')
    assert fetch(job, site, "/x") == ["invalid_content"]
    assert len(site.paths) == 4


def test_a_public_page_leads_to_no_private_pdf(job, site, new_site):
    private = new_site()
    private.otherwise = document(PDF)
    fake_dns.use(job, {}, public=[site.host])
    site["/frame"] = Answer(f'<html><embed src="{private.url("/1.pdf")}">')
    site["/link"] = Answer(f'<a href="{private.url("/1.pdf")}">Download PDF</a>')
    site["/viewer"] = landing(f"/viewer.html?file={private.url('/1.pdf')}")
    assert fetch(job, site, "/frame", "/link", "/viewer") == ["private_address"] * 3
    assert not private.visits


def test_referer_stays_within_a_site_and_holds_no_secret(job, site, new_site):
    other = new_site()
    site["/?n=1&token=t0ps3cret"] = page("/a", "/b.pdf", other.url("/c"))
    site["/a"], site["/b.pdf"], other["/c"] = page(), moved(other.url("/b.pdf")), page()
    other["/b.pdf"] = document(PDF)
    job.crawl(seeds=site.url("/?n=1&token=t0ps3cret").replace("://", "://me:p4ssw0rd@"), files="pdf", external="true")
    sent = {path: referer for path, referer in referers(site).items() if referer}
    assert sent == dict.fromkeys(("/a", "/b.pdf"), site.url("/?n=1"))
    assert referers(other) == dict.fromkeys(("/robots.txt", "/c", "/b.pdf"))
    archive = b"".join(gzip.decompress(path.read_bytes()) for path in job.folder.rglob("*.warc.gz"))
    assert b"Referer" in archive
    assert b"t0ps3cret" not in archive


def test_referer_can_be_left_out_and_is_no_part_of_the_caches_key(new_job, site):
    site.fan(1)
    new_job("first").crawl(seeds=site.url(), POLITE_CACHE="use", REFERER_ENABLED=False)
    assert not any(referers(site).values())
    replay = new_job("replay")
    replay.crawl(seeds=site.url(), POLITE_CACHE="only")
    assert len(replay.lines()) == 2


def test_a_file_takes_its_sites_name_only_where_its_url_has_none(either, site):
    cases = {
        "/get.php?id=1": ('attachment; filename="Budget 2024.pdf"', "Budget 2024.pdf"),
        "/download/2": ("attachment; filename*=UTF-8''Tables%20%28PT%2C%20RU%29.pdf", "Tables (PT, RU).pdf"),
        "/download/3": ('attachment; filename="../../..\\\\etc/con.pdf"', "_con.pdf"),
        "/download/4": ('attachment; filename="Bücher.pdf"', "Bücher.pdf"),
        "/download/5": ('attachment; filename="Čapek.pdf"'.encode().decode("latin-1"), "Čapek.pdf"),
        "/download/6": ("attachment; filename=Caf%C3%A9%20menu.pdf", "Café menu.pdf"),
        "/download/7": ('attachment; filename="=?UTF-8?B?w4RyZ2VyLnBkZg==?="', "Ärger.pdf"),
        "/download/10": ('attachment; filename="Unclosed.pdf', "Unclosed.pdf"),
        "/download/11": ("attachment; filename*=UTF-8''John's%20notes(1).pdf", "John's notes(1).pdf"),
        "/download/8": ('attachment; filename=".pdf"', "8.pdf"),
        "/download/9": ('attachment; filename="setup.exe"', "setup.pdf"),
        "/minutes.pdf": ('attachment; filename="other.pdf"', "minutes.pdf"),
        "/1234.pdf": ('attachment; filename="other.pdf"', "1234.pdf"),
    }
    for path, (disposition, _) in cases.items():
        site[path] = named(disposition, path)
    fetch(either, site, *cases)
    assert paths(either) == [name for _, name in cases.values()]


def test_an_id_and_an_earlier_name_go_first(job, site):
    site.otherwise = lambda visit: named("attachment; filename=report.pdf", visit.path)
    site["/old.php"] = [document(PDF), named("attachment; filename=new.pdf")]
    urls = listing(job, ("", site.url("/a.php")), ("report", site.url("/b.php")), ("", site.url("/old.php")))
    job.crawl("files", urls=urls)
    before = paths(job)
    assert (before[0][:7], *before[1:]) == ("report-", "report.pdf", "old.php.pdf")
    (job.folder / "files/old.php.pdf").unlink()
    job.crawl("files", urls=urls, refresh=0)
    assert (paths(job), verdicts(job)) == (before, ["pdf"] * 3)


def test_each_address_of_a_cell_has_a_row_and_a_file(job, site):
    site.otherwise = lambda visit: document(samples.pdf(visit.path))
    urls = listing(job, ("7", f"{site.url('/a')}; {site.url('/b')}"))
    for _ in range(2):
        job.crawl("files", urls=urls)
        assert verdicts(job) == ["pdf", "pdf"]
    assert (site.paths, paths(job)[0]) == (["/a", "/b"], "7.pdf")


@pytest.mark.parametrize("check", [FASTLY, page(text="One moment")], ids=["known", "unknown"])
@pytest.mark.parametrize("has_landing_pages", [False, True])
def test_a_site_that_gives_one_page_for_many_files_is_left_alone(either, site, check, has_landing_pages):
    records = [f"/{number}" for number in range(25)]
    for path in records if has_landing_pages else ():
        site[path] = landing(path + ".pdf")
    site.otherwise = check
    found = fetch(either, site, *records, DOWNLOAD_DELAY=0.1)
    assert set(found) == {"challenge", "site_down"}
    assert found.count("challenge") < 20
    site.otherwise = document(PDF)
    assert fetch(either, site, *records).count("pdf") == found.count("site_down")
    assert fetch(either, site, *records, retry="challenge") == ["pdf"] * 25


def test_paywalls_among_files_and_pages_that_differ_stop_nothing(job, site):
    for number in range(24):
        site[f"/{number}"] = page(text="Sign in") if number % 3 else document(PDF)
    site.otherwise = lambda visit: page(text=f"Paper {visit.path}")
    found = fetch(job, site, *(f"/{number}" for number in range(40)))
    assert (found.count("pdf"), found.count("invalid_content")) == (8, 32)
