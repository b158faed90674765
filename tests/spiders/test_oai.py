"""`scrapy crawl oai`, against the stand-in of tests/support/services.py."""

import pytest

from politespiders.middlewares.retry import MOST_WAITS
from tests.spiders.test_api import KEY, leaks, serve
from tests.support import samples
from tests.support.services import OaiRepository, oai_page
from tests.support.web import Answer, document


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


def busy(seconds):
    return Answer("", 503, {"Retry-After": seconds})


def test_flow_control_is_waited_out_on_each_page_and_leaves_the_retries(job, site):
    instead = dict.fromkeys((1, 2, 3, 4, 8, 9, 10), busy("0.2")) | {5: Answer("", 502), 6: Answer("", 502)}
    assert "0 failed" in job.crawl("oai", url=serve(site, OaiRepository(5), instead.get))
    assert numbers(job) == list(range(5))
    assert min(site.gaps[number] for number in (1, 2, 3, 4, 8, 9, 10)) >= 0.2
    assert "identity" in site.visits[-1].headers["accept-encoding"]


@pytest.mark.parametrize(
    ("seconds", "retries", "requests"), [("0", 2, MOST_WAITS + 3), ("0", 0, 1), (None, 2, 3), ("9000", 2, 1)]
)
def test_flow_control_has_an_end(job, site, seconds, retries, requests):
    site.otherwise = busy(seconds)
    assert "run the same command" in job.crawl("oai", url=site.url("/oai"), RETRY_TIMES=retries)
    assert len(site.paths) == requests
    assert min(site.gaps[1:], default=1) >= job.settings["POLITE_BACKOFF"]


def test_a_sloppy_repository_is_harvested_whole(job, site):
    repository = OaiRepository(5)
    titles = {b"Work 0": b"Arts & Crafts", b"Work 1": b"&#55349;&#56382;", b"Work 4": b"Ch\xe2\x80ng"}

    def answer(visit):
        status, headers, body = repository(visit.path, visit.headers)
        for title, written in titles.items():
            body = body.replace(title, written)
        return Answer(b"<b>Warning</b>: x<br />" + body + b"<br /><b>Notice</b>: y", status, headers)

    site.otherwise = answer
    job.crawl("oai", url=site.url("/oai"))
    held = [line["metadata"]["title"][0] for line in job.lines("records.jsonl")]
    assert held == ["Arts & Crafts", "\U0001d43e", "Work 2", "Work 3", "Ch\ufffdng"]


def test_a_token_that_keeps_failing_is_given_up_on_retry(job, site):
    refusal = Answer(oai_page('<error code="badArgument">Unknown session</error>'))
    url = serve(site, OaiRepository(5), {2: refusal, 3: refusal}.get)
    assert "Unknown session" in job.crawl("oai", url=url)
    assert "0 failed" in job.crawl("oai", url=url, retry="invalid_content")
    assert (numbers(job), len(site.paths)) == (list(range(5)), 5)


def test_the_advice_on_a_forbidding_robots_txt_works(job, new_site):
    site = new_site("User-agent: *\nDisallow: /cgi/")
    serve(site, OaiRepository(2))
    url = site.url("/cgi/oai2")
    advice = job.crawl("oai", url=url).partition("With their leave, add ")[2].splitlines()[0]
    assert not site.paths
    job.succeed("crawl", "oai", *advice.split(), url=url)
    assert numbers(job) == [0, 1]
