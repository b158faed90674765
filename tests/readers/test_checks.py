import bz2
import gzip
import hashlib
import lzma
import sys
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.readers.checks import archives, check_file, is_html, texts
from tests.support import samples

NOISE = samples.image("bmp")[100:]
PAGE = b"<!DOCTYPE html><html><body>Please sign in</body></html>"
BINARY = {
    "pdf": samples.pdf(),
    "zip": samples.zip_of({"a.pdf": samples.pdf()}, zipfile.ZIP_STORED),
    **{kind: samples.office(kind) for kind in ("docx", "xlsx", "pptx", "odt", "epub")},
    "doc": samples.ole("WordDocument"),
    "xls": samples.ole("Workbook"),
    "gz": gzip.compress(NOISE),
    "bz2": bz2.compress(NOISE),
    "xz": lzma.compress(NOISE),
    "tar": samples.tar_of({"index.html": PAGE, "noise": NOISE * 5}),
    "jpg": samples.image("jpeg"),
    "tif": samples.image("tiff", compression="tiff_lzw"),
    **{kind: samples.image(kind) for kind in ("png", "gif", "webp", "bmp")},
}
GOOD = {
    **BINARY,
    "xml": "<?xml version='1.0'?><a><b c='d'>Müller &amp; <![CDATA[<html>]]></b></a>".encode(),
    "svg": b'<svg xmlns="http://www.w3.org/2000/svg"><title>A dot</title><circle r="1"/></svg>',
    "json": '{"a": [true, null, -1.5e3, "Müller \\u00e9", 123456789012345678901234567890], "b": "<html>"}'.encode(),
}


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    path = tmp_path_factory.mktemp("checks") / "download"

    def check(content, *expect, announced=""):
        """The type of a file that passes, else the reason why it fails."""
        path.write_bytes(content)
        checked = check_file(path, expect, announced)
        assert (checked.bytes, checked.sha256) == (len(content), hashlib.sha256(content).hexdigest())
        return checked.failure.reason if checked.failure else checked.type

    return check


@pytest.mark.parametrize("kind", GOOD)
def test_good_files_pass_whatever_the_server_calls_them(check, kind):
    assert check(GOOD[kind], kind) == check(GOOD[kind], "mp4", kind, announced="html") == kind
    assert {check(GOOD[kind], announced=name) for name in ("", "html")} == {kind}
    # In place of something else, JSON or XML is an error message.
    assert check(GOOD[kind], announced="mp4") == ("invalid_content" if kind in ("json", "xml") else kind)


@pytest.mark.parametrize("kind", GOOD)
def test_stray_bytes_around_a_good_file(check, kind):
    assert check(b"\xef\xbb\xbf\r\n" + GOOD[kind] + b"\r\n\0\0", kind) == kind


@pytest.mark.parametrize("kind", GOOD)
def test_cut_files_are_truncated(check, kind):
    size = len(GOOD[kind])
    cuts = range(size // 3, size * 3 // 4, max(1, size // 150))
    assert {cut: verdict for cut in cuts if (verdict := check(GOOD[kind][:cut], kind)) != "truncated"} == {}


@pytest.mark.parametrize("kind", ["pdf", "zip", "gz", "bz2", "xz", "png", "webp", "bmp", "xml", "json"])
def test_the_last_two_bytes_are_missed(check, kind):
    assert check(GOOD[kind][:-2], kind) == "truncated"


@pytest.mark.parametrize("kind", GOOD)
def test_a_file_is_no_other_type(check, kind):
    parents = {"zip": ("docx", "xlsx", "pptx", "odt", "epub"), "xml": ("svg",)}
    others = [other for other in (*GOOD, "csv", "mp4") if other != kind and kind not in parents.get(other, ())]
    assert {check(GOOD[kind], other) for other in others} == {"invalid_content"}


def test_half_a_file_of_the_wrong_type_is_not_worth_another_try(check):
    assert check(GOOD["zip"][:100], "pdf") == "invalid_content"


@pytest.mark.parametrize(
    "page",
    [
        PAGE,
        PAGE.decode().encode("utf-16"),
        b"\xef\xbb\xbf\n<!-- a > b -->\n<HTML lang=en>",
        b'<?xml version="1.0"?>\n<html xmlns="http://www.w3.org/1999/xhtml"/>',
        b"Warning: no session\n" + PAGE,
        b"<script>location = '/login'</script>",
        b"<h1>Not found</h1>",
        b"<html><pre>" + samples.pdf() + b"</pre></html>",
    ],
)
def test_a_page_is_only_ever_html(check, page):
    assert is_html(page)
    assert {check(page, kind) for kind in ("pdf", "txt", "csv", "xml", "bin", "dta")} == {"invalid_content"}
    assert check(page, announced="html") == "invalid_content"
    assert check(page, "pdf", "html") == "html"


@pytest.mark.parametrize(
    ("content", "expect", "verdict"),
    [
        (b"", "bin", "invalid_content"),
        (b" \n", "txt", "invalid_content"),
        (samples.locked_pdf(), "pdf", "pdf"),
        (b"<br />\n<b>Warning</b>: oops\n" + samples.pdf() + PAGE * 200, "pdf", "pdf"),
        (b"%PDF-1.4\nnothing\n%%EOF\n", "pdf", "invalid_content"),
        (samples.pdf() + b"5 0 obj\n<< /Title (An upd", "pdf", "truncated"),
        (b"%PDF-1.4\n1 0 obj<</Linearized 1>>endobj\nstartxref\n0\n%%EOF\n", "pdf", "truncated"),
        (b"junk" + GOOD["docx"] + b"junk", "docx", "docx"),
        (GOOD["docx"], "zip", "zip"),
        (samples.zip_of({}), "zip", "zip"),
        (samples.zip_of({"in.zip": GOOD["zip"]}, zipfile.ZIP_STORED)[:-40], "zip", "truncated"),
        (GOOD["zip"].replace(b"Courier", b"Currier"), "zip", "invalid_content"),
        (GOOD["gz"][:-8] + bytes(8), "gz", "invalid_content"),
        (GOOD["png"][:500] + b"oops" + GOOD["png"][504:], "png", "invalid_content"),
        (samples.ole("EncryptedPackage"), "xlsx", "xlsx"),
        (samples.ole("EncryptedPackage"), "xls", "invalid_content"),
        (b"PAR1\x15\0\0PAR1", "parquet", "parquet"),
        (b"PAR1\x15\0\0", "parquet", "truncated"),
        (b"fLaC\0\0\0\x22" + NOISE, "flac", "flac"),
        (NOISE, "flac", "invalid_content"),
        (b"Not found", "mp3", "invalid_content"),
        (NOISE, "dta", "dta"),
        (GOOD["gz"], "rds", "rds"),
        (GOOD["pdf"], "dta", "invalid_content"),
        (b"%!TEX program = pdflatex\n", "tex", "tex"),
        (b"%!PS-Adobe-3.0\n", "ps", "ps"),
        (b"{\\rtf1 Hello}", "rtf", "rtf"),
        (NOISE, "txt", "invalid_content"),
        (b"[1] A file starts with %PDF-1.4.", "txt", "txt"),
        (b"<a><b></a>", "xml", "invalid_content"),
        ("<?xml version='1.0' encoding='Shift_JIS'?><論文/>".encode("shift_jis"), "xml", "xml"),
        ("<a>é</a>".encode("utf-16"), "xml", "xml"),
        (b'{"a": oops}', "json", "invalid_content"),
        (b'["\\ud83d", "\\ude00"]', "json", "json"),
        (b"{}\n{}\n", "json", "invalid_content"),
        (b"{}\n{}\n", "jsonl", "jsonl"),
        (b"BMI,age\n22,30", "csv", "csv"),
        (b'[id];name\r\n1;"M\xfcller\r\nJr"\r\n', "csv", "csv"),
        ('a\tb\n1\t"2\n'.encode("utf-16"), "tsv", "tsv"),
        (b"a,b\n1,2\n3,4\nSource: us", "csv", "csv"),
        (b'a,b\n1,"two', "csv", "truncated"),
        (b"a,b,c\n1,2,3\n4,5", "csv", "truncated"),
        (b"Not found\n", "csv", "invalid_content"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_odd_files(check, content, expect, verdict):
    assert check(content, expect) == verdict


@pytest.mark.parametrize(
    ("content", "announced", "verdict"),
    [
        (NOISE, "", "bin"),
        (NOISE, "pdf", "invalid_content"),
        (b"Access denied", "html", "invalid_content"),
        (NOISE, "dta", "dta"),
        (b"BM" + NOISE, "", "bin"),
        (b"Notes", "txt", "txt"),
        (b"a,b\n1,2\n", "csv", "csv"),
        (GOOD["docx"], "zip", "docx"),
        (GOOD["json"], "dta", "invalid_content"),
        (GOOD["json"][:20], "json", "truncated"),
        (GOOD["pdf"][:300], "", "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_announced_type_is_a_hint(check, content, announced, verdict):
    assert check(content, announced=announced) == verdict


def test_bombs_are_refused(check, monkeypatch):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    assert check(f'<!DOCTYPE a [<!ENTITY e0 "ha">{laughs}]><a>&e10;</a>'.encode(), "xml") == "invalid_content"
    packed = {"gz": gzip.compress(bytes(2**20)), "zip": samples.zip_of({"zeros": bytes(2**20)})}
    assert [check(content) for content in packed.values()] == list(packed)
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 2**19)
    assert {check(content) for content in packed.values()} == {"invalid_content"}


def test_a_cell_past_the_limit_is_refused(check, monkeypatch):
    monkeypatch.setattr(texts, "MAX_CELL", 100)
    assert check(b'a,b\n1,"' + b"x\n" * 100 + b'"\n', "csv") == "invalid_content"


@pytest.mark.parametrize(
    ("kind", "start", "piece", "end"),
    [
        ("bin", b"data", bytes(1000), b""),
        ("json", b"[", b'"' + b"x" * 1000 + b'",', b"0]"),
        ("xml", b"<a>", b"<b>" + b"x" * 1000 + b"</b>", b"</a>"),
        ("csv", b"a,b\n", b"1," + b"x" * 1000 + b"\n", b""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_large_files_stream(tmp_path, kind, start, piece, end):
    path = tmp_path / "large"
    path.write_bytes(start + piece * 16000 + end)
    tracemalloc.start()
    try:
        checked = check_file(path, [kind], "")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (checked.type, checked.failure) == (kind, None)
    assert peak < 8e6


def test_a_missing_library_is_not_the_fault_of_the_file(check, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(OSError, match="pypdfium2"):
        check(GOOD["pdf"], "pdf")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(list(GOOD)), st.integers(0, 300), st.binary(min_size=1, max_size=4), st.booleans())
def test_damage_always_gets_a_verdict(check, kind, at, junk, from_end):
    content = bytearray(GOOD[kind])
    at = max(0, len(content) - at) if from_end else at
    content[at : at + len(junk)] = junk
    assert check(bytes(content), kind) in (kind, "truncated", "invalid_content")
