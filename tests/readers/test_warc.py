import gzip
import io
import zlib

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from warcio import StatusAndHeaders, WARCWriter

from politespiders.readers.warc import MAX_HEADER_BYTES, WarcReader, is_warc
from tests.support.warc_records import record

URL = "http://a.example/robots.txt"
A, B, C = (record(URL, body * 40) for body in (b"a", b"b", b"c"))
LAYOUTS = {
    "plain": b"".join,
    "members": lambda records: b"".join(gzip.compress(one, mtime=0) for one in records),
    "whole": lambda records: gzip.compress(b"".join(records)),
}
layouts = pytest.mark.parametrize("pack", LAYOUTS.values(), ids=LAYOUTS)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("warc") / "input"

    def read(data, max_body=1000):
        path.write_bytes(data)
        reader = WarcReader(path, max_body)
        return [answer.body for answer in reader.answers()], reader.damaged

    return read


@layouts
def test_only_http_answers_are_read(pack, read, tmp_path):
    data = pack([record(URL, b"x" * 200_000, kind="request"), A, record("dns:a.example"), b"\r\n" + B])
    assert read(data) == ([b"a" * 40, b"b" * 40], 0)
    (tmp_path / "no-suffix").write_bytes(data)
    assert is_warc(tmp_path / "no-suffix")


@pytest.mark.parametrize("data", [b"", b"User-agent: *", gzip.compress(b"a.example", mtime=0), b"\x1f\x8b\x08junk"])
def test_other_files_are_not_warc(data, tmp_path):
    (tmp_path / "file").write_bytes(data)
    assert not is_warc(tmp_path / "file")


@pytest.mark.parametrize("gzipped", [True, False])
def test_what_warcio_writes(gzipped, tmp_path):
    with (tmp_path / "file").open("wb") as file:
        writer = WARCWriter(file, gzip=gzipped, warc_version="1.1")
        writer.write_record(writer.create_warcinfo_record("file", {"software": "test"}))
        headers = StatusAndHeaders("301 Moved", [("Location", "/new")], protocol="HTTP/1.1")
        writer.write_record(writer.create_warc_record(URL, "response", io.BytesIO(b"moved"), 5, http_headers=headers))
    (answer,) = WarcReader(tmp_path / "file", 1000).answers()
    assert (answer.url, answer.status, answer.location, answer.body) == (URL, 301, "/new", b"moved")


@pytest.mark.parametrize(
    ("name", "encode"), [("gzip", gzip.compress), ("deflate", zlib.compress), ("br", brotli.compress), ("none", bytes)]
)
def test_chunked_and_encoded_bodies(name, encode, read):
    body = encode(b"User-agent: *")
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:5], body[5:], b""))
    headers = f"Transfer-Encoding: chunked\r\ncontent-encoding: {name}\r\n"
    assert read(record(URL, chunks, headers=headers)) == ([b"User-agent: *"], 0)


def test_an_encoded_body_that_the_archive_cut_is_kept(read):
    body = gzip.compress(b"User-agent: *")[:-8]
    assert read(record(URL, body, headers="Content-Encoding: gzip\r\n")) == ([b"User-agent: *"], 0)


def test_a_body_stored_without_its_chunks_is_kept(read):
    assert read(record(URL, b"User-agent: *", headers="Transfer-Encoding: chunked\r\n")) == ([b"User-agent: *"], 0)


@layouts
def test_bodies_are_cut_at_the_limit(pack, read):
    bomb = record(URL, gzip.compress(bytes(5_000_000)), headers="Content-Encoding: gzip\r\n")
    assert read(pack([bomb, record(URL, bytes(500_000)), A]), 10_000) == ([bytes(10_000)] * 2 + [b"a" * 40], 0)


@layouts
@pytest.mark.parametrize(
    "broken",
    [
        b"rubbish\r\nand more\r\n",
        B.replace(b"Length: 58", b"Length: 30"),
        B.replace(b"Length: 58", b"Length: -1"),
        B.replace(b"HTTP/", b"JUNK/"),
        record(URL + "x" * MAX_HEADER_BYTES),
        record(URL, b"not gzip", headers="Content-Encoding: gzip\r\n"),
    ],
    ids=["rubbish", "short", "negative", "no-status", "long-header", "bad-encoding"],
)
def test_a_damaged_record_is_counted_and_passed(pack, broken, read):
    assert read(pack([A, broken, C])) == ([b"a" * 40, b"c" * 40], 1)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_record_cut_anywhere(pack, read):
    for cut in range(1, len(pack(B))):
        assert read(pack(A) + pack(B)[:cut]) == ([b"a" * 40], 1)
        bodies, damaged = read(pack(A) + pack(B)[:cut] + pack(C))
        assert (bodies[0], bodies[-1], damaged) == (b"a" * 40, b"c" * 40, 1), cut


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data())
def test_a_changed_byte_costs_at_most_its_own_member(read, data):
    member = bytearray(gzip.compress(B, mtime=0))
    member[data.draw(st.integers(0, len(member) - 1))] ^= data.draw(st.integers(1, 255))
    found = read(gzip.compress(A) + member + gzip.compress(C))
    assert found in (([b"a" * 40, b"c" * 40], 1), ([b"a" * 40, b"b" * 40, b"c" * 40], 0))
