from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.same_page import ids_among, normal_form, without_visitor

SITE = "https://a.example"
TOKEN = "0123456789abcdef0123456789abcdef"
PAIRS = st.lists(st.tuples(st.sampled_from(["a", "b", "tag", "f[]"]), st.text("xy%7Ee2F", max_size=4)).map("=".join))


@pytest.mark.parametrize(
    ("link", "clean"),
    [
        ("/a?utm_source=x&UTM_Medium=y", "/a"),
        ("/a?b=%7e&gclid=1&a=", "/a?b=%7e&a="),
        (f"/a?t=1&sid={TOKEN}", "/a?t=1"),
        ("/a;jsessionid=AB.node1?t=1", "/a?t=1"),
        ("/(S(abcdefghijklmnopqrstuvwx))/a.aspx", "/a.aspx"),
        ("/a?sid=12", None),
        ("/a?s=internationalisationofbees", None),
        ("/a?session=2024-spring&ref=main&source=archive&campaign=7", None),
        ("/wiki/Mercury_(planet)/?", None),
    ],
)
def test_only_what_describes_the_visitor_is_taken_off(link, clean):
    assert without_visitor(SITE + link) == SITE + (clean or link)


def test_a_name_with_many_tokens_on_one_page_is_no_sessions():
    links = [f"{SITE}/a?sid={TOKEN}{number}&session={TOKEN}" for number in range(3)]
    assert without_visitor(links[0], ids_among(links)) == f"{SITE}/a?sid={TOKEN}0"


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("/%7Elab/%c3%a9", "/~lab/%C3%A9", True),
        ("/wiki/Help%3AContents", "/wiki/Help:Contents", True),
        ("/?a=1&b=2", "/?b=2&a=1", True),
        ("/?q=a+b", "/?q=a%20b", True),
        ("/?f%5B0%5D=x&f%5B1%5D=y", "/?f[0]=y&f[1]=x", True),
        ("/?filter_colour=red,blue", "/?filter_colour=blue%2Cred", True),
        ("/a%2Fb", "/a/b", False),
        ("/a+b", "/a%20b", False),
        ("/?q=a%2Bb", "/?q=a+b", False),
        ("/?q=a%26b=1", "/?q=a&b=1", False),
        ("/?stop=a&stop=b", "/?stop=b&stop=a", False),
        ("/?at=1,2", "/?at=2,1", False),
        ("/?a&b", "/?b&a", False),
        ("/A", "/a", False),
        ("/a/", "/a", False),
    ],
)
def test_normal_forms(one, other, is_same):
    assert (normal_form(SITE + one) == normal_form(SITE + other)) == is_same


@settings(derandomize=True, max_examples=300)
@given(st.text("ab/%7Ee2F~", max_size=10).filter(lambda path: "%%" not in path), PAIRS)
def test_the_normal_form_asks_for_the_same(path, pairs):
    url = urlsplit(f"{SITE}/{path}?{'&'.join(pairs)}")
    normal = urlsplit(normal_form(url.geturl()))
    assert list(map(unquote, normal.path.split("/"))) == list(map(unquote, url.path.split("/")))
    assert sorted(parse_qsl(normal.query)) == sorted(parse_qsl(url.query))
    assert dict(parse_qsl(normal.query)).get("a") == dict(parse_qsl(url.query)).get("a")


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("http://a.test/?q=a|b^`", "http://a.test/?q=a%7Cb%5E%60", True),
        ("http://a.test/90%+of", "http://a.test/90%25+of", True),
        ("http://a.test.:81/a./b", "http://a.test:81/a./b", True),
        ("http://a.test/%41", "http://a.test/%2541", False),
        ("http://a.test/a//b", "http://a.test/a/b", False),
        ("http://a.test/?b", "http://a.test/?b=", False),
    ],
)
def test_spellings_that_a_server_cannot_tell_apart_and_those_that_it_can(one, other, is_same):
    assert (normal_form(one) == normal_form(other)) is is_same
