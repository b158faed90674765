import pickle

from scrapy import Request

from politespiders.core.context import context_of
from politespiders.policy.purpose import Purpose
from tests.support.parts import own_request
from tests.support.rows import exchange


def test_a_copy_of_our_request_keeps_its_purpose_and_gets_a_row_of_its_own():
    first = own_request("https://a.example/", purpose=Purpose.FILE, may_be_private=True)
    context_of(first).exchange = exchange(1)
    copy = context_of(first.replace(url="https://a.example/login"))
    assert (copy.purpose, copy.may_be_private, copy.exchange) == (Purpose.FILE, True, None)
    assert context_of(first).exchange.seq == 1


def test_another_spiders_request_carries_nothing_of_ours_into_its_queue():
    request = Request("https://a.example/")
    context_of(request).exchange = exchange(1)
    assert not context_of(request).is_ours
    assert context_of(request).exchange.seq == 1
    assert pickle.loads(pickle.dumps(request.to_dict()))["meta"] == {}
