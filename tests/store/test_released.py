"""Stores that release 0.1.0 made open whole, and go on.

These tests judge migrations, so they use only commands and what servers see. tests/support/released/make.py
says how each store was left.
"""

import json
import os
import shutil
import time
from collections import Counter
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support.crawls import finish
from tests.support.released import sites
from tests.support.released.load import DATA, load
from tests.support.released.sites import HOUR, url
from tests.support.samples import pdf
from tests.support.web import has_many_addresses, page

COPIES = ("requests.csv", "pages.jsonl", "records.jsonl", "files.csv")
NEW_COLUMNS = ("name", "referrer", "link_text", "seed_id", "signals")
UNDER_WAY = [url("site", "/loop", host=1), url("site", "/slow", host=2)]
NO_ANSWER = "the run ended before its answer was recorded"


@pytest.fixture(params=["sqlite", "postgres"])
def job(request, new_job):
    job = new_job()
    if request.param == "postgres":
        job.settings["POLITE_DATABASE"] = request.getfixturevalue("database")
    return job


@pytest.fixture
def serve():
    if not has_many_addresses():
        pytest.skip("needs all of 127.0.0.0/8 on loopback, as Linux has it")
    with ExitStack() as stack:
        yield lambda store: stack.enter_context(sites.serving(store))


def copies(job):
    """The rows of files.csv are given without the columns that it has gained."""
    found = {name: (job.folder / name).read_bytes().splitlines() for name in COPIES if (job.folder / name).exists()}
    if "files.csv" in found:
        rows = [[(name, row[name]) for name in row if name not in NEW_COLUMNS] for row in job.table("files.csv")]
        found["files.csv"] = rows
    return found


def exported(job):
    """The copies as the database alone gives them."""
    for name in COPIES:
        (job.folder / name).unlink(missing_ok=True)
    job.succeed("export")
    return copies(job)


def assert_kept(job, before):
    """Each earlier line is there once, and in its place. Only a queued file's row may change."""
    now = copies(job)
    for name, lines in before.items():
        for number, line in enumerate(lines):
            if not (name == "files.csv" and ("state", "queued") in line):
                assert now[name][number] == line
                assert now[name].count(line) == 1
    assert not (job.folder / "replaced").exists()


def asked(site):
    """With robots.txt, whose stored copy should spare the site a request."""
    return sorted(visit.path for visit in site.visits)


def unanswered(job):
    return sorted(row["url"] for row in job.log if row["run"] == "1" and row["detail"] == NO_ANSWER)


# Going on


def test_a_killed_crawl_goes_on(job, serve):
    main, looping, slow = serve("site")
    sites.fill_site(main, looping, slow)
    load(job, "site", killed=True)
    before = copies(job)

    job.crawl()

    assert asked(main) == ["/busy"]  # the one transient failure
    assert asked(looping) == ["/loop"]  # it had already come back to itself once
    assert job.reason(looping.url("/loop")) == "redirect_loop"
    assert sorted(slow.paths) == ["/bare", "/later", "/slow"]  # a bare domain may fall back to http
    assert job.reason(main.url("/private/too")) == "robots_disallowed"
    assert unanswered(job) == UNDER_WAY
    assert_kept(job, before)
    added = job.lines()[len(before["pages.jsonl"]) :]
    assert sorted((line["url"], line["depth"], line["referrer"]) for line in added) == [
        (main.url("/busy"), 2, main.url()),
        (slow.url("/bare"), 1, slow.url("/bare").replace("http:", "https:")),
        (slow.url("/later"), 2, main.url()),
        (slow.url("/slow"), 1, None),
    ]
    assert copies(job) == exported(job)


def test_a_refresh_knows_the_pages_of_an_old_crawl(job, serve):
    main, looping, slow = serve("site")
    sites.fill_site(main, looping, slow)
    main["/news"] = page(text="Fresh news")
    load(job, "site", killed=True)
    before = copies(job)
    old = [line["url"] for line in job.lines()]

    job.crawl(refresh=0)

    assert sorted(main.paths) == ["/", "/busy", "/dated", "/etag", "/new", "/news", "/old", "/plain"]
    conditions = [
        (visit.path, name, value)
        for visit in main.visits
        for name, value in visit.headers.items()
        if name.startswith("if-")
    ]
    assert sorted(conditions) == [
        ("/dated", "if-modified-since", sites.LAST_MODIFIED),
        ("/etag", "if-none-match", sites.ETAG),
    ]
    assert_kept(job, before)
    again = [line for line in job.lines()[len(old) :] if line["url"] in old]
    assert [(line["url"], line["text"]) for line in again] == [(main.url("/news"), "Fresh news")]
    assert [(row["url"], row["change"]) for row in job.table("changes.csv")] == [(main.url("/news"), "changed")]
    assert job.table("coverage.csv")[0]["pages"] == "7"


def test_an_old_collection_is_exported_with_its_seeds_and_its_pages_are_missing_from_the_archive(job, serve):
    main, looping, slow = serve("site")
    sites.fill_site(main, looping, slow)
    main["/news"] = page(text="Fresh news")
    load(job, "site", killed=True)
    old = job.lines()

    job.succeed("export", "-O", "out.jsonl")
    for line, row in zip(old, job.lines("../out.jsonl"), strict=True):
        new = {"site": main.host, "seed": main.url(), "seed_id": None, "run": None, "duplicate_of": None}
        assert row == line | new | {"meta": json.dumps(line["meta"])}
    said = job.ask("reparse", "-O", "out.jsonl")
    assert (said["pages"], sorted(said["missing"])) == (0, sorted(line["url"] for line in old))

    job.crawl(refresh=0)
    job.succeed("export", "-O", "out.jsonl")
    assert [row["text"] for row in job.lines("../out.jsonl") if row["url"] == main.url("/news")] == ["Fresh news"]
    assert sorted(job.ask("reparse", "-O", "out.jsonl")["missing"]) == [main.url("/dated"), main.url("/etag")]


def test_a_stopped_list_of_files_goes_on_from_each_hop(job, serve):
    publisher, storage = serve("files")
    sites.fill_files(publisher, storage)
    load(job, "files")
    before = copies(job)

    job.crawl("files")

    # Only where an earlier run's link now fails does a row start again.
    assert asked(publisher) == ["/signed", "/teaser"]
    assert Counter(storage.paths) == {
        "/moved.pdf": 1,
        "/cited.pdf": 1,
        "/expired.pdf": 1,
        "/fresh.pdf": 1,
        "/viewer": 2,  # a landing page cited it, so what it cites in turn is not followed
        "/circle": 1,  # it leads to where its chain has been twice
        "/slow.pdf": 1,
        "/bare.pdf": 1,
    }
    rows = job.table("files.csv")
    assert [(row["id"], row["state"], row["failure_reason"] or row["final_url"]) for row in rows] == [
        ("held", "held", publisher.url("/held.pdf")),
        ("gone", "failed", "not_found"),
        ("moved", "held", storage.url("/moved.pdf")),
        ("landing", "held", storage.url("/cited.pdf")),
        ("signed", "held", storage.url("/fresh.pdf")),
        ("teaser", "failed", "invalid_content"),
        ("circle", "failed", "redirect_loop"),
        ("slow", "held", storage.url("/slow.pdf")),
        ("bare", "held", storage.url("/bare.pdf")),
    ]
    assert all(row["title"] == f"Über {row['id']}" for row in rows)
    held = {f"{row['id']}.pdf": pdf(Path(row["final_url"]).stem) for row in rows if row["state"] == "held"}
    assert {path.name: path.read_bytes() for path in (job.folder / "files").iterdir()} == held
    assert_kept(job, before)


def test_a_harvest_goes_on_from_its_cursor(job, serve):
    (site,) = serve("api")
    service = sites.fill_api(site)
    cursor = "*"
    for _ in range(2):  # the service must know the cursors that it gave the old run
        _, _, body = service.answer({"cursor": cursor}, {})
        cursor = json.loads(body)["meta"]["next_cursor"]
    load(job, "api")
    before = copies(job)

    said = job.crawl("api", source="openalex", url=site.url("/works"))

    # The last page is the empty one that ends the list.
    assert [visit.path for visit in site.visits] == [
        f"/works?per_page=100&cursor=c%2B{number}%2F%26%2541%3D%3D" for number in (2, 3, 4)
    ]
    assert job.lines("records.jsonl") == [service.record(number) for number in range(10)]
    assert "10 records are in records.jsonl" in said
    assert_kept(job, before)


# Commands, as the first to open a collection


def assert_report_on_site(report):
    assert (report["requests"], report["violations"]) == (17, 0)  # two of them were under way
    assert (report["fetched"], report["queued"]) == (6, 4)
    assert report["failures"] == {"not_found": 1, "server_error": 1, "robots_disallowed": 1}
    assert report["skipped"] == {"media": 1, "deny": 1}
    assert [(run["outcome"], run["arguments"]["deny"]) for run in report["runs"]] == [("cut_short", "denied")]
    assert "Disallow: /private" in Path(report["html"]).read_text()


def assert_why_on_loop(why):
    assert why["state"] == "queued"
    assert [attempt["status"] for attempt in why["attempts"]] == [302, None]  # the second was under way


def test_report_opens_an_old_collection(job):
    load(job, "site", killed=True)
    assert_report_on_site(job.ask("report"))


def test_why_opens_an_old_collection(job):
    load(job, "site", killed=True)
    assert_why_on_loop(job.ask("why", url("site", "/loop", host=1)))


def test_export_gives_the_last_requests_of_a_killed_crawl_their_rows(job):
    load(job, "site", killed=True)
    before = copies(job)
    after = exported(job)
    assert_kept(job, before)
    assert after["pages.jsonl"] == before["pages.jsonl"]
    assert len(after["requests.csv"]) == len(before["requests.csv"]) + len(UNDER_WAY)
    assert unanswered(job) == UNDER_WAY


@pytest.mark.parametrize(("store", "results"), [("files", "files.csv"), ("api", "records.jsonl")])
def test_export_writes_the_copies_that_the_release_wrote(job, store, results):
    load(job, store)
    before = copies(job)
    assert before.keys() == {"requests.csv", results}
    assert exported(job) == before


@pytest.mark.parametrize("left", ["without a log", "with its log", "with its log, but without -shm"])
def test_report_and_why_leave_a_read_only_collection_as_it_is(new_job, left):
    job = new_job()
    load(job, "site", killed=left != "without a log")
    if "-shm" in left:
        (job.folder / "collection.db-shm").unlink()
    for path in (*job.folder.iterdir(), job.folder):
        path.chmod(path.stat().st_mode & 0o555)
    if os.geteuid() == 0:  # permissions do not bind root, so it gives up the rights that override them
        job.program = ["setpriv", "--bounding-set=-dac_override,-fowner", *job.program]
    job.environment["TMPDIR"] = str(job.home)
    before = {path: path.read_bytes() for path in job.folder.iterdir()}

    assert_report_on_site(job.ask("report"))
    assert_why_on_loop(job.ask("why", url("site", "/loop", host=1)))

    assert {path: path.read_bytes() for path in job.folder.iterdir()} == before


def test_a_collection_is_not_migrated_under_a_crawl_of_the_release(job):
    load(job, "site", age=-HOUR)  # so its run's life sign stays fresh
    with FileLock(job.folder / ".lock"):
        assert "earlier release" in job.refused("report")


def test_workers_that_start_together_right_after_a_kill_migrate_once(new_job, database):
    jobs = [new_job(name) for name in ("collection", "other")]
    for job in jobs:
        job.settings["POLITE_DATABASE"] = database
    load(jobs[0], "site", age=7)
    finish(*[job.start("export") for job in jobs])
    assert copies(jobs[0]) == copies(jobs[1])
    assert unanswered(jobs[1]) == UNDER_WAY


# Clocks and the cache


def test_old_clocks_bind_a_new_crawl(job, serve):
    # The sites no longer ask for anything, so only the clocks can hold the crawl back.
    delaying, pausing, free = (site.fan(0) for site in serve("clocks"))
    due = time.time() + HOUR / 2
    load(job, "clocks", age=HOUR / 2)

    job.crawl(seeds=f"{delaying.url()} {pausing.url()} {free.url()}")

    assert (asked(delaying), asked(pausing), asked(free)) == ([], [], ["/", "/robots.txt"])
    report = {site["site"]: site for site in job.ask("report")["sites"]}
    for site, rule in ((delaying, "crawl_delay"), (pausing, "retry_after")):
        (row,) = (row for row in job.log if row["url"] == site.url())
        assert row["failure_reason"] == "long_wait"
        assert row["detail"].startswith(rule)
        assert datetime.fromisoformat(report[site.host]["come_back"]).timestamp() == pytest.approx(due, abs=30)


def test_old_cache_entries_replay(job, serve):
    job.settings["POLITE_COLLECTION"] = "replay"  # one for the three spiders, as they share a folder
    (site,) = serve("cache")
    cache = shutil.copytree(DATA / "cache", job.home / "cache")
    job.settings |= {"POLITE_CACHE": "only", "HTTPCACHE_DIR": cache}

    job.crawl(seeds=site.url())
    job.crawl("files", urls=site.url("/paper"))
    job.crawl("api", source="openalex", url=site.url("/works"))

    assert site.visits == []
    assert {row["source"] for row in job.log} == {"cache"}
    assert [(line["url"], line["text"].splitlines()[0]) for line in job.lines()] == [
        (site.url(), "Front"),
        (site.url("/new"), "Moved here"),
    ]
    (row,) = job.table("files.csv")
    assert row["final_url"] == site.url("/paper.pdf")
    assert (job.folder / row["path"]).read_bytes() == pdf("cached")
    assert [line["title"] for line in job.lines("records.jsonl")] == [f"Work {number}" for number in range(5)]
