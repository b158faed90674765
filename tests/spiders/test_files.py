"""`scrapy crawl files`: what is followed, what counts as a file, and what files.csv says."""

import csv
import gzip
import json
from hashlib import sha256

import brotli
import pytest

from tests.support import samples
from tests.support.web import Answer, document, moved, page

PDF = samples.pdf()


def listing(job, *rows, header=("id", "url")):
    path = job.home / "list.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def fetch(job, site, *paths, **options):
    """What became of each path: the type that is held, or the reason."""
    job.crawl("files", urls=" ".join(map(site.url, paths)), **options)
    return verdicts(job)


def verdicts(job):
    """Also proves that files/ holds exactly what files.csv says."""
    rows = job.table("files.csv")
    on_disk = {f"files/{path.name}": sha256(path.read_bytes()).hexdigest() for path in job.folder.glob("files/*")}
    assert on_disk == {row["path"]: row["sha256"] for row in rows if row["state"] == "held"}
    return [row["type"] or row["failure_reason"] or row["state"] for row in rows]


def landing(target):
    return page(head=f'<meta name="citation_pdf_url" content="{target}">')


def test_each_hop_obeys_the_rules_and_the_pace_of_its_own_host(job, new_site):
    resolver, publisher = new_site(), new_site("User-agent: *\nDisallow: /closed\nCrawl-delay: 0.3")
    storage = new_site("User-agent: *\nDisallow: /private\nCrawl-delay: 0.2")
    for name in ("open", "closed", "cites-private"):
        resolver[f"/{name}"] = moved(publisher.url(f"/{name}"))
    publisher["/open"] = landing(storage.url("/get?n=1"))
    publisher["/cites-private"] = landing(storage.url("/private.pdf"))
    storage["/get?n=1"], storage["/1"] = moved("/1"), document(PDF)

    found = fetch(job, resolver, "/open", "/closed", "/cites-private")
    assert found == ["pdf", "robots_disallowed", "robots_disallowed"]
    assert (sorted(publisher.paths), storage.paths) == (["/cites-private", "/open"], ["/get?n=1", "/1"])
    assert min(publisher.gaps) >= 0.3
    assert min(storage.gaps) >= 0.2
    row = job.table("files.csv")[0]
    assert (row["final_url"], row["path"], row["attempts"]) == (storage.url("/1"), "files/open.pdf", "1")
    assert len(job.sent) == sum(len(each.visits) for each in (resolver, publisher, storage))


def test_landing_pages_paywalls_and_loops(job, site):
    site["/paywall"], site["/paywall.pdf"] = landing("/paywall.pdf"), moved("/paywall")
    site["/denied"], site["/denied/get"] = landing("/denied/get"), document("Access denied", "text/plain")
    site["/wait"], site["/wait/get"] = landing("/wait/get"), page(head='<meta http-equiv=refresh content="1;url=/w">')
    site["/w"] = document(PDF)
    site["/sign-in.pdf"] = document("<!doctype html><form>Sign in</form>")
    site["/403.pdf"], site["/loop"] = Answer("No", 403), moved("/loop")
    site["/elsewhere"] = moved("ftp://files.example/a.pdf")
    assert fetch(job, site, "/paywall", "/denied", "/wait", "/sign-in.pdf", "/403.pdf", "/loop", "/elsewhere") == [
        *("invalid_content", "invalid_content", "pdf", "invalid_content", "forbidden", "redirect_loop", "invalid_url")
    ]
    assert site.paths.count("/paywall.pdf") == 1


def test_a_bot_check_is_named_and_not_asked_again(job, site):
    site["/a.pdf"] = Answer("<html>Just a moment", 503, {"cf-mitigated": "challenge"})
    site["/b.pdf"] = Answer('<html><meta http-equiv=refresh content="1;url=/pass"><script id="anubis_challenge">')
    site["/c.pdf"] = Answer("", 202, {"x-amzn-waf-action": "challenge"})
    for _ in range(2):
        assert fetch(job, site, "/a.pdf", "/b.pdf", "/c.pdf") == ["challenge"] * 3
    assert site.paths == ["/a.pdf", "/b.pdf", "/c.pdf"]


def test_the_content_decides_whatever_its_wrapping(job, site):
    packed = gzip.compress(PDF)
    cases = {
        "/gzip": (document(packed, **{"Content-Encoding": "gzip"}), "pdf"),
        "/br": (document(brotli.compress(PDF), **{"Content-Encoding": "br"}), "pdf"),
        "/itself.gz": (document(packed, "application/gzip", **{"Content-Encoding": "gzip"}), "gz"),
        "/as-html": (document(PDF, "text/html"), "pdf"),
        "/unlabelled": (document(PDF, None), "pdf"),
        "/png-as-pdf": (document(samples.image()), "png"),
        "/table": (document("a,b\n1,2\n", "text/csv"), "csv"),
        "/png.pdf": (document(samples.image()), "invalid_content"),
        "/error-as-pdf": (document('{"error": "no access"}'), "invalid_content"),
        "/bare-message": (Answer("Access denied"), "invalid_content"),
        "/empty.pdf": (document(b""), "invalid_content"),
        "/half.pdf": (document(PDF[:300]), "truncated"),
        "/half-gzip": (document(packed[:-20], **{"Content-Encoding": "gzip"}), "truncated"),
    }
    for path, (answer, _) in cases.items():
        site[path] = answer
    assert fetch(job, site, *cases, RETRY_TIMES=0) == [verdict for _, verdict in cases.values()]
    assert (job.folder / "files/br.pdf").read_bytes() == (job.folder / "files/gzip.pdf").read_bytes() == PDF
    assert not list(job.folder.glob(".partial/*"))


def test_a_page_is_kept_only_if_it_is_expected(job, site):
    site["/a.html"] = page()
    assert fetch(job, site, "/a.html") == ["invalid_content"]
    assert fetch(job, site, "/a.html", expect="html") == ["html"]


def test_the_end_of_a_doi_is_no_extension(job, site):
    """The site stands in as a proxy, so nothing reaches doi.org."""
    job.environment["http_proxy"] = job.environment["https_proxy"] = site.url("")
    site["http://doi.org/10.5555/report.md"] = document(PDF)
    job.crawl("files", urls="http://doi.org/10.5555/report.md")
    assert [row["path"] for row in job.table("files.csv")] == ["files/10.5555_report.md.pdf"]


def test_a_row_for_each_row_with_its_own_columns(job, site):
    site.otherwise = lambda visit: document(samples.pdf(visit.path))
    rows = [
        ("007", site.url("/1"), "Prior Authorization: a review", "mine"),
        ("7", "", "No address", ""),
        ("Ab", site.url("/2"), "=1+1", ""),
        ("aB", site.url("/3"), "Čapek", ""),
        ("007", site.url("/4"), "The same id", ""),
        ("8", site.url("/1"), "The same URL", ""),
        ("9", "see the library", "", ""),
        ("", site.url("/Named%20by%20URL.pdf"), "", ""),
    ]
    urls = listing(job, *rows, header=("ID", "URL", "title", "state"))
    assert "without a usable URL: 2" in job.succeed("crawl", "files", "-o", "items.jsonl", urls=urls).stderr
    assert verdicts(job) == ["pdf", "invalid_url", "pdf", "pdf", "pdf", "pdf", "invalid_url", "pdf"]
    table = job.table("files.csv")
    assert [tuple(row[name] for name in ("id", "url", "title", "state (yours)")) for row in table] == [
        (name, url, title.replace("=", "'="), state) for name, url, title, state in rows
    ]
    paths = [row["path"] for row in table]
    assert (paths[0], paths[2], paths[5], paths[7]) == (
        *("files/007.pdf", "files/Ab.pdf", "files/007.pdf", "files/Named by URL.pdf"),
    )
    assert len({path.lower() for path in paths if path}) == len(site.paths) == 5
    items = [json.loads(line) for line in (job.home / "items.jsonl").read_text().splitlines()]
    assert sorted((item["id"], item["path"] or "") for item in items) == sorted((r["id"], r["path"]) for r in table)


def test_secrets_in_urls_are_used_but_not_shown(job, site):
    site["/a?token=t0ps3cret"], site["/b?Signature=s1gn4ture"] = moved("/b?Signature=s1gn4ture"), document(PDF)
    site["/c.pdf"] = lambda visit: document(PDF) if "authorization" in visit.headers else Answer("", 401)
    with_login = site.url("/c.pdf").replace("://", "://me:p4ssw0rd@")
    urls = listing(job, (site.url("/a?token=t0ps3cret"), with_login), (with_login, ""), header=("url", "mirror"))
    said = job.succeed("crawl", "files", "-o", job.folder / "items.jsonl", urls=urls, LOG_LEVEL="DEBUG").stderr
    assert verdicts(job) == ["pdf", "pdf"]
    for name in ("files.csv", "requests.csv", "report.html", "items.jsonl"):
        said += (job.folder / name).read_text()
    assert not [secret for secret in ("t0ps3cret", "s1gn4ture", "p4ssw0rd") if secret in said]


def test_a_bare_domain_falls_back_to_http_each_time_that_it_is_needed(job, site):
    site["/a.pdf"] = document(PDF)
    for _ in range(2):
        job.crawl("files", urls=f"{site.host}:{site.port}/a.pdf")
        assert verdicts(job) == ["pdf"]
        (job.folder / "files/a.pdf").unlink()


def test_files_replay_from_the_cache_but_failed_checks_do_not(new_job, site):
    site["/a"], site["/b"], site["/a.pdf"] = moved("/b"), landing("/a.pdf"), document(PDF)
    site["/wall.pdf"], site["/half.pdf"] = [page(), document(PDF)], [document(PDF[:300]), document(PDF)]
    paths = ("/a", "/wall.pdf", "/half.pdf")
    first, offline, online = new_job("first"), new_job("offline"), new_job("online")
    assert fetch(first, site, *paths, POLITE_CACHE="use", RETRY_TIMES=0) == ["pdf", "invalid_content", "truncated"]
    site.visits.clear()
    assert fetch(offline, site, *paths, POLITE_CACHE="only") == ["pdf", "cache_miss", "cache_miss"]
    assert not site.visits
    assert offline.table("files.csv")[0]["fetched_at"] <= first.table("files.csv")[0]["fetched_at"]
    assert fetch(online, site, *paths, POLITE_CACHE="use") == ["pdf"] * 3
    assert site.paths == ["/wall.pdf", "/half.pdf"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({}, "urls is missing"), ({"urls": "papers.csv"}, "not a file"), ({"urls": "URL", "expect": "a/b"}, "expect")],
)
def test_a_wrong_argument_gets_one_message(job, site, arguments, words):
    arguments = {name: value.replace("URL", site.url()) for name, value in arguments.items()}
    assert words in job.refused("crawl", "files", **arguments)
    assert not site.visits


def test_a_guessed_encoding_is_announced(job, site):
    (job.home / "list.csv").write_bytes(f"id,url\nDvořák,{site.url()}\n".encode("cp1250"))
    assert "-a encoding=" in job.crawl("files", urls="list.csv")


def test_a_crawl_finds_documents_by_content_and_a_later_run_can_add_them(new_job, site):
    site["/"] = page("/a.pdf", "/get?id=1", "/moved", "/wall.pdf", "/b.xlsx", "/picture")
    site["/a.pdf"], site["/get?id=1"] = document(PDF), document(samples.pdf("1"), "application/octet-stream")
    site["/moved"], site["/c.pdf"] = moved("/c.pdf"), document(samples.pdf("c"))
    site["/wall.pdf"], site["/picture"] = page(), document(samples.image(), "image/png")
    at_once, later = new_job("at-once"), new_job("later")
    later.crawl(seeds=site.url())
    assert "/a.pdf" not in site.paths
    later.crawl(files="pdf")
    assert site.paths.count("/") == 1
    at_once.crawl(seeds=site.url(), files="pdf")
    for job in (at_once, later):
        assert sorted(verdicts(job)) == ["invalid_content", "pdf", "pdf", "pdf"]
        assert [line["url"] for line in job.lines()] == [site.url()]
    assert "/b.xlsx" not in site.paths
    site.visits.clear()
    (later.folder / "files/get.pdf").unlink()
    later.crawl()
    assert site.paths == ["/get?id=1"]
    assert verdicts(later).count("pdf") == 3


def test_a_code_page_can_be_named(job, site):
    site["/a.pdf"] = document(PDF)
    (job.home / "list.csv").write_text(f"url;city\n{site.url('/a.pdf')};Rīga", encoding="cp1257")
    job.crawl("files", urls="list.csv", encoding="cp1257")
    assert job.table("files.csv")[0]["city"] == "Rīga"
