import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.robots import RobotsRules
from politespiders.policy.wishes import OF_ROBOTS_TXT, TdmRules, content_signal, content_usage, reserving, uses_of

SITE = "https://site.example"


def signals(text, path="/"):
    return " ".join(sorted(RobotsRules.parse(text.encode(), "LabBot").signals_for(SITE + path)))


@pytest.mark.parametrize(
    ("statement", "raised"),
    [
        ("train-ai=n", {"no-ai-train"}),
        ("train-ai=y, search=n, other=n", {"no-search"}),
        ("train-ai=n;why=1", {"no-ai-train"}),
        ("train-ai=n, train-ai=y", set()),
        ('train-ai, search="n"', set()),
        ("train-ai=no", set()),
        ("search=n, Train-AI=n", set()),
        ("train-ai=(n)", set()),
        ("", set()),
    ],
)
def test_content_usage_is_a_structured_field(statement, raised):
    assert content_usage(statement) == raised


def test_content_signal_is_read_as_sites_write_it():
    said = content_signal("Search = yes,ai-train=NO ai-input=maybe, research=no")
    assert said == {"no-search": False, "no-ai-train": True}


@pytest.mark.parametrize(
    ("text", "raised"),
    [
        ("User-agent: *\nContent-signal: search=yes,ai-train=no # why\nAllow: /", "no-ai-train"),
        ("User-agent: *\nAllow: /\nContent-Signal: ai-input=no\nContent-Usage: search=n", "no-ai-input no-search"),
        ("User-agent: *\nContent-Signal: ai-train=yes\nContent-Usage: train-ai=n", "no-ai-train"),
        ("User-agent: *\nContent-Usage: train-ai=y\nContent-Usage: / train-ai=n", "no-ai-train"),
        ("User-agent: *\nContent-Usage: train-ai=n\nUser-agent: LabBot\nAllow: /", ""),
        ("User-agent: *\nContent-Usage: train-ai=y\nUser-agent: Other\nContent-Usage: train-ai=n", ""),
        ("Content-Signal: ai-train=no\nUser-agent: LabBot\nAllow: /", "no-ai-train"),
        ("User-agent: *\n# Content-Signal: ai-train=no", ""),
    ],
)
def test_whose_line_it_is_and_that_any_no_wins(text, raised):
    assert signals(text) == raised


def test_the_longest_path_wins():
    text = "User-agent: *\nContent-Usage: train-ai=n\nContent-Usage: /ok/\ttrain-ai=y\nContent-Usage: /*.pdf$ search=n"
    assert [signals(text, path) for path in ("/a", "/ok/a", "/a.pdf")] == ["no-ai-train", "", "no-search"]


def test_a_path_lifts_only_the_content_signals_that_it_names():
    text = "User-agent: *\nContent-Signal: ai-train=no, search=no\nContent-Signal: /café/ search=yes"
    assert signals(text, "/caf%C3%A9/1") == "no-ai-train"


def test_a_wish_does_not_end_a_group():
    text = b"User-agent: LabBot\nContent-Usage: train-ai=n\nUser-agent: Other\nDisallow: /"
    assert not RobotsRules.parse(text, "LabBot").allows(SITE + "/a")


def test_the_first_rule_of_tdmrep_that_matches_decides():
    listed = [("/a/open", 0), ("/a/", 1), ("/a/longer", 0), ("/odd", 2), ("/*.pdf$", "1"), ("/x\nDisallow: /", 1)]
    body = json.dumps([7, {}, *({"location": path, "tdm-reservation": value} for path, value in listed)])
    rules = TdmRules(body.encode("utf-8-sig"))
    paths = ("/a/open", "/a/1", "/a/longer", "/odd.pdf", "/b.pdf", "/b.pdf?x", "/x")
    assert [path for path in paths if rules.signals_for(SITE + path)] == ["/a/1", "/a/longer", "/b.pdf"]


@pytest.mark.parametrize("body", [b"", b"<html>", b"\xff", b"[" * 100_000, b'{"location": "/"}', b'[{"location": 1}]'])
def test_what_is_no_tdmrep_reserves_nothing(body):
    assert not TdmRules(body).signals_for(SITE + "/")


def test_uses():
    assert reserving(uses_of("Search, tdm")) == {"no-search", "tdm-reservation"}
    assert reserving(uses_of("ai-train")) == {"no-ai-train", "noai", "tdm-reservation"}
    assert not uses_of("none")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*'=,;:/*$ \t"(%?@-1é', "train-ai", "search", "n", "no"])).map("".join))
def test_no_line_hides_a_plain_one_or_raises_an_unknown_signal(text):
    found = signals(f"User-agent: *\nContent-Usage: {text}\nContent-Signal: {text}\nContent-Signal: ai-input=no")
    assert {"no-ai-input"} <= set(found.split()) <= set(OF_ROBOTS_TXT)
