"""A response reads in another process as it would here."""

import pickle

import pytest
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.utils.response import response_from_dict

from politespiders.crawling.response_fields import fields_of

URL = "http://example.org/"
TEXT = "Привет, мир. Это обычный текст на русском языке.\n"


@pytest.mark.parametrize(
    "response",
    [
        Response(URL, status=203, headers={"Link": ["a", "b"]}, body=b"\0", flags=["cached"], protocol="HTTP/1.1"),
        TextResponse(URL, body=TEXT.encode()),
        TextResponse(URL, body=TEXT.encode("koi8-r"), headers={"Content-Type": "text/plain; charset=koi8-r"}),
        HtmlResponse(URL, body=TEXT, encoding="cp1251", headers={"Content-Type": "text/html; charset=utf-8"}),
    ],
)
def test_it_arrives_whole(response):
    arrived = response_from_dict(pickle.loads(pickle.dumps(fields_of(response))))
    assert type(arrived) is type(response)
    assert arrived.to_dict() == response.to_dict()


def test_no_encoding_is_detected_before_it_leaves():
    assert fields_of(TextResponse(URL, body=TEXT.encode()))["encoding"] is None
