import gzip
import os
import ssl
import time
import zlib

import brotli
import pytest
import trustme

from tests.support.job import until
from tests.support.web import Answer, moved, page


def encoded(body, encoding):
    return Answer(body, headers={"Content-Encoding": encoding})


def endless(head, piece):
    def write(file):
        file.write(b"HTTP/1.1 200 -\r\nContent-Type: text/html\r\n" + head + b"\r\n")
        for _ in range(4000):
            file.write(piece())

    return Answer(raw=write)


def test_each_failure_has_its_reason_and_its_tries(job, new_site):
    long = gzip.compress(os.urandom(5000))
    cases = [
        (Answer("", 410), "not_found", 1),
        (Answer("", 451), "forbidden", 1),
        (Answer("", 400), "client_error", 1),
        (Answer("", 502), "server_error", 3),
        (Answer("", 429), "rate_limited", 3),
        (Answer("", 503, {"cf-mitigated": "challenge"}), "challenge", 1),
        (Answer(wait=30), "timeout", 3),
        (Answer(raw=lambda file: None), "connection", 3),
        (Answer(raw=lambda file: file.write(b"\x00junk\r\n\r\n")), "connection", 3),
        (Answer(raw=lambda file: file.write(b"HTTP/1.1 200 -\r\nContent-Length: 99\r\n\r\nhalf")), "truncated", 3),
        (encoded(long[:2000], "gzip"), "truncated", 3),
        (encoded(b"not gzip", "gzip"), "truncated", 3),
        (moved("file:///etc/passwd"), "invalid_url", 1),
        (moved("/"), "redirect_loop", 2),
        (Answer("<div>" * 300_000), "too_large", 1),
    ]
    sites = [new_site() for _ in cases]
    for site, (answer, _, _) in zip(sites, cases, strict=True):
        site["/"] = answer
    said = job.crawl(seeds=" ".join(site.url() for site in sites), DOWNLOAD_TIMEOUT=2, AUTOTHROTTLE_ENABLED=False)
    assert [(job.reason(site.url()), len(site.paths)) for site in sites] == [case[1:] for case in cases]
    assert len(job.sent) == sum(len(site.visits) for site in sites)
    assert f"0 fetched, {len(cases)} failed" in said


def test_redirect_loops_are_named(job, site):
    site["/"] = page("/a", "/b", "/n0")
    site["/a"], site["/b"] = moved("/b"), moved("/a")
    site.otherwise = lambda visit: moved(f"/n{int(visit.path[2:]) + 1}")
    assert "2 redirect_loop" in job.crawl(seeds=site.url())
    assert len(site.paths) <= 1 + 4 + 21


def test_encodings_are_undone(job, site):
    body = page(text="plain").body.encode()
    codings = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress}
    site["/"] = page(*codings)
    for name, pack in codings.items():
        site[f"/{name}"] = encoded(pack(body), name)
    job.crawl(seeds=site.url())
    assert [line["text"] for line in job.lines()[1:]] == ["plain"] * 3


def test_huge_pages_are_cut_off_in_bounded_memory(job, new_site):
    packer, zeros = zlib.compressobj(wbits=31), bytes(1 << 20)
    bomb = b"".join(packer.compress(zeros) for _ in range(600)) + packer.flush()
    sites = [new_site() for _ in range(3)]
    sites[0]["/"] = encoded(bomb, "gzip")
    sites[1]["/"] = endless(b"", lambda: zeros)
    sites[2]["/"] = endless(b"Content-Length: 99999999999\r\n", lambda: zeros)
    crawl = job.start("crawl", "site", seeds=" ".join(site.url() for site in sites))
    peak = 0
    while crawl.poll() is None:
        with open(f"/proc/{crawl.pid}/status") as status:  # noqa: PTH123
            peak = max([peak, *(int(line.split()[1]) for line in status if line.startswith("VmHWM"))])
        time.sleep(0.02)
    assert [job.reason(site.url()) for site in sites] == ["too_large"] * 3
    assert 0 < peak < 250_000


@pytest.mark.parametrize("trusted", [True, False])
def test_certificates_are_verified(job, new_site, trusted):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    site = new_site(tls=context).fan(1)
    authority.issue_cert(site.host).configure_cert(context)
    if trusted:
        authority.cert_pem.write_to_path(job.home / "authority.pem")
        job.environment["SSL_CERT_FILE"] = str(job.home / "authority.pem")
    job.crawl(seeds=site.url())
    assert site.paths == ["/", "/1"] * trusted
    assert job.reason(site.url("/robots.txt")) == ("not_found" if trusted else "tls")


def test_a_request_that_a_kill_interrupts_still_gets_its_row(job, site):
    site["/"] = [Answer(wait=200), page()]
    crawl = job.start("crawl", "site", seeds=site.url())
    until(lambda: site.paths)
    time.sleep(2)
    crawl.kill()
    crawl.wait()
    job.crawl(seeds=site.url())
    assert [row["url"] for row in job.sent] == [site.url(visit.path) for visit in site.visits]
    assert len(job.lines()) == 1


def test_without_a_folder_a_command_continues_its_own_unfinished_collection(job, site):
    options = {"seeds": site.fan(3).url(), "POLITE_DIR": None, "POLITE_MAX_REQUESTS": 3}
    job.crawl(**options)
    assert "Continuing" in job.crawl(**options)
    assert sorted(site.paths) == ["/", "/1", "/2", "/3"]
    assert "Continuing" not in job.crawl(**options)
    assert "Continuing" not in job.crawl(**options, depth=2)
    assert len(list(job.home.glob("crawls/site-*"))) == 3


def test_a_log_elsewhere_is_only_added_to(new_job, site, tmp_path):
    for name in ("one", "two"):
        new_job(name).crawl(seeds=site.fan(0).url(), POLITE_LOG_FILE=tmp_path / "all.csv")
    assert len((tmp_path / "all.csv").read_text().splitlines()) == 1 + 4
