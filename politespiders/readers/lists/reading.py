"""The one reader for lists: addresses typed inline, or a text, CSV, TSV, XLSX or JSON Lines file."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from politespiders.policy.errors import InputError
from politespiders.policy.text import printable
from politespiders.policy.urls import host_of
from politespiders.readers.lists.cells import addresses_in, is_written_as_list, strings_in
from politespiders.readers.lists.code_pages import encoding_of
from politespiders.readers.lists.delimited import looks_like_table, read_delimited
from politespiders.readers.lists.entries import SCHEME, Entry, address_of, split_addresses, stripped
from politespiders.readers.lists.tables import HEAD_ROWS, URL_NAMES, read_tables

__all__ = ["Entry", "fallbacks", "read_list"]

_LONGEST_LINE = 30_000_000  # a harvested record with thousands of authors has a few million
_SPACED_MARK = re.compile(r"[;|]\s")
_SEPARATOR = re.compile(r"[,;| \t]")
_COMMENT = re.compile(r"(?:^|\s)#")


def read_list(value: str, url_column: str | None = None, encoding: str = "") -> Iterator[Entry]:
    """The list's entries, in order. A fault in a file raises `InputError` when the reading reaches it."""
    value = value.strip()
    path = os.path.expanduser(value)  # noqa: PTH111
    # Unlike pathlib's, these checks say False for a value too long to be a path.
    if os.path.exists(path) and not os.path.isdir(path):  # noqa: PTH110, PTH112
        return _read_file(Path(path), url_column or None, encoding)
    entries = [Entry(text, *address_of(text), "", {}, 1) for text in _inline_items(value)]
    for entry in entries:
        if not entry.url and not (SCHEME.match(entry.text) and entry.text[1] != ":"):  # C: is a drive
            shown = value if len(value) < 200 and not any(other.url for other in entries) else entry.text[:200]
            raise InputError(
                f"'{printable(shown)}' is not a file (looked from {Path.cwd()}), a URL, a domain or a DOI. "
                "Give the path of one file, or addresses separated by spaces or commas."
            )
    return iter(entries)


def fallbacks(url: str) -> list[str]:
    """What to try, in order, when the https URL of a bare domain fails."""
    rest, host = url.removeprefix("https://"), host_of(url)
    takes_www = "." in host and not host.startswith("www.") and not re.fullmatch(r"[\d.]+|.*:.*", host)
    return [f"https://www.{rest}", f"http://{rest}"] if takes_www else [f"http://{rest}"]


def _inline_items(value: str) -> list[str]:
    if not is_written_as_list(value):
        return _split_line(value)
    items = strings_in(value)  # Scrapy Cloud passes a list as its repr
    if items is None:
        raise InputError(f"{printable(value[:200])} is not a list of strings. Write it as ['a.org', 'b.org'].")
    return items


def _split_line(text: str) -> list[str]:
    words = split_addresses(_SPACED_MARK.sub(" ", text))
    return [address for word in words for address in addresses_in(word)]


def _read_file(path: Path, url_column: str | None, encoding: str) -> Iterator[Entry]:
    try:
        if not path.is_file():
            raise InputError("it is not a regular file. Save the list in one.")
        with path.open("rb") as file:
            start = file.read(4)
        if start == b"PK\3\4":
            from politespiders.readers.lists.workbooks import read_workbook  # openpyxl is slow to import

            yield from read_workbook(path, url_column)
        elif start == b"\xd0\xcf\x11\xe0":
            raise InputError("it is an old or password-protected Excel file. Save it as plain .xlsx or as CSV.")
        else:
            with path.open(encoding=encoding or encoding_of(path)) as text:
                yield from _read_lines(_lines_of(text), path.suffix.lower(), url_column)
    except UnicodeError as error:
        advice = "Save it as UTF-8, or add -a encoding=NAME."
        raise InputError(f"{printable(str(path))}: its encoding is unclear ({error}). {advice}") from None
    except (InputError, OSError) as error:
        raise InputError(printable(f"{path}: {error}")) from None


def _lines_of(text: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE + 1), ""), 1):
        if len(line) > _LONGEST_LINE:
            raise InputError(f"line {number} has over {_LONGEST_LINE:,} characters. Put each entry on its own line.")
        yield line


def _read_lines(lines: Iterator[str], suffix: str, url_column: str | None) -> Iterator[Entry]:
    head = list(islice(lines, HEAD_ROWS))
    lines = chain(head, lines)
    first = next((line for line in map(stripped, head) if line and not line.startswith("#")), "")
    if suffix in (".jsonl", ".ndjson", ".jl", ".json") or re.match(r'\{\s*"', first):
        from politespiders.readers.lists.json_lines import read_json_lines

        return read_json_lines(lines, url_column)
    if suffix in (".csv", ".tsv") or url_column or looks_like_table(head, url_column):
        return read_tables([("", read_delimited(head, lines, url_column))], url_column)
    return _read_text(lines)


def _read_text(lines: Iterable[str]) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        text = stripped(_COMMENT.split(line, 1)[0] if "#" in line else line)
        if not text or (len(text) < 5 and text.lower() in URL_NAMES):
            continue
        if _SEPARATOR.search(text):
            entries = [Entry(item, *address_of(item), "", {}, number) for item in _split_line(text)]
            # Otherwise the line is one URL with a space in it, or no address at all.
            if all(entry.url for entry in entries):
                yield from entries
                continue
        yield Entry(text, *address_of(text), "", {}, number)
