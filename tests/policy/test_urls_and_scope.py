import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.provisional import urls

from politespiders.policy.scope import Reach, Scope
from politespiders.policy.traps import trap_rule
from politespiders.policy.urls import host_of, is_private, origin_of, resolve, site_of


@settings(derandomize=True, deadline=None)
@given(st.text() | urls())
def test_a_resolved_url_is_stable_ascii_and_without_spaces(href):
    if url := resolve(href, "https://example.org/a/b"):
        assert resolve(url) == url
        assert url.isascii()
        assert url.split() == [url]
        assert host_of(url) in origin_of(url)


def test_a_site_is_a_host_without_port_or_www():
    assert site_of("https://WWW.Example.org.:8443/x") == "example.org"
    assert site_of("http://a.b.example.co.uk/", "domain") == "example.co.uk"
    assert site_of("http://[::1]:80/", "domain") == "::1"
    assert origin_of("HTTP://me@Example.org:80/x") == "http://example.org"
    assert resolve(f"http://{'a' * 300}.org/") is None


@pytest.mark.parametrize(
    "host",
    [
        "localhost",
        "a.localhost",
        "2130706433",
        "0",
        "10.1",
        "169.254.169.254",
        "100.64.0.1",
        "[::ffff:10.0.0.1]",
        "[fd00::1]",
    ],
)
def test_private_addresses_in_any_spelling(host):
    assert is_private(host_of(f"http://{host}/"))


def test_public_addresses_are_not_private():
    assert not any(map(is_private, ["example.org", "93.184.216.34", "2606:2800:220:1::1"]))


@pytest.mark.parametrize(
    ("url", "depth", "verdict"),
    [
        ("http://www.lab.example/news", 2, None),
        ("http://blog.lab.example/news", 2, None),
        ("http://notlab.example/news", 2, "external"),
        ("http://moved.example/lab/news", 2, None),
        ("http://moved.example/news", 2, "external"),
        ("http://lab.example/shop", 2, "allow"),
        ("http://lab.example/news/old", 2, "deny"),
        ("http://lab.example/news", 3, "allow_3"),
        ("http://lab.example/news", 5, "depth"),
        ("http://lab.example/news.MP4?x", 2, "media"),
        ("http://lab.example/news.pdf", 2, None),
        ("http://anywhere.example/old", 1, None),
    ],
)
def test_the_verdict_names_its_rule(url, depth, verdict):
    scope = Scope(4, {"allow": "news", "deny": "old", "allow_3": "about"}, files=("pdf",))
    scope.add_root("lab.example")
    scope.add_root("moved.example", "/lab/")
    assert scope.verdict(url, depth) == verdict


@settings(derandomize=True, deadline=None)
@given(st.text("ab1/&=?", min_size=1, max_size=8))
def test_whatever_a_url_grows_by_it_is_soon_a_trap(piece):
    assert any(trap_rule("http://example.org/" + piece * growth, growth) for growth in range(22))


def test_ordinary_urls_are_no_traps():
    for path in ("2011/11/11/11/x", "tiles/0/0/0/0.png", "docs/en/docs/en/docs", "?a=1&a=2&a=3&a=4"):
        assert trap_rule(f"http://example.org/{path}", 3) is None


@pytest.mark.parametrize(
    ("reach", "verdicts"),
    [(Reach.SITE, [None, None, None]), (Reach.HOST, [None, None, "scope"]), (Reach.FOLDER, [None, "scope", "scope"])],
)
def test_how_far_a_seed_reaches(reach, verdicts):
    scope = Scope(reach=reach)
    for root in scope.roots_of_seed("https://a.example/lab/index.html"):
        scope.add_root(*root)
    links = ["https://www.a.example/lab/a/b", "https://a.example/laboratory", "https://blog.a.example/lab/"]
    assert [scope.verdict(link, 2) for link in links] == verdicts
    assert scope.verdict("https://b.example/lab/", 2) == "external"
