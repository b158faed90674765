"""Finds the header and the column of addresses in rows of cells, wherever they came from."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from politespiders.policy.errors import InputError
from politespiders.policy.text import printable
from politespiders.readers.lists.cells import addresses_in
from politespiders.readers.lists.entries import Entry, address_of, stripped

logger = logging.getLogger(__name__)

HEAD_ROWS = 200  # the header and the column of addresses must show within these
URL_NAMES = ("url", "urls", "doi", "dois")  # in order of preference
_HYPERLINK = re.compile(r'=\s*HYPERLINK\(\s*"([^"]*)"\s*(?:[,;]\s*(?:"(.*)"|.*))?\)', re.I | re.S)
_FENCE = re.compile(r"```\w*")
_AS_TEXT = re.compile(r'="([^"]*)"')  # how CSV exports keep Excel from dropping leading zeros


class Row(NamedTuple):
    line: int
    cells: list[str]
    links: dict[int, str]  # the targets of hyperlink cells, by column

    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def addresses(self, column: int) -> list[tuple[str, str | None, bool]]:
        """Of each address in a cell: its text, its URL, and whether that is a bare domain. Never empty."""
        text, *more = addresses_in(self.cells[column] if column < len(self.cells) else "")
        if more:
            return [(each, *address_of(each)) for each in (text, *more)]
        url, bare = address_of(text)
        # A full address in view wins: a spreadsheet keeps the old link when the text is edited.
        if column in self.links and (bare or not url) and (linked := address_of(self.links[column]))[0]:
            return [(text, *linked)]
        return [(text, url, bare)]

    def address(self, column: int) -> tuple[str, str | None, bool]:
        return self.addresses(column)[0]

    def url_cells(self) -> list[int]:
        return [column for column, text in enumerate(self.cells) if text and self.address(column)[1]]


class _Layout(NamedTuple):
    names: list[str]
    first_row: int  # the place of the first row of data among the rows
    url_columns: list[int]  # the first that is filled counts


def make_row(line: int, cells: list[str], links: dict[int, str] | None = None) -> Row | None:
    """A row with its cells stripped and its HYPERLINK formulas read, or None if it is empty."""
    row = Row(line, list(map(stripped, cells)), links or {})
    for column, text in enumerate(row.cells):
        if text.startswith("="):
            if link := _HYPERLINK.fullmatch(text):
                row.links[column], row.cells[column] = link[1], link[2] or link[1]
            elif quoted := _AS_TEXT.fullmatch(text):
                row.cells[column] = quoted[1]
        elif not text and column in row.links:
            row.cells[column] = row.links[column]
    is_fence = row.filled() == 1 and _FENCE.fullmatch(row.cells[0])  # around a table that was copied from a chat
    return row if any(row.cells) and not is_fence else None


def name_key(name: str) -> str:
    """A column's name, without regard to letter case and spacing."""
    return " ".join(name.casefold().split())


def is_named_header(row: Row, url_column: str | None) -> bool:
    wanted = (name_key(url_column),) if url_column else URL_NAMES
    named = [column for column, text in enumerate(_distinct(row.cells)) if name_key(text) in wanted]
    # A row of data may say "DOI" too, but then it has an address beside it.
    return bool(named) and (bool(url_column) or not row.url_cells())


def read_tables(sheets: Iterable[tuple[str, Iterator[Row]]], url_column: str | None) -> Iterator[Entry]:
    """The entries of every sheet with a column named as asked; failing that, of every sheet that has addresses."""
    tables = [(title, head, rest) for title, rest in sheets if (head := list(islice(rest, HEAD_ROWS)))]
    layouts = [_named_layout(head, url_column) for _, head, _ in tables]
    if not any(layouts):
        layouts = [None if url_column else _unnamed_layout(head) for _, head, _ in tables]
    if not any(layouts) and tables and not url_column:
        raise InputError(f"no column is named url or doi, or holds URLs. {_choices(tables[0][1])}")
    if not any(layouts) and tables:
        raise InputError(f"no column is named '{url_column}'. {_choices(tables[0][1])}")
    for (title, head, rest), layout in zip(tables, layouts, strict=True):
        if not layout:
            logger.warning("Sheet '%s' is left out: it lacks the column of addresses", printable(title))
            continue
        for row in head[: layout.first_row]:
            level = logging.WARNING if row.url_cells() else logging.INFO
            logger.log(level, "Line %d of the list is taken as a title or header, not as an entry", row.line)
        yield from _entries(chain(head[layout.first_row :], rest), layout)


def _named_layout(head: list[Row], url_column: str | None) -> _Layout | None:
    found = [place for place, row in enumerate(head) if is_named_header(row, url_column)]
    if not found or sum(bool(row.url_cells()) for row in head[: found[0]]) > 2:
        return None
    # A title may be the word "URLs" alone.
    place = found[1] if found[1:] and head[found[0]].filled() == 1 and found[1] == found[0] + 1 else found[0]
    names = _distinct(head[place].cells)
    keys = [name_key(name) for name in names]
    wanted = (name_key(url_column),) if url_column else URL_NAMES
    return _Layout(names, place + 1, [keys.index(key) for key in wanted if key in keys])


def _unnamed_layout(head: list[Row]) -> _Layout | None:
    start = _first_with_url(head)
    urls = Counter(column for row in head for column in row.url_cells())
    filled = Counter(column for row in head[start:] for column, text in enumerate(row.cells) if text)
    # A stray address among notes does not make a column of addresses.
    columns = [column for column, count in urls.items() if count * 2 >= filled[column]] or list(urls)
    if len(columns) > 1:
        raise InputError(f"more than one column holds URLs. {_choices(head)}")
    if not columns:
        return None
    place = _header_place(head)
    # Without a header, the first row may hold a mistyped address.
    if place is None or re.search(r"[:.]\S", head[place].address(columns[0])[0]):
        return _Layout([], 0, columns)
    return _Layout(_distinct(head[place].cells), place + 1, columns)


def _first_with_url(head: list[Row]) -> int:
    return next((place for place, row in enumerate(head) if row.url_cells()), len(head))


def _header_place(head: list[Row]) -> int | None:
    """The fullest row above the first address. Among equals, the first below the last empty line."""
    best = None
    for place, row in enumerate(head[: _first_with_url(head)]):
        after_gap = place > 0 and row.line > head[place - 1].line + 1
        if best is None or row.filled() + after_gap > head[best].filled():
            best = place
    return best


def _choices(head: list[Row]) -> str:
    place = _header_place(head)
    if place is None:
        return "Add a header row that names one of them url, or name it with -a url_column=NAME."
    names = ", ".join(_distinct(head[place].cells))
    return f"The columns are: {names[:500]}. Name one with -a url_column=NAME."


def _distinct(cells: list[str]) -> list[str]:
    """The header's names, with a number on each repeated one. Unnamed columns stay empty."""
    names: list[str] = []
    taken, counts = set(map(name_key, cells)), Counter[str]()
    for cell in cells:
        name, key = cell, name_key(cell)
        counts[key] += 1
        if cell and counts[key] > 1:
            while name_key(name := f"{cell}_{counts[key]}") in taken:
                counts[key] += 1
            taken.add(name_key(name))
        names.append(name)
    return names


def _entries(rows: Iterable[Row], layout: _Layout) -> Iterator[Entry]:
    names = layout.names
    keys = [name_key(name) for name in names]
    id_column = keys.index("id") if "id" in keys else None
    left_out = {id_column, *(column for column in layout.url_columns if not names or keys[column:][:1] == ["url"])}
    warned = False
    for row in rows:
        if row.cells == names:  # files joined end to end repeat their header
            continue
        if names and any(row.cells[len(names) :]) and not warned:
            logger.warning("Line %d of the list has more cells than its header; is a separator unquoted?", row.line)
            warned = True
        for column in layout.url_columns:
            addresses = row.addresses(column)
            if addresses[0][0]:
                break
        columns = {
            name or f"column {column + 1}": cell
            for column, (name, cell) in enumerate(zip_longest(names, row.cells, fillvalue=""))
            if column not in left_out and (name or cell)
        }
        row_id = row.cells[id_column] if id_column is not None and id_column < len(row.cells) else ""
        for text, url, bare in addresses:
            yield Entry(text, url, bare, row_id, columns, row.line)
