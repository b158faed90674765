from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.pace import Limits
from politespiders.report.gaps import MOST_POINTS, Audit
from politespiders.report.run_terms import RunTerms
from politespiders.store.history import Sent


def row(time, seconds=0.5, required=2.0, stated=2.0, purpose="page", reason=None, rule="crawl_delay"):
    return Sent(0, time, seconds, required, stated, "a", purpose, reason, 10, 1, rule, "http://a/", None, None)


def judge(*rows, asked=0.0, per_site=1):
    audit = Audit()
    for sent in rows:
        audit.add(sent, RunTerms(limits=Limits(0, per_site)), asked * (sent.purpose == "page"))
    audit.judge()
    return audit


@pytest.mark.parametrize(("start", "violations"), [(2.5, 0), (2.4995, 0), (2.498, 1), (2.0, 1), (0.2, 1)])
def test_a_gap_runs_from_the_end_of_the_answer(start, violations):
    site = judge(row(0), row(start))
    assert (site.violations, site.min_gap) == (violations, pytest.approx(start - 0.5))


def test_a_pause_binds_but_is_not_the_stated_pace():
    site = judge(row(0), row(3, required=30))
    assert (site.violations, site.stated, site.examples[0].required) == (1, 2, 30)


def test_a_long_answer_counts_against_every_request_during_it():
    assert judge(row(0, seconds=100), row(10), row(20), row(102)).violations == 2


def test_requests_may_overlap_only_where_no_pace_is_stated():
    assert judge(row(0, required=0, stated=0), row(0.1, required=0.05, stated=0)).violations == 0
    assert judge(row(0, required=0, stated=0), row(0.6, required=30, stated=0)).violations == 1


@pytest.mark.parametrize(
    ("rule", "per_site", "violations"), [("autothrottle", 2, 0), ("autothrottle", 1, 1), ("retry_after", 2, 1)]
)
def test_autothrottle_alone_does_not_bind_a_parallel_run(rule, per_site, violations):
    rows = [row(0, required=0, stated=0), row(0.6, required=1, stated=0, rule=rule)]
    assert judge(*rows, per_site=per_site).violations == violations


def test_a_request_that_was_cut_short_counts_from_its_start():
    assert judge(row(0, seconds=None), row(1)).min_gap == 1


@pytest.mark.parametrize("required", [None, inf, 0.0])
def test_the_stated_pace_is_the_least_that_is_required(required):
    assert judge(row(0), row(1, required=required), row(5, required=required)).violations == 1


def test_the_stated_pace_is_that_of_the_latest_page():
    assert judge(row(0, stated=1), row(20, purpose="robots", stated=1), row(10, stated=5, required=5)).stated == 5


@pytest.mark.parametrize(("asked", "start", "violations"), [(1000, 1001, 0), (1000, 999, 1), (200, 1001, 1)])
def test_rereading_robots_txt_restarts_only_a_short_delay(asked, start, violations):
    assert judge(row(0), row(990, purpose="robots"), row(start), asked=asked).violations == violations


def test_a_missing_robots_txt_is_no_failure():
    assert judge(row(0, purpose="robots", reason="not_found"), row(5, reason="not_found")).failed == 1


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from([1.0, 2.0, 2.0, 2.0, 9.0]), min_size=1, max_size=60), st.integers(1, 9), st.randoms())
def test_every_violation_is_found_and_shown_in_any_order(some, times, chance):
    gaps = [*some, *[2.0] * len(some) * times]
    rows = [row(0)]
    time = 0
    for gap in gaps:
        rows.append(row(time := time + 0.5 + gap))
    chance.shuffle(rows)
    site = judge(*rows)
    assert (site.requests, site.violations, site.min_gap) == (len(gaps) + 1, gaps.count(1), min(gaps))
    assert len(site.points) <= MOST_POINTS
    assert any(point.violation for point in site.points) == (1 in gaps)
