"""Seeds and pages that lead on by other means than links."""

import gzip

import pytest

from tests.support import fake_dns
from tests.support.samples import pdf
from tests.support.web import Answer, document, moved, page


def urlset(*urls):
    return "<urlset>" + "".join(f"<url><loc>{url}</loc></url>" for url in urls) + "</urlset>"


def index(url):
    return f"<sitemapindex><sitemap><loc>{url}</loc></sitemap></sitemapindex>"


SEEDS = {
    "/feed": lambda url: document(f'<feed><entry><link href="{url}"/></entry></feed>', "application/atom+xml"),
    "/rss": lambda url: Answer(f'<?xml version="1.0"?><rss><channel><item><link>{url}</link></item></channel></rss>'),
    "/sitemap.xml?from=1": lambda url: document(urlset(url), "text/xml"),
    "/sitemap.xml.gz": lambda url: document(gzip.compress(urlset(url).encode()) + b"<!-- x -->", "application/gzip"),
    "/urls.txt": lambda url: document(f"{url}\n", "text/plain"),
}


def test_a_feed_or_a_sitemap_as_the_seed(job, new_site):
    sites = {path: new_site() for path in SEEDS}
    for path, site in sites.items():
        site[path], site["/story"] = SEEDS[path](site.url("/story")), page("/more")
    indexed = new_site()
    indexed["/index.xml"] = document(index(indexed.url("/part.xml")), "application/xml")
    indexed["/part.xml"] = document(urlset(indexed.url("/caf&eacute;?a=1&copy=2&nbsp;")), "application/xml")
    job.crawl(seeds=" ".join([*(site.url(path) for path, site in sites.items()), indexed.url("/index.xml")]))
    assert [site.paths for site in sites.values()] == [[path, "/story", "/more"] for path in SEEDS]
    assert indexed.paths == ["/index.xml", "/part.xml", "/caf%C3%A9?a=1&copy=2"]
    assert [row["pages"] != "0" for row in job.table("coverage.csv")][: len(SEEDS)] == [True] * len(SEEDS)


def test_text_that_merely_holds_addresses_is_no_list(job, site):
    site["/notes.txt"] = document(f"{site.url('/a')}\nis where the notes were.", "text/plain")
    job.crawl(seeds=site.url("/notes.txt"))
    assert site.paths == ["/notes.txt"]


@pytest.mark.parametrize(
    ("usual", "is_asked"),
    [
        (Answer(status=404), True),
        (page(), True),
        (moved("/"), True),
        (moved("/not-found"), True),
        (document(urlset("/b"), "text/xml"), False),
    ],
)
def test_sitemap_index_xml_is_tried_where_nothing_else_is_found(job, site, usual, is_asked):
    site["/"], site["/sitemap.xml"], site["/sitemap_index.xml"] = page(), usual, document(urlset("/a"), "text/xml")
    job.crawl(seeds=site.url(), sitemaps="true")
    assert ("/sitemap_index.xml" in site.paths, "/a" in site.paths) == (is_asked, is_asked)


def test_only_a_seeds_frame_is_its_real_site(job, site, new_site):
    real, other = new_site().fan(1), new_site()
    site["/"] = Answer(f'<frameset rows="100%"><frame src="{real.url()}"></frameset>')
    real["/1"] = Answer(f'<iframe src="{other.url()}"></iframe>')
    job.crawl(seeds=site.url(), depth=2)
    assert (real.paths, other.visits) == (["/", "/1"], [])


def test_none_leads_a_public_site_to_a_private_address(job, site, new_site):
    private = new_site()
    inside = private.url()
    answers = {
        "/header": Answer(headers={"Refresh": f"0; url={inside}1"}),
        "/script": Answer(f"<script>location = '{inside}2'</script>"),
        "/noscript": Answer(f'<noscript><meta http-equiv="refresh" content="0; {inside}3"></noscript>'),
        "/next": page(head=f'<link rel="next" href="{inside}4">'),
        "/frame": Answer(f'<iframe src="{inside}5"></iframe>'),
        "/feed": SEEDS["/feed"](f"{inside}6"),
        "/index": document(index(f"{inside}7"), "text/xml"),
    }
    for path, answer in answers.items():
        site[path] = answer
    fake_dns.use(job, {"public.test": site.host}, public=[site.host])
    job.crawl(seeds=" ".join(f"http://public.test:{site.port}{path}" for path in answers), external="true")
    assert (private.visits, job.ask("report")["failures"]) == ([], {"private_address": len(answers)})


def test_a_users_parser_reads_a_page_with_a_cut_character(job, site):
    (job.home / "mine.py").write_text("def parse(response):\n    return {'said': response.css('p::text').get()}")
    site["/"] = document("<p>Größere Bücher</p>".encode() + b"\xc3...", "text/html")
    job.crawl(seeds=site.url(), parser="mine.py:parse")
    assert job.lines()[0]["said"] == "Größere Bücher"


def test_a_crawl_finds_documents_that_are_embedded(job, site):
    viewer = "/pdfjs/web/viewer.html?file=%2Fc.pdf"
    site["/"] = Answer(f'<embed src="/a.pdf"><object data="/b.pdf"></object><iframe src="{viewer}"></iframe>')
    site.otherwise = lambda visit: page() if visit.path == viewer else document(pdf())
    job.crawl(seeds=site.url(), files="pdf")
    assert [row["path"] for row in job.table("files.csv")] == [f"files/{name}.pdf" for name in "abc"]


def test_a_files_landing_page_may_forward_by_its_header_or_a_script(job, site):
    site["/header"] = Answer("<p>Your download starts soon", headers={"Refresh": "2; url=/get?id=1"})
    site["/script"] = Answer("<script>location.href = '/get?id=2'</script>")
    site.otherwise = document(pdf())
    job.crawl("files", urls=f"{site.url('/header')} {site.url('/script')}", expect="pdf")
    assert [row["state"] for row in job.table("files.csv")] == ["held", "held"]
