"""Input past each stated limit, at its real size, given to a crawl whose memory and CPU time the kernel caps."""

import gzip
import zipfile
from io import BytesIO

import openpyxl
import pytest

from tests.support.markup import HOSTILE
from tests.support.web import Answer, document, page

MIB = 1 << 20


@pytest.fixture
def job(job):
    job.program = ["prlimit", f"--data={600 * MIB}", "--cpu=20", *job.program]
    job.settings |= {"RETRY_TIMES": 0, "AUTOTHROTTLE_ENABLED": False}
    return job


def swollen(start, filler, mebibytes):
    """Gzip members may follow one another, so one small one is repeated."""
    return gzip.compress(start.encode()) + gzip.compress(filler * (MIB // len(filler))) * mebibytes


def test_markup(job, site):
    paths = {f"/{number}": markup for number, markup in enumerate(HOSTILE.values())}
    site["/"] = page(*paths)
    for path, markup in paths.items():
        site[path] = Answer(markup)
    job.crawl(seeds=site.url())
    assert {job.reason(site.url(path)) for path in paths} == {"too_large"}


def test_a_header(job, site):
    site["/"] = Answer("", headers={"X-Filler": "x" * 70_000})
    job.crawl(seeds=site.url())
    assert job.reason(site.url()) == "connection"


def test_robots_txt(job, site):
    rules = swollen("User-agent: *\nDisallow: /1\n", b"Disallow: /*a*b\n", 1000)
    site.fan(2)["/robots.txt"] = Answer(rules, headers={"Content-Encoding": "gzip"})
    job.crawl(seeds=site.url())
    assert site.paths == ["/", "/2"]


@pytest.mark.parametrize("filler", [b" ", b"<x/>", b"<x>"], ids=["size", "tags", "depth"])
def test_a_sitemap(job, site, filler):
    start = f"<urlset><url><loc>{site.url('/first')}</loc></url>"
    site.fan(0)["/sitemap.xml"] = document(swollen(start, filler, 1000), "application/gzip")
    job.crawl(seeds=site.url(), sitemaps=True)
    assert site.paths == ["/", "/sitemap.xml", "/first"]


@pytest.mark.parametrize(
    ("spider", "start", "filler", "mebibytes", "end", "reason"),
    [
        ("api", "[", b" ", 1000, b"]", "too_large"),
        ("api", "[", b"[", 5, b"]", "invalid_content"),
        ("oai", "<OAI-PMH>", b"<x>", 5, b"</OAI-PMH>", "invalid_content"),
    ],
)
def test_an_answer_of_an_api(job, site, spider, start, filler, mebibytes, end, reason):
    body = swollen(start, filler, mebibytes) + gzip.compress(end)
    site.otherwise = document(body, "text/plain", **{"Content-Encoding": "gzip"})
    job.crawl(spider, url=site.url("/list"))
    assert job.log[-1]["failure_reason"] == reason


def test_an_archive(job, site):
    site["/a.gz"] = document(swollen("", b"\0", 4000), "application/gzip")
    job.crawl("files", urls=site.url("/a.gz"))
    assert job.table("files.csv")[0]["failure_reason"] == "invalid_content"


def test_a_workbook(job):
    openpyxl.Workbook().save(book := BytesIO())
    with zipfile.ZipFile(book, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, archive.open("x", "w") as member:
        member.writelines([bytes(MIB)] * 1025)
    (job.home / "list.xlsx").write_bytes(book.getvalue())
    assert "1 GiB" in job.refused("crawl", "files", urls="list.xlsx")


@pytest.mark.parametrize("name", ["list.csv", "list.txt", "list.jsonl"])
def test_a_line_of_a_list(job, name):
    with (job.home / name).open("wb") as file:
        file.writelines([b"x" * MIB] * 400)
    try:
        assert "line 1" in job.refused("crawl", "files", urls=name)
    finally:
        (job.home / name).unlink()
