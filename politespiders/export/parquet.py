"""A table as Parquet. It needs the extra of that name."""

from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

import pyarrow
from pyarrow.parquet import ParquetWriter

from politespiders.export.columns import Fields, Kind, as_text

_TYPES = {
    Kind.BOOLEAN: pyarrow.bool_(),
    Kind.INTEGER: pyarrow.int64(),
    Kind.FLOAT: pyarrow.float64(),
    Kind.TEXT: pyarrow.string(),
    Kind.TEXTS: pyarrow.list_(pyarrow.string()),
    Kind.NESTED: pyarrow.string(),
}
_BYTES_A_GROUP = 1 << 24
_BYTES_A_CELL = 16


def write_parquet(file: IO[bytes], columns: Mapping[str, Kind], rows: Iterable[Fields]) -> None:
    schema = pyarrow.schema([(_bytes(name).decode(), _TYPES[kind]) for name, kind in columns.items()])
    with ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _groups(list(columns.values()), rows):
            writer.write_table(pyarrow.Table.from_arrays(group, schema=schema))


def _groups(kinds: list[Kind], rows: Iterable[Fields]) -> Iterator[list[list[Any]]]:
    """The cells of some rows, by column."""
    group: list[list[Any]] = [[] for _ in kinds]
    size = 0
    for row in rows:
        for cells, kind, value in zip(group, kinds, row.values(), strict=True):
            size += _BYTES_A_CELL
            if value is not None and kind in (Kind.TEXT, Kind.NESTED):
                value = _bytes(as_text(value))
                size += len(value)
            elif value and kind is Kind.TEXTS:
                value = list(map(_bytes, value))
                size += sum(map(len, value)) + _BYTES_A_CELL * len(value)
            cells.append(value)
        if size >= _BYTES_A_GROUP:
            yield group
            group = [[] for _ in kinds]
            size = 0
    if size:
        yield group


def _bytes(text: str) -> bytes:
    """JSON can hold half of a surrogate pair, and UTF-8 cannot."""
    return text.encode(errors="replace")
