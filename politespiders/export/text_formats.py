"""A table as JSON Lines, and as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from typing import IO

from politespiders.export.columns import Fields, Kind, as_text
from politespiders.policy.text import cell


def write_json_lines(file: IO[bytes], columns: Mapping[str, Kind], rows: Iterable[Fields]) -> None:
    encoder = json.JSONEncoder(ensure_ascii=False)
    for row in rows:
        file.write(encoder.encode(row).encode(errors="replace") + b"\n")


def write_csv(file: IO[bytes], columns: Mapping[str, Kind], rows: Iterable[Fields]) -> None:
    # Without the byte-order mark, spreadsheets misread all but ASCII.
    with io.TextIOWrapper(file, "utf-8-sig", "replace", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(map(cell, columns))
        writer.writerows(map(_csv_cell, row.values()) for row in rows)


def _csv_cell(value: object) -> object:
    if isinstance(value, list | dict | bool):
        return as_text(value)
    return cell(value)
