import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.errors import InputError
from politespiders.readers.apis.json_api import json_pager
from politespiders.readers.apis.pager import Batch
from tests.support.services import Crossref, OpenAlex, ask, harvest, header_of

URL = "https://api.example/works"
SERVICES = pytest.mark.parametrize(("source", "service"), [("openalex", OpenAlex), ("crossref", Crossref)])
CURSOR = {"records": "items", "next": "next", "cursor_param": "after"}


def read(page, status=200, link="", at=URL, **arguments):
    body = page if isinstance(page, bytes) else json.dumps(page).encode()
    return json_pager(URL, **arguments).read(at, status, header_of({"Link": link}), body)


@SERVICES
@pytest.mark.parametrize("count", [0, 1, 6, 7])
def test_a_preset_gives_every_record_once(source, service, count):
    served = service(count, announce=count + 2)
    batches = harvest(json_pager(URL, source), served)
    expected = [served.record(n) for n in range(count)]
    assert [pair for batch in batches for pair in batch.records] == [(r.get("id") or r["DOI"], r) for r in expected]
    assert {(batch.total, batch.failure, batch.expired) for batch in batches} == {(count + 2, None, False)}


@SERVICES
def test_an_expired_cursor_is_told_from_a_bad_first_request(source, service):
    pager, served = json_pager(URL, source), service(9)
    first = ask(pager, served, pager.first_url)
    served.expire()
    assert ask(pager, served, first.next_url) == Batch([], expired=True)
    assert ask(pager, served, pager.first_url).records == first.records
    [stale] = harvest(json_pager(first.next_url, source), served)  # starting again would never help
    assert stale.failure.kind == "permanent"


@SERVICES
def test_a_preset_knows_how_its_service_takes_a_key(source, service):
    pager, served = json_pager(URL, source), service(2, key="hunter2")
    assert harvest(pager, served)[0].failure.reason == "forbidden"
    url = pager.first_url + (f"&{pager.key_param}=hunter2" if pager.key_param else "")
    assert len(ask(pager, served, url, {pager.key_header.lower(): pager.key_prefix + "hunter2"}).records) == 2


@pytest.mark.parametrize(
    ("source", "query", "added"),
    [
        ("openalex", "", "?per_page=100&cursor=*"),
        ("OpenAlex", "?filter=a:1|2,b:>3&search=x+y%2fz&page=1", "&per_page=100&cursor=*"),
        ("openalex", "?per-page=7", "&cursor=*"),
        ("crossref", "?cursor=%2A", "&rows=1000"),
        ("", "?a=1&&b", ""),
    ],
)
def test_the_first_url_keeps_the_users_query(source, query, added):
    assert json_pager(URL + query + "#top", source).first_url == URL + query + added


@pytest.mark.parametrize("query", ["query=bees", "query.author=x&order=asc", "query=bees&sort="])
def test_a_crossref_search_can_be_ranked(query):
    assert json_pager(f"{URL}?{query}", "crossref").ranked().first_url.endswith("&cursor=*&sort=score&order=desc")


@pytest.mark.parametrize(
    ("source", "query"),
    [("crossref", "query=a&sort=created"), ("crossref", "filter=type:book&query="), ("openalex", "query=a")],
)
def test_other_lists_keep_their_order(source, query):
    assert json_pager(f"{URL}?{query}", source).ranked() is None


def test_arguments_override_a_preset():
    page = {"meta": {"count": 1, "next_cursor": "a+b=="}, "group_by": [{"key": "x"}]}
    pager = json_pager(URL + "?group_by=type", "openalex", records="group_by", id="key")
    batch = pager.read(pager.first_url, 200, header_of({}), json.dumps(page).encode())
    assert batch == Batch([("x", {"key": "x"})], URL + "?group_by=type&per_page=100&cursor=a%2Bb%3D%3D", 1)


@pytest.mark.parametrize(
    ("query", "arguments", "message"),
    [
        ("", {"source": "scopus"}, "openalex or crossref"),
        ("", {"records": "a["}, "records=a"),
        ("", {"next": "message.next-cursor"}, "double quotes"),
        ("", {"total": "size(@)"}, "Unknown function"),
        ("", {"id": "(" * 5000}, "not a JMESPath"),
        ("", {"cursor_param": "after"}, "needs next"),
        ("?offset=5", {"source": "crossref"}, "offset in url"),
        ("?rows=0", {"source": "crossref"}, "1 to 1000"),
        ("?page=2", {"source": "openalex"}, "page in url"),
        ("?group_by=type", {"source": "openalex"}, "records=group_by"),
    ],
)
def test_bad_arguments(query, arguments, message):
    with pytest.raises(InputError, match=message):
        json_pager(URL + query, **arguments)


@pytest.mark.parametrize(
    ("link", "following"),
    [
        ("", None),
        ('<https://api.example/1>; rel="prev", <https://api.example/3?a=1,2;b>; rel="next"', "/3?a=1,2;b"),
        ("<?page=2>;REL=Next", "/works?page=2"),
        ('</1>; title="a, <b>; rel=next"; rel=prev, </3>; rel="next last"', "/3"),
        ('</1>; rel="next-archive"', None),
    ],
)
def test_link_header(link, following):
    assert read([1], link=link).next_url == (following and "https://api.example" + following)


def test_next_as_a_url_or_a_number():
    assert read({"items": [1], "next": "?p=2"}, records="items", next="next").next_url == URL + "?p=2"
    assert read({"items": [1], "next": 20}, **CURSOR).next_url == URL + "?after=20"
    for pointer in (20, "mailto:a@b.example", {"href": "/2"}):
        assert "cursor_param" in read({"items": [1], "next": pointer}, records="items", next="next").failure.detail


def test_an_empty_page_ends_a_list_only_if_it_leads_nowhere_new():
    assert read({"items": [], "next": "b"}, at=URL + "?after=a", **CURSOR).next_url == URL + "?after=b"
    assert read({"items": [], "next": "a"}, at=URL + "?after=a", **CURSOR) == Batch([])
    assert read(b"", 204) == Batch([])


def test_records_stay_whole_and_those_without_an_id_stay_apart():
    items = [{"id": 0, "n": 2**80 + 1}, {"id": "", "n": 1}, {"id": "", "n": 2}, {"id": "\ud800\0"}, "text", None]
    keys, records = zip(*read(items, id="id").records, strict=True)
    assert list(records) == [*items[:4], {"value": "text"}, {"value": None}]
    assert keys[0] == "0"
    assert len({key.encode() for key in keys}) == 6


@pytest.mark.parametrize(
    ("status", "page", "reason", "words"),
    [
        (200, {"error": "Bad filter", "message": "No such field", "items": []}, "invalid_content", "filter: No such"),
        (200, {"errors": [{"message": "Rate limit hit"}]}, "rate_limited", "Rate limit hit"),
        (200, {"status": "error", "message-type": "exception", "message": {}}, "server_error", "exception"),
        (200, {"data": [], "meta": 1}, "invalid_content", "matches nothing.*data, meta"),
        (200, {"items": {"a": 1}}, "invalid_content", "is not a list"),
        (200, b"<html>Sign in", "invalid_content", "not JSON"),
        (200, b'{"items": [1,, 2]}', "invalid_content", "not JSON"),
        (200, b'{"items": []}\n{"items": []}', "invalid_content", "not JSON"),
        pytest.param(200, b"[" * 100_000, "invalid_content", "not JSON", id="deep"),
        pytest.param(200, b"[" + b"9" * 5000 + b"]", "invalid_content", "digits", id="long number"),
        (400, {"status": "failed", "message": [{"message": "No such filter"}]}, "client_error", "400: No such filter"),
        (401, {"error": "Token expired"}, "forbidden", "Token expired"),
        (403, {"error": "Rate limit exceeded"}, "rate_limited", "403"),
        (429, b"<html>", "rate_limited", "HTTP 429$"),
    ],
)
def test_failures_say_why(status, page, reason, words):
    batch = read(page, status, at=URL + "?after=a", **CURSOR)
    assert batch == Batch([], failure=batch.failure)
    assert batch.failure.reason == reason
    assert re.search(words, batch.failure.detail)


def test_an_expired_cursor_inside_a_200_or_behind_a_link():
    assert read({"error": {"code": "expired_cursor"}}, at=URL + "?after=a", **CURSOR).expired
    assert read(b"", 410, at=URL + "?page=2").expired
    assert read(b"", 404, at=URL + "?page=2").failure.reason == "not_found"


def test_a_path_that_does_not_fit_the_answer_is_a_failure():
    assert "length()" in read({"items": [1]}, records="items", total="length(nothing)").failure.detail


def test_an_answer_cut_anywhere_is_truncated():
    body = '{"items": [{"a": "é]}\\u00e9\\"", "b": [true, null, -1.5e3]}, {}], "next": "x"}'.encode()
    assert {read(body[:end], **CURSOR).failure.reason for end in range(len(body))} == {"truncated"}


FIELDS = st.sampled_from(["items", "next", "id", "error", "status", "message"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner),
    max_leaves=10,
)


@settings(derandomize=True, deadline=None)
@given(VALUES | st.binary(), st.sampled_from([200, 400, 404]), st.sampled_from(["", "after"]))
def test_any_answer_is_read_without_raising(page, status, cursor_param):
    batch = read(page, status, records="items", next="next", cursor_param=cursor_param, id="id", total="id")
    assert batch.failure or len(batch.records) == len(page["items"])
