"""What a crawl leaves in archive/."""

import gzip
import json
import re

import pytest

from tests.support import archive
from tests.support.crawls import delay, finish, seeds, start_crawl
from tests.support.job import AGENT
from tests.support.samples import pdf
from tests.support.web import Answer, document, moved, page


def chunked(body):
    def write(file):
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n"
        packed = gzip.compress(body)
        file.write(head + b"Connection: close\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed))

    return Answer(raw=write)


def test_each_answer_but_a_files_has_its_two_records(job, new_site):
    site = new_site("User-agent: *\nDisallow: /private")
    site["/"] = page("/old", "/packed", "/missing", "/private", "/paper.pdf", "/movie", "/caf\xe9")
    site["/old"] = moved("/new", 301)
    site["/new"] = Answer(b"<p>\xe9\0\xff", headers={"Content-Type": "text/html; charset=latin-1", "X-Odd": "\xe9"})
    site["/packed"] = chunked(b"<p>It came packed")
    site["/paper.pdf"] = document(pdf())
    site["/movie"] = document(b"\0" * 5000, "video/mp4")
    site["/caf%C3%A9"] = page(text="Coffee")
    job.crawl(seeds=site.url(), files="pdf")

    info, *rest = archive.records(job)
    assert info.kind == "warcinfo"
    assert AGENT.encode() in info.body
    for request, answer in zip(rest[::2], rest[1::2], strict=True):
        assert (request.kind, answer.kind, request.url) == ("request", "response", answer.url)
        assert request.fields["WARC-Concurrent-To"] == answer.fields["WARC-Record-ID"]
        assert request.http["User-Agent"] == AGENT
        assert request.http["Host"] == f"{site.host}:{site.port}"
        assert answer.fields["WARC-IP-Address"] == site.host
        assert int(answer.http["Content-Length"]) == len(answer.body)
    assert {record.url: (record.http.get_statuscode(), record.body) for record in rest[1::2]} == {
        site.url("/robots.txt"): ("200", b"User-agent: *\nDisallow: /private"),
        site.url(): ("200", site["/"].body.encode()),
        site.url("/old"): ("301", b""),
        site.url("/new"): ("200", site["/new"].body),
        site.url("/packed"): ("200", b"<p>It came packed"),
        site.url("/missing"): ("404", b"Not found"),
        site.url("/caf%C3%A9"): ("200", site["/caf%C3%A9"].body.encode()),
    }
    assert not re.search(rb"\n(Content|Transfer)-Encoding", archive.everything(job))
    dates = {record.url: record.fields["WARC-Date"] for record in rest}
    assert all(line["fetched_at"] == dates[line["url"]] for line in job.lines())
    assert [path.name for path in (job.folder / "archive").iterdir()] == [info.fields["WARC-Filename"]]


def test_a_304_is_a_revisit_of_the_earlier_record_in_a_file_of_its_own_run(job, site):
    site["/"] = [Answer("<p>The same", headers={"ETag": '"1"'}), Answer(status=304)]
    job.crawl(seeds=site.url())
    (first,) = archive.files_of(job)
    before = first.read_bytes()
    job.crawl(refresh=0)
    job.crawl(refresh=0)
    job.crawl()  # which sends nothing

    assert first.read_bytes() == before
    assert len(archive.files_of(job)) == 3
    original = archive.records(job, "response")[-1]
    revisits = archive.records(job, "revisit")
    assert len(revisits) == 2
    for revisit in revisits:
        assert revisit.fields["WARC-Profile"] == "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
        assert revisit.fields["Content-Length"] == "0"
        assert revisit.fields["WARC-Refers-To"] == original.fields["WARC-Record-ID"]
        assert revisit.fields["WARC-Refers-To-Target-URI"] == site.url()
        assert revisit.fields["WARC-Refers-To-Date"] == original.fields["WARC-Date"]
        assert revisit.fields["WARC-Payload-Digest"] == original.fields["WARC-Payload-Digest"]


def test_no_secret_is_kept_even_where_the_site_repeats_it(job, site):
    def repeating(visit):
        body = (
            f"<p>climate, hunter2&amp;77 {visit.headers['authorization']}</p><a href='/next?key=climate&amp;n=2'>on</a>"
        )
        headers = {"Set-Cookie": "session=COOKIEVALUE; Path=/; HttpOnly", "Link": f"<{visit.path}>; rel=self"}
        return Answer(body, headers=headers | {"X-Auth-Token": "HANDED-OUT"})

    site.otherwise = repeating
    site["/?key=climate&api_key=MYSECRETKEY"] = moved("/start?api_key=MYSECRETKEY")
    seed = site.url("/?key=climate&api_key=MYSECRETKEY").replace("//", "//lab:hunter2%2677@")
    job.crawl(seeds=seed, DEFAULT_REQUEST_HEADERS='{"X-Lab": "OUR-OWN", "Accept-Language": "de"}')

    everything = archive.everything(job).decode()
    login = site.visits[-1].headers["authorization"].removeprefix("Basic ")
    assert "COOKIEVALUE" in site.visits[-1].headers["cookie"]
    secrets = ("COOKIEVALUE", "MYSECRETKEY", "hunter2", login, "HANDED-OUT", "OUR-OWN", "key=climate")
    assert [secret for secret in secrets if secret in everything] == []
    for kept in ("<p>climate, ", "key=***&amp;n=2", "session=***; Path=/; HttpOnly", "Cookie: session=***", "e: de"):
        assert kept in everything
    assert {line["url"] for line in job.lines()} <= archive.bodies(job).keys()


def test_an_apis_answer_loses_its_key_and_stays_json(job, site):
    body = '{"items": [{"id": 12345678, "self": "/items?n=1\\u0026k=12345678"}], "12345678": true}'
    site.otherwise = document(body, "application/json")
    job.environment["POLITE_API_KEY"] = "12345678"
    job.crawl("api", url=site.url("/items"), records="items", key_param="k")
    assert json.loads(archive.bodies(job)[site.url("/items?k=***")]) == {
        "items": [{"id": 12345678, "self": "/items?n=1&k=***"}],
        "12345678": True,
    }


def test_a_body_that_was_cut_at_its_limit_says_so(job, site):
    site["/"] = Answer("x" * 300_000, 404)
    job.crawl(seeds=site.url(), POLITE_MAX_PAGE_SIZE=2000)
    assert [record.fields.get("WARC-Truncated") for record in archive.records(job, "response")] == [None, "length"]


def test_another_download_handlers_packed_answer_is_unpacked_and_masked(job, site):
    site.otherwise = lambda visit: chunked(f"<p>You asked for {visit.path}".encode())
    handlers = '{"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"}'
    job.crawl(seeds=site.url("/?api_key=MYSECRETKEY"), DOWNLOAD_HANDLERS=handlers)
    assert archive.bodies(job)[site.url("/?api_key=***")] == b"<p>You asked for /?api_key=***"


@pytest.mark.parametrize("off", ["0", "False", "off"])
def test_it_can_be_switched_off(job, site, off):
    job.crawl(seeds=site.fan(1).url(), POLITE_ARCHIVE=off)
    assert len(job.lines()) == 2
    assert not (job.folder / "archive").exists()


def test_other_peoples_spiders_have_it_on_request_and_without_their_forms(theirs, site):
    site.fan(1)
    theirs.crawl("login", first=site.url())
    assert not (theirs.folder / "archive").exists()
    theirs.crawl("login", first=site.url(), POLITE_ARCHIVE=1)
    assert archive.bodies(theirs)[site.url("/1")] == site["/1"].body.encode()
    assert b"POST / HTTP/1.1" in archive.everything(theirs)
    assert b"hunter2" not in archive.everything(theirs)


def test_answers_from_the_cache_are_kept_under_their_own_date(new_job, site):
    site.fan(2)
    live, replay = new_job("live"), new_job("replay")
    live.crawl(seeds=site.url(), POLITE_CACHE="use", HTTPCACHE_DIR=live.home / "cache")
    replay.crawl(seeds=site.url(), POLITE_CACHE="only", HTTPCACHE_DIR=live.home / "cache")
    assert archive.bodies(replay) == {url: body for url, body in archive.bodies(live).items() if "robots" not in url}
    assert max(record.fields["WARC-Date"] for record in archive.records(replay, "response")) < replay.log[0]["time"]


@pytest.mark.parametrize("command", [("crawl", "site"), ("export",)])
def test_half_a_record_after_a_kill_is_cut_off(job, site, command):
    job.crawl(seeds=site.fan(2).url())
    (path,) = archive.files_of(job)
    whole = path.read_bytes()
    path.write_bytes(whole + whole[:100])
    path.with_name(f".{path.name}.open").touch()
    job.succeed(*command)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == whole


def test_each_worker_writes_its_own_files_and_together_they_hold_every_page(new_job, new_site, database):
    sites = [new_site(delay(0.3)).fan(12) for _ in range(4)]
    workers = [start_crawl(new_job, name, seeds=seeds(sites), POLITE_DATABASE=database) for name in ("one", "two")]
    finish(*workers)
    one, two = (worker.job for worker in workers)
    held = [{url for url in archive.bodies(job) if "robots" not in url} for job in (one, two)]
    assert all(held)
    assert sorted([*held[0], *held[1]]) == sorted(line["url"] for line in one.lines())

    alone = one.ask("reparse", "-O", "out.jsonl", POLITE_DATABASE=database)
    assert set(alone["missing"]) == held[1]
    assert alone["missing_files"] == [path.name for path in archive.files_of(two)]
    for path in archive.files_of(two):
        path.rename(one.folder / "archive" / path.name)
    assert one.ask("reparse", "-O", "out.jsonl", POLITE_DATABASE=database)["pages"] == 4 * 13
