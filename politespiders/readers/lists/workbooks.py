"""Rows from an XLSX workbook, streamed, as the spreadsheet shows them.

openpyxl reads the styles and each cell's value. The large parts are walked here: its own streaming mode leaves out
hyperlinks, and holds every text and every row's format in memory. Its public API also gives a cell's value or its
formula, never both, so it would read each sheet twice. That is why a few of its private names are used.
"""

import logging
import re
import warnings
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from lxml import etree
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import REL_NS, SHARED_STRINGS, SHEET_MAIN_NS

from politespiders.policy.errors import InputError
from politespiders.policy.text import printable
from politespiders.readers.lists.entries import Entry
from politespiders.readers.lists.tables import Row, make_row, read_tables

logger = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 1 << 30
MAX_ROWS = 1_048_576  # Excel's own limit
_TEXTS_IN_MEMORY = 1 << 23
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError, ValueError, OSError)
_TEXT, _FORMULA, _PRONUNCIATION = (f"{{{SHEET_MAIN_NS}}}{name}" for name in ("t", "f", "rPh"))
_PLAIN_LINK = re.compile(r'\s*HYPERLINK\(\s*"[^"]*"\s*[,)]', re.I)


def read_workbook(path: Path, url_column: str | None) -> Iterator[Entry]:
    try:
        with path.open("rb") as file, SpooledTemporaryFile(_TEXTS_IN_MEMORY) as spool:
            reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
            with closing(reader.archive):
                yield from read_tables(_sheets(reader, spool), url_column)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"it is not a readable XLSX workbook ({error}). Save it again as .xlsx or CSV.") from None


def _sheets(reader: Any, spool: IO[bytes]) -> Iterator[tuple[str, Iterator[Row]]]:
    archive = reader.archive
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError("it unpacks to more than 1 GiB. Save it as CSV.")
    # openpyxl warns of styles and extensions that it would lose on saving, and we never save.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    reader.read_manifest()
    reader.read_workbook()
    apply_stylesheet(archive, reader.wb)
    part = reader.package.find(SHARED_STRINGS)
    texts = _Texts(spool, _elements(archive, part.PartName[1:], "si") if part else iter(()))
    for sheet, relation in reader.parser.find_sheets():
        if sheet.state != "visible":
            logger.warning("Sheet '%s' is left out: it is hidden", printable(sheet.name))
        elif relation.Type.endswith("/worksheet"):
            yield sheet.name, _rows(archive, relation.target, reader.wb, texts)


class _Texts:
    """The texts that a workbook's cells refer to by number. They are most of its size, so they wait in a file."""

    def __init__(self, spool: IO[bytes], elements: Iterator[Any]) -> None:
        self._spool = spool
        self._starts = array("q", [0])
        for element in elements:
            text = "".join(run.text or "" for run in element.iter(_TEXT) if run.getparent().tag != _PRONUNCIATION)
            self._starts.append(self._starts[-1] + spool.write(unescape(text).encode(errors="replace")))

    def __getitem__(self, number: int) -> str:
        start = self._spool.seek(self._starts[number])
        return self._spool.read(self._starts[number + 1] - start).decode()


def _rows(archive: ZipFile, member: str, book: Any, texts: _Texts) -> Iterator[Row]:
    links, digits = _links(archive, member), _digits_by_style(book)
    parser: Any = WorkSheetParser(member, texts, True, book.epoch, book._date_formats, book._timedelta_formats)
    for count, element in enumerate(_elements(archive, member, "row"), 1):
        line, cells = parser.parse_row(element)
        parser.row_dimensions.clear()
        if count > MAX_ROWS:
            raise InputError(f"a sheet has more than {MAX_ROWS:,} rows. Save it as CSV.")
        shown = [""] * max((cell["column"] for cell in cells), default=0)
        for cell in cells:
            shown[cell["column"] - 1] = _shown(cell["value"], digits.get(cell["style_id"], 0))
        for formula in element.iter(_FORMULA):
            holder = formula.getparent()
            cell, text = cells[element.index(holder)], formula.text or ""
            if (cell["value"] is None and holder.get("t") != "str") or _PLAIN_LINK.match(text):
                shown[cell["column"] - 1] = "=" + text  # it was never calculated, or it links
        if row := make_row(line, shown, links.pop(line, None)):
            yield row


def _digits_by_style(book: Any) -> dict[int, int]:
    """The styles that pad a number with leading zeros."""
    formats = BUILTIN_FORMATS | dict(enumerate(book._number_formats, BUILTIN_FORMATS_MAX_SIZE))
    zeros = (re.fullmatch(r"(0+)(?:;.*)?", formats.get(style.numFmtId, "")) for style in book._cell_styles)
    return {number: len(found[1]) for number, found in enumerate(zeros) if found}


def _shown(value: object, digits: int) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and value % 1 == 0:
        return str(int(value)).zfill(digits)
    return str(value)


def _links(archive: ZipFile, member: str) -> dict[int, dict[int, str]]:
    """The targets of hyperlink cells, by row number, then by column from 0. They come after the last row."""
    links: defaultdict[int, dict[int, str]] = defaultdict(dict)
    folder, _, name = member.rpartition("/")
    if (relations := f"{folder}/_rels/{name}.rels") not in archive.namelist():
        return links
    targets = {each.get("Id"): each.get("Target") for each in _elements(archive, relations, "Relationship")}
    spare = MAX_ROWS  # one link can cover a range of cells
    for element in _elements(archive, member, "row", "hyperlink"):
        if target := targets.get(element.get(f"{{{REL_NS}}}id")):
            left, top, right, bottom = (edge or 1 for edge in range_boundaries(element.get("ref")))
            spare -= (bottom - top + 1) * (right - left + 1)
            if spare < 0:
                raise InputError(f"a sheet has more than {MAX_ROWS:,} hyperlink cells. Save it as CSV.")
            for line in range(top, bottom + 1):
                links[line].update(dict.fromkeys(range(left - 1, right), target))
    return links


def _elements(archive: ZipFile, member: str, *names: str) -> Iterator[Any]:
    """The named elements of a part, each forgotten once it has been read."""
    with archive.open(member) as part:
        for _, element in etree.iterparse(part, tag=["{*}" + name for name in names], resolve_entities=False):
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
