from datetime import UTC, datetime
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.failures import Failure, retry_after
from politespiders.policy.pace import Limits, SiteClock
from politespiders.policy.stated_pace import StatedPace

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC).timestamp()
seconds = st.floats(0, 1000)
events = st.tuples(seconds, seconds, st.sampled_from(["nothing", "throttle", "pause", "back_off", "strike"]), seconds)


@settings(derandomize=True, deadline=None)
@given(seconds, seconds, st.lists(events, max_size=20))
def test_nothing_shortens_a_gap_or_a_pause(delay, crawl_delay, history):
    clock = SiteClock("example.org", Limits(delay=delay, max_wait=inf))
    clock.state("http://example.org", StatedPace(crawl_delay=crawl_delay))
    now, earliest = 0.0, 0.0
    for number, (idle, answer_takes, event, size) in enumerate(history):
        now += idle
        now += clock.turn(now, NOON + now).wait
        assert now >= earliest - 1e-6
        clock.in_flight += 1
        assert clock.turn(now + 1e6, NOON).wait == inf
        now += answer_takes
        clock.answered(now, NOON + now)
        earliest = now + max(delay, crawl_delay, size * (event in ("throttle", "pause")))
        if event == "throttle":
            clock.throttle = size
        elif event == "pause":
            clock.pause(now + size, "retry_after")
            clock.pause(now, "backoff")
        elif event == "back_off":
            clock.back_off(now, 2)
        elif event == "strike":
            clock.strike(now, f"/{number}", Failure("timeout"))


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 1439), st.integers(0, 1438), st.integers(0, 86399))
def test_a_turn_always_falls_inside_visit_time(start, end, time):
    pace = StatedPace(windows=((start, end),))
    clock = SiteClock("example.org", Limits(max_wait=inf), {"": pace})
    assert pace.open_at(datetime.fromtimestamp(NOON + time + clock.turn(0, NOON + time).wait, UTC))
    assert clock.turn(0, NOON + time, robots=True).wait == 0


def test_only_a_sites_own_wait_can_be_too_long():
    clock = SiteClock("example.org", Limits(delay=600), last_end=0)
    assert clock.turn(0, NOON).hold is None
    clock.state("", StatedPace(crawl_delay=700))
    assert clock.turn(0, NOON).hold.reason == "long_wait"
    assert clock.turn(401, NOON).hold is None


def test_one_url_alone_never_marks_a_site_as_down():
    clock = SiteClock("example.org", Limits(backoff=100))
    for _ in range(20):
        clock.strike(0, "/same", Failure("timeout"))
    assert clock.turn(0, NOON).wait == 0
    for number in range(6):
        clock.strike(0, f"/{number}", Failure("timeout"))
    assert clock.turn(0, NOON).hold.reason == "site_down"


def test_retry_after_by_the_clock_that_gives_the_longer_wait():
    assert retry_after("120", NOON) == 120
    assert retry_after("Tue, 01 Jan 2030 12:01:00 GMT", NOON) == 60
    assert retry_after("Tue, 01 Jan 2030 11:01:00 GMT", NOON, "Tue, 01 Jan 2030 11:00:00 GMT") == 60


@settings(derandomize=True, deadline=None)
@given(st.text() | st.floats().map(str), st.text())
def test_any_retry_after_is_a_finite_wait(value, date):
    assert 0 <= retry_after(value, NOON, date) < inf


@pytest.mark.parametrize(
    ("site", "delay", "stated"),
    [
        ("export.arxiv.org", 2, (3, "published_terms")),
        ("arxiv.org", 5, (5, "download_delay")),
        ("notarxiv.org", 2, (2, "download_delay")),
    ],
)
def test_published_terms_only_slow_us_down(site, delay, stated):
    limits = Limits(delay=9, site_delays={site: delay})
    assert SiteClock(site, limits.for_site(site)).stated(0) == stated
