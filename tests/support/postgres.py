"""A throwaway PostgreSQL cluster."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import pytest

PASSWORD = "s3cret-of-the-database"


def programs():
    on_path = shutil.which("pg_ctl")
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")) or ([Path(on_path)] if on_path else [])
    return found[-1].parent if found else None


class Cluster:
    def __init__(self):
        self._user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        self._home = Path(tempfile.mkdtemp(prefix="politespiders-postgres-"))
        self._numbers = count()
        (self._home / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._home, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run("initdb", "--no-sync", "--encoding=UTF8", "--username=tests", "--auth=md5", "--pwfile=password")
        self.start()

    def _run(self, program, *words):
        argv = [programs() / program, "--pgdata", self._home / "data", *words]
        subprocess.run(argv, user=self._user, cwd=self._home, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options=-h 127.0.0.1 -p {self.port} -k {self._home}")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", f"--mode={mode}")

    def url(self, database="postgres"):
        return f"postgresql://tests:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        import psycopg

        name = f"test{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def close(self):
        self.stop("immediate")
        shutil.rmtree(self._home)


@pytest.fixture(scope="session")
def cluster():
    if not programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed (Debian: postgresql)")
    cluster = Cluster()
    yield cluster
    cluster.close()


@pytest.fixture
def database(cluster):
    """The URL of an empty database."""
    return cluster.new_database()
