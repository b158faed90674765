from xml.sax.saxutils import escape

import jmespath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from politespiders.policy.errors import InputError
from politespiders.readers.apis.oai import oai_pager
from politespiders.readers.apis.pager import Batch
from tests.support.services import OaiRepository, ask, harvest, header_of, oai_page

URL = "https://repository.example/oai"


def read(body, status=200, at=URL):
    return oai_pager(URL).read(at, status, header_of({}), body)


def page(metadata):
    record = f"<record><header><identifier>a</identifier></header><metadata><m>{metadata}</m></metadata></record>"
    return oai_page(f"<ListRecords>{record}</ListRecords>")


def fields(body):
    [(_, record)] = read(body).records
    return record["metadata"]


def numbers(batches):
    assert not any(batch.failure for batch in batches)
    return [int(key.rpartition(":")[2]) for batch in batches for key, _ in batch.records]


@pytest.mark.parametrize(("count", "total"), [(0, 0), (2, None), (6, 6), (7, 7)])
def test_every_record_comes_once(count, total):
    batches = harvest(oai_pager(URL), OaiRepository(count))
    assert numbers(batches) == list(range(count))
    assert batches[-1].total == total


def test_a_selection_is_sent_once_and_the_users_own_parameters_always():
    pager = oai_pager(URL + "?api_key=k", set="odd", since="2024-01-03", until="2024-01-12")
    assert numbers(harvest(pager, OaiRepository(20, key="k"))) == [3, 5, 7, 9, 11]


def test_a_pasted_request_serves_as_the_base_url():
    pager = oai_pager(URL + "?page=a/b&verb=GetRecord&identifier=x&metadataPrefix=mods&set=a&from=2024-01-01", set="b")
    assert pager.first_url == URL + "?page=a/b&verb=ListRecords&metadataPrefix=mods&set=b&from=2024-01-01"


def test_records_are_easy_to_query_and_deleted_ones_are_marked():
    [batch] = harvest(oai_pager(URL), OaiRepository(2, deleted={1}))
    (_, kept), (_, deleted) = batch.records
    assert (kept["datestamp"], kept["sets"], kept["deleted"]) == ("2024-01-01", ["even"], False)
    assert jmespath.search("metadata.identifier[?ends_with(@, '.pdf')] | [0]", kept) == "https://papers.example/0.pdf"
    assert etree.fromstring(kept["xml"]).findtext(".//{http://purl.org/dc/elements/1.1/}title") == "Work 0"
    assert (deleted["identifier"], deleted["deleted"], deleted["metadata"]) == ("oai:repository.example:1", True, {})


def test_nested_formats_are_flattened():
    nested = '<a><title>On <i>E. coli</i><!-- x -->!</title><record><file href="/1.pdf"/></record><?p q?></a>'
    assert fields(page(nested)) == {"title": ["On E. coli!"], "@href": ["/1.pdf"]}


def test_an_expired_token():
    pager, repository = oai_pager(URL), OaiRepository(9)
    following = ask(pager, repository, pager.first_url).next_url
    repository.expire()
    assert ask(pager, repository, following) == Batch([], expired=True)
    assert read(oai_page('<error code="badResumptionToken"/>'), 400, following).expired
    assert read(oai_page('<error code="badResumptionToken"/>')).failure  # no token was sent
    assert read(oai_page('<error code="noRecordsMatch"/>'), at=following) == Batch([])  # the announced total stands


@pytest.mark.parametrize(
    ("status", "body", "reason", "words"),
    [
        (200, oai_page('<error code="cannotDisseminateFormat">No.</error>'), "invalid_content", "Format No."),
        (422, oai_page('<error code="noRecordsMatch"/><error code="badArgument"/>'), "client_error", "badArgument"),
        (200, oai_page("<Identify/>"), "invalid_content", "base URL"),
        (200, b"<!doctype html><html><p>Welcome", "invalid_content", "base URL"),
        (200, page("<a><b></a>"), "invalid_content", "mismatch"),
        (200, page("<a>" * 300 + "</a>" * 300), "invalid_content", "depth"),
        (302, b"", "invalid_content", "no Location"),
        (404, b"Not found", "not_found", "404"),
        (403, b"<html/>", "forbidden", "403"),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,
)
def test_failures_say_why(status, body, reason, words):
    failure = read(body, status).failure
    assert failure.reason == reason
    assert words in failure.detail


@pytest.mark.parametrize("stray", ["\x00", "\x0b", "\x1f", "\uffff", "&#11;", "&#x1B;", "&#0;", "&#55357;"])
def test_a_stray_character_does_not_lose_the_page(stray):
    assert fields(b"\n" + page(f"<t>a{stray}b&#233;&amp;#11;</t>")) == {"t": ["a bé&#11;"]}


def test_a_bad_byte_does_not_lose_the_page_and_a_declared_encoding_is_kept_to():
    body = page("<t>café noir</t>").replace("é".encode(), b"\xe9")
    assert fields(body) == {"t": ["caf\ufffd noir"]}
    assert fields(body.replace(b"UTF-8", b"ISO-8859-1")) == {"t": ["café noir"]}


NOTICE = b"<br />\n<b>Notice</b>: Undefined index: a & b in <b>/srv/oai.php</b> on line <b>7</b><br />\n"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([b"", NOTICE, NOTICE * 100, b"\xef\xbb\xbf", b"Warning: x"]), min_size=3, max_size=3))
def test_what_surrounds_the_xml_changes_no_record(around):
    body = page("<t>café <![CDATA[</OAI-PMH> &#11; &]]></t>")
    declaration, document = body.split(b"\n")
    assert read(around[0] + declaration + around[1] + document + around[2]) == read(body)


@pytest.mark.parametrize(("declared", "title"), [(b"UTF-8", "\ufffd"), (b"ISO-8859-2", "ą")])
def test_a_declared_encoding_holds_after_a_notice(declared, title):
    body = page("<t>#</t>").replace(b"#", b"\xb1").replace(b"UTF-8", declared)
    assert fields(NOTICE * 100 + body) == {"t": [title]}


def test_a_notice_hides_neither_a_cut_nor_an_error():
    assert read(NOTICE + page("<t>a</t>")[:-30]).failure.reason == "truncated"
    assert "badVerb" in read(NOTICE + oai_page('<error code="badVerb"/>') + NOTICE).failure.detail
    assert read(NOTICE).failure.reason == "invalid_content"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Arts & Crafts &amp; R&D; ?a=1&copy=2 &#;", "Arts & Crafts & R&D; ?a=1&copy=2 &#;"),
        ("caf&eacute;&nbsp;&LT;", "café\xa0<"),
        ("&#55349;&#56382;&#xD835;&#xDC3E;&#60;", "\U0001d43e\U0001d43e<"),
        ("&<![CDATA[&nbsp;&#11;]]><!-- <![CDATA[ -->&", "&&nbsp;&#11;&"),
    ],
)
def test_a_careless_ampersand_does_not_lose_the_page(written, meant):
    assert fields(page(f"<t>{written}</t>")) == {"t": [meant]}


@settings(derandomize=True, deadline=None)
@given(st.text("&#;x019amp é"))
def test_no_ampersand_loses_a_page_or_changes_its_other_fields(text):
    assert fields(page(f"<t>{text}</t><u>&lt;&#233;&amp;amp;</u>"))["u"] == ["<é&amp;"]


def test_times_that_are_refused_get_a_hint():
    refusal = oai_page('<error code="badArgument"/>')
    assert "as days" in read(refusal, at=URL + "?from=2024-01-01T00%3A00%3A00Z").failure.detail
    assert "as days" not in read(refusal, at=URL + "?from=2024-01-01").failure.detail


def test_an_answer_cut_anywhere_is_truncated():
    body = page("<t>café</t>")
    assert {read(body[:end]).failure.reason for end in (0, *range(5, len(body)))} == {"truncated"}


def test_entities_are_neither_expanded_nor_fetched(tmp_path):
    (tmp_path / "text").write_text("private")
    (tmp_path / "dtd").write_text('<!ENTITY e "private">')
    doctypes = [
        '[<!ENTITY e "private">]',
        f'[<!ENTITY e SYSTEM "{(tmp_path / "text").as_uri()}">]',
        f'SYSTEM "{(tmp_path / "dtd").as_uri()}"',
    ]
    for doctype in doctypes:
        for body in (page("<t>&e;</t>"), oai_page('<error code="&e;">&e;</error>')):
            batch = read(body.replace(b"\n", f"<!DOCTYPE OAI-PMH {doctype}>".encode()))
            assert batch.failure.reason == "invalid_content"
            assert "private" not in repr(batch)


def test_a_page_that_would_swell_is_refused():
    body = oai_page(f'<ListRecords xmlns:a="urn:{"x" * 10_000}">{"<record/>" * 1000}</ListRecords>')
    assert read(body).failure.reason == "too_large"


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        ({"since": "2024"}, "from=2024 is not a date"),
        ({"until": "2024-02-30"}, "until=2024-02-30 is not a date"),
        ({"since": "2024-01-01T00:00:00+01:00"}, "not a date"),
        ({"since": "2024-01-01", "until": "2024-01-02T00:00:00Z"}, "both be days"),
        ({"since": "2024-02-01", "until": "2024-01-01"}, "later than"),
    ],
)
def test_bad_dates(dates, message):
    with pytest.raises(InputError, match=message):
        oai_pager(URL, **dates)


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_no_text_loses_a_page(text):
    [title] = fields(page(f"<t>[{escape(text)}]</t>"))["t"]
    assert [c for c in title if c.isalnum()] == [c for c in text if c.isalnum()]


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 400), st.binary(max_size=20))
def test_a_damaged_answer_is_read_without_raising(at, junk):
    body = page("<t>a</t>")
    batch = read(body[:at] + junk + body[at:])
    assert batch.failure or len(batch.records) == 1
