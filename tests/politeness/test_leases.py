from math import inf

from politespiders.policy.pace import PaceRule
from politespiders.politeness.leases import Leases
from politespiders.politeness.pacer import Pacer
from tests.support.clock import in_loop
from tests.support.parts import open_run

URL = "https://a.example/"


def turn(run):
    return run[Pacer].turn(run[Pacer].clocks(URL))


async def lease(run):
    turn(run)
    await run.clock.advance(0)


@in_loop
async def test_nothing_is_sent_before_the_site_is_leased(tmp_path):
    async with open_run(tmp_path) as run:
        changes = []
        run[Pacer].site(URL).at_next_change(lambda: changes.append(turn(run).wait))
        assert (turn(run).wait, turn(run).rule) == (inf, PaceRule.ANOTHER_CRAWL)
        await run.clock.advance(0)
        assert changes == [0]


@in_loop
async def test_a_site_changes_hands_between_requests_with_its_delay(tmp_path):
    async with open_run(tmp_path, "a") as first, open_run(tmp_path, "b") as second:
        first.knows(URL, "User-agent: *\nCrawl-delay: 30")
        await lease(first)
        clocks = first[Pacer].clocks(URL)
        first[Pacer].send(clocks)
        await lease(second)
        await first.clock.advance(1)
        await lease(second)
        assert turn(second).rule is PaceRule.ANOTHER_CRAWL  # the answer is still under way
        first[Pacer].answered(clocks, first.clock.now, reread=False)
        await first.clock.advance(0.2)
        await second.clock.advance(0.1)
        assert turn(second).rule is PaceRule.CRAWL_DELAY
        assert 29 < turn(second).wait < 30.01
        assert turn(first).rule is PaceRule.ANOTHER_CRAWL


@in_loop
async def test_whoever_gains_a_site_gets_one_request_out_of_it(tmp_path):
    async with open_run(tmp_path, "a") as first, open_run(tmp_path, "b") as second:
        await lease(first)
        await lease(second)
        await first.clock.advance(0.5)
        assert turn(first).wait == 0
        await first.clock.advance(1)  # it has let its time pass
        await second.clock.advance(0.1)
        assert turn(second).wait == 0


@in_loop
async def test_a_pause_binds_the_next_crawl(tmp_path):
    async with open_run(tmp_path, "a") as first:
        await lease(first)
        first[Pacer].site(URL).pause(first.clock.now + 100, PaceRule.RETRY_AFTER)
    async with open_run(tmp_path, "b") as second:
        await lease(second)
        assert turn(second).rule is PaceRule.RETRY_AFTER
        assert 99 < turn(second).wait < 100.01


@in_loop
async def test_a_frozen_crawl_sends_nothing_until_it_has_renewed(tmp_path):
    async with open_run(tmp_path) as run:
        await lease(run)
        had_its_turn = run.clock.now
        await run.clock.advance(30)
        assert not run[Leases].lapsed_since(had_its_turn)
        run.clock.now += 9
        assert turn(run).wait == inf
        await run.clock.advance(0)
        assert turn(run).wait == 0
        assert run[Leases].lapsed_since(had_its_turn)
        assert not run[Leases].lapsed_since(run.clock.now)


@in_loop
async def test_a_laptops_sleep_counts_as_a_freeze(tmp_path):
    async with open_run(tmp_path) as run:
        await lease(run)
        run.clock.system_ahead += 3600
        assert turn(run).wait == inf


@in_loop
async def test_a_crawl_that_is_kept_waiting_too_long_leaves_the_site_for_later(tmp_path):
    async with open_run(tmp_path, "a") as first, open_run(tmp_path, "b", POLITE_MAX_WAIT=40) as second:
        await lease(first)
        await lease(second)
        second.clock.now += 39
        assert turn(second).hold is None
        second.clock.now += 2
        assert turn(second).hold.reason == "long_wait"
