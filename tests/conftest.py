from contextlib import ExitStack, closing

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
