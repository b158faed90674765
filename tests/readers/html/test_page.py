import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scrapy.http import Response

from politespiders.http.header_signals import with_header_signals
from politespiders.policy.urls import resolve
from politespiders.readers.html.page import Page

URL = "https://a.test/dir/page.html?x=1"


def page(markup, **more):
    return Page(markup.encode(), URL, **more)


def test_links_are_read_as_a_browser_reads_them():
    found = page(
        '<A HREF=" \n Next.html#part\t">a</A><map><area href="../m;v=1"></map><iframe src="//b.test/f"></iframe>'
        '<a href="Next.html">again</a><a href="http://[bad">b</a><a href="mailto:me@a.test">c</a><a name="n">d</a>'
        '<a href="https://me:secret@c.test/">e</a><a href="?y=2&amp;z">f</a><a href="#top">g</a>'
        '<template><a href="/never"></a></template><noscript><a href="/plain">h</a></noscript>'
    )
    assert found.links == [
        "https://a.test/dir/Next.html",
        "https://a.test/m;v=1",
        "https://b.test/f",
        "https://c.test/",
        "https://a.test/dir/page.html?y=2&z",
        URL,
        "https://a.test/plain",
    ]


def test_the_first_base_with_an_address_counts():
    found = page('<base target="x"><base href="/one/"><base href="/two/"><a href="x">x</a>')
    assert found.links == ["https://a.test/one/x"]


def test_a_frameset_has_links_and_no_text():
    fields = page('<frameset><frame src="left.html"></frameset>').fields()
    assert (fields["links"], fields["text"]) == (["https://a.test/dir/left.html"], "")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["http:", "https:", "/", "\\", "?", "#", ".", "..", "a", " ", "\t", ";", "é"])))
def test_the_folder_cache_never_changes_a_link(parts):
    href = "".join(parts)
    for url in (URL, "https://a.test/dir/other?q=/x/"):
        expected = resolve(href, url)
        assert Page(f'<a href="{href}">'.encode(), url).links == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("body", "content_type", "query"),
    [
        (b'<meta charset="latin1"><a href="/\xe9?\xe9">\xe9</a>', "text/html", "%E9"),
        (b'<meta charset="utf-8"><a href="/\xe9?\xe9">\xe9</a>', "text/html; charset=latin1", "%E9"),
        ('<a href="/é?é">é</a>'.encode("utf-16"), "text/html; charset=latin1", "%C3%A9"),
    ],
)
def test_encoding(body, content_type, query):
    found = Page(body, URL, content_type)
    assert (found.links, found.fields()["text"]) == ([f"https://a.test/%C3%A9?{query}"], "é")


def test_a_link_is_followed_if_any_copy_of_it_may_be():
    found = page('<a rel="ugc NoFollow" href="/a"></a><a rel="nofollow" href="/b"></a><a href="../b"></a>')
    assert (found.follow, found.nofollow) == (["https://a.test/b"], ["https://a.test/a"])


@pytest.mark.parametrize(
    ("head", "tags", "signals"),
    [
        ('<meta name="ROBOTS" content="NoArchive, nofollow">', [], ["noarchive", "nofollow"]),
        ('<meta name="LabBot" content="none">', [], ["nofollow", "noindex"]),
        ('<meta name="otherbot" content="nofollow">', [], []),
        ('<meta name="robots" content="max-image-preview: none, noai">', [], ["noai"]),
        ('<meta name="tdm-reservation" content="1">', [], ["tdm-reservation"]),
        ("", ["LabBot: noindex, nofollow"], ["nofollow", "noindex"]),
        ("", ["otherbot: noindex, nofollow", "noimageai"], ["noimageai"]),
        ("", ["unavailable_after: Friday, 25 Jun 2030 15:00:00 GMT, nofollow"], ["nofollow"]),
    ],
)
def test_signals(head, tags, signals):
    given = with_header_signals((), Response("https://a.test/", headers={"X-Robots-Tag": tags}), "labbot")
    found = page(head + '<a href="/a">a</a>', signals=given, agent="labbot")
    assert found.fields()["signals"] == signals
    assert (found.nofollow if "nofollow" in signals else found.follow) == ["https://a.test/a"]


@pytest.mark.parametrize(
    ("markup", "target"),
    [
        ("""<meta http-equiv="Refresh" content="0; URL='/new'">""", "https://a.test/new"),
        ('<meta http-equiv="refresh" content="5,new">', "https://a.test/dir/new"),
        ('<meta http-equiv="refresh" content="30">', None),
        ('<meta http-equiv="refresh" content="30; url=page.html?x=1">', None),
        ('<noscript><img src="p"><meta http-equiv="refresh" content="0; url=/nojs"></noscript>' + "Words. " * 50, None),
    ],
)
def test_refresh(markup, target):
    found = page(markup)
    assert (found.refresh, found.links) == (target, [target] if target else [])


def test_fields():
    found = page(
        '<html lang="fr"><title> Le\n titre </title><meta name="citation_author" content="A">'
        '<meta name="citation_author" content="B"><meta property="og:type" content="article">'
        '<meta name="citation_pdf_url" content="p.pdf"><h1 hidden>No</h1><h1>Un<br>d<i>eux</i></h1>'
    )
    assert found.citation_pdf_url == "https://a.test/dir/p.pdf"
    assert found.fields() == {
        "title": "Le titre",
        "h1": "Un deux",
        "language": "fr",
        "meta": {"citation_author": ["A", "B"], "og:type": "article", "citation_pdf_url": "p.pdf"},
        "text": "Un\ndeux",
        "links": [],
        "signals": [],
        "content": "Un\ndeux",
        "published": None,
        "modified": None,
        "author": "A; B",
        "canonical": None,
    }


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>un<b>believ</b>able <i>two</i>\n <i>wo&shy;rds</i></p>tail", "unbelievable two words\ntail"),
        ("<table><tr><td>a<td>b<tr><th>c</table><ul><li>d<li>e<br>f</ul>", "a\nb\nc\nd\ne\nf"),
        ("a<script>x</script><style>x</style><noscript>x</noscript><template>x</template><!--x-->b", "ab"),
        ('a<p hidden>x</p><span style="DISPLAY: none">x</span><svg><title>x</title></svg>', "a"),
        ('<body style="display:none">shown by a script', "shown by a script"),
        ("a  b<pre>\nif x:\n    <b>y</b>\n\nz\n</pre>c  d", "a b\nif x:\n    y\n\nz\nc d"),
        ("<button>Yes</button><button>No</button>", "Yes No"),
    ],
)
def test_text(markup, text):
    assert page(markup).fields()["text"] == text


@pytest.mark.parametrize(
    ("link", "path"),
    [
        ('<a href="/p/7"><span>Terms of Use</span></a>', "/p/7"),
        ('<a href="/p/8">Mentions légales</a>', "/p/8"),
        ('<a href="/tos/">Small print</a>', "/tos/"),
        ('<a href="/photos">Search terms</a>', None),
    ],
)
def test_terms(link, path):
    assert page('<a href="/">Home</a>' + link).terms_url == (path and "https://a.test" + path)


def test_feeds():
    found = page(
        '<link rel="alternate" type="application/rss+xml" title="News" href="/feed">'
        '<link rel="alternate" hreflang="de" href="/de"><link rel="https://api.w.org/" href="/wp-json/">'
        '<link rel="alternate" type="application/json+oembed" href="/embed"><a href="/oai?verb=Identify">OAI</a>'
    )
    assert found.feeds() == [
        {"url": "https://a.test/feed", "type": "application/rss+xml", "title": "News"},
        {"url": "https://a.test/wp-json/", "type": "https://api.w.org/", "title": ""},
        {"url": "https://a.test/oai?verb=Identify", "type": "oai-pmh", "title": ""},
    ]


SOUP = "<p> </p> <pre> </pre> <table> <td> <svg> <frameset> <h1> <select> <!-- --> <a\thref=x> <b\thidden> \0 é &#1; w"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(SOUP.split(" "))))
def test_any_soup_gives_clean_fields(parts):
    found = page("".join(parts))
    assert "\0" not in found.fields()["text"]
    assert set(found.links) <= {"https://a.test/dir/x"}
