"""`scrapy crawl api`, against the stand-ins of tests/support/services.py and small APIs of other shapes."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support import archive, samples
from tests.support.job import until
from tests.support.services import Crossref, OpenAlex
from tests.support.web import Answer, document, moved

KEY = "k3y-0f-the/lab"
PRESETS = {"openalex": OpenAlex, "crossref": Crossref}


def serve(site, service, before=lambda number: None):
    """`before` is told each request's number. An Answer that it gives is sent, and the service's own is lost."""

    def answer(visit):
        instead = before(len(service.requests) + 1)
        status, headers, body = service(visit.path, visit.headers)
        return instead or Answer(body, status, headers)

    site.otherwise = answer
    return site.url("/works")


def as_json(body, status=200, **headers):
    return Answer(json.dumps(body), status, {"Content-Type": "application/json", **headers})


def query(visit):
    return dict(parse_qsl(urlsplit(visit.path).query))


def numbers(job):
    """Of the records, in their order."""
    return [
        int(line["n"] if "n" in line else str(line["title"]).strip("Work []'")) for line in job.lines("records.jsonl")
    ]


def leaks(job, said):
    """Where the key shows, in any spelling."""
    texts = {path.name: path.read_bytes() for path in job.home.rglob("*") if path.is_file()} | {"log": said.encode()}
    texts["archive"] = archive.everything(job)
    return [name for name, text in texts.items() if b"k3y-0f-the" in text]


@pytest.mark.parametrize("source", PRESETS)
def test_a_preset_reads_the_list_once_and_replays_without_showing_its_key(new_job, site, source):
    url = serve(site, PRESETS[source](7, key=KEY))
    for name, cache in (("live", "use"), ("live", "use"), ("replay", "only")):
        job = new_job(name)
        job.environment[f"{source.upper()}_API_KEY"] = KEY
        done = job.succeed(
            *("crawl", "api", "-o", f"{name}.jsonl"), url=url, source=source, POLITE_CACHE=cache, LOG_LEVEL="DEBUG"
        )
        assert numbers(job) == list(range(7))
        assert [json.loads(line) for line in (job.home / f"{name}.jsonl").read_text().splitlines()] == job.lines(
            "records.jsonl"
        )
        assert not leaks(job, done.stderr)
    assert len(site.paths) == 4


@pytest.mark.parametrize(
    ("arguments", "sent"),
    [
        ({"url": f"/items?api_key={KEY}"}, lambda visit: query(visit).get("api_key")),
        ({"url": f"/items?k={KEY}", "key_param": "k"}, lambda visit: query(visit).get("k")),
        ({"url": "/items", "key_param": "k"}, lambda visit: query(visit).get("k")),
        ({"url": "/items", "key_header": "X-Key"}, lambda visit: visit.headers.get("x-key")),
    ],
)
def test_a_key_stays_with_its_origin_even_if_the_service_repeats_it(job, site, new_site, arguments, sent):
    other = new_site(host=site.host)

    def answer(visit):
        path, _, asked = visit.path.partition("?")
        if path == "/items":
            return as_json({"data": [{"n": 0, "asked": asked}], "next": f"/2?{asked}"})
        if path == "/2":
            return moved(other.url(f"/2?{asked}"))
        return as_json({"data": [{"n": 2}], "next": other.url(f"/4?{asked}")})

    site.otherwise = answer
    other["/2"], other["/4"] = as_json({"data": [{"n": 1}], "next": site.url("/3")}), as_json({"data": [{"n": 3}]})
    job.environment["POLITE_API_KEY"] = KEY
    arguments = arguments | {"url": site.url(arguments["url"])}
    said = job.crawl("api", **arguments, records="data", next="next", LOG_LEVEL="DEBUG", POLITE_CACHE="use")
    assert numbers(job) == [0, 1, 2, 3]
    assert [sent(visit) for visit in site.visits] == [None, KEY, KEY, KEY]
    assert "k3y" not in repr(other.visits)
    assert not leaks(job, said)


@pytest.mark.parametrize("paging", [{"next": "cursor", "cursor_param": "pageToken"}, {"next": "link"}, {}])
def test_a_cursor_may_be_named_like_a_secret(job, site, paging):
    def answer(visit):
        n = int(query(visit)["pageToken"].removeprefix("cursor-"))
        link = f"?pageToken=cursor-{n + 1}"
        more = {"cursor": f"cursor-{n + 1}", "link": link} if n < 2 else {}
        return as_json({"data": [{"n": n}], **more}, Link=f'<{link}>; rel="next"' if more else None)

    site.otherwise = answer
    for cap in (3, None):
        job.crawl("api", url=site.url("/items?pageToken=cursor-0"), records="data", **paging, POLITE_MAX_REQUESTS=cap)
    assert (numbers(job), len(site.paths)) == ([0, 1, 2], 3)


@pytest.mark.parametrize(("source", "options"), [("openalex", {}), ("crossref", {}), ("crossref", {"moving": True})])
def test_a_killed_harvest_resumes_without_gaps_or_duplicates(job, site, source, options):
    service = PRESETS[source](10, **options)
    url = serve(site, service, lambda number: Answer(wait=60) if number == 3 else None)
    process = job.start("crawl", "api", url=url, source=source)
    until(lambda: len(service.requests) == 3)
    process.kill()
    process.wait()
    assert "fewer" not in job.crawl("api", url=url, source=source)
    assert sorted(numbers(job)) == list(range(10))


def test_a_lost_answer_of_a_moving_cursor_is_made_up_for(job, site):
    url = serve(site, Crossref(10, moving=True), lambda number: Answer("", 502) if number == 2 else None)
    job.crawl("api", url=url + "?query=two words", source="crossref")
    assert sorted(numbers(job)) == list(range(10))


@pytest.mark.parametrize("source", PRESETS)
def test_after_an_expired_cursor_the_list_is_read_again(job, site, source):
    service = PRESETS[source](30)
    url = serve(site, service)
    assert "The whole list has 30" in job.crawl("api", url=url, source=source, POLITE_MAX_REQUESTS=9)
    service.expire()
    assert "0 failed" in job.crawl("api", url=url, source=source)
    assert numbers(job) == list(range(30))


def test_a_cursor_that_always_expires_ends_the_run_and_the_next_tries_again(job, site):
    service = OpenAlex(5)
    url = serve(site, service, lambda number: service.expire())
    assert "kept expiring" in job.crawl("api", url=url, source="openalex")
    assert len(site.paths) == 8
    job.crawl("api", url=serve(site, service), source="openalex")
    assert numbers(job) == list(range(5))


def test_max_records_can_be_raised_and_a_shortfall_is_named(job, site):
    url = serve(site, OpenAlex(8, announce=11))
    for most, held, requests in ((4, 4, 2), (4, 4, 2), (2, 4, 2), (6, 6, 4), (None, 8, 8)):
        said = job.crawl("api", url=url, source="openalex", max_records=most)
        assert (numbers(job), len(site.paths)) == (list(range(held)), requests)
        assert ("fewer than the 11" in said) == (most is None)


def test_a_part_of_a_crossref_search_is_its_best_matches_and_the_whole_is_read_unranked(job, site):
    options = {"url": serve(site, Crossref(10)) + "?query.title=bees", "source": "crossref"}
    job.crawl("api", **options, max_records=4, POLITE_MAX_REQUESTS=2)
    assert "best matches" not in job.crawl("api", **options, max_records=4)
    assert (numbers(job), len(site.paths)) == ([9, 8, 7, 6], 2)
    job.crawl("api", **options, max_records=5)
    assert "10 records" in job.crawl("api", **options)
    assert numbers(job) == [9, 8, 7, 6, 5, 0, 1, 2, 3, 4]


def test_a_search_that_began_unranked_goes_on_from_its_cursor_and_says_so(job, site):
    options = {"url": serve(site, Crossref(10)) + "?query=bees", "source": "crossref"}
    job.crawl("api", **options, POLITE_MAX_REQUESTS=2)
    assert "not the best matches" in job.crawl("api", **options, max_records=5)
    assert (numbers(job), len(site.paths)) == ([0, 1, 2, 3, 4], 2)


def test_errors_inside_a_200_are_retried_or_shown_and_never_cached(job, site):
    site["/1"] = [as_json({"error": "rate limit exceeded"}), as_json({"data": [{"n": 0}], "next": "/2"})]
    site["/2"] = [as_json({"error": "no such filter"}), as_json({"data": [{"n": 1}]})]
    options = {"url": site.url("/1"), "records": "data", "next": "next", "POLITE_CACHE": "use"}
    said = job.crawl("api", **options)
    assert "no such filter" in said
    assert "-a retry=invalid_content" in said
    job.crawl("api", **options, retry="invalid_content")
    assert (numbers(job), site.paths) == ([0, 1], ["/1", "/1", "/2", "/2"])


def test_mistyped_paths_can_be_corrected_in_the_same_folder(job, site):
    site["/1"], site["/2"] = as_json({"data": [{"n": 0}], "next": "/2"}), as_json({"data": [{"n": 1}]})
    assert "the answer has: data, next" in job.crawl("api", url=site.url("/1"), records="date", next="nxt")
    assert "0 failed" in job.crawl("api", url=site.url("/1"), records="data", next="nxt")
    job.crawl("api", url=site.url("/1"), records="data", next="next")
    assert numbers(job) == [0, 1]


def test_a_stated_rate_is_kept_to(job, site):
    job.crawl("api", url=serve(site, Crossref(4, rate=4)), source="crossref")
    assert min(site.gaps[1:]) >= 0.25


def test_a_spent_allowance_leaves_the_rest_for_later(job, site):
    said = job.crawl("api", url=serve(site, OpenAlex(9, credits=2)), source="openalex")
    assert "come back after" in said
    assert (numbers(job), len(site.paths)) == (list(range(6)), 2)


def test_prepaid_credit_is_used_up_after_the_days(job, site):
    said = job.crawl("api", url=serve(site, OpenAlex(30, credits=1, prepaid=2)), source="openalex")
    assert "come back after" in said
    assert (numbers(job), len(site.paths)) == (list(range(9)), 3)


@pytest.mark.parametrize("credits", [0, 1], ids=["refused", "used up"])
def test_a_pause_earned_without_a_key_binds_only_runs_without_one(new_job, site, credits):
    job, other = new_job("first"), new_job("other")
    service = OpenAlex(5, credits=credits)
    options = {"url": serve(site, service), "source": "openalex"}
    assert "come back after" in job.crawl("api", **options)
    service.credits = 100
    job.environment["OPENALEX_API_KEY"] = KEY
    job.crawl("api", **options)
    assert numbers(job) == list(range(5))
    visits = len(site.visits)
    assert "come back after" in other.crawl("api", **options)
    assert "come back after" in other.crawl("site", seeds=site.url())
    assert len(site.visits) == visits


@pytest.mark.parametrize(
    ("key", "status", "remaining"), [(KEY, 429, "0"), ("", 429, "50"), ("", 503, "0")], ids=["own", "rate", "outage"]
)
def test_any_other_pause_binds_a_run_with_a_key(job, site, key, status, remaining):
    site.otherwise = as_json({}, status, **{"Retry-After": "9000", "X-RateLimit-Remaining": remaining})
    for job.environment["OPENALEX_API_KEY"] in (key, KEY):
        assert "come back after" in job.crawl("api", url=site.url("/works"), source="openalex")
    assert len(site.paths) == 1


@pytest.mark.parametrize("status", [403, 429])
def test_a_filter_that_needs_a_paid_plan_is_asked_for_once(job, site, status):
    site.otherwise = as_json({"error": "Plan upgrade required", "message": "See rate-limits."}, status)
    for _ in range(2):
        said = job.crawl("api", url=site.url("/works"), source="openalex")
        assert "Plan upgrade required" in said
        assert "set OPENALEX_API_KEY" in said
    assert len(site.paths) == 1


@pytest.mark.parametrize(
    ("records", "held"),
    [(lambda n: [{"n": n % 3}], 3), (lambda n: [{"n": min(n, 1)}], 2), (lambda n: [] if n else [{"n": 0}], 1)],
    ids=["circle", "last page for ever", "empty for ever"],
)
def test_an_endless_list_ends(job, site, records, held):
    site.otherwise = lambda visit: as_json(records(n := int(visit.path[1:])), Link=f"</{n + 1}>; rel=next")
    assert "kept repeating itself" in job.crawl("api", url=site.url("/0"), DOWNLOAD_DELAY=0)
    assert numbers(job) == list(range(held))


def test_harvests_in_one_folder_leave_each_other_alone(job, new_site):
    first, second = new_site(), new_site()
    options = {"url": serve(first, OpenAlex(5)), "source": "openalex"}
    job.crawl("api", **options, POLITE_MAX_REQUESTS=2)
    assert "unfinished harvest of another list" in job.crawl("api", url=serve(second, Crossref(2)), source="crossref")
    assert len(first.paths) == 1
    assert "5 records" in job.crawl("api", **options)
    assert numbers(job) == [0, 1, 2, 0, 1, 3, 4]


def test_records_feed_files_in_the_same_folder(job, site, new_site):
    papers = new_site()
    papers.otherwise = document(samples.pdf())
    url = serve(site, OpenAlex(3, link=lambda n: papers.url(f"/{n}") if n else None))
    job.crawl("api", url=url, source="openalex")
    job.crawl("files", urls=job.folder / "records.jsonl", url_column="best_oa_location.pdf_url", expect="pdf")
    rows = [(row["title"], row["failure_reason"] or row["state"]) for row in job.table("files.csv")]
    assert rows == [("Work 0", "invalid_url"), ("Work 1", "held"), ("Work 2", "held")]
    assert numbers(job) == [0, 1, 2]


@pytest.mark.parametrize(("key", "words"), [("", "POLITE_API_KEY"), ("two\nlines", "line break")])
def test_a_missing_or_broken_key_gets_one_message(job, site, key, words):
    job.environment["POLITE_API_KEY"] = key
    assert words in job.refused("crawl", "api", url=site.url(), key_header="X-Key")
    assert not site.visits
