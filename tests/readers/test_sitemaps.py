import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.readers import sitemaps
from politespiders.readers.sitemaps import MAX_SITEMAP_BYTES, NotASitemap, Sitemap, read_sitemap

URL = "https://a.test/sitemap.xml"
ONE, TWO = "https://a.test/1?a=1&copy=2", "https://a.test/2"
ESCAPED = ONE.replace("&", "&amp;")


def urlset(*locs):
    entries = "".join(f"<url><loc>{loc}</loc></url>" for loc in locs)
    return f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


FORMS = {
    "urlset": urlset(ESCAPED, f"\n {TWO}#part ", TWO),
    "stray ampersand": urlset(ONE, "/2"),
    "cdata": urlset(f"<![CDATA[{ONE}]]>", TWO),
    "junk before": "\n<b>Warning</b> <!-- <html> -->" + urlset(ESCAPED, TWO),
    "bad character": urlset(ESCAPED, TWO).replace("<url>", "<url><lastmod>\x0b</lastmod>"),
    "images": urlset(ESCAPED, TWO).replace("</url>", "<image:image><image:loc>/i.png</image:loc></image:image></url>"),
    "no loc": f"<urlset><url>{ESCAPED}</url><url>{TWO}</url></urlset>",
    "text": f"{ONE}\r\n\r\nnot a URL\r\n {TWO}",
    "rss": f"<rss><channel><link>/</link><item><guid>{TWO}/id</guid><link>{ESCAPED}</link></item>"
    f"<item><guid>{TWO}</guid></item></channel></rss>",
    "atom": f'<feed><link href="/"/><entry><link rel="edit" href="/e"/><link href="{ESCAPED}"/></entry>'
    '<entry><link rel="alternate" href="/2"/></entry></feed>',
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_forms(name, encoding):
    body = FORMS[name].encode(encoding)
    assert read_sitemap(body, URL) == read_sitemap(gzip.compress(body), URL) == Sitemap([ONE, TWO])


def test_an_index():
    body = f"<sitemapindex><sitemap><loc>{TWO}</loc></sitemap></sitemapindex>".encode()
    assert read_sitemap(body, URL) == Sitemap([], [TWO])


@pytest.mark.parametrize("body", [b"", b"Not found", b"<!DOCTYPE html><html>\nhttps://a.test/", b"\x1f\x8bjunk", b"{}"])
def test_other_things_are_refused(body):
    with pytest.raises(NotASitemap):
        read_sitemap(body, URL)


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "secret").write_text("https://a.test/secret")
    doctype = f'<!DOCTYPE urlset [<!ENTITY a "https://a.test/a"><!ENTITY b SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    assert read_sitemap((doctype + urlset("&a;", "&b;", TWO)).encode(), URL).pages == [TWO]


@pytest.mark.parametrize(("count", "cut"), [(50_000, False), (50_001, True)])
def test_the_limit_on_urls(count, cut):
    found = read_sitemap("".join(f"https://a.test/{n}\n" for n in range(count)).encode(), URL)
    assert (len(found.pages), found.cut) == (50_000, cut)


def test_a_bomb_is_cut():
    bomb = gzip.compress(f"<urlset><url><loc>{TWO}</loc></url>".encode())
    bomb += gzip.compress(b" " * (MAX_SITEMAP_BYTES // 50)) * 5000
    assert read_sitemap(bomb, URL) == Sitemap([TWO], [], cut=True)


def test_the_limit_on_tags(monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_TAGS", 50_000)
    body = f"<urlset><url><loc>{TWO}</loc></url>" + "<x/>" * 60_000
    assert read_sitemap(body.encode(), URL) == Sitemap([TWO], [], cut=True)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(100, 900))
def test_a_sitemap_cut_short_gives_its_whole_urls(length):
    urls = [f"https://a.test/page/{n}/end" for n in range(15)]
    body = urlset(*urls).encode()[:length]
    assert read_sitemap(body, URL).pages == urls[: body.count(b"</loc>")]


def test_a_lastmod_belongs_to_its_own_entry_wherever_it_stands():
    entries = [
        "<url><loc>/a</loc><lastmod> 2020-01-01 </lastmod></url>",
        "<url><loc>/b</loc></url>",
        "<url><lastmod>2020-01-03T10:00Z</lastmod><loc>/c</loc></url>",
        "<url><lastmod>2020-01-04</lastmod></url>",
    ]
    sitemap = read_sitemap(f"<urlset>{''.join(entries)}</urlset>".encode(), "https://a.example/")
    assert sitemap.pages == [f"https://a.example/{name}" for name in "abc"]
    assert sitemap.lastmods == {"https://a.example/a": "2020-01-01", "https://a.example/c": "2020-01-03T10:00Z"}
