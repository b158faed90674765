"""`scrapy crawl oai`, against the stand-in of tests/support/services.py."""

import pytest

from tests.spiders.test_api import KEY, leaks, serve
from tests.support import samples
from tests.support.services import OaiRepository
from tests.support.web import document


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request):
    return request.getfixturevalue("database") if request.param == "postgresql" else None


def numbers(job):
    return [int(line["identifier"].rpartition(":")[2]) for line in job.lines("records.jsonl")]


def test_a_set_is_harvested_with_a_key_and_feeds_files(job, site, new_site):
    papers = new_site()
    papers.otherwise = document(samples.pdf())
    url = serve(site, OaiRepository(20, deleted=[4], key=KEY, link=lambda n: papers.url(f"/{n}.pdf")))
    dates = {"from": "2024-01-03", "until": "2024-01-11"}
    said = job.crawl("oai", url=f"{url}?api_key={KEY}", set="even", **dates, LOG_LEVEL="DEBUG")
    assert numbers(job) == [2, 4, 6, 8, 10]
    assert not leaks(job, said)
    column = "metadata.identifier[?starts_with(@, 'http')] | [0]"
    job.crawl("files", urls=job.folder / "records.jsonl", url_column=column)
    assert [row["path"] for row in job.table("files.csv")] == [f"files/{n}.pdf" * (n != 4) for n in numbers(job)]


def test_a_harvest_survives_a_cap_and_an_expired_token_and_names_a_shortfall(job, site, store):
    job.settings["POLITE_DATABASE"] = store
    repository = OaiRepository(10, announce=12)
    url = serve(site, repository)
    job.crawl("oai", url=url, POLITE_MAX_REQUESTS=3)
    repository.expire()
    assert "fewer than the 12" in job.crawl("oai", url=url)
    assert numbers(job) == list(range(10))


def test_no_match_is_an_empty_list_and_other_errors_are_shown(job, site):
    url = serve(site, OaiRepository(3))
    said = job.crawl("oai", url=url, set="none")
    assert "0 failed" in said
    assert "0 records" in said
    assert "cannotDisseminateFormat" in job.crawl("oai", url=url, prefix="marc")
    assert "is not a date" in job.refused("crawl", "oai", url=url, until="31/01/2024")
