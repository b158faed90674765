"""A run that cannot open says why in one line, sends nothing and leaves nothing."""

import pytest

from tests.support.servers import free_port


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"POLITE_DIR": "a-file"}, "POLITE_DIR"),
        ({"POLITE_DIR": "a-file/below"}, "POLITE_DIR"),
        ({"POLITE_DIR": "a-file/%(time)s"}, "POLITE_DIR"),
        ({"POLITE_DIR": "x" * 300}, "POLITE_DIR"),
        ({"POLITE_DATABASE": "postgresql://me:hidden-word@127.0.0.1:{port}/db"}, "POLITE_DATABASE"),
        ({"POLITE_DATABASE": "postgresql://me:hidden-word@127.0.0.1:{port}/db?no=1"}, "POLITE_DATABASE"),
        ({"POLITE_DATABASE": "mysql://me:hidden-word@127.0.0.1/db"}, "POLITE_DATABASE"),
        ({"POLITE_LOG_FILE": "a-file/log.csv"}, "POLITE_LOG_FILE"),
        ({"FILES_STORE": "a-file", "files": "pdf"}, "FILES_STORE"),
        ({"ITEM_PIPELINES": '{"politespiders.pipelines.files.FilesPipeline": 1}', "POLITE_EXPECT": "?"}, "EXPECT"),
    ],
)
def test_a_bad_place_is_refused(job, site, options, words):
    (job.home / "a-file").write_text("mine")
    options = {name: value.replace("{port}", str(free_port())) for name, value in options.items()}
    message = job.refused("crawl", "site", seeds=site.url(), **{"POLITE_DIR": None} | options)
    assert words in message
    assert "hidden-word" not in message
    assert not site.visits
    assert {path.name for path in job.home.iterdir()} - {"state"} == {"a-file"}


def test_a_wrong_database_password_is_refused(job, site, cluster):
    url = f"postgresql://tests:hidden-word@127.0.0.1:{cluster.port}/postgres"
    message = job.refused("crawl", "site", seeds=site.url(), POLITE_DATABASE=url)
    assert "authentication failed" in message
    assert "hidden-word" not in message


@pytest.mark.parametrize("damage", [lambda data: b"not a database" * 100, lambda data: data[: len(data) // 3]])
def test_a_damaged_collection_is_refused_and_left_as_it_is(job, site, damage):
    job.crawl(seeds=site.fan(2).url(), depth=1)
    path = job.folder / "collection.db"
    path.write_bytes(damaged := damage(path.read_bytes()))
    site.visits.clear()
    message = job.refused("crawl", "site", depth=2)
    assert "collection.db" in message
    assert "damaged" in message
    assert not site.visits
    assert path.read_bytes() == damaged
    assert len(job.lines()) == 1


def test_a_refusal_keeps_a_folder_that_was_there(job, site):
    job.folder.mkdir()
    job.refused("crawl", "site", seeds=site.url(), POLITE_DATABASE="sqlite://")
    assert job.folder.is_dir()


@pytest.mark.parametrize("home", ["/dev/null", "/dev/null/missing"])
def test_an_unusable_home_folder_does_not_stop_a_crawl(job, site, home):
    job.environment = {name: value for name, value in job.environment.items() if not name.startswith("XDG_")}
    job.environment |= {"HOME": home, "TMPDIR": str(job.home)}
    said = job.crawl(seeds=site.fan(2).url(), POLITE_STATE_DIR=None, POLITE_PACE_BY="domain")
    assert "Cannot use POLITE_STATE_DIR" in said
    assert len(job.lines()) == 3
