import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy import secrets
from politespiders.policy.archive_mask import ArchiveMask
from politespiders.policy.result_mask import ResultMask


@pytest.fixture(autouse=True)
def own_secrets(monkeypatch):
    monkeypatch.setattr(secrets, "_known", [])
    monkeypatch.setattr(secrets, "_sent_to", {})


@pytest.mark.parametrize(
    ("name", "value", "kept"),
    [
        ("Cookie", "a=1; b=x=y", "a=***; b=***"),
        ("Set-Cookie", "a=1; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Secure", None),
        ("Set-Cookie", "a=1; Path=/, b=2; Path=/", "a=***; Path=***; Path=/"),
        ("Set-Cookie", "a=1; Expires=Wed, 21 Oct 2026 07:28:00 GMT, b=2", "a=***; Expires=***"),
        ("Set-Cookie", "nameless", "***"),
        ("Set-Cookie", "bmFtZWxlc3M=", "***"),
        ("set-cookie", 'a="one; two"', "a=***;***"),
        ("X-Api-Key", "abc", "***"),
        ("X-Csrf-Token", "abc", "***"),
        ("Proxy-Authorization", "Basic abc", "***"),
        ("Location", "https://me:pw@a.example/?token=abcdefgh&page=2", "https://me:***@a.example/?token=***&page=2"),
        ("Location", "/list?sort_key=climate", "/list?sort_key=climate"),
        ("Www-Authenticate", 'Basic realm="staff"', 'Basic realm="staff"'),
    ],
)
def test_headers(name, value, kept):
    assert ArchiveMask(ResultMask()).header(name, value) == (kept or value.replace("=1", "=***"))


def test_without_a_spiders_mask_any_parameter_named_like_a_secret_is_one():
    assert ArchiveMask(None).url("https://a.example/?key=abc&n=1") == "https://a.example/?key=***&n=1"


@settings(derandomize=True, max_examples=200)
@given(before=st.binary(), after=st.binary(), is_json=st.booleans())
def test_of_a_body_only_the_secret_changes(before, after, is_json):
    secrets.declare("pässword", "a.example")
    mask = ArchiveMask(ResultMask())
    assert mask.body(before + after, "a.example", is_json) == before + after
    body = before + " pässword ".encode() + after
    assert mask.body(body, "a.example", is_json) == before + b" *** " + after
    assert mask.body(body, "b.example", is_json) == body
