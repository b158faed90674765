from heapq import heappop, heappush
from itertools import count
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.location import Location
from politespiders.policy.pace import MARGIN
from politespiders.policy.places import RESERVED_FOR, Places


def crawl(sizes, count_of_places, delay=2.0, latency=0.0):
    """Sites of these sizes on one server, each asking as soon as it is due. Returns when each request went."""
    places = Places(count_of_places, delay)
    left = {str(number): size for number, size in enumerate(sizes)}
    events, order, starts, alarms = [], count(), [], set()

    def at(time, what, site=None):
        heappush(events, (time, next(order), what, site))

    for site in left:
        at(0.0, "due", site)
    while events:
        now, _, what, site = heappop(events)
        if what == "answer":
            places.answered(site, now, delay)
            left[site] -= 1
            if left[site]:
                at(now + delay + MARGIN, "due", site)
        elif what == "due" and places.claim(site, now, left[site], delay):
            places.send(site)
            starts.append(now)
            at(now + latency, "answer", site)
        for given_to in places.hand_on(now):
            at(now, "due", given_to)
        if places.next_change < inf and places.next_change not in alarms:
            alarms.add(places.next_change)
            at(places.next_change, "alarm")
    assert not any(left.values())
    return starts


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.integers(1, 12), min_size=1, max_size=12), st.integers(1, 4), st.sampled_from([0.0, 0.3, 5.0]))
def test_no_more_requests_than_places_within_a_delay_and_its_answer(sizes, places, latency):
    starts = crawl(sizes, places, latency=latency)
    assert all(later - first >= 2 + latency for first, later in zip(starts, starts[places:], strict=False))


@pytest.mark.parametrize("sizes", [[30] * 7, [10] * 50, [100, *[10] * 40], [*[5] * 60, 80, 60]])
def test_it_takes_little_more_than_the_places_or_the_largest_site_need(sizes):
    least = 2 * max(sum(sizes) / 6, max(sizes))
    assert crawl(sizes, 6)[-1] + 2 <= 1.05 * least


def test_a_site_needs_one_place_for_all_its_requests():
    places = Places(1, 0.0)
    for _ in range(3):
        assert places.claim("a", 0, 9, 0)
        places.send("a")
    assert not places.claim("b", 0, 9, 0)
    handed = []
    for _ in range(3):
        places.answered("a", 1, 0)
        handed.append(places.hand_on(1))
    assert handed == [[], [], ["b"]]


def test_a_place_that_is_not_used_goes_on_and_its_site_is_next():
    places = Places(1, 2.0)
    assert [places.claim(site, 0, 1, 2) for site in "abcd"] == [True, False, False, False]
    assert places.hand_on(RESERVED_FOR) == ["b"]
    assert places.hand_on(2 * RESERVED_FOR) == ["c"]
    assert not places.claim("b", 2 * RESERVED_FOR, 1, 2)
    assert places.hand_on(3 * RESERVED_FOR) == ["b"]


def test_addresses_are_tried_in_one_round_that_ends_where_it_began():
    location = Location(["2001:db8::1", "192.0.2.2", "192.0.2.1", "192.0.2.3"], inf)
    tried = [location.address]
    while location.pass_over(location.address):
        tried.append(location.address)
    assert tried == ["192.0.2.1", "2001:db8::1", "192.0.2.2", "192.0.2.1"]


@pytest.mark.parametrize(("in_use", "chosen"), [("2001:db8::1", "2001:db8::1"), ("192.0.2.9", "192.0.2.1")])
def test_the_address_in_use_stays_while_the_host_has_it(in_use, chosen):
    assert Location(["2001:db8::1", "192.0.2.1"], inf, in_use=in_use).address == chosen
