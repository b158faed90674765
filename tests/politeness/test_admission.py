import pytest

from politespiders.exceptions import Failed
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.purpose import Purpose
from politespiders.politeness.admission import Action, Admission
from politespiders.politeness.known_rules import KnownRules
from politespiders.politeness.pacer import Pacer
from tests.support.clock import in_loop
from tests.support.parts import open_run, own_request

URL = "https://a.example/page"


async def decide(run, request):
    """Once the site is leased."""
    run[Admission].decide(request)
    await run.clock.advance(0)
    return run[Admission].decide(request)


@in_loop
async def test_robots_txt_comes_first_and_is_due_again_after_a_day(tmp_path):
    async with open_run(tmp_path) as run:
        request = own_request(URL)
        assert (await decide(run, request)).action is Action.READ_ROBOTS
        assert (await decide(run, own_request(URL, purpose=Purpose.ROBOTS))).action is Action.SEND
        run.knows(URL)
        assert (await decide(run, request)).action is Action.SEND
        run.clock.system_ahead += 86401
        assert (await decide(run, request)).action is Action.READ_ROBOTS
        run.knows(URL, "User-agent: *\nDisallow: /page")
        assert (await decide(run, request)).failure.reason is Reason.ROBOTS_DISALLOWED


@pytest.mark.parametrize(("delay", "action"), [(10, Action.WAIT), (1000, Action.DEFER)])
@in_loop
async def test_a_wait_is_sat_out_or_deferred(tmp_path, delay, action):
    async with open_run(tmp_path) as run:
        run.knows(URL, f"User-agent: *\nCrawl-delay: {delay}")
        run.send(URL)
        decision = await decide(run, own_request(URL))
        assert (decision.action, decision.wait) == (action, pytest.approx(delay, abs=0.01))


@pytest.mark.parametrize(
    ("url", "reason"), [("http://10.0.0.1/", Reason.PRIVATE_ADDRESS), ("ftp://a.example/", Reason.INVALID_URL)]
)
@in_loop
async def test_some_requests_are_refused_without_robots_txt(tmp_path, url, reason):
    async with open_run(tmp_path) as run:
        decision = run[Admission].decide(own_request(url))
        assert (decision.action, decision.failure.reason) == (Action.REFUSE, reason)


@in_loop
async def test_only_a_scheduler_counts_the_requests_that_it_has_handed_out(tmp_path):
    async with open_run(tmp_path) as run:
        run.knows(URL)
        run[Pacer].site(URL).promised = 1
        assert (await decide(run, own_request(URL))).action is Action.SEND
        assert run[Admission].decide(own_request(URL), behind_others=True).action is Action.WAIT


@in_loop
async def test_pages_are_deferred_for_as_long_as_their_robots_txt_is(tmp_path):
    async with open_run(tmp_path) as run:
        run[KnownRules].defer("https://a.example", Failed(Failure(Reason.LONG_WAIT), wait=500))
        assert run[Admission].decide(own_request(URL))[:2] == (Action.DEFER, 500)
        run.clock.now += 500
        assert run[Admission].decide(own_request(URL)).action is Action.READ_ROBOTS
