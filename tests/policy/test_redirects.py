from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.failures import Failure
from politespiders.policy.redirects import RedirectChain


@settings(derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.booleans()), min_size=30), st.integers(0, 20))
def test_every_chain_ends_and_none_regains_leave_to_go_private(hops, most):
    chain = RedirectChain(["a"], may_be_private=True)
    all_private = True
    for target, from_private in hops:
        further = chain.then(target, most, from_private=from_private)
        if isinstance(further, Failure):
            break
        chain = further
        all_private &= from_private
        assert chain.may_be_private == all_private
    assert further.reason == "redirect_loop"
    assert len(chain.urls) <= most + 1
    assert max(map(chain.urls.count, chain.urls)) <= 2


def test_one_return_to_the_start_is_followed():
    back = RedirectChain(["a", "login"], may_be_private=False).then("a", 20)
    assert (back.asked, back.url) == ("a", "a")
    assert isinstance(back.then("login", 20).then("a", 20), Failure)
