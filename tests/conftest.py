import shutil
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.job import Job
from tests.support.web import Site, has_many_addresses

pytest_plugins = ["tests.support.postgres"]


@pytest.fixture
def new_site():
    if not has_many_addresses():
        pytest.skip("needs all of 127.0.0.0/8 on loopback, as Linux has it")
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(closing(Site(*args, **options)))


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def new_job(tmp_path):
    with ExitStack() as stack:
        yield lambda name="collection": stack.enter_context(closing(Job(tmp_path, name)))


@pytest.fixture
def job(new_job):
    return new_job()


@pytest.fixture(params=["sqlite", "postgres"])
def either(request, job):
    """A job on each database."""
    if request.param == "postgres":
        job.settings |= {"POLITE_DATABASE": request.getfixturevalue("database"), "POLITE_COLLECTION": "either"}
    return job


@pytest.fixture
def theirs(job):
    """Another project, with the one line added."""
    shutil.copy(Path(__file__).parent / "support/their_spiders.py", job.home / "their_spiders.py")
    (job.home / "their_settings.py").write_text(
        'SPIDER_MODULES = ["their_spiders"]\nLOG_LEVEL = "WARNING"\nFEEDS = {"items.jsonl": {"format": "jsonl"}}\n'
        'FEED_MODE = "append"\nADDONS = {"politespiders.Addon": 0}\n'
    )
    (job.home / "scrapy.cfg").write_text("[settings]\ndefault = their_settings\n")
    job.program = [sys.executable, "-m", "scrapy"]
    return job
