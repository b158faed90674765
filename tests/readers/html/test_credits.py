import json
from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.readers.html.dates import iso_date
from tests.readers.html.pages import fields, paragraphs


def json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def declared(inside="", after="", **options):
    found = fields(f"<article><h1>Bees</h1>{inside}{paragraphs('hives')}</article>{after}", **options)
    return found["published"], found["modified"], found["author"]


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("2026-03-04T23:30:00.123-0500", "2026-03-04T23:30:00-05:00"),
        ("2026-03-04 10:00 UTC", "2026-03-04T10:00:00+00:00"),
        ("Wed, 04 Mar 2026 10:00:00 +0100", "2026-03-04T10:00:00+01:00"),
        ("2026-03-04T25:00:00Z", "2026-03-04"),
        *((day, "2026-03-04") for day in ("2026/3/4", "20260304", "4.3.2026", "March 4th, 2026", "2026年3月4日")),
        ("25/03/2026", "2026-03-25"),
        ("03/25/2026", "2026-03-25"),
        *((day, None) for day in ("03/04/2026", "2026-02-30", "2026-03", "0001-01-01", "1970-01-01", "today", "")),
    ],
)
def test_dates(written, iso):
    assert iso_date(written) == iso


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.dates(date(1971, 1, 1), date(2099, 1, 1)), st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y"]))
def test_a_written_day_is_read_back(day, form):
    assert iso_date(day.strftime(form)) == day.isoformat()


@pytest.mark.parametrize(
    "markup",
    [
        '<meta property="article:published_time" content="2026-03-04"><meta name="dcterms.modified" '
        'content="2026-04-05"><meta name="citation_author" content="Ann Lee">'
        '<meta name="citation_author" content="Bo">',
        json_ld(
            {
                "@graph": [
                    {"@type": "Person", "@id": "#ann", "name": "Ann Lee"},
                    {
                        "@type": ["NewsArticle"],
                        "datePublished": "2026-03-04",
                        "dateModified": "2026-04-05",
                        "author": [{"@id": "#ann"}, "Bo", "https://a.test/cy"],
                    },
                ]
            }
        ),
        '<meta itemprop="datePublished" content="2026-03-04"><i itemprop="dateModified">5 April 2026</i>'
        '<i itemprop="author">Dr <b itemprop="name">Ann Lee</b></i><i itemprop="author">By Bo</i>',
        '<div><time datetime="2026-03-04">Wednesday</time></div><div>Updated <time datetime="2026-04-05"></time></div>'
        '<a rel="author" href="/ann">Ann Lee</a><a rel="author" href="/bo">Bo</a>',
    ],
    ids=["meta", "JSON-LD", "microdata", "time and rel"],
)
def test_each_way_to_declare(markup):
    assert declared(markup) == ("2026-03-04", "2026-04-05", "Ann Lee; Bo")


def test_a_full_date_in_the_address_counts():
    assert declared(url="https://a.test/2026/03/04/bees")[0] == "2026-03-04"
    assert declared(url="https://a.test/2026/03/bees")[0] is None


def test_the_pages_own_zone_is_preferred():
    utc = '<meta property="article:published_time" content="2026-03-04T23:30:00Z">'
    assert declared(utc)[0] == "2026-03-04T23:30:00+00:00"
    assert declared(f'{utc}<time datetime="2026-03-05T00:30:00+01:00"></time>')[0] == "2026-03-05T00:30:00+01:00"


THEIRS = '<time class="published" datetime="2026-03-04"></time><a rel="author" href="/cy">Cy</a>'


@pytest.mark.parametrize(
    ("inside", "after"),
    [
        (f'<div class="comments">{THEIRS}</div>', ""),
        (f'<div class="related-stories">{THEIRS}</div>', ""),
        ("", f"<article>{THEIRS}</article>"),
        ("", f"<aside>{THEIRS}</aside>"),
        ("", f"<ul><li><a href=/wasps>Wasps</a>{THEIRS}</ul>"),
        ('<p>The next meeting of the beekeepers is on <time datetime="2026-03-04">Wednesday</time>.</p>', ""),
        (json_ld({"@type": "Article", "comment": {"datePublished": "2026-03-04", "author": "Cy"}}), ""),
        ('<meta property="article:author" content="https://social.test/cy">', ""),
        ('<script type="application/ld+json">{"author": </script>', ""),
        (f'<script type="application/ld+json">{"[" * 5000}</script>', ""),
    ],
    ids=range(10),
)
def test_null_rather_than_a_guess(inside, after):
    assert declared(inside, after) == (None, None, None)


def test_a_post_has_its_credits_in_its_footer():
    found = fields(f'<article class="hentry"><h1>Bees</h1>{paragraphs("hives")}<footer>{THEIRS}</footer></article>')
    assert (found["published"], found["author"]) == ("2026-03-04", "Cy")


def test_a_listing_has_not_the_date_of_its_first_entry():
    found = fields(f"<article><h1>Bees</h1>{THEIRS}</article><article><h1>Wasps</h1>{THEIRS}</article>")
    assert (found["published"], found["author"]) == (None, None)


KEYS = st.sampled_from(["@type", "@graph", "@id", "mainEntity", "author", "name", "headline", "datePublished"])
LEAVES = st.sampled_from([None, 1, "Article", "2026-03-04T10:00Z", "Ann\0\ud800"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=12)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.dictionaries(KEYS, VALUES))
def test_any_json_gives_clean_fields(item):
    published, _, author = declared(json_ld([item, item | {"@type": "Article"}]))
    assert published is None or datetime.fromisoformat(published)
    assert author is None or b"\0" not in author.encode()


@pytest.mark.parametrize(
    ("hrefs", "canonical"),
    [
        (["../bees#top"], "https://a.test/bees"),
        (["https://me:secret@b.test/"] * 2, "https://b.test/"),
        (["/one", "/two"], None),
        (["javascript:go()"], None),
        ([" "], None),
    ],
)
def test_canonical(hrefs, canonical):
    markup = "".join(f'<link rel="Canonical" href="{href}">' for href in hrefs)
    assert fields(markup, content=False)["canonical"] == canonical
