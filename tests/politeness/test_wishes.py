"""What sites reserve: always recorded, and with POLITE_USE kept nowhere."""

import gzip
import json
from dataclasses import replace

import pytest

from tests.support.samples import pdf
from tests.support.web import Answer, article, document, moved

TDMREP = "/.well-known/tdmrep.json"
NO_TRAINING = "User-agent: *\nContent-Signal: search=yes, ai-train=no\nAllow: /"


def tdmrep(*locations):
    return document(json.dumps([{"location": path, "tdm-reservation": 1} for path in locations]), "application/json")


def with_headers(answer, headers):
    return replace(answer, headers=answer.headers | headers)


def meta(value):
    return f'<meta name="TDM-Reservation" content="{value}">'


def signals(lines, site):
    return {line["url"].removeprefix(site.url("")): " ".join(line["signals"]) for line in lines}


def everything_under(folder):
    """With the archive unpacked."""
    bodies = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    return b"".join(gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body for body in bodies)


@pytest.fixture
def reserving(new_site):
    site = new_site("User-agent: *\nAllow: /\nContent-Usage: /by-robots train-ai=n")
    site[TDMREP] = tdmrep("/by-file")
    pages = {
        "/by-robots": article("RESERVED 1"),
        "/by-robots.pdf": document(pdf()),
        "/by-file": article("RESERVED 2"),
        "/by-header": with_headers(article("RESERVED 3"), {"content-usage": "train-ai=n"}),
        "/by-signal": with_headers(article("RESERVED 4"), {"Content-Signal": "ai-train=no"}),
        "/by-meta": article("RESERVED 5", head=meta(1)),
        "/by-header.txt": document("RESERVED 6", "text/plain", **{"TDM-Reservation": "1"}),
        "/error": Answer("RESERVED 7", 404, {"TDM-Reservation": "1"}),
        "/lifted": with_headers(article("lifted", head=meta(0)), {"TDM-Reservation": "1"}),
        "/other-use": with_headers(article("no search"), {"Content-Usage": "search=n"}),
        "/moved": moved("/free", **{"TDM-Reservation": "1"}),
    }
    site["/"] = article("home", *pages)
    site["/free"] = article("free")
    for path, answer in pages.items():
        site[path] = answer
    return site


KEPT = {"/": "", "/free": "", "/lifted": "", "/other-use": "no-search"}
RECORDED = KEPT | {
    "/by-robots": "no-ai-train",
    "/by-file": "",
    "/by-header": "no-ai-train",
    "/by-signal": "no-ai-train",
    "/by-meta": "tdm-reservation",
}


def test_they_are_recorded_at_no_cost_also_in_a_replay_and_a_reparse(job, new_job, reserving):
    site = reserving
    job.crawl(seeds=site.url(), files="pdf,txt", POLITE_CACHE="use")
    assert (signals(job.lines(), site), TDMREP in site.paths) == (RECORDED, False)
    assert [row["signals"] for row in job.table("files.csv")] == ["no-ai-train", "tdm-reservation"]
    job.succeed("reparse", "-O", "again.jsonl")
    assert signals(job.lines("../again.jsonl"), site) == RECORDED
    assert "kept with a signal: 4 no-ai-train, 1 no-search, 2 tdm-reservation" in job.ask("report")["methods"]
    site.visits.clear()
    for mode in ("use", "only"):
        replay = new_job(mode)
        replay.crawl(seeds=site.url(), files="pdf,txt", POLITE_CACHE=mode)
        assert (signals(replay.lines(), site), site.visits) == (RECORDED, [])


def test_a_declared_use_keeps_what_is_reserved_nowhere_and_all_the_rest(either, new_job, reserving):
    job, site = either, reserving
    job.crawl(seeds=site.url(), files="pdf,txt", POLITE_USE="ai-train", POLITE_CACHE="use", POLITE_MAX_REQUESTS=5)
    assert "Keeping this collection's POLITE_USE=ai-train" in job.crawl(POLITE_CACHE="use")
    assert signals(job.lines(), site) == KEPT
    assert (site.paths.count(TDMREP), {"/by-robots", "/by-robots.pdf", "/by-file"} & set(site.paths)) == (1, set())
    stored = everything_under(job.home)
    assert (b"RESERVED" in stored, b"<title>On free" in stored) == (False, True)
    replay = new_job("replay")
    replay.crawl(seeds=site.url(), files="pdf,txt", POLITE_CACHE="only")
    assert (signals(replay.lines(), site), replay.ask("report")["queued"]) == (KEPT, 8)
    report = job.ask("report")
    assert report["failures"] == {"rights_reserved": 7, "not_found": 1}
    assert "The declared use was ai-train, and" in report["methods"]
    assert "Left out for that: 7 URLs" in report["methods"]
    assert "What sites reserve" in (job.folder / "report.html").read_text("utf-8")
    job.crawl(retry="rights_reserved", POLITE_USE="none")
    assert signals(job.lines(), site) == RECORDED


def test_a_hit_in_an_earlier_cache_is_refused_too(job, new_job, reserving):
    job.crawl(seeds=reserving.url(), POLITE_CACHE="use")
    reserving.visits.clear()
    later = new_job("later")
    later.crawl(seeds=reserving.url(), POLITE_CACHE="use", POLITE_USE="ai-train")
    assert (signals(later.lines(), reserving), reserving.paths) == (KEPT, [TDMREP])
    assert b"RESERVED" not in everything_under(later.folder)


def test_search_needs_no_tdmrep(job, reserving):
    job.crawl(seeds=reserving.url(), POLITE_USE="search")
    assert (RECORDED.keys() - signals(job.lines(), reserving).keys(), TDMREP in reserving.paths) == (
        {"/other-use"},
        False,
    )


@pytest.mark.parametrize(
    ("answer", "robots", "paths"),
    [
        (Answer(status=404), "", [TDMREP, "/"]),
        (Answer("<html>Our front page"), "", [TDMREP, "/"]),
        (moved("/rules.json"), "", [TDMREP, "/rules.json"]),
        (Answer(status=500), "", [TDMREP]),
        (tdmrep("/"), "User-agent: *\nDisallow: /.well-known/", ["/"]),
    ],
    ids=["absent", "a page in its place", "moved", "an outage is no leave", "forbidden"],
)
def test_what_becomes_of_tdmrep(job, new_site, answer, robots, paths):
    site = new_site(robots).fan(0)
    site[TDMREP], site["/rules.json"] = answer, tdmrep("/")
    job.crawl(seeds=site.url(), POLITE_USE="tdm", RETRY_ENABLED=False, DOWNLOAD_DELAY=0.1)
    assert (site.paths, min(site.gaps) >= 0.1) == (paths, True)
    assert len(job.sent) == len(site.visits)


def test_a_refresh_records_a_new_wish_and_calls_it_no_change(job, site):
    def unchanged(answer):
        tagged = with_headers(answer, {"ETag": '"1"'})
        return lambda visit: Answer(status=304) if "if-none-match" in visit.headers else tagged

    site["/"], site["/a.pdf"] = unchanged(article("home", "/a.pdf")), unchanged(document(pdf()))
    job.crawl(seeds=site.url(), files="pdf")
    site["/robots.txt"] = document(NO_TRAINING, "text/plain")
    for _ in range(2):
        job.crawl(refresh=0, retry="robots_disallowed")
    assert [line["signals"] for line in job.lines()] == [[], ["no-ai-train"]]
    assert ([row["signals"] for row in job.table("files.csv")], job.table("changes.csv")) == (["no-ai-train"], [])
    assert [row["status"] for row in job.sent if row["purpose"] != "robots"] == ["200"] * 4 + ["304"] * 2


def test_another_projects_callback_never_sees_what_is_reserved(theirs, reserving):
    theirs.crawl("links", first=reserving.url(), POLITE_USE="tdm")
    failures = {
        item["url"].removeprefix(reserving.url("")): item.get("failure") for item in theirs.lines("../items.jsonl")
    }
    refused = {path for path, failure in failures.items() if failure == ["refused", "rights_reserved"]}
    assert (refused, failures["/free"], failures["/by-header"]) == (
        {"/by-file", "/by-meta", "/by-header.txt"},
        None,
        None,
    )
    assert len(theirs.sent) == len(reserving.visits)


def test_robots_and_survey_show_them(job, new_site):
    site = new_site(NO_TRAINING)
    site["/"], site[TDMREP] = article("home", head=meta(1)), tdmrep("/a")
    facts = job.ask("robots", site.url("/a"))
    assert (facts["signals"], facts["reserved"]) == (["no-ai-train"], False)
    assert (facts["front_page_signals"], site.paths) == (["no-ai-train", "tdm-reservation"], ["/"])
    said = job.succeed("robots", site.url("/a"), POLITE_USE="tdm").stdout
    assert "Reserved uses: no-ai-train, tdm-reservation\nWith this POLITE_USE" in said
    (job.home / "robots.txt").write_text(NO_TRAINING)
    summary = job.ask("survey", "robots.txt")
    assert (summary["content_signal"], summary["signals"]) == (1, {"no-ai-train": 1, "no-ai-input": 0, "no-search": 0})
