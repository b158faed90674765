"""Puts a store of release 0.1.0 where a Job finds it. The names in the SQL here are that release's."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

DATA = Path(__file__).with_name("data")

# The times that decide what a run does. Those of requests stay, as the copies hold them too.
_COLLECTION_TIMES = {
    "runs": ("started", "alive_until", "ended"),
    "urls": ("answered_at",),
    "robots": ("fetched_at",),
    "sites": ("hold_until",),
}
_CLOCK_TIMES = {
    "owners": ("alive_until", "missed_at"),
    "clocks": ("heir_since", "last_end", "paused_until", "delay_until"),
}


def engine_of(job):
    return "postgres" if "POLITE_DATABASE" in job.settings else "sqlite"


def load(job, store, age=60, killed=False):
    """As if the release had left it `age` seconds ago. With `killed`, SQLite's rows are still in its log."""
    source = DATA / store / engine_of(job)
    shift = time.time() - age - float((source / "left_at.txt").read_text())
    if (source / "collection.sql").exists():
        shutil.copytree(source / "folder", job.folder)
        _restore_stamps(job.folder)
        script = _script(source / "collection.sql", _COLLECTION_TIMES, shift)
        _run(job, script, job.folder / "collection.db", f"collection_{store}", killed)
    script = _script(source / "clocks.sql", _CLOCK_TIMES, shift)
    _run(job, script, job.settings["POLITE_STATE_DIR"] / "clocks.db", "polite_clocks", killed)


def _restore_stamps(folder):
    """Git keeps no times of change, and without its own a copy would count as edited."""
    for name, mark in json.loads((folder / ".copies.json").read_text()).items():
        if isinstance(mark, list):
            _, _, changed = mark
            os.utime(folder / name, ns=(changed, changed))


def _script(dump, times, shift):
    updates = [
        f"UPDATE {table} SET {column} = {column} + ({shift}) WHERE {column} > 0;"
        for table, columns in times.items()
        for column in columns
    ]
    return "\n".join([dump.read_text(encoding="utf-8"), *updates])


def _run(job, script, path, schema, killed):
    if engine_of(job) == "postgres":
        with psycopg.connect(job.settings["POLITE_DATABASE"], options=f"-c search_path={schema}") as connection:
            connection.execute(script)
        return
    with TemporaryDirectory() as scratch, closing(sqlite3.connect(Path(scratch, path.name))) as connection:
        connection.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF; {script}")
        if not killed:
            connection.close()  # which moves the log into the file
        path.parent.mkdir(exist_ok=True)
        for part in Path(scratch).iterdir():
            shutil.copy(part, path.parent)
