"""Ways on other than <a>, XHTML, and text in spite of a cut character."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.readers.decoding import to_text
from politespiders.readers.html.page import Page
from tests.support.web import prose

HERE = "https://a.test/"
ON = "https://a.test/on"
AWAY = "https://b.test/"
NOSCRIPT = '<noscript><meta http-equiv="REFRESH" content="0;URL=\'{}\'"></noscript>'


def read(markup, content_type="text/html", **options):
    return Page(markup.encode(), HERE, content_type, **options)


@pytest.mark.parametrize(
    ("markup", "target", "links"),
    [
        ("<script>location='/on'</script>", ON, [ON]),
        ('<p>Moved.<script>setTimeout(function () { top.location.replace("\\/on") }, 9)</script>', ON, [ON]),
        ("<body onload=\"document.location.href='https://b.test/'\">", AWAY, [AWAY]),
        (NOSCRIPT.format("/on") + "<script>window.location = '/on'</script>", ON, [ON]),
        (NOSCRIPT.format(AWAY), None, [AWAY]),
        ("<script>if (old) location = 'https://b.test/'</script>", None, [AWAY]),
        ("<script>if (de) location = '/de'; else location = '/on'</script>", None, [HERE + "de", ON]),
        ("<script>location = '/on?' + id; geo.location = '/x'; if (location == '/y') go()</script>", None, []),
        ("<script>location = '/'</script>", None, []),
        (f"<p>{prose('a')}</p><script>location = '/on'</script>" + NOSCRIPT.format("/on"), None, []),
        ('<link rel="Next" href="/on"><link rel="stylesheet" href="/a.css">', None, [ON]),
    ],
)
def test_where_a_page_leads(markup, target, links):
    page = read(markup)
    assert (page.refresh, page.follow) == (target, links)


def test_the_refresh_header_goes_before_the_page():
    assert read('<meta http-equiv="refresh" content="0; /other">', refresh="3; url=/on").refresh == ON
    assert read("", refresh="30").refresh is None


@pytest.mark.parametrize(
    ("markup", "framed"),
    [
        (f'<frameset rows="100%,*"><frame src="{AWAY}"><frame src="/blank"><noframes>{prose("a")}', AWAY),
        (f'<iframe src="{AWAY}">Your browser shows no frames</iframe>', AWAY),
        (f'<p>{prose("a", 1)} More to come.</p><iframe src="{AWAY}"></iframe>', None),
        (f'<iframe src="{AWAY}embed/1" width="100%"></iframe>', None),
        (f'<iframe src="{AWAY}"></iframe><iframe src="https://c.test/"></iframe>', None),
    ],
)
def test_a_frame_around_another_site(markup, framed):
    assert read(markup).framed == framed


@pytest.mark.parametrize("tag", ["script src='a.js'", "script", "title", "style ", "textarea", "iframe", "noscript"])
def test_a_self_closed_tag_in_xhtml_swallows_nothing(tag):
    markup = f'<head><{tag}/></head><body><p>Words</p><a href="/on">on</a>'
    declared = '<html xmlns="http://www.w3.org/1999/xhtml">' + markup
    for page in (read(markup, "application/xhtml+xml"), read(declared)):
        assert (page.follow, page.fields()["text"]) == ([ON], "Words\non")


def test_what_only_looks_self_closed_stays():
    markup = "<script>write(\"<script src='a'/>\"); hidden()</script><a href=/on/>on</a>"
    page = read(markup, "application/xhtml+xml")
    assert (page.follow, page.fields()["text"]) == ([ON + "/"], "on")


SAMPLES = {
    "cp1252": "Die Bücherei öffnet früh, und größere Gruppen müssen sich vorher anmelden.",
    "cp1251": "Библиотека открывается рано, а большие группы должны записываться заранее.",
    "gbk": "图书馆很早就开门，较大的团体必须事先登记，以便我们安排参观。",
    "cp932": "図書館は朝早く開きます。大きな団体は事前に登録する必要があります。",
}


@settings(derandomize=True, max_examples=100)
@given(st.sampled_from(list(SAMPLES)), st.integers(1, 80))
def test_a_cut_character_costs_only_itself_and_legacy_text_stays_right(encoding, size):
    text = SAMPLES[encoding]
    body = text.encode() + b" " + text.encode()[:size] + b"...</p>"
    assert to_text("text/html", body)[1] == body.decode(errors="replace")
    assert to_text("text/html", text.encode(encoding))[1] == text


def test_a_declared_encoding_is_believed():
    body = SAMPLES["cp1252"].encode() + b"\xc3."
    assert to_text("text/html; charset=latin1", body)[0] == "cp1252"
