import re
from datetime import date
from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from politespiders.policy.errors import InputError
from politespiders.readers.lists import workbooks
from politespiders.readers.lists.reading import read_list
from tests.support.samples import zip_of

A, B = "https://a.test/x", "https://b.test/y"


def workbook(**sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


@pytest.fixture
def read(tmp_path):
    def read(book):
        book.save(tmp_path / "list.xlsx")
        return list(read_list(str(tmp_path / "list.xlsx")))

    return read


def test_cells_read_as_they_are_shown(read):
    book = workbook(S=[["Papers"], [], ["id", "URL", "day", "n"], [42, A, date(2020, 1, 2), 1.5]])
    book["S"]["A4"].number_format = "00000"
    [entry] = read(book)
    assert (entry.id, entry.url, entry.columns, entry.line) == ("00042", A, {"day": "2020-01-02", "n": "1.5"}, 4)


def test_hyperlinks(read):
    book = workbook(S=[["Paper"], ["Read it"], [f'=HYPERLINK("{B}","Read it")'], [B], ["=Z1&Z2"]])
    book["S"]["A2"].hyperlink = book["S"]["A4"].hyperlink = A
    assert [(entry.text, entry.url) for entry in read(book)] == [
        ("Read it", A),
        ("Read it", B),
        (B, B),
        ("=Z1&Z2", None),
    ]


def test_several_sheets(read, caplog):
    book = workbook(Notes=[["See", "c.test"]], One=[["url"], [A]], Two=[["n", "url"], [1, B]], Old=[["url"], [A]])
    book["Old"].sheet_state = "hidden"
    assert [entry.url for entry in read(book)] == [A, B]
    assert "'Notes' is left out" in caplog.text
    assert "'Old' is left out" in caplog.text


@pytest.mark.parametrize(("limit", "message"), [("MAX_UNPACKED_BYTES", "unpacks to more"), ("MAX_ROWS", "rows")])
def test_limits(read, monkeypatch, limit, message):
    monkeypatch.setattr(workbooks, limit, 2)
    with pytest.raises(InputError, match=message):
        read(workbook(S=[["url"], [A], [B]]))


def test_shared_texts_with_runs_escapes_and_pronunciations(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "_TEXTS_IN_MEMORY", 8)
    workbook(S=[["url", "title"], [A, "x"]]).save(tmp_path / "plain.xlsx")
    title = "<r><t>東京</t></r><r><t>_x000D_ 2</t></r><rPh><t>トウキョウ</t></rPh>"
    with ZipFile(tmp_path / "plain.xlsx") as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    sheet = members["xl/worksheets/sheet2.xml"]
    members["xl/worksheets/sheet2.xml"] = re.sub('<c r="B2".*?</c>', '<c r="B2" t="s"><v>3</v></c>', sheet)
    texts = "".join(f"<si>{text}</si>" for text in ("<t>url</t>", "<t>title</t>", f"<t>{A}</t>", title))
    members["xl/sharedStrings.xml"] = f'<sst xmlns="{workbooks.SHEET_MAIN_NS}">{texts}</sst>'
    listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{workbooks.SHARED_STRINGS}"/></Types>'
    members["[Content_Types].xml"] = members["[Content_Types].xml"].replace("</Types>", listed)
    (tmp_path / "list.xlsx").write_bytes(zip_of(members))
    assert [entry.columns for entry in read_list(str(tmp_path / "list.xlsx"))] == [{"title": "東京\r 2"}]
