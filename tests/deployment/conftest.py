import shutil
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.servers import OFFLINE, S3, Ftp, Gcs

ROOT = Path(__file__).parents[2]


@pytest.fixture
def job(job):
    job.environment = dict(OFFLINE)
    return job


@pytest.fixture
def ftp(tmp_path):
    with closing(Ftp(tmp_path / "ftp")) as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with closing(S3()) as server:
        yield server


@pytest.fixture(scope="session")
def gcs(tmp_path_factory):
    with closing(Gcs(tmp_path_factory.mktemp("gcs"))) as server:
        yield server


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of what a build reads, since builds write beside the source."""
    copy = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "politespiders", copy / "politespiders", ignore=shutil.ignore_patterns("__pycache__"))
    for path in ROOT.iterdir():
        if path.is_file() and path.name != ".git":
            shutil.copy(path, copy)
    return copy
