"""`scrapy reparse`."""

import signal
from operator import itemgetter

import pandas
import pytest

from politespiders.processes.machine import usable_cores
from tests.support import archive
from tests.support.job import until
from tests.support.web import Answer, document, moved, page

PARSERS = """
import os, pathlib, time

def words(response):
    print("Reading", response.url)
    return [{"word": word} for word in response.css("p::text").get("").split()]

def broken(response):
    if response.url.endswith("/1"):
        raise ValueError("not this one")
    while response.url.endswith("/2"):
        time.sleep(0.1)
    return {"whole": True}

def slow(response):
    pathlib.Path("begun").touch()
    time.sleep(0.1)
    return {"process": os.getpid()}
"""


@pytest.fixture
def job(job):
    (job.home / "mine.py").write_text(PARSERS)
    return job


def reparsed(job, **options):
    job.succeed("reparse", "-O", "out.jsonl", **options)
    return sorted(job.lines("../out.jsonl"), key=itemgetter("url"))


@pytest.mark.parametrize("processes", [None, 0])
def test_it_gives_the_crawls_own_lines_sends_nothing_and_changes_nothing(job, site, processes):
    site["/?api_key=MYSECRETKEY"] = page("/latin", "/plain", "/old", "/large", "/x?token=abcdefgh", text="Front")
    headers = {"Content-Type": "text/html; charset=koi8-r", "X-Robots-Tag": "testbot: noai"}
    site["/latin"] = Answer("<p>Пчёлы".encode("koi8-r"), headers=headers)
    site["/plain"] = document("Only <b>text", "text/plain")
    site["/old"] = moved("/new")
    site["/new"] = page(head='<meta name="author" content="Press office">')
    site["/large"] = page(text="word " * 200_000)
    (job.home / "list.csv").write_text(f"id,url\norg-1,{site.url('/?api_key=MYSECRETKEY')}\n")
    job.crawl(seeds="list.csv", markdown="true")
    visits = len(site.visits)
    before = {path: path.read_bytes() for path in job.folder.rglob("*") if path.is_file()}

    lines = reparsed(job, USER_AGENT=None, POLITE_PROCESSES=processes)

    assert lines == sorted(job.lines(), key=itemgetter("url"))
    assert len(lines) == 5
    assert len(site.visits) == visits
    assert {path: path.read_bytes() for path in job.folder.rglob("*") if path.is_file()} == before


def test_another_parser_reads_the_latest_version_of_each_page_that_stands(job, site):
    site["/"] = page("/edited", "/same", "/gone", "/down", text="front")
    site["/edited"] = [page(text="old"), page(text="new words")]
    site["/same"] = [Answer("<p>same", headers={"ETag": '"1"'}), Answer(status=304)]
    site["/gone"] = [page(text="gone"), Answer(status=404)]
    site["/down"] = [page(text="down"), Answer("<p>error", 503)]
    job.crawl(seeds=site.url())
    job.crawl(refresh=0)
    done = job.succeed("reparse", "-O", "out.parquet", parser="mine.py:words")
    frame = pandas.read_parquet(job.home / "out.parquet")
    assert list(zip(frame["word"], frame["run"], strict=True)) == [
        ("front", 2),
        ("new", 2),
        ("words", 2),
        ("same", 1),
        ("down", 1),
    ]
    assert f"Reading {site.url('/down')}" in done.stdout
    assert "Wrote 5 lines from 4 pages to out.parquet\nLeft out: 1 page that a later run found gone" in done.stdout


def test_the_crawls_parser_is_the_default_and_one_that_failed_can_be_mended(job, site):
    job.crawl(seeds=site.fan(3).url(), parser="mine.py:broken", POLITE_PARSER_TIMEOUT=1)
    said = job.ask("reparse", "-O", "out.jsonl", POLITE_PARSER_TIMEOUT=1)
    assert (said["pages"], said["missing"]) == (2, [])
    assert "not this one" in said["failed"][site.url("/1")]
    assert "more than 1 s" in said["failed"][site.url("/2")]
    assert [line["word"] for line in reparsed(job, parser="mine.py:words")] == ["/1", "/2", "/3"]
    assert [line["markdown"] for line in reparsed(job, markdown="true")[1:]] == ["/1", "/2", "/3"]


def test_pages_that_the_archive_lacks_are_counted_and_named(job, site):
    job.crawl(seeds=site.fan(12).url(), POLITE_ARCHIVE=0, POLITE_MAX_REQUESTS=12)
    job.crawl()
    said = job.succeed("reparse", "-O", "out.jsonl").stdout
    assert f"Missing from the archive: 11 pages\n  {site.url()}\n" in said
    assert "POLITE_ARCHIVE off" in said
    assert len(job.ask("reparse", "-O", "out.jsonl")["missing"]) == 11
    assert [line["text"] for line in reparsed(job)] == ["/11", "/12"]

    (path,) = archive.files_of(job)
    path.write_bytes(path.read_bytes()[:-20])
    said = job.ask("reparse", "-O", "out.jsonl")
    assert (said["pages"], len(said["missing"]), said["missing_files"]) == (1, 12, [path.name])


def test_a_parser_named_for_a_finished_collection_points_here(job, site):
    assert "reparse" not in job.crawl(seeds=site.fan(1).url())
    for _ in range(2):  # the second time it may have been edited
        said = job.crawl(parser="mine.py:words")
        assert f"scrapy reparse -a parser=mine.py:words -O out.jsonl -s POLITE_DIR={job.folder}" in said
    assert "reparse" not in job.crawl()
    assert "reparse" not in job.crawl(parser="mine.py:words", refresh=0)


@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
def test_it_works_on_several_cores(job, site):
    job.crawl(seeds=site.fan(60).url())
    assert len({line["process"] for line in reparsed(job, parser="mine.py:slow")}) > 1


def test_ctrl_c_leaves_the_earlier_file(job, site):
    job.crawl(seeds=site.fan(40).url())
    (job.home / "out.jsonl").write_text("earlier")
    process = job.start("reparse", "-O", "out.jsonl", parser="mine.py:slow", POLITE_PROCESSES=1)
    until((job.home / "begun").exists)
    process.send_signal(signal.SIGINT)
    assert process.wait(10) == 130
    assert process.log.read_text() == "Stopped.\n"
    assert [path.read_text() for path in job.home.glob("*out.jsonl*")] == ["earlier"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "-O is missing"),
        (["-O", "collection/pages.jsonl"], "own files"),
        (["-O", "a.jsonl", "-a", "depth=2"], "no argument depth"),
        (["-O", "a.jsonl", "-a", "markdown"], "NAME=VALUE"),
        (["-O", "a.jsonl", "-a", "parser=mine.py:absent"], "Cannot load the parser"),
        (["-O", "a.jsonl", "-a", "parser=mine.py:words", "-a", "markdown=true"], "built-in parser"),
    ],
)
def test_a_mistake_gets_one_message(job, site, words, message):
    job.crawl(seeds=site.fan(0).url())
    assert message in job.refused("reparse", *words)
