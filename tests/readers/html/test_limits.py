import pytest

from politespiders.readers.html.page import Page, PageTooDeep


def numbered(pattern, count):
    return "".join(pattern % number for number in range(count))


HOSTILE = {
    "tags": ("<br>" * 500_001, "tags"),
    "nested": ("<div>" * 100_000, "nest"),
    "end tags that close nothing": ("<span><div></span>" * 30_000, "nest"),
    "end tags in comments": ("<div><!--</div>-->" * 30_000, "nest"),
    "end tags in values": ('<div title="></div>">' * 30_000, "nest"),
    "attributes": ("<a " + numbered('a%d=">" ', 20_000) + ">", "attributes"),
    "stray end tags": ("<span>" * 500 + "</x>" * 30_000, "close nothing"),
    "names": (numbered("<body a%d>", 20_000), "distinct names"),
    "many reopened": ("<p>" + numbered("<b id=%d>", 500) + "<p>x" * 4000, "copied"),
    "reopened by few tags": ("<p>" + numbered("<b id=%d>", 500) + "<p>x" * 2000, "copied"),
    "one large reopened": ('<p><a href="' + "x" * 1_000_000 + '">' + "<p>x" * 4000, "copied"),
    "long base": ('<base href="/' + "x" * 100_000 + '/">' + numbered("<a href=%d></a>", 1000), "characters"),
    "in noscript": ("<noscript><a href=x>" + "<div>" * 100_000, "nest"),
}
SLOPPY = {
    "at the depth limit": "<div>" * 512,
    "table": "<table>" + numbered("<tr><td><font size=2><p><b>%d<td><a href=a>b", 5000),
    "list": "<ul>" + numbered("<li><a href=%d>x", 20_000),
    "script": "<script>" + "if (a<b) c('<div>');" * 30_000 + "</script>",
    "drawing": "<svg>" + '<path d="M0 0"/>' * 30_000 + "</svg>",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_page_past_a_limit_is_refused(name):
    markup, message = HOSTILE[name]
    with pytest.raises(PageTooDeep, match=message):
        Page(markup.encode(), "https://a.test/")


@pytest.mark.parametrize("name", SLOPPY)
def test_a_large_sloppy_page_is_read(name):
    assert Page(SLOPPY[name].encode() + b"<p>end", "https://a.test/").fields()["text"].endswith("end")
