"""Large and slow files: time-outs, the size limit, and Range requests."""

import gzip
import signal
import time

import pytest

from tests.spiders.test_files import PDF, fetch, verdicts
from tests.support import samples
from tests.support.job import until
from tests.support.web import Answer, document

LARGE, CHANGED = samples.pdf("old" * 50_000), samples.pdf("new" * 50_000)
SIZE = len(LARGE)
HALF = SIZE // 2
ETAG = {"ETag": '"1"'}


def in_pieces(*pieces, pause=0.0, then=lambda: None, length=SIZE, headers=ETAG):
    def write(out):
        fields = {"Content-Length": length, **headers}
        out.write(b"HTTP/1.1 200 -\r\n" + "".join(f"{k}: {v}\r\n" for k, v in fields.items() if v).encode() + b"\r\n")
        for piece in pieces:
            out.write(piece)
            time.sleep(pause)
        then()

    return Answer(raw=write)


def part(body, first, status=206, said=None, headers=ETAG):
    stated = f"bytes {first if said is None else said}-{len(body) - 1}/{len(body)}"
    return Answer(body[first:], status, {"Content-Type": "application/pdf", "Content-Range": stated, **headers})


def ranged(answer, whole=LARGE):
    """`answer` is a function of the offset that was asked for."""
    return lambda visit: answer(int(visit.headers["range"][6:-1])) if "range" in visit.headers else document(whole)


def test_only_silence_times_out(job, new_site):
    slow, silent = new_site(), new_site()
    slow["/a.pdf"] = in_pieces(*(PDF[at : at + 40] for at in range(0, len(PDF), 40)), pause=0.25, length=len(PDF))
    silent["/b.pdf"] = in_pieces(LARGE[:HALF], then=silent.closed.wait)
    job.crawl("files", urls=f"{slow.url('/a.pdf')} {silent.url('/b.pdf')}", DOWNLOAD_TIMEOUT=2, RETRY_TIMES=0)
    assert verdicts(job) == ["pdf", "timeout"]


def test_the_size_limit_holds_however_the_size_shows(job, site):
    site["/stated"], site["/unstated"] = document(LARGE), in_pieces(LARGE, length=None)
    site["/packed"] = document(gzip.compress(LARGE), **{"Content-Encoding": "gzip"})
    site["/fits"] = document(samples.pdf("x" * 20_000))
    found = fetch(
        job, site, "/stated", "/unstated", "/packed", "/fits", DOWNLOAD_MAXSIZE=HALF, POLITE_MAX_PAGE_SIZE=999
    )
    assert found == ["too_large", "too_large", "too_large", "pdf"]
    assert len(site.paths) == 4
    assert not list(job.folder.glob(".partial/*"))


def test_a_cut_file_is_continued_only_where_that_is_safe(job, new_site):
    date = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
    cases = {  # the first answer's validator, the answer to a Range request, the file, and which tries had a Range
        "etag": (ETAG, lambda at: part(LARGE, at), LARGE, [0, 1]),
        "date": (date, lambda at: part(LARGE, at, headers=date), LARGE, [0, 1]),
        "part-as-200": (ETAG, lambda at: part(LARGE, at, 200), LARGE, [0, 1]),
        "whole-as-206": (ETAG, lambda at: part(LARGE, 0), LARGE, [0, 1]),
        "ignored": (ETAG, lambda at: document(LARGE), LARGE, [0, 1]),
        "changed": (ETAG, lambda at: document(CHANGED), CHANGED, [0, 1]),
        "unvouched": ({}, None, LARGE, [0, 0]),
        "weak": ({"ETag": 'W/"1"'}, None, LARGE, [0, 0]),
        "changed-unheeded": (ETAG, lambda at: part(CHANGED, at, headers={"ETag": '"2"'}), CHANGED, [0, 1, 0]),
        "wrong-offset": (ETAG, lambda at: part(LARGE, at - 9), LARGE, [0, 1, 0]),
        "wrong-length": (ETAG, lambda at: part(LARGE, 0, said=at), LARGE, [0, 1, 0]),
        "416": (ETAG, lambda at: Answer("", 416), LARGE, [0, 1, 0]),
        "400": (ETAG, lambda at: Answer("", 400), LARGE, [0, 1, 0]),
    }
    sites = {name: new_site() for name in cases}
    for name, (validator, answer, whole, _) in cases.items():
        sites[name][f"/{name}.pdf"] = [in_pieces(LARGE[:HALF], headers=validator), ranged(answer, whole)]
    job.crawl("files", urls=" ".join(site.url(f"/{name}.pdf") for name, site in sites.items()))
    assert verdicts(job) == ["pdf"] * len(cases)
    for name, (*_, whole, tries) in cases.items():
        assert (job.folder / f"files/{name}.pdf").read_bytes() == whole, name
        assert [int("if-range" in visit.headers) for visit in sites[name].visits[1:]] == tries, name
    assert not list(job.folder.glob(".partial/*"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_file_has_no_name_until_a_later_run_finishes_it(job, site, stop):
    site["/a.pdf"] = [in_pieces(LARGE[:HALF], then=site.closed.wait), ranged(lambda at: part(LARGE, at))]
    process = job.start("crawl", "files", urls=site.url("/a.pdf"))
    until(lambda: any(path.stat().st_size > HALF // 2 for path in job.folder.glob(".partial/*")))
    process.send_signal(stop)
    process.wait(30)
    assert not list(job.folder.glob("files/*"))
    assert fetch(job, site, "/a.pdf") == ["pdf"]
    assert (job.folder / "files/a.pdf").read_bytes() == LARGE
    assert HALF // 2 < int(site.visits[-1].headers["range"][6:-1]) <= HALF
