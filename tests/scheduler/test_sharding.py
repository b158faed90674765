from contextlib import closing

import pytest

from politespiders.scheduler.sharding import Sharding
from politespiders.store.collection import Collection
from politespiders.store.queue import Queue
from politespiders.store.rows import Offer
from tests.support.clock import FakeClock

SITES = list("abcd")


@pytest.fixture
def join(tmp_path, database):
    collection = Collection.open(tmp_path, database, "shared")
    with closing(collection.db):
        queue = Queue(collection.db, "site")
        queue.offer([Offer(f"https://{site}/") for site in SITES])

        def worker():
            clock = FakeClock()
            run = collection.start_run("site", {})
            sharding = Sharding(collection, queue, run, clock)

            def look(after=1):
                clock.now += after
                census = sharding.count(thorough=True)
                sharding.adopt(census, sharding.divide(census, (), list(sharding.leaving)))
                return {site for site in SITES if sharding.owns(site)}

            look.die = lambda: collection.db.run("UPDATE runs SET alive_until = 0 WHERE id = ?", run)
            return look

        yield worker


def test_a_newcomer_gets_half_the_sites_once_they_are_given_up(join):
    first = join()
    assert first() == set(SITES)
    second = join()
    assert second() == set()
    kept = first()
    assert second() == set()  # the first may still have requests under way
    first()
    assert len(kept) == 2
    assert second() == set(SITES) - kept


def test_a_dead_workers_sites_are_taken_over_but_not_right_after_an_outage(join):
    first = join()
    first()
    second = join()
    first.die()
    assert second(after=20) == set()  # it was cut off itself, and so may the other have been
    assert second(after=2) == set()
    assert second(after=2) == set(SITES)
