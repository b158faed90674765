from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.redirects import RedirectChain
from politespiders.readers.html.landing import landing_of
from politespiders.readers.html.page import Page

SITE = "https://repo.test"
RECORD = "<title>On bees | Repo</title><h1>On bees</h1>"
OWN = '<a href="/f/1.pdf">Download PDF</a>'


def read(markup, *paths, expect=("pdf",), **chain):
    urls = [SITE + path for path in paths or ["/item/1"]]
    return landing_of(Page(markup.encode(), urls[-1]), chain=RedirectChain(urls, False, **chain), expect=expect)


@pytest.mark.parametrize(
    "markup",
    [
        '<iframe src="/f/1.pdf#page=2"></iframe><iframe src="https://video.test/1"></iframe>',
        '<iframe src="about:blank" data-src="/f/1.pdf"></iframe>',
        '<embed src="/f/1.pdf">',
        '<object data="/f/1.pdf"><embed src="/f/1.pdf"></object>',
        '<object><param name="SRC" value="/f/1.pdf"></object>',
        '<iframe src="/lib/pdfjs/web/viewer.html?file=%2Ff%2F1.pdf#zoom=1"></iframe>',
        f'<iframe src="https://docs.test/gview?embedded=true&url={SITE}/f/1.pdf"></iframe>',
        '<meta name="citation_pdf_url" content="/web/viewer.html?file=../f/1.pdf">',
        '<meta name="bepress_citation_pdf_url" content="/f/1.pdf">',
        '<link rel="alternate" type="application/pdf" href="/f/1.pdf">',
        '<meta http-equiv="refresh" content="1800;url=/timeout"><embed src="/f/1.pdf">',
        '<a href="/f/1.pdf">On bees</a>',
        '<a href="/f/1.pdf"><img alt="Thumbnail"></a>',
        '<a href="/f/1.pdf">Smith_2020.pdf (1.2Mb)</a>',
        '<h5>View/Open</h5><div><a href="/f/1.pdf"><img alt="Volltext"></a><a href="/f/1.pdf?download=1">PDF</a></div>',
        f"<table><tr><td>Text - Accepted Version. Available under License CC BY.<br>{OWN}</td></tr></table>",
        f"<nav>{OWN}<input type=password></nav>{OWN}",
        f'{OWN}<a href="/f/2.pdf">Supplementary material</a><footer><a href="/f/3.pdf">PDF</a></footer>',
        f'{OWN}<h2>References</h2><ol><li>Wasps. <a href="/f/2.pdf">PDF</a></ol>',
        f'<section><h2>Related</h2><a href="/f/2.pdf">PDF</a></section><section>{OWN}</section>',
        f'<div class="with-sidebar"><h1>On bees</h1>{OWN}</div>',
        f'{OWN}<a href="/f/data.zip">Download</a>',
    ],
)
def test_its_own_pdf(markup):
    assert read(RECORD + markup).pdf == SITE + "/f/1.pdf"


@pytest.mark.parametrize(
    ("markup", "path"),
    [
        ('<frameset><frame src="/head.html"><frame src="/stampPDF/getPDF.jsp?n=1">', "/stampPDF/getPDF.jsp?n=1"),
        ('<object type="application/pdf" data="/get?n=1"></object>', "/get?n=1"),
        ('<iframe src="/get?n=1"></iframe>', "/get?n=1"),
        ('<a class="obj_galley_link pdf" href="/article/view/1/2">PDF</a>', "/article/view/1/2"),
        ('<a href="/files/7">Download</a><a href="/export">Download citation</a>', "/files/7"),
        ('<h1>A guide to bees</h1><p><a href="/guide-to-bees.pdf">A guide to bees</a>', "/guide-to-bees.pdf"),
    ],
)
def test_under_other_addresses(markup, path):
    assert read(markup).pdf == SITE + path


@pytest.mark.parametrize(
    "markup",
    [
        '<a href="/f/terms-and-conditions.pdf">PDF</a>',
        '<a href="/f/1.pdf">Guide for authors</a>',
        '<a href="/f/AuthorGuidelines.pdf">Download</a>',
        '<a href="/legal/2024.pdf">PDF</a>',
        '<a href="/f/41586_2020_MOESM1_ESM.pdf">Download PDF</a>',
        '<a href="/f/1.pdf">Annual accounts 2023</a>',
        '<a href="/f/1.pdf"><img alt="PDF"></a> <a href="/f/1.pdf">Supporting information</a>',
        '<a href="https://other.test/1.pdf">PDF</a>',
        '<a href="/f/1.pdf" rel="nofollow">PDF</a>',
        '<a href="/cart/add?id=1">PDF</a>',
        '<a href="/f/1.pdf">Repo (PDF)</a>',
        f"<button>Buy this article</button><div>{OWN}</div>",
        '<a href="/get?download=12">PDF</a><a href="/get?download=13">PDF</a>',
        '<a href="/f/1.pdf?sequence=1">PDF</a><a href="/f/1.pdf?sequence=2">PDF</a>',
        f"<footer>{OWN}</footer>",
        f'<div id="siteFooter">{OWN}</div>',
        f'<div class="related-articles">{OWN}</div>',
        f"<aside>{OWN}</aside>",
        f"<p>Supplementary material: {OWN}</p>",
        f"<p>Read our terms of use {OWN}</p>",
        f"<div><h2>References</h2></div><div><p>{OWN}</p></div>",
        f"<ul><li>Smith, J. (2001) Wasps. {OWN}</ul>",
        f'{OWN}<a href="/f/2.pdf">Download PDF</a>',
        f'{OWN}<a href="/f/2.pdf">Second chapter</a>',
        f"<form><input type=password></form>{OWN}",
        '<embed src="/f/1.pdf"><embed src="/f/2.pdf">',
        '<iframe src="/f/preview.pdf"></iframe>',
        '<h2>Supplementary files</h2><embed src="/f/1.pdf">',
        "".join(f'<a href="/f/{number}.pdf">Guide</a>' for number in range(200)) + OWN,
    ],
    ids=lambda markup: markup[:60],
)
def test_another_pdf_is_not_taken_and_the_doubt_is_named(markup):
    landing = read(RECORD + markup)
    assert not landing.pdf
    assert landing.doubt


def test_pages_that_stand_in_for_the_record():
    assert not read(f"<title>Page not found</title>{OWN}").pdf
    assert not read(RECORD + OWN, "/item/1", "/").pdf
    assert not read(RECORD + OWN, "/f/2.pdf").pdf
    assert read(RECORD + OWN, "/blob/1.pdf").pdf


def test_a_page_in_place_of_the_cited_pdf_must_be_its_viewer():
    cites = '<meta name="citation_pdf_url" content="/f/2.pdf">'
    scripted = '<header><a href="/download/1/2" download>Download <span>Download PDF</span></a></header><iframe src="">'
    assert read(scripted, cited=True).pdf == SITE + "/download/1/2"
    assert read(cites + '<embed src="/f/1.pdf">', cited=True).pdf == SITE + "/f/1.pdf"
    assert not read(cites + OWN, cited=True).pdf
    assert not read('<a href="/f/1.pdf">PDF</a>', cited=True).pdf
    assert not read(OWN, "/item/1", "/f/1.pdf", "/wall", cited=True).pdf


def test_only_a_wanted_pdf_is_looked_for():
    assert not read(OWN, expect=["zip"]).pdf
    assert read(OWN, expect=[]).pdf
    assert not read(OWN + '<a href="/f/data.zip">Download</a>', expect=[]).pdf


def test_the_digest_is_of_the_words():
    def check(number):
        return read(f"<script>go({number})</script><p>Wait. Request {number:016x} at 12:00:{number:02}").digest

    assert check(1) == check(2) != ""
    assert read("<h1>Paper 1</h1>").digest != read("<h1>Paper 2</h1>").digest


PARTS = [
    RECORD,
    OWN,
    "<footer>",
    "<h2>",
    "<p>",
    "<li>",
    "<frameset>",
    "<object>",
    "<a href>",
    "<img alt>",
    "<embed src>",
]
PARTS += ["<meta name=dc.title content>", "<div class id>", "</div>", "<!-- -->", "<a href=/f/terms.pdf>PDF</a>"]
PARTS += ["<iframe src='/viewer.html?file=javascript:1'></iframe>", "<embed type=application/pdf src=file:///1.pdf>"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=9).map(escape)), st.booleans())
def test_no_markup_leads_to_the_terms_or_off_the_web(parts, cited):
    pdf = read("".join(parts), cited=cited).pdf
    assert pdf is None or (pdf.startswith(SITE) and "terms" not in pdf)
