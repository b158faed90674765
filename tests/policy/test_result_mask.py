import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy import secrets
from politespiders.policy.result_mask import ResultMask

VALUES = st.recursive(
    st.none() | st.integers() | st.just(202601) | st.text() | st.sampled_from(["202601", 'a"b\\c": 202601']),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.just("202601"), inner),
    max_leaves=10,
)


@pytest.fixture(autouse=True)
def own_secrets(monkeypatch):
    monkeypatch.setattr(secrets, "_known", [])
    monkeypatch.setattr(secrets, "_sent_to", {})


def masked(mask, value, site="a.example"):
    return json.loads(mask.line(json.dumps(value, ensure_ascii=False), site))


def replaced(value):
    if isinstance(value, dict):
        return {name: replaced(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(replaced, value))
    return value.replace("202601", "***") if isinstance(value, str) else value


@settings(derandomize=True, deadline=None)
@given(VALUES)
def test_a_look_alike_changes_nothing_but_its_parameter(value):
    mask = ResultMask()
    mask.note("https://a.example/?key=202601")
    assert masked(mask, [value, "/x?key=202601&n=202601"]) == [value, "/x?key=***&n=202601"]


@settings(derandomize=True, deadline=None)
@given(VALUES)
def test_a_declared_secret_changes_only_string_values(value):
    secrets.declare("202601")
    assert masked(ResultMask(), value) == replaced(value)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("See http://a.example/?api_key=a%2Bb-c.", "See http://a.example/?api_key=***."),
        ("<a href='/x?n=1&amp;token=a%2bb-c'>", "<a href='/x?n=1&amp;token=***'>"),
        ("/share?u=%2Fx%3Fapi_key%3Da%252Bb-c%26n%3D1", "/share?u=%2Fx%3Fapi_key%3D***%26n%3D1"),
        ("Try /x?api_key=YOUR_KEY, not a+b-c", "Try /x?api_key=YOUR_KEY, not a+b-c"),
    ],
)
def test_the_users_key_is_known_however_a_site_spells_it(text, shown):
    mask = ResultMask()
    mask.note("https://a.example/?api_key=a%2Bb-c")
    assert masked(mask, text) == shown


def test_a_sites_own_keys_are_masked_in_addresses_and_its_page_numbers_are_not():
    kept = "https://a.example/?key=123456789&sort_key=published&pageToken=CAoQAAxyz&token=ETH"
    assert ResultMask().url(kept + "&access_token=abcdef123") == kept + "&access_token=***"


def test_no_list_is_too_long():
    mask = ResultMask()
    for number in range(5000):
        mask.note(f"https://a.example/?key=k{number}")
    assert mask.url("https://a.example/?key=k4999") == "https://a.example/?key=***"


def test_a_password_is_masked_only_where_it_can_have_been_repeated():
    secrets.declare("sunshine", "a.example")
    secrets.remember("postgres")
    assert masked(ResultMask(), "sunshine postgres", "shop.a.example") == "*** postgres"
    assert masked(ResultMask(), "sunshine postgres", "b.example") == "sunshine postgres"
    assert secrets.mask("sunshine postgres") == "*** ***"


def test_the_users_own_columns_lose_only_what_is_in_a_url():
    text = "a=1;key=value, Cookie: a history, https://a.example/?key=value"
    assert secrets.mask_urls_in(text) == "a=1;key=value, Cookie: a history, https://a.example/?key=***"
