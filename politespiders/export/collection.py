"""The rows of a collection as it stands."""

from collections.abc import Iterator

from politespiders.export.columns import Fields, Kind
from politespiders.export.table_file import TableFile
from politespiders.store import files_table
from politespiders.store.collection import Collection
from politespiders.store.results import StoredLines

PAGE_COLUMNS = {
    "url": Kind.TEXT,
    "status": Kind.INTEGER,
    "depth": Kind.INTEGER,
    "run": Kind.INTEGER,
    "meta": Kind.TEXT,  # its names, and whether one holds a list, differ from page to page
    "links": Kind.TEXTS,
    "signals": Kind.TEXTS,
}
_FILE_COLUMNS = {"url": Kind.TEXT, "bytes": Kind.INTEGER, "attempts": Kind.INTEGER}
_KIND = "result_kind"


def export(collection: Collection, table: TableFile) -> str:
    """Returns what its rows are."""
    db = collection.db
    kinds = set(collection.note("kinds", ())) - {"changes"}
    if kinds == {"files"}:
        names = files_table.columns(db)
        table.write(lambda: files_table.rows(db, names), _FILE_COLUMNS)
        return "files"
    lines = StoredLines(db)
    lines.note_standing()
    if "records" not in kinds:
        table.write(lambda: lines.standing("pages"), PAGE_COLUMNS)
        return "pages"
    if "pages" not in kinds:
        table.write(lambda: lines.standing("records"), {"id": Kind.TEXT})
        return "records"
    table.write(lambda: _mixed(lines), PAGE_COLUMNS)
    return "pages and records"


def _mixed(lines: StoredLines) -> Iterator[Fields]:
    """Pages and records in one table, where no record changes the type of a page's column."""
    taken = {_KIND}
    for page in lines.standing("pages"):
        taken.update(page)
        yield {_KIND: "page"} | page
    taken = {name.lower() for name in taken}  # to SQL, `URL` and `url` are one
    for record in lines.standing("records"):
        yield {_KIND: "record"} | {_own_name(name, taken): value for name, value in record.items()}


def _own_name(name: str, taken: set[str]) -> str:
    return f"{name} (record)" if name.lower() in taken else name
