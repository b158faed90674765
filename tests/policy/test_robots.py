from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from protego import Protego

from politespiders.policy.path_patterns import PathPatterns, Pattern
from politespiders.policy.robots import MAX_ROBOTS_BYTES, RobotsRules

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
SITE = "https://site.example"


def parse(text, encoding="utf-8"):
    return RobotsRules.parse(text.encode(encoding), "LabBot/1.0 (bot@lab.example)")


@pytest.mark.parametrize(
    ("name", "ours"),
    [
        *[(name, True) for name in ("LabBot", "labbot/0.3", "LABBOT*", "*labbot*", "LabBot # us")],
        *[(name, False) for name in ("bot", "lab", "LabBot-News", "LabBot2", "")],
    ],
)
def test_a_group_is_ours_by_the_whole_token(name, ours):
    rules = parse(f"User-agent: {name}\nDisallow: /named\n\nUser-agent: *\nDisallow: /rest")
    assert (rules.allows(SITE + "/named"), rules.allows(SITE + "/rest")) == (not ours, ours)


def test_our_groups_are_merged_and_an_empty_one_counts():
    rules = parse("User-agent: labbot\nDisallow: /a\nUser-agent: x\nDisallow: /b\nUser-agent: labbot\nDisallow: /c")
    assert [rules.allows(SITE + path) for path in ("/a", "/b", "/c")] == [False, True, False]
    assert parse("User-agent: *\nDisallow: /\nUser-agent: labbot").allows(SITE + "/a")
    assert parse("User-agent: labbot\nDisallow:\nUser-agent: x\nDisallow: /").allows(SITE + "/a")


def test_a_pace_line_does_not_end_a_group():
    assert not parse("User-agent: labbot\nCrawl-delay: 1\nUser-agent: x\nDisallow: /").allows(SITE + "/a")


@pytest.mark.parametrize(
    ("text", "delay"),
    [
        ("User-agent: x\nCrawl-delay: 50\nUser-agent: labbot\nDisallow: /a", 0),
        ("User-agent: labbot\nCrawl-delay: 2\nUser-agent: x\nCrawl-delay: 50", 2),
        ("User-agent: labbot\nUser-agent: x\nDisallow: /a\ncrawl delay 4", 4),
        ("Crawl-delay: 8\nUser-agent: labbot\nCrawl-delay: 2", 8),
        ("Request-rate: 1/7", 7),
        ("User-agent: *\n# Crawl-delay: 9", 0),
    ],
)
def test_whose_pace_line_it_is(text, delay):
    assert parse(text).delay_at(NOON) == delay


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(encoding, newline):
    lines = ["User-agent: *", "Visit-time: 0100-0200", "disalow /café # no", "Sitemap: /Map.xml"]
    rules = parse(newline.join(lines), encoding)
    assert rules.rule_for(SITE + "/caf%C3%A9/x") == "line 3: Disallow: /café"
    assert (rules.open_at(NOON), rules.sitemaps) == (False, ["/Map.xml"])


def test_only_a_newline_ends_a_rule():
    assert not parse("User-agent: *\nDisallow: /a\u2028User-agent: x\nDisallow: /b").allows(SITE + "/b")


def test_the_deciding_line():
    rules = parse("User-agent: *\nDisallow: /a\n\nAllow: /a/b\nDisallow: /a/*.pdf$\nAllow: /r\nDisallow: /a")
    assert [rules.rule_for(SITE + path) for path in ("/a", "/a/b", "/a/b.pdf", "/z", "/robots.txt")] == [
        "line 2: Disallow: /a",
        "line 4: Allow: /a/b",
        "line 5: Disallow: /a/*.pdf$",
        None,
        None,
    ]


def test_the_deciding_line_among_many():
    rules = parse("User-agent: *\n" + "".join(f"Disallow: /{n}\n" for n in range(2000)))
    assert rules.rule_for(SITE + "/1234/x") == "line 1236: Disallow: /1234"


@pytest.mark.parametrize("after", ["", "lic\nDisallow: /late"])
def test_a_line_cut_by_the_limit_is_dropped(after):
    head, cut = "User-agent: *\nDisallow: /p\n", "\nAllow: /pub"
    rules = parse(head.ljust(MAX_ROBOTS_BYTES - len(cut), "#") + cut + after)
    assert (rules.allows(SITE + "/public"), rules.allows(SITE + "/late")) == (False, True)


def test_protego_is_shown_only_the_rules_that_may_match():
    patterns = PathPatterns(Pattern(str(n), f"/*/products/*id={n}&*view") for n in range(5000))
    assert [found.label for found in patterns.candidates(SITE + "/en/products/list?id=4711&a=view")] == ["4711"]


@settings(derandomize=True, max_examples=200)
@given(
    st.lists(st.tuples(st.sampled_from(["Allow", "Disallow"]), st.text("ab/*$", max_size=4)), max_size=8),
    st.text("ab/", max_size=5),
)
def test_verdicts_are_protegos_and_each_refusal_names_a_line_that_refuses(lines, path):
    lines = ["User-agent: *"] + [f"{name}: /{pattern}" for name, pattern in lines]
    rules, url = parse("\n".join(lines)), f"{SITE}/{path}"
    assert rules.allows(url) == Protego.parse("\n".join(lines)).can_fetch(url, "labbot")
    if not rules.allows(url):
        number, line = rules.rule_for(url).removeprefix("line ").split(": ", 1)
        assert lines[int(number) - 1] == line
        assert not parse(f"User-agent: *\n{line}").allows(url)


@settings(derandomize=True, max_examples=100)
@given(st.binary())
def test_rubbish_does_not_hide_the_rules_after_it(rubbish):
    rules = RobotsRules.parse(b"#" + rubbish + b"\nUser-agent: *\nDisallow: /a", "LabBot")
    assert not rules.allows(SITE + "/a")


PIECES = [*"/ab*$?=é2F", "%61", "%2F", "%2f", "%25", "%24", "%2A", "%20", "%C3", "%", "/index.html"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
MANY = "".join(f"Disallow: /other-{n}\n" for n in range(101))


@settings(derandomize=True, deadline=None, max_examples=1500)
@given(
    st.lists(st.tuples(st.sampled_from(["Allow: /", "Disallow: /", "Disallow: *", "Allow: /*"]), TEXTS), max_size=4),
    TEXTS,
    st.sampled_from(["", "Disallow: /\n", MANY]),
)
def test_the_shortcut_agrees_with_protego(rules, path, more):
    body = "User-agent: *\n" + more + "".join(f"{start}{rest}\n" for start, rest in rules)
    ours, protego = RobotsRules.parse(body.encode(), "Bot"), Protego.parse(body)
    for tried in (path, *(rest.replace("*", path).removesuffix("index.html") for _, rest in rules)):
        assert ours.allows(f"http://x.org/{tried}") == protego.can_fetch(f"http://x.org/{tried}", "Bot")


@pytest.mark.parametrize(
    "text",
    [
        "<html><body><p>\n User-agent: *<br />\n Disallow: /a&amp;b<br />\n Crawl-delay: 3</p>",
        "<!DOCTYPE html><body><div><b>User-agent:</b>&nbsp;*<BR>Disallow: /a&b</div><div>Crawl-delay: 3</div>",
        "User-agent: *<br>\nDisallow: /a&b<br>\nCrawl-delay: 3<br>",
        "<pre>User-agent: *\nDisallow: /a&b\nCrawl-delay: 3</pre>",
        "useg-agent: *\nDesallow: /a&b\nCrawl-delay: 3",
    ],
)
def test_rules_as_a_web_page_or_misspelt(text):
    rules = parse(text)
    assert (rules.allows(SITE + "/a&b"), rules.allows(SITE + "/c"), rules.delay_at(NOON)) == (False, True, 3)


def test_a_tag_in_a_plain_files_rule_stays():
    assert parse("User-agent: *\nDisallow: /*<br>").allows(SITE + "/a")
