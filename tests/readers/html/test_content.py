import gc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.readers.html.page import Page
from tests.readers.html.pages import URL, content, fields, lines, links, paragraphs, prose

BODY = paragraphs("hives", "honey")
ARTICLE = f"<h1>Bees</h1>{BODY}"
TEXT = lines("Bees", "hives", "honey")
COMMENTS = "".join(f'<div class="comment">{paragraphs(f"reply {n}")}</div>' for n in range(8))

LAYOUTS = {
    "landmarks": "<nav>{side}</nav><main>{article}</main><aside>{side}</aside><footer>{side}</footer>",
    "names": '<div id="menu">{menu}</div><div id="content">{article}</div><div id="sidebar">{side}</div>',
    "one form": '<form id="aspnetForm"><div class="nav">{menu}</div><div>{article}</div><div id="footer">{side}</div>',
    "table": '<table><tr><td>{menu}<td>{article}<tr><td colspan="2" class="footer">{side}</table>',
    "misnamed wrapper": '<div class="content-sidebar-wrap"><div>{article}</div><div class="sidebar">{side}</div></div>',
    "unclosed nav": '<nav><div class="menu">{menu}</div><div>{article}</div><footer>{side}</footer>',
    "wiki": '<div role="main"><div class="noprint">From the wiki</div>{article}<div id="catlinks">{side}</div></div>',
    "blog": '<article class="tag-social">{article}</article><aside><h1>Recent posts</h1>{side}</aside>',
}


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 30), st.integers(0, 12))
def test_content_is_the_article_whatever_surrounds_it(layout, entries, sentences):
    side = f"<p>{prose('the side', sentences)}</p>{links('Post', entries)}"
    markup = LAYOUTS[layout].format(article=ARTICLE, menu=links("Menu", entries), side=side)
    assert content(f"<title>Bees</title>{markup}") == TEXT


@pytest.mark.parametrize(
    "furniture",
    [
        f'<section id="comments"><h2>8 replies</h2>{COMMENTS}</section>',
        f'<div class="cookie-banner">{paragraphs("a", "b", "c")}</div>',
        f'<div class="modal">{paragraphs("a", "b", "c")}</div>',
        f'<div role="dialog">{paragraphs("a", "b", "c")}</div>',
        f"<h2>More to read</h2><div>{links('Story')}</div>",
        '<p>Previous: <a href="/a">Wasps</a></p><p><a href="/b">Ants »</a></p>',
        '<a rel="prev" href="/a">Wasps</a> <a rel="next" href="/b">Ants</a>',
        '<div class="docInfo">bees.txt, changed 2026/03/04</div>',
        "<p>Last updated on 4 March 2026</p>",
        '<div class="byline">By Ann Lee</div><button>Print</button>',
        "<form><p>Leave your address to hear from us.</p><input><select><option>Weekly</select></form>",
        '<div style="display:none">Thanks for signing up!</div>',
        f"<div hidden>{BODY}</div>",
        f'<div class="mobile-only">{BODY}</div>',
        "<noscript><p>Please enable JavaScript to see the map of all our hives.</p></noscript>",
        '<noscript><img src="/pixel.gif"></noscript>',
    ],
)
def test_furniture_within_the_article_goes(furniture):
    assert content(f"<main><article>{ARTICLE}{furniture}</article></main>") == TEXT


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<h2>Do they sting?</h2><div hidden>Yes.</div>", "Do they sting?\nYes."),
        ('<div><button>Why?</button></div><div style="display:none">In defence.</div>', "Why?\nIn defence."),
        ("<details><summary>Cost</summary>Ten pounds.</details>", "Cost\nTen pounds."),
        ('<div class="t">Open</div><div class="t" hidden>Closed</div>', "Open\nClosed"),
        ("<div>刺しますか？</div><p hidden>はい。</p>", "刺しますか？\nはい。"),
        ('<section id="related-work"><h2>Related work</h2>None.</section>', "Related work\nNone."),
        ('<div role="tabpanel" hidden>Second tab</div>', "Second tab"),
        (f"<div hidden>{paragraphs('the rest')}</div>", prose("the rest")),
        (f"<noscript>{paragraphs('plain readers')}</noscript>", prose("plain readers")),
        ("<p><ruby>蜜<rp>(</rp><rt>みつ</rt><rp>)</rp></ruby>を集める。</p>", "蜜を集める。"),
        ('<pre>if a:\n    b()  <span class="comment"># why</span></pre>', "if a:\n    b()  # why"),
        ('<table><tr><th>Day<td class="date">4 March<td class="author">Ann</table>', "Day\n4 March\nAnn"),
        (
            '<p>The swarm left its old hive on <span class="date">Monday</span> morning.</p>',
            "The swarm left its old hive on Monday morning.",
        ),
        ('<section id="comments"><h2>Notes<a class="headerlink" href="#comments">¶</a></h2>Use #.', "Notes\nUse #."),
        ('<h2><span id="Social_life">Social life</span></h2><p>Busy.</p>', "Social life\nBusy."),
        ('<aside class="footnote">1. As of 2020.</aside>', "1. As of 2020."),
        (links("Report", 3), "Report number 0\nReport number 1\nReport number 2"),
    ],
)
def test_text_within_the_article_stays(markup, text):
    assert content(f"<nav>Menu</nav><main>{ARTICLE}{markup}</main>") == f"{TEXT}\n{text}"


def test_the_title_and_lead_above_the_body_stay():
    topics = [f"topic {n}" for n in range(12)]
    header = f"<header><h1>Bees</h1><div>Five minutes</div><div>{prose('the lead')}</div></header>"
    assert content(f"{header}<div>{paragraphs(*topics)}</div>") == lines("Bees", "the lead", *topics)


def test_a_short_section_stays_beside_a_long_one():
    found = content(f"<h1>Manual</h1><section><h2>Aim</h2>Short.</section><section>{BODY * 20}</section>")
    assert found.startswith(f"Manual\nAim\nShort.\n{prose('hives')}")


def test_a_short_page_is_its_few_words():
    found = content(f"<div class=menu>{links('Menu', 40)}</div><p>Closed today.</p><footer>{BODY}</footer>")
    assert found == "Closed today."


def test_a_listing_is_its_links():
    found = content(f"<nav>{links('Menu')}</nav><h1>Reports</h1><div>{links('Report', 20)}</div>")
    assert found.splitlines() == ["Reports", *(f"Report number {n}" for n in range(20))]


def test_what_is_named_like_furniture_stays_if_it_is_the_page():
    dishes = "".join(f'<div class="menu-item">{prose(f"dish {n}", 1)}</div>' for n in range(9))
    found = content(f"<nav>Home</nav><h1>Lunch</h1>{dishes}")
    assert found.splitlines() == ["Lunch", *(prose(f"dish {n}", 1) for n in range(9))]


@pytest.mark.parametrize(
    ("opening", "url"),
    [
        (f'<script type="application/ld+json">{{"@type": "QAPage"}}</script>{ARTICLE}', URL),
        (f'<div itemtype="https://schema.org/DiscussionForumPosting">{ARTICLE}</div>', URL),
        (ARTICLE, "https://a.test/forum/bees"),
        ("<h1>Bees</h1>", URL),
    ],
)
def test_the_posts_of_a_thread_are_its_text(opening, url):
    found = content(f"<nav>Menu</nav>{opening}{COMMENTS}", url)
    assert found.startswith("Bees")
    assert all(prose(f"reply {n}") in found for n in range(8))


def test_a_short_answer_stays_beside_a_long_question():
    found = content(f'<h1>Why?</h1><div class="question">{BODY * 5}</div><div class="answer">{prose("it", 1)}</div>')
    assert found.endswith(f"{prose('honey')}\n{prose('it', 1)}")


def test_comments_on_a_short_post_go():
    assert content(f"<article><h1>Bees</h1><p>A picture.</p></article>{COMMENTS}") == "Bees\nA picture."


def test_streamed_blocks_are_read_in_their_places():
    waiting = '<!--$?--><template id="B:%d"></template><p>Loading</p><!--/$-->'
    found = fields(
        f"<main><h1>Bees</h1>{waiting % 0}</main><aside>{waiting % 1}</aside>"
        f'<div hidden id="S:0">{BODY}</div><div hidden id="S:1">{paragraphs("the side")}</div>'
    )
    assert (found["content"], found["text"]) == (TEXT, "Bees\nLoading\nLoading")


def test_a_page_that_is_all_in_noscript():
    found = fields(f'<div id="app"></div><noscript><nav>Menu</nav><article>{ARTICLE}</article></noscript>')
    assert (found["content"], found["text"]) == (TEXT, "")


def test_broken_markup_in_noscript_loses_no_text():
    assert content(f'<body><noscript>{prose("maps")}<iframe src="/map"/></noscript>{ARTICLE}') == TEXT


@pytest.mark.parametrize("markup", ["", "<frameset></frameset>", "<noscript>Turn on JavaScript.</noscript>"])
def test_a_page_without_text_has_none(markup):
    found = fields(markup, markdown=True)
    assert (found["content"], found["markdown"]) == (None, None)


@pytest.mark.parametrize("tag", ["div", "span class=menu", "span hidden", "article", "noscript", "table><tr><td"])
def test_deep_nesting(tag):
    found = fields(f"<h1>Bees</h1>{f'<{tag}>' * 3000}{BODY}", markdown=True)
    assert prose("honey") in found["content"]
    assert prose("honey") in found["markdown"]


def test_a_page_leaves_no_cycles_to_hold_its_tree():
    gc.collect()
    gc.disable()
    try:
        assert content(f"<div>{ARTICLE}</div>") == TEXT
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_the_new_fields_follow_the_others():
    old = ["title", "h1", "language", "meta", "text", "links", "signals"]
    assert list(fields(ARTICLE)) == [*old, "content", "published", "modified", "author", "canonical"]
    assert list(fields(ARTICLE, content=False)) == [*old, "canonical"]
    assert list(fields(ARTICLE, content=False, markdown=True)) == [*old, "canonical", "markdown"]


PLAIN = "<p> </p> <pre> <table> <td> <h1> </h1> <main> <article> <nav> <div> </div> <noscript> </noscript> \0 é"
SOUP = [
    *PLAIN.split(),
    *["<div hidden>", '<div class="comment">', '<b class="date">', "<a href=x>", "<time>", "<!--/$-->", prose("soup")],
    *['<template id="B:0"></template>', '<div hidden id="S:0">', "<frameset>", "<svg>", "<button>"],
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(SOUP), min_size=5))
def test_no_field_depends_on_which_others_are_asked_for(parts):
    markup = "".join(parts)
    everything = fields(markup, markdown=True)
    page = Page(markup.encode(), URL)
    for found in (fields(markup), page.fields(content=False), page.fields()):
        assert found.items() <= everything.items()
    assert "\0" not in f"{everything['content']}{everything['markdown']}"
