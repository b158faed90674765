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
