import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.errors import InputError
from politespiders.readers.lists.reading import Entry, read_list

A, B = "https://a.test/x", "https://b.test/y,z"


@pytest.fixture
def read(tmp_path):
    def read(text, url_column=None, encoding="utf-8", name="list.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return list(read_list(str(tmp_path / name), url_column))

    return read


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("utf-8", "Zoë"),
        ("cp1252", "Müller"),
        ("cp1252", "Größe"),
        ("cp1250", "Wpływ zanieczyszczeń na środowisko"),
        ("cp1251", "Исследование рынка труда"),
        ("cp1253", "Ετήσια έκθεση"),
        ("cp1254", "Yıllık çalışma raporu"),
        ("cp932", "年次報告書について"),
    ],
)
def test_one_late_line_shows_the_encoding(read, encoding, title):
    text = "url,title\n" + f"{A},Annual report\n" * 10_000 + f"{A},{title}\n"
    assert read(text, encoding=encoding)[-1].columns == {"title": title}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["list.csv", "list.txt"])
def test_a_table_as_a_spreadsheet_saves_it(read, encoding, name):
    text = f"Our sites;;\r\n\r\n ID;Name;URL \r\n007;España; {A}\r\n;;\r\n8;École;{B}\r\n9;None\r\n"
    assert read(text, encoding=encoding, name=name) == [
        Entry(A, A, False, "007", {"Name": "España"}, 4),
        Entry(B, B, False, "8", {"Name": "École"}, 6),
        Entry("", None, False, "9", {"Name": "None"}, 7),
    ]


@pytest.mark.parametrize(
    "text",
    [
        f'sep=:\nn:url\n1:"{A}"\n2:"{B}"',
        f"url\r{A}\r{B}",
        f"{A}\n{B}",
        f"Website\n{A}\n{B}",
        f"URLs\nname|url\none|{A}\ntwo|{B}",
        f"One, Ltd;{A}\nTwo, Ltd;{B}",
        f"Exported;today\n\nWebsite;Name\n{A};One, Ltd\n{B};Two, Ltd",
        f"Type\tLink\nDOI\t{A}\nURL\t{B}",
        f"url\tn\n{A}\t1\n# a remark\nurl\tn\n{B}\t2",
        f'n\turl\n1\t=HYPERLINK("{A}";"one")\n2\t=hyperlink("{B}")',
    ],
)
def test_layouts(read, text):
    assert [entry.url for entry in read(text)] == [A, B]


def test_no_row_vanishes(read):
    assert [entry.url for entry in read(f"Name,Site\nOne,n/a\nTwo,{A}\n")] == [None, A]
    assert [entry.url for entry in read(f"One,htp:/a\nTwo,{A}\n")] == [None, A]


def test_an_address_above_the_header_is_reported(read, caplog):
    assert [entry.url for entry in read(f"Source,https://c.test/\nname,url\none,{A}")] == [A]
    assert "Line 1 " in caplog.text


def test_two_urls_in_a_cell_are_not_glued(read):
    assert read(f'n,url\n1,"{A}\n{A}/2"')[1].url == f"{A}/2"
    assert read(f'n,url\n1,"{A}\nto do"')[0].url is None


def test_the_doi_serves_where_the_url_is_empty(read):
    found = read(f"DOI,url\n10.1234/a,{A}\n10.1234/b,\n")
    assert [entry.url for entry in found] == [A, "https://doi.org/10.1234/b"]
    assert found[0].columns == {"DOI": "10.1234/a"}


def test_every_other_cell_is_kept(read, caplog):
    [entry] = read(f"Note,Site,note,,note_2\na,{A},b,c,d,e")
    assert entry.columns == {"Note": "a", "Site": A, "note_3": "b", "column 4": "c", "note_2": "d", "column 6": "e"}
    assert "more cells than its header" in caplog.text


def test_an_ambiguous_table_needs_url_column(read):
    text = f"Home page;PDF\n{A};{B}"
    with pytest.raises(InputError, match=r"Home page, PDF.*url_column"):
        read(text)
    with pytest.raises(InputError, match=r"no column is named 'link'.*Home page, PDF"):
        read(text, "link")
    assert read(text, " pdf")[0].url == B


@pytest.mark.parametrize("cell", ['"unclosed', "x" * 200_000], ids=["quote", "size"])
def test_a_bad_cell_names_its_line(read, cell):
    with pytest.raises(InputError, match="line 2"):
        read(f"url,name\n{A},{cell}\n{A},two\n")


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text('ab ,;\t|"\né#', max_size=8), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_what_csv_writes_is_read_back(tmp_path_factory, notes, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("note", "url"), *((note, B) for note in notes)])
    assert [(entry.columns["note"], entry.url) for entry in read_list(str(path))] == [(n.strip(), B) for n in notes]
