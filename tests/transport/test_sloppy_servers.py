"""What a browser or curl reads, we read. Many of these are from public reports about other clients."""

import gzip
import time

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.transport.sloppy_heads import is_sloppy, tidied
from tests.support.web import Answer, page

BODY = b"<title>Town news</title>"
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
LENGTH = b"Content-Length: %d\r\n" % len(BODY)
CHUNKED = b"Transfer-Encoding: chunked\r\n"
END = b"\r\n" + BODY


def chunks(body):
    return b"\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)


def encoded(header, body):
    return OK + header + b"Content-Length: %d\r\n\r\n" % len(body) + body


SLOPPY = {
    "length-twice": OK + LENGTH * 2 + END,
    "length-as-a-list": OK + b"Content-Length: 24, 24\r\n" + END,
    "length-and-chunked": OK + b"Content-Length: 3\r\n" + CHUNKED + chunks(BODY),
    "chunked-twice": OK + CHUNKED * 2 + chunks(BODY),
    "identity": OK + b"Transfer-Encoding: identity\r\n" + LENGTH + END,
    "gzip-in-transfer": OK + b"Transfer-Encoding: gzip, chunked\r\n" + chunks(gzip.compress(BODY)),
    "no-colon": OK + b"X-XSS-Protection=1;\r\n" + LENGTH + END,
    "odd-names": OK + b"Last Modified: now\r\n: none\r\nX-\xe4: 1\r\n" + LENGTH.replace(b":", b" :") + END,
    "odd-values": OK + b"Set-Cookie: a=\x01\x00b\r\nPragma: no-cache\r\r\nX: a\rb\r\n" + LENGTH + END,
    "odd-reason": b"HTTP/1.1 200 E:\\apache (\x01\r0)\r\n" + LENGTH + END,
    "odd-status": b"\xef\xbb\xbf\r\nhttp/2  200\r\n" + LENGTH + END,
    "folded": OK + b"Link: <a>,\r\n\t<b>\r\n" + LENGTH + END,
    "bare-newlines": (OK + LENGTH + END).replace(b"\r", b""),
    "many-headers": OK + b"Link: </a>\r\n" * 500 + LENGTH + END,
    "bytes-after": OK + LENGTH + END + b"<!-- 0.03 s -->",
    "bytes-after-chunks": OK + CHUNKED + chunks(BODY) + b"<!-- 0.03 s -->",
    "an-answer-after": OK + LENGTH + END + OK + b"Content-Length: 15\r\n\r\n<title>No</title>",
}
SOUND = {
    "interim": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK + LENGTH + END,
    "stacked": encoded(b"Content-Encoding: gzip\r\nContent-Encoding: br\r\n", brotli.compress(gzip.compress(BODY))),
    "encoding-none": encoded(b"Content-Encoding: none\r\n", BODY),
    "encoding-utf-8": encoded(b"Content-Encoding: UTF-8\r\n", BODY),
    "encoding-and-none": encoded(b"Content-Encoding: gzip, none\r\n", gzip.compress(BODY)),
    "text-after-gzip": encoded(b"Content-Encoding: gzip\r\n", gzip.compress(BODY) + b"<!-- cached -->"),
    "charset-none": OK.replace(b"html", b"html; charset=none") + LENGTH + END,
    "charset-misspelt": OK.replace(b"html", b"html; charset=ISO-88509-1") + LENGTH + END,
}


def kept_open(data, piece=None):
    """A next request on this connection would get no answer."""

    def write(file):
        for start in range(0, len(data), piece or len(data)):
            file.write(data[start : start + (piece or len(data))])
            time.sleep(0.001)
        time.sleep(60 if data in SLOPPY.values() else 0)

    return Answer(raw=write)


@pytest.mark.parametrize("piece", [None, 37])
def test_each_is_read_and_its_connection_never_used_again(job, site, piece):
    answers = SLOPPY | SOUND
    for name, data in answers.items():
        site[f"/{name}"] = kept_open(data, piece)
    seeds = " ".join(site.url(f"/{name}") for name in answers)
    job.crawl(seeds=seeds, DOWNLOAD_DELAY=0.1, DOWNLOAD_TIMEOUT=5, RETRY_ENABLED=False, AUTOTHROTTLE_ENABLED=False)
    titles = {line["url"].rpartition("/")[2]: line["title"] for line in job.lines()}
    assert titles == dict.fromkeys(answers, "Town news")


def test_a_sound_answers_connection_is_used_again(job, site):
    site["/robots.txt"] = Answer(raw=lambda file: (file.write(encoded(b"", b"")), time.sleep(60)))
    job.crawl(seeds=site.url(), DOWNLOAD_TIMEOUT=1, RETRY_ENABLED=False)
    assert job.reason(site.url()) == "timeout"


def test_a_sloppy_robots_txt_is_obeyed(job, site):
    rules = b"User-agent: *\nDisallow: /2"
    site.fan(2)["/robots.txt"] = kept_open(OK + b"no colon\r\n" + b"Content-Length: 26\r\n" * 2 + b"\r\n" + rules)
    job.crawl(seeds=site.url())
    assert site.paths == ["/", "/1"]


def test_a_redirect_or_a_304_with_a_bad_body_still_counts(job, site):
    site["/"] = kept_open(b"HTTP/1.1 302 Found\r\nLocation: /\xd0\xb3 x\r\nContent-Encoding: gzip\r\n" + LENGTH + END)
    site["/%D0%B3%20x"] = [page(), kept_open(b"HTTP/1.1 304 Not Modified\r\n" + LENGTH + END)]
    job.crawl(seeds=site.url())
    job.crawl(refresh=0)
    assert ([row["status"] for row in job.sent[1:] if row["url"] != site.url()], len(job.lines())) == (
        ["200", "304"],
        1,
    )


def test_what_is_cut_or_has_no_sure_end_still_fails(job, site):
    expected = {
        OK + b"Content-Length: 99\r\n" * 2 + END: "truncated",
        OK + b"no colon\r\n" + LENGTH + CHUNKED + chunks(BODY)[:-5]: "truncated",
        OK + LENGTH + b"Content-Length: 5\r\n" + END: "connection",
        b"SSH-2.0-OpenSSH_9.2p1 Debian\r\n": "connection",
        OK + b"Link: </a>\r\n" * 30_000: "connection",
    }
    urls = [site.url(f"/{number}") for number in range(len(expected))]
    for number, data in enumerate(expected):
        site[f"/{number}"] = kept_open(data)
    job.crawl(seeds=" ".join(urls), RETRY_ENABLED=False)
    assert [job.reason(url) for url in urls] == list(expected.values())


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.binary(min_size=1, max_size=8).filter(lambda line: b"\n" not in line and line.strip()), max_size=5))
def test_no_line_hides_the_length(lines):
    head = tidied(OK + b"".join(line + b"\r\n" for line in lines) + LENGTH + b"\r\n")
    assert head.endswith(LENGTH + b"\r\n")
    assert head.count(b"\n") == head.count(b"\r\n") == head.count(b"\r")


def test_a_usual_head_is_left_alone():
    assert not any(map(is_sloppy, (OK + LENGTH + b"\r\n", OK + CHUNKED + b"\r\n", b"HTTP/1.0 404\r\n\r\n")))
