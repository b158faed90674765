import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.errors import InputError
from politespiders.readers.lists.reading import Entry, fallbacks, read_list

A, B = "https://a.test/x", "https://b.test/y,z"


def urls(value, url_column=None):
    return [entry.url for entry in read_list(str(value), url_column)]


@pytest.mark.parametrize(
    ("text", "url", "bare"),
    [
        ("HTTP://me:pw@A.test:80/X#part", "http://me:pw@a.test/X", False),
        ("a.test", "https://a.test/", True),
        ("a.test:8080/list.txt", "https://a.test:8080/list.txt", True),
        ("127.0.0.1:81", "https://127.0.0.1:81/", True),
        ("[::1]:81", "https://[::1]:81/", True),
        ("münchen.de", "https://xn--mnchen-3ya.de/", True),
        ("DOI: 10.1234/Ab", "https://doi.org/10.1234/Ab", False),
        ("10.1002/(X)1:2<3>;2-#?%", "https://doi.org/10.1002/(X)1:2%3C3%3E;2-%23%3F%25", False),
        ("ftp://a.test/x", None, False),
    ],
)
def test_addresses(text, url, bare):
    assert [(entry.url, entry.bare) for entry in read_list(text)] == [(url, bare)]


@pytest.mark.parametrize("value", [f"{A} {B}", f"{A},{B}", f" {A}, {B},", "a.test/x,b.test/y,z", repr([A, B])])
def test_inline_lists(value):
    assert urls(value) == [A, B]


@pytest.mark.parametrize("url", ["https://a.test/?hosts=b.test,c.test", "https://a.test/a,b.html", f"{A}/@52.5,13.4"])
def test_a_comma_inside_a_url_stays(url):
    assert urls(url) == [url]


def test_a_value_too_long_for_a_path():
    assert urls(",".join([A] * 5000)) == [A] * 5000


@pytest.mark.parametrize("value", ["seeds.csv", "data/list.txt", "my list.XLSX", r"C:\a.txt", "seeds", ".", "['a', 1]"])
def test_a_missing_file_is_not_a_domain(value):
    with pytest.raises(InputError, match="is not a"):
        read_list(value)


def test_fallbacks():
    assert fallbacks("https://a.test:81/x") == ["https://www.a.test:81/x", "http://a.test:81/x"]
    for host in ("www.a.test", "127.0.0.1", "[::1]", "localhost"):
        assert fallbacks(f"https://{host}/") == [f"http://{host}/"]


def test_a_table_in_a_code_fence(tmp_path):
    (tmp_path / "list.csv").write_text("```csv\nid,url\n1,https://a.example/\n```\n")
    assert urls(str(tmp_path / "list.csv")) == ["https://a.example/"]


def test_a_text_file(tmp_path):
    path = tmp_path / "list.txt"
    path.write_text(f"# Ours, all\nURL\n{A}#part  # why\n\n{B} c.test\nto do\n{A}/a b.pdf\n")
    assert [(entry.line, entry.url) for entry in read_list(str(path))] == [
        (3, A),
        (5, B),
        (5, "https://c.test/"),
        (6, None),
        (7, f"{A}/a%20b.pdf"),
    ]


@pytest.fixture
def records(tmp_path):
    path = tmp_path / "records.jsonl"
    lines = [{"id": 7, "URL": A, "year": 2020, "at": [{"pdf": A}, {"pdf": B}]}, {"id": "08", "doi": "10.1234/x"}]
    path.write_text("\n\n".join(map(json.dumps, lines)))
    return path


def test_json_lines(records):
    assert list(read_list(str(records))) == [
        Entry(A, A, False, "7", {"year": "2020"}, 1),
        Entry("10.1234/x", "https://doi.org/10.1234/x", False, "08", {"doi": "10.1234/x"}, 3),
    ]
    assert urls(records, "at[-1].pdf") == [B, None]
    assert urls(records, "at[].pdf") == [A, B, None]


@pytest.mark.parametrize(("path", "message"), [("at[", "not a JMESPath"), ("typo.pdf", "no record has 'typo'")])
def test_a_wrong_jmespath(records, path, message):
    with pytest.raises(InputError, match=message):
        urls(records, path)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonl", b'{"url": "a.test"}\n{"url": ', "line 2 is not JSON"),
        ("a.jsonl", b"[" * 100_000, "line 1 is not JSON"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Save it as plain .xlsx"),
        ("a.xlsx", b"PK\3\4 cut short", "not a readable XLSX"),
        ("a.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
    ],
    ids=["cut", "deep", "xls", "xlsx", "binary"],
)
def test_unreadable_files(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        urls(tmp_path / name)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from(["url", "id", A, "10.1234/x", "sep=", *',;\t\n\n"#{[ é\0'])),
    st.sampled_from(["a.csv", "a.txt", "a.jsonl"]),
)
def test_any_file_gives_urls_or_a_message(tmp_path_factory, parts, name):
    path = tmp_path_factory.getbasetemp() / name
    path.write_text("".join(parts), encoding="utf-8")
    try:
        found = urls(path)
    except InputError as error:
        message = str(error)
    else:
        message = name
        assert all(url.startswith("https://") for url in found if url)
    assert name in message
