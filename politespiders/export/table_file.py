"""The file that `-O` names."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

from politespiders.export.columns import Fields, Kind, columns_of, fitted
from politespiders.export.text_formats import write_csv, write_json_lines
from politespiders.policy.errors import InputError
from politespiders.store.copies import is_a_copy, replacing

Format = Callable[[IO[bytes], Mapping[str, Kind], Iterable[Fields]], None]


class TableFile:
    def __init__(self, name: str) -> None:
        """Raises InputError, so that a mistake shows before any work."""
        self.path = Path(name).expanduser()
        self.rows = 0  # written
        self._format = _format_of(self.path)
        if is_a_copy(self.path):
            raise InputError(f"{name} is one of a collection's own files. Give -O another name.")
        if self.path.is_dir():
            raise InputError(f"{name} is a folder. Give -O the name of a file.")

    @property
    def is_json_lines(self) -> bool:
        return self._format is write_json_lines

    def write(self, rows: Callable[[], Iterable[Fields]], known: Mapping[str, Kind]) -> None:
        """`rows` is called twice, first to learn the columns. An earlier file stays until this one is whole."""
        columns = columns_of(rows(), known)
        with replacing(self.path) as file:
            self._format(file, columns, self._fitted(rows(), columns))

    def _fitted(self, rows: Iterable[Fields], columns: Mapping[str, Kind]) -> Iterator[Fields]:
        for row in rows:
            self.rows += 1
            yield fitted(row, columns)


def _format_of(path: Path) -> Format:
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".jl", ".ndjson"):
        return write_json_lines
    if suffix == ".csv":
        return write_csv
    if suffix != ".parquet":
        raise InputError(f"-O takes a file that ends in .jsonl, .csv or .parquet, not {path}")
    try:
        from politespiders.export.parquet import write_parquet
    except ImportError:
        raise InputError("Parquet needs the extra `parquet`: install politespiders[parquet]") from None
    return write_parquet
