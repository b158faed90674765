"""Opens the collection that a command means, and never creates one."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from politespiders.policy.errors import InputError
from politespiders.policy.filenames import safe_stem
from politespiders.store import archive, history, requests, schema
from politespiders.store.collection import DATABASE_NAME, EARLIER_RELEASE_AT_WORK, SCHEMA_PREFIX, Collection, connect
from politespiders.store.database import Database, ReadOnlySqlite, Sqlite
from politespiders.store.folder import Folder, in_use, newest


@contextmanager
def existing(template: str, database: str, name: str, *, writes: bool = True) -> Iterator[tuple[Collection, Path]]:
    """The collection and its folder. With PostgreSQL the folder is only where a command that `writes` puts files."""
    if database:
        name = _shared_name(database, name)
        folder = output_folder(template or "crawls/%(name)s", name) if writes else Path()
    elif found := newest(template):
        folder = found
    else:
        raise InputError(
            f"There is no collection in {Path(template or 'crawls').absolute()}."
            " Name a crawl's folder with -s POLITE_DIR=..., or its database with -s POLITE_DATABASE=..."
        )
    collection = Collection.open(folder, database, name) if database else Collection(_local_database(folder))
    with closing(collection.db):
        yield collection, folder


def _local_database(folder: Path) -> Database:
    path = folder / DATABASE_NAME
    writable = is_writable(folder)
    db = Sqlite(path) if writable else ReadOnlySqlite(path)
    with ExitStack() as stack:
        stack.callback(db.close)
        if schema.is_outdated(db, schema.COLLECTION):
            if in_use(folder):
                raise InputError(EARLIER_RELEASE_AT_WORK)
            if not writable:
                return ReadOnlySqlite(path, copied=True)
        stack.pop_all()
    return db


def is_writable(folder: Path) -> bool:
    return all(os.access(path, os.W_OK) for path in (folder, folder / DATABASE_NAME) if path.exists())


def output_folder(template: str, name: str) -> Path:
    """Made if need be, and not locked: a crawl may be running in it."""
    if not template or "%(time)s" in template:
        with closing(Folder.open(template, name, "", may_continue=False)) as folder:
            return folder.path
    path = Path(template.replace("%(name)s", safe_stem(name))).expanduser()
    path.mkdir(parents=True, exist_ok=True)
    return path


def _shared_name(database: str, name: str) -> str:
    with closing(connect(database, "public")) as db:
        schemas = db.run("SELECT schemaname FROM pg_tables WHERE tablename = 'runs' ORDER BY 1")
    names: list[str] = [found.removeprefix(SCHEMA_PREFIX) for (found,) in schemas if found.startswith(SCHEMA_PREFIX)]
    if not names:
        raise InputError("POLITE_DATABASE holds no collection. Check its URL, or crawl first.")
    if name in names or (not name and len(names) == 1):
        return name or names[0]
    problem = f"has no collection {name}" if name else "holds several collections"
    raise InputError(f"POLITE_DATABASE {problem}. Set POLITE_COLLECTION to one of: {', '.join(names)}")


def recover_open_requests(collection: Collection, folder: Path) -> None:
    """Give the last requests of killed runs their rows, without waiting for those runs' life signs to lapse."""
    db = collection.db
    if db.value("SELECT 1 FROM open_requests LIMIT 1"):
        killed = [run.run for run in history.runs(db, folder) if run.outcome == history.CUT_SHORT]
        with db.writing():
            lapsed = f"{db.NOW} - 1"
            db.among(
                f"UPDATE runs SET alive_until = {lapsed} WHERE alive_until > {lapsed} AND id IN ({{list}})", killed
            )
            requests.adopt_open(db)


def recover_archive(folder: Path) -> None:
    """Unless a crawl is writing to it."""
    with suppress(Timeout), closing(Folder(folder)):
        archive.repair(folder)
