import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.readers.lists.cells import addresses_in
from politespiders.readers.lists.reading import read_list

A, B = "https://a.test/x", "https://b.test/y,z"
WHOLE = [
    B,
    "https://a.test/a;jsessionid=1",
    "https://a.test/@52.5,13.4",
    "https://a.test/?hosts=b.test,c.test|d.test",
    "https://a.test/?ids=10.1234/a;10.1234/b",
    "https://archive.test/web/2020/https://b.test/y,z",
    "https://proxy.test/login?url=https://b.test/y",
    "https://proxy.test/?urls=https://b.test/y,https://c.test/z",
    "10.1002/(SICI)1:2<3>3.0.CO;2-X",
]


@pytest.mark.parametrize("url", WHOLE)
def test_one_address_is_never_split(url, tmp_path):
    (tmp_path / "list.txt").write_text(url)
    assert addresses_in(url) == [url]
    assert [entry.text for entry in read_list(url)] == [url]
    assert [entry.text for entry in read_list(str(tmp_path / "list.txt"))] == [url]


@pytest.mark.parametrize(
    "cell", [f"{A},v2.final", f"{A}/my report.final", f"{A}/Smith, J.Doe", f"see {A} or {B}", "", ",", "[1]", "[]"]
)
def test_a_cell_that_is_not_all_addresses_stays(cell):
    assert addresses_in(cell) == [cell]


@pytest.mark.parametrize(
    ("cell", "addresses"),
    [
        (f"{A},{B}", [A, B]),
        (f"{A};{B};", [A, B]),
        (f"{A}|{B}|{A}", [A, B]),
        (f"{A}?id=1,{A}?id=2", [f"{A}?id=1", f"{A}?id=2"]),
        (f"{A}/a b.pdf, {B}", [f"{A}/a b.pdf", B]),
        ("a.test,b.test/y", ["a.test", "b.test/y"]),
        ("https://a.test/,b.test", ["https://a.test/", "b.test"]),
        (f"{A}; b.test", [A, "b.test"]),
        ("doi: 10.1234/a;10.1234/b", ["doi:10.1234/a", "10.1234/b"]),
        (repr([A, B]), [A, B]),
    ],
)
def test_several(cell, addresses):
    assert addresses_in(cell) == addresses


@settings(derandomize=True)
@given(
    st.lists(st.sampled_from(WHOLE), min_size=1, unique=True),
    st.sampled_from([" ", ", ", "; ", " | ", "\n", "\r\n", " and "]),
)
def test_addresses_with_space_between_them_come_back(urls, separator):
    assert addresses_in(separator.join(urls)) == urls


def test_each_gets_an_entry_with_its_rows_id_and_columns(tmp_path):
    with (tmp_path / "list.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "links", "year"), ("7", f"{A}\n{B}", "2020")])
    (tmp_path / "list.jsonl").write_text(json.dumps({"id": 7, "url": f"{A}; {B}", "year": 2020}))
    for name in ("list.csv", "list.jsonl"):
        entries = list(read_list(str(tmp_path / name)))
        assert [(entry.url, entry.id, entry.columns["year"]) for entry in entries] == [
            (A, "7", "2020"),
            (B, "7", "2020"),
        ]


@pytest.mark.parametrize("value", [f"{A};{B}", f"{A}; {B}", f"{A} | {B}"])
def test_semicolons_and_bars_separate_an_inline_list_too(value):
    assert [entry.url for entry in read_list(value)] == [A, B]
