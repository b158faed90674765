from urllib.parse import parse_qs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.errors import InputError
from politespiders.readers.apis.pager import checked_url, count, digest, failed, with_params


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1))
def test_any_cursor_arrives_as_given_and_the_query_is_untouched(cursor):
    kept = "https://api.example/w?filter=a:1|2,b:%3e3&q=x+y%20z&&flag&q=%FF"
    url = with_params(kept + "&cursor=old", {"cursor": cursor})
    assert url.startswith(kept + "&cursor=")
    assert parse_qs(url.partition("?")[2])["cursor"] == [cursor]


@pytest.mark.parametrize("url", ["", "api.example/works?api_key=hunter2", "ftp://api.example/", "https://"])
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(InputError, match="full address") as raised:
        checked_url(url)
    assert "hunter2" not in str(raised.value)


def test_counts():
    assert [count(value) for value in (0, 7, " 12 ")] == [0, 7, 12]
    assert {count(value) for value in (None, True, -1, "many", "²", "9" * 5000, [1])} == {None}


def test_a_digest_ignores_the_order_of_fields():
    assert digest({"a": 1, "b": "\ud800"}) == digest({"b": "\ud800", "a": 1}) != digest({"a": 2, "b": "\ud800"})


def test_a_services_words_are_short_and_harmless():
    detail = failed("client_error", "\x1b[2J\n" + "x" * 9999).failure.detail
    assert detail.isprintable()
    assert len(detail) < 400
