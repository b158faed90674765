"""Whatever the rows hold, each column has one type."""

import csv
import json

import duckdb
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.export import parquet
from politespiders.export.columns import MOST_COLUMNS, Kind
from politespiders.export.table_file import TableFile

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=4,
)


def written(path, rows, known=None):
    TableFile(str(path)).write(lambda: rows, known or {"a": Kind.TEXT})
    return path


@pytest.mark.parametrize(
    ("values", "kind", "read"),
    [
        ([1, None, 2**62], "int64", [1, None, 2**62]),
        ([1, 0.5, float("nan")], "double", [1.0, 0.5, None]),
        ([2**62, 0.5], "string", [str(2**62), "0.5"]),
        ([2**70], "string", [str(2**70)]),
        ([True, 1], "string", ["true", "1"]),
        (["one", ["two"]], "string", ["one", '["two"]']),
        ([[], ["one"]], "list<element: string>", [[], ["one"]]),
        ([["one"], [{"é": 1}]], "string", ['["one"]', '[{"é": 1}]']),
        ([None], "string", [None]),
        (["half \ud800"], "string", ["half ?"]),
    ],
)
def test_types(tmp_path, values, kind, read):
    table = pyarrow.parquet.read_table(written(tmp_path / "a.parquet", [{"b": value} for value in values]))
    assert (str(table.schema.field("b").type), table["b"].to_pylist()) == (kind, read)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.dictionaries(st.sampled_from("bcd"), VALUES, min_size=1), min_size=1, max_size=5))
def test_no_value_is_lost(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("table")
    from_parquet = pyarrow.parquet.read_table(written(folder / "a.parquet", rows)).to_pylist()
    from_lines = map(json.loads, written(folder / "a.jsonl", rows).read_bytes().splitlines())
    for read in (from_parquet, from_lines):
        for row, found in zip(rows, read, strict=True):
            assert row.keys() <= found.keys()
            assert all(value == row.get(name) or json.loads(value) == row[name] for name, value in found.items())


def test_a_field_that_comes_late_or_changes_its_type_breaks_no_reader(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_BYTES_A_GROUP", 100_000)
    rows = [{"n": n, "meta": {"a": "1"}} for n in range(30_000)] + [{"n": "last", "meta": {"b": ["1"]}, "late": 1}]
    # In JSON, DuckDB would take a column for empty if the rows that it samples are.
    readers = {
        "a.jsonl": "read_json('{}', sample_size = -1)",
        "a.parquet": "'{}'",
        "a.csv": "read_csv('{}', all_varchar = true)",
    }
    for name, reader in readers.items():
        path = written(tmp_path / name, rows, {"meta": Kind.TEXT})
        source = reader.format(path)
        counts = duckdb.sql(f"SELECT count(n), count(late), count(meta->'b') FROM {source}").fetchall()
        assert counts == [(30_001, 1, 1)]
    assert duckdb.sql(f"SELECT count(meta->'b') FROM '{tmp_path}/a.jsonl'").fetchall() == [(1,)]
    assert pyarrow.parquet.read_metadata(tmp_path / "a.parquet").num_row_groups > 1


def test_fields_past_the_limit_share_one_column(tmp_path):
    rows = [{f"word {n}": n} for n in range(MOST_COLUMNS + 2)]
    *_, last = map(json.loads, written(tmp_path / "a.jsonl", rows).read_bytes().splitlines())
    assert len(last) == MOST_COLUMNS + 1
    assert json.loads(last["more_fields"]) == rows[-1]


def test_a_cell_stays_text_in_a_spreadsheet(tmp_path):
    path = written(tmp_path / "a.CSV", [{"=name": "=1+1", "number": -1, "lines": "a\nb", "flag": True, "none": None}])
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["'=name", "number", "lines", "flag", "none"],
            ["'=1+1", "-1", "a\nb", "true", ""],
        ]


def test_an_earlier_file_outlives_a_failure(tmp_path):
    passes = iter([[{"a": 1}], map(json.loads, ['{"a": 1}', "broken"])])
    path = tmp_path / "a.jsonl"
    path.write_text("earlier")
    with pytest.raises(ValueError, match="Expecting"):
        TableFile(str(path)).write(lambda: next(passes), {})
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]
