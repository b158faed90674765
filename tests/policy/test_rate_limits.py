import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.rate_limits import rate_limit_wait
from tests.support.services import Crossref, OpenAlex, header_of

NOW = 1_700_000_000.0  # Tue, 14 Nov 2023 22:13:20 GMT


def wait(headers):
    return rate_limit_wait(header_of(headers), NOW)


@pytest.mark.parametrize(
    ("limit", "interval", "seconds"),
    [
        ("50", "1s", 0.02),
        ("3000", "60s", 0.02),
        ("2", "1m", 30),
        ("1", "500ms", 0.5),
        ("0", "1s", 0),
        ("-5", "-1s", 0),
        ("5", "soon", 0),
        ("5", "", 0),
    ],
)
def test_a_stated_rate_is_spread_evenly(limit, interval, seconds):
    assert wait({"X-Rate-Limit-Limit": limit, "X-Rate-Limit-Interval": interval}) == pytest.approx(seconds)


@pytest.mark.parametrize("family", ["X-RateLimit", "X-Rate-Limit", "RateLimit"])
@pytest.mark.parametrize("reset", ["30", " 30.0 ", "1700000030", "1700000030000", "Tue, 14 Nov 2023 22:13:50 GMT"])
def test_only_a_spent_allowance_is_waited_for(family, reset):
    assert wait({f"{family}-Remaining": "0", f"{family}-Reset": reset}) == 30
    assert wait({f"{family}-Remaining": "1", f"{family}-Reset": reset}) == 0
    assert wait({f"{family}-Reset": reset}) == 0


@pytest.mark.parametrize("reset", ["", "nan", "inf", "1e999", "-4", "1699999999", "9" * 5000, "a, b"])
def test_a_past_or_unreadable_reset_asks_for_nothing(reset):
    assert wait({"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}) == 0


def test_credits_that_do_not_cover_another_page_are_spent():
    assert wait({"X-RateLimit-Remaining": "7", "X-RateLimit-Credits-Used": "10", "X-RateLimit-Reset": "60"}) == 60


@pytest.mark.parametrize("cost", ["X-RateLimit-Credits-Used", "X-RateLimit-Credits-Required"])
@pytest.mark.parametrize(("prepaid", "seconds"), [("10", 0), ("9", 60), ("0", 60), ("plenty", 60)])
def test_prepaid_credit_counts_if_it_covers_a_page_by_itself(cost, prepaid, seconds):
    daily = {"X-RateLimit-Remaining": "7", cost: "10", "X-RateLimit-Reset": "60"}
    assert wait(daily | {"X-RateLimit-Onetime-Remaining": prepaid}) == seconds


@pytest.mark.parametrize(
    ("field", "seconds"),
    [
        ('"default";r=0;t=30', 30),
        ('"default";r=50;t=30', 0),
        ('"burst";r=0;t=2, "day";r=9;t=500, "hour"; t=40; r=0', 40),
        ('"a;r=0;t=99,";r=5;t=1', 0),
        ('"default";r=0', 0),
        ("limit=100, remaining=0, reset=5", 5),
        ("limit=100, remaining=3, reset=5", 0),
    ],
)
def test_the_ietf_field(field, seconds):
    assert wait({"RateLimit": field}) == seconds


def test_the_services_own_headers():
    openalex = OpenAlex(9, credits=2, reset=77)
    assert [wait(openalex("/works", {})[1]) for _ in range(3)] == [0, 77, 77]
    assert wait(Crossref(9, rate=4)("/works", {})[1]) == 0.25


NAMES = ["X-Rate-Limit-Limit", "X-Rate-Limit-Interval", "X-RateLimit-Remaining", "X-RateLimit-Reset", "RateLimit"]
JUNK = st.text() | st.text('019.-;,="rtsm ') | st.integers().map(str) | st.floats().map(str)


@settings(derandomize=True, deadline=None)
@given(st.fixed_dictionaries(dict.fromkeys(NAMES, JUNK)))
def test_any_headers_give_a_bounded_wait(headers):
    assert 0 <= wait(headers) <= 366 * 86400
