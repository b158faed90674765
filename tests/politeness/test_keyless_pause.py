"""How a pause that was earned without an API key passes from crawl to crawl."""

from politespiders.policy.pace import Limits, PaceRule
from politespiders.politeness.site import Site


def after(earlier, has_key, now=0):
    site = Site("api.example", Limits(), has_key=has_key)
    site.adopt(earlier.saved(now), now)
    return site


def spent():
    site = Site("api.example", Limits(), has_key=False, keyless_until=9000)
    site.pause(9000, PaceRule.RETRY_AFTER)
    return site


def test_it_is_stored_under_a_name_that_0_1_0_knows():
    saved = spent().saved(0)
    assert (saved.paused_until, saved.pause_rule) == (9000, "request_rate")


def test_it_outlasts_a_crawl_with_a_key():
    keyed = after(spent(), True)
    assert keyed.turn(0, 0).wait == 0
    keyed.pause(60, PaceRule.RETRY_AFTER)
    for has_key in (False, None):
        later = after(keyed, has_key, now=100)
        assert (later.paused_until, later.pause_rule) == (9000, PaceRule.RATE_LIMIT)


def test_it_does_not_hide_a_shorter_pause_that_binds_everyone():
    keyed = after(spent(), True)
    keyed.pause(60, PaceRule.RETRY_AFTER)
    assert after(keyed, True).paused_until == 60
