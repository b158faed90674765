"""A bare domain leaves https only on a definite answer."""

import socket
import ssl

import pytest
import trustme

from tests.support import fake_dns


def secure_site(job, new_site, name, trusted=True):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    if trusted:
        authority.cert_pem.write_to_path(job.home / "authority.pem")
        job.environment["SSL_CERT_FILE"] = str(job.home / "authority.pem")
    return new_site(tls=context).fan(0)


def tried(job):
    return [row["url"].rpartition(":")[0] for row in job.sent]


@pytest.mark.parametrize("error", [socket.EAI_AGAIN, socket.EAI_NONAME])
@pytest.mark.parametrize("look_ups", [1, 2, 3])
def test_a_moment_without_dns_changes_no_address(job, new_site, error, look_ups):
    site = secure_site(job, new_site, "lab.example")
    names = dict.fromkeys(("lab.example", "www.lab.example"), site.host)
    fake_dns.use(job, names, outage=(error, look_ups))
    job.crawl(seeds=f"lab.example:{site.port}")
    fake_dns.use(job, names)
    job.crawl()
    assert [line["url"] for line in job.lines()] == [f"https://lab.example:{site.port}/"]
    assert "http://lab.example" not in tried(job)


def test_a_name_that_only_exists_with_www_gets_it(job, new_site):
    site = secure_site(job, new_site, "www.lab.example")
    fake_dns.use(job, {"www.lab.example": site.host})
    job.crawl(seeds=f"lab.example:{site.port}")
    assert [line["url"] for line in job.lines()] == [f"https://www.lab.example:{site.port}/"]


def test_a_certificate_that_is_not_trusted_is_no_reason_for_http(job, new_site):
    site = secure_site(job, new_site, "lab.example", trusted=False)
    fake_dns.use(job, {"lab.example": site.host})
    assert "certificate" in job.crawl(seeds=f"lab.example:{site.port}")
    assert tried(job) == ["https://lab.example", "https://www.lab.example"]


def test_a_refused_connection_is_one(job, site):
    with socket.socket() as closed:
        closed.bind((site.host, 0))
        job.crawl(seeds=f"{site.host}:{closed.getsockname()[1]}", RETRY_TIMES=0)
    assert tried(job) == [f"https://{site.host}", f"http://{site.host}"]


def test_silence_is_none_and_ends_at_the_connect_timeout(job, site):
    with socket.create_server((site.host, 0)) as silent:  # it never begins the handshake
        seed = f"{site.host}:{silent.getsockname()[1]}"
        job.crawl(seeds=seed, POLITE_CONNECT_TIMEOUT=0.3)
    assert tried(job) == [f"https://{site.host}"] * 3
    assert {row["detail"] for row in job.sent} == {"no connection within 0.3 s"}
    assert "give its address with http://" in job.ask("why", seed)["detail"]
