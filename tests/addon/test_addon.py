import json
import select
import signal
import socket
import socketserver
import ssl
import threading
from contextlib import suppress

import pytest
import trustme

from tests.addon.conftest import items
from tests.support.job import until
from tests.support.web import Answer, document, moved, page


@pytest.mark.parametrize("scheduler", [None, "their_spiders.OwnScheduler"])
def test_a_crawl_spider_keeps_the_promises(theirs, new_site, scheduler):
    site = new_site("User-agent: *\nCrawl-delay: 0.2\nDisallow: /2").fan(6)
    site["/3"], site["/4"], site["/5"] = [Answer("", 503), page()], [moved("/4"), page()], moved("/5")
    site["/6"] = Answer("", 503, {"cf-mitigated": "challenge"})
    theirs.crawl("links", first=site.url(), SCHEDULER=scheduler, CONCURRENT_REQUESTS_PER_DOMAIN=8)
    assert sorted(site.paths) == ["/", "/1", "/3", "/3", "/4", "/4", "/5", "/5", "/6"]
    assert min(site.gaps) >= 0.2
    assert len(theirs.sent) == len(site.visits)
    assert {item["url"][-1]: item.get("failure") for item in items(theirs)} == {
        **dict.fromkeys("134"),
        "2": ["refused", "robots_disallowed"],
        "5": ["permanent", "redirect_loop"],
        "6": ["refused", "challenge"],
    }


@pytest.mark.parametrize("scheduler", [None, "their_spiders.OwnScheduler"])
def test_waiting_for_a_turn_holds_up_no_other_site(theirs, new_site, scheduler):
    slow, fast = new_site("User-agent: *\nCrawl-delay: 100"), new_site().fan(10)
    first = " ".join([slow.url("/a"), slow.url("/b"), fast.url()])
    crawl = theirs.start("crawl", "links", first=first, SCHEDULER=scheduler, CONCURRENT_REQUESTS=1)
    until(lambda: len(fast.paths) == 11)
    crawl.send_signal(signal.SIGINT)
    assert crawl.wait(20) == 0
    assert slow.paths == []
    assert "Traceback" not in crawl.log.read_text()


def test_a_sitemap_spider(theirs, new_site):
    site = new_site().fan(1)
    site["/robots.txt"] = document(f"User-agent: *\nCrawl-delay: 0.1\nSitemap: {site.url('/map.xml')}", "text/plain")
    site["/map.xml"] = document(f"<urlset><url><loc>{site.url('/1')}</loc></url></urlset>", "text/xml")
    theirs.crawl("maps", first=site.url("/robots.txt"))
    assert items(theirs) == [{"url": site.url("/1")}]
    assert min(site.gaps) >= 0.1


def test_a_login_with_awaited_requests_and_its_replay(theirs, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 0.1")
    site["/login"], site["/home"] = moved("/home", **{"Set-Cookie": "session=abc"}), page("/1", "/2")
    site["/1"] = lambda visit: page(text=visit.headers.get("cookie"))
    site["/2"] = [Answer("", 500), site["/1"]]
    theirs.run("crawl", "login", first=site.url("/login"), HTTPCACHE_ENABLED=True, RETRY_TIMES=0)
    theirs.crawl("login", first=site.url("/login"), HTTPCACHE_ENABLED=True)
    assert site.paths == ["/login", "/home", "/1", "/2", "/2"]
    assert site.visits[1].body == b"password=hunter2"
    assert items(theirs)[-2:] == [{"text": "session=abc"}] * 2
    assert min(site.gaps) >= 0.1


def test_each_request_is_checked(theirs, new_site):
    site = new_site("User-agent: *\nDisallow: /private\n\nUser-agent: otherbot\nDisallow: /")
    site.otherwise = page()
    requests = [
        {"url": site.url("/anonymous"), "headers": {"User-Agent": "Mozilla/5.0"}},
        {"url": site.url("/other"), "headers": {"User-Agent": "OtherBot/1 (me@example.org)"}},
        {"url": site.url("/private/with-leave"), "meta": {"dont_obey_robotstxt": True}},
        {"url": f"ftp://{site.host}/file"},
    ]
    theirs.run("crawl", "each", requests=json.dumps(requests))
    assert site.paths == ["/private/with-leave"]
    reasons = [theirs.reason(request["url"]) for request in requests]
    assert reasons == ["no_identity", "robots_disallowed", "", "invalid_url"]


def test_autothrottle_never_shortens_a_slots_delay(theirs, site):
    theirs.crawl("links", first=site.fan(3).url(), DOWNLOAD_SLOTS=json.dumps({site.host: {"delay": 0.3}}))
    assert min(site.gaps) >= 0.3


def test_priorities_are_kept(theirs, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 0.3")
    theirs.crawl("each", requests=json.dumps([{"url": site.url(f"/{n}"), "priority": n} for n in (1, 3, 2)]))
    assert site.paths == ["/3", "/2", "/1"]


def test_robots_txt_goes_through_the_proxy(theirs, site):
    site.otherwise = page()
    meta = {"proxy": site.url("").replace("//", "//me:hunter2@")}
    said = theirs.crawl("each", requests=json.dumps([{"url": "http://far.example/", "meta": meta}]), LOG_LEVEL="DEBUG")
    assert site.paths == ["http://far.example/robots.txt", "http://far.example/"]
    assert {visit.headers["proxy-authorization"] for visit in site.visits} == {"Basic bWU6aHVudGVyMg=="}
    assert "hunter2" not in said + (theirs.folder / "report.html").read_text()


@pytest.mark.parametrize("name", [None, "proxy-authorization", "PROXY-AUTHORIZATION"])
def test_https_goes_through_a_tunnel_that_keeps_the_proxys_password(theirs, new_site, name):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("far.example").configure_cert(context)
    authority.cert_pem.write_to_path(theirs.home / "authority.pem")
    site, greetings = new_site(tls=context).fan(0), []

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            greetings.append(self.request.recv(4096))
            self.request.sendall(b"HTTP/1.1 200 -\r\n\r\n")
            with socket.create_connection((site.host, site.port)) as far, suppress(OSError):
                other = {far: self.request, self.request: far}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{proxy.server_address[1]}"
        theirs.environment["SSL_CERT_FILE"] = str(theirs.home / "authority.pem")
        if name:
            request = {"url": "https://far.example/", "headers": {name: "Basic bWU6aHVudGVyMg=="}}
            requests = json.dumps([request | {"meta": {"proxy": f"http://{address}"}}])
            theirs.crawl("each", requests=requests, HTTPPROXY_ENABLED=False)
        else:
            theirs.environment["https_proxy"] = f"http://me:hunter2@{address}"
            theirs.crawl("links", first="https://far.example/")
        proxy.shutdown()
    assert [visit.path for visit in site.visits] == ["/robots.txt", "/"]
    assert b"bWU6aHVudGVyMg==" in greetings[0]
    assert not any("proxy-authorization" in visit.headers for visit in site.visits)


def test_a_public_site_cannot_lead_their_spider_to_a_private_address(theirs, new_site):
    proxy, inner = new_site(), new_site()
    proxy.otherwise = page(inner.url("/admin"))
    theirs.environment |= {"http_proxy": proxy.url(""), "no_proxy": inner.host}
    theirs.crawl("links", first="http://far.example/")
    assert inner.visits == []
    assert items(theirs) == [{"url": inner.url("/admin"), "failure": ["refused", "private_address"]}]


def test_jobdir_keeps_what_a_cap_and_a_stop_leave(theirs, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 0.2").fan(12)
    options = {"first": site.url(), "JOBDIR": "job"}
    assert "9 queued" in theirs.crawl("links", POLITE_MAX_REQUESTS=5, **options)
    assert len(site.visits) == 5
    crawl = theirs.start("crawl", "links", **options)
    until(lambda: len(site.visits) >= 7)
    crawl.send_signal(signal.SIGINT)
    crawl.wait(20)
    assert "0 queued" in theirs.crawl("links", **options)
    assert sorted(item["url"] for item in items(theirs)) == sorted(site.url(f"/{n}") for n in range(1, 13))
    assert min(site.gaps) >= 0.2


def test_without_jobdir_errbacks_hear_of_a_long_wait(theirs, site):
    site.fan(3)["/3"] = site["/1"] = Answer("", 429, {"Retry-After": "3600"})
    assert "JOBDIR" in theirs.crawl("links", first=site.url())
    assert [item["failure"] for item in items(theirs)] == [["deferred", "long_wait"]] * 3
    assert len([row for row in theirs.log if row["source"] == "none"]) == 1


def test_no_identity_stops_their_crawl(theirs, site):
    assert "USER_AGENT" in theirs.refused("crawl", "links", first=site.url(), USER_AGENT=None)
    assert site.visits == []


def test_a_handler_that_we_cannot_see_into_is_named(theirs, site):
    handlers = json.dumps({"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"})
    said = theirs.crawl("links", first=site.fan(1).url(), DOWNLOAD_HANDLERS=handlers, DOWNLOAD_DELAY=0.1)
    assert "HTTP11DownloadHandler may make requests" in said
    assert len(theirs.sent) == len(site.visits) == 3
    assert min(site.gaps) >= 0.1
