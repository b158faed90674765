from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.scheduler.site_heap import SiteHeap


@settings(derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("abcde"), st.integers(0, 20))), st.integers(0, 20))
def test_each_due_site_comes_once_at_its_earliest_time(pushes, now):
    heap = SiteHeap()
    earliest = {}
    for site, due in pushes:
        heap.push(site, due)
        earliest[site] = min(due, earliest.get(site, due))
    popped = list(iter(lambda: heap.pop_due(now), None))
    assert sorted(popped) == sorted(site for site, due in earliest.items() if due <= now)
    assert [earliest[site] for site in popped] == sorted(earliest[site] for site in popped)
    assert heap.next_due > now


def test_of_the_sites_that_are_due_the_one_with_the_short_gap_goes_first():
    heap = SiteHeap()
    heap.push("slow", 10.0, wait=10.0)
    heap.push("quick", 10.2, wait=0.25)
    heap.push("later", 11.0, wait=0.25)
    assert list(iter(lambda: heap.pop_due(10.3), None)) == ["quick", "slow"]
