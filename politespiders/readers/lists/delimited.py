"""Rows from CSV and TSV text, whatever its separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from politespiders.policy.errors import InputError
from politespiders.readers.lists.entries import address_of
from politespiders.readers.lists.tables import Row, is_named_header, make_row

_SEPARATORS = "\t;,|"
_SEP_LINE = re.compile(r'"?sep=(.)"?[\s,;]*', re.I)


def read_delimited(head: list[str], lines: Iterable[str], url_column: str | None) -> Iterator[Row]:
    """The rows of `lines`, whose first lines are `head`."""
    separator = _separator(head, url_column)
    # Strict, because an unclosed quote would otherwise swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator or ",", skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            row = make_row(line, cells if separator else [",".join(cells).rstrip(",")])
            if row and not (line == 1 and _SEP_LINE.fullmatch(head[0])) and not _is_comment(row):
                yield row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line} is not valid CSV ({error}). Close its quote, and double any quote inside a cell."
        ) from None


def looks_like_table(head: list[str], url_column: str | None) -> bool:
    """Whether a file whose name does not say so has columns, rather than addresses alone."""
    separator = _separator(head, url_column)
    rows = _trial(head, separator) if separator else []
    if any(is_named_header(row, url_column) for row in rows):
        return True
    mixed = [row for row in rows if 0 < len(row.url_cells()) < row.filled()]
    # `https://a.org/x,y` is one URL.
    return len(mixed) * 2 >= len(rows) > 0 and (separator == "\t" or not all(0 in row.url_cells() for row in rows))


def _separator(head: list[str], url_column: str | None) -> str | None:
    """The separator that gives a header we know, or else the most rows of one width. None for a single column."""
    if head and (stated := _SEP_LINE.fullmatch(head[0])):
        return stated[1]
    best, best_score = None, 0
    for separator in _SEPARATORS:
        rows = _trial(head, separator)
        if any(len(row.cells) > 1 and is_named_header(row, url_column) for row in rows):
            return separator
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        # An address that stands whole on its line shows that the separator may be part of the others.
        alone = sum(len(row.cells) == 1 and bool(address_of(row.cells[0])[0]) for row in rows)
        score = max(widths.values(), default=0)
        if score > max(best_score, alone) and any(row.url_cells() for row in rows):
            best, best_score = separator, score
    rows = _trial(head, best) if best else []
    return None if any(is_named_header(row, url_column) for row in rows) else best


def _trial(head: list[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(csv.Error):  # the real reading reports it
        for cells in csv.reader(head, delimiter=separator, skipinitialspace=True):
            if (row := make_row(0, cells)) and not _is_comment(row):
                rows.append(row)
    return rows


def _is_comment(row: Row) -> bool:
    # "#" alone heads a column of numbers, and "#N/A" is a cell.
    return row.cells[0].startswith("# ") and row.filled() == 1
