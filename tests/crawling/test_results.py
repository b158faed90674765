"""Results hold what the site gave, and nothing that the user keeps secret."""

import gzip
import json
import shutil
import zlib
from urllib.parse import parse_qs, urlsplit

import brotli
import pytest

from tests.support.web import Answer, document, page


def as_json(value):
    return document(json.dumps(value), "application/json")


def test_a_search_word_is_masked_as_a_parameter_and_nowhere_else(job, site):
    site["/search?key=climate"] = page("/climate-policy", "/view?key=1234567", text="Our climate policy")
    site.otherwise = page(text="Our climate policy")
    job.crawl(seeds=site.url("/search?key=climate"))
    paths = ["/search?key=***", "/climate-policy", "/view?key=1234567"]
    assert [line["url"] for line in job.lines()] == list(map(site.url, paths))
    assert all(line["text"].startswith("Our climate policy") for line in job.lines())
    assert job.sent[2]["url"] == site.url("/climate-policy")


@pytest.mark.parametrize("name", ["api_key", "key"])
@pytest.mark.parametrize("on_postgres", [False, True])
def test_a_seeds_key_stays_masked_in_a_long_list_and_in_later_runs(request, job, site, name, on_postgres):
    def answer(visit):
        return page("#top", f"/deeper?{name}=opensesame", text=f"You asked for {site.url(visit.path)}.")

    site.otherwise = answer
    job.settings |= {"POLITE_DATABASE": request.getfixturevalue("database") if on_postgres else None}
    seeds = " ".join(site.url(f"/{number}?{name}=opensesame") for number in range(120))
    said = job.crawl(seeds=seeds, depth=1, DOWNLOAD_DELAY=0)
    said += job.succeed("crawl", "site", "-o", "items.jsonl", depth=2).stderr
    assert site.paths[-1] == f"/deeper?{name}=opensesame"
    assert len(job.lines()) == 121
    shared = [job.folder / "pages.jsonl", job.folder / "requests.csv", job.folder / "report.html"]
    assert "opensesame" not in said + "".join(path.read_text() for path in [*shared, job.home / "items.jsonl"])


def test_a_password_is_masked_where_its_site_repeats_it(job, new_site):
    site, other = new_site(), new_site()
    site["/"] = lambda visit: page(text=f"sunshine {visit.headers['authorization']}")
    other["/"] = page(text="sunshine")
    job.crawl(seeds=f"{site.url().replace('//', '//me:sunshine@')} {other.url()}")
    assert {line["url"]: line["text"] for line in job.lines()} == {
        site.url(): "*** Basic ***",
        other.url(): "sunshine",
    }


@pytest.mark.parametrize("query", ["sort_key=published", "key=202601", "token=bitcoin"])
def test_records_survive_a_parameter_that_looks_like_a_key(job, site, query):
    record = {"published": 202601, "note": "unpublished 202601 bitcoin", "pdf": "https://a.example/?token=signed"}
    site.otherwise = as_json([record])
    job.crawl("api", url=site.url(f"/?{query}"))
    assert job.lines("records.jsonl") == [record]


def test_a_look_alike_tells_harvests_apart_and_may_be_their_cursor(job, site):
    def answer(visit):
        query = {name: values[0] for name, values in parse_qs(urlsplit(visit.path).query).items()}
        following = f"/?key={query['key']}&start_key=second" if query["start_key"] == "first" else None
        return as_json({"data": [query], "next": following})

    site.otherwise = answer
    for word in ("climate", "health", "climate"):
        job.crawl("api", url=site.url(f"/?key={word}&start_key=first"), records="data", next="next")
    found = [tuple(record[name] for name in ("key", "start_key")) for record in job.lines("records.jsonl")]
    assert found == [("climate", "first"), ("climate", "second"), ("health", "first"), ("health", "second")]


@pytest.mark.parametrize(
    ("header", "pack"),
    [
        ("identity, gzip", gzip.compress),
        ("GZIP,identity", gzip.compress),
        ("gzip, gzip", lambda body: gzip.compress(gzip.compress(body))),
        ("deflate\r\nContent-Encoding: br", lambda body: brotli.compress(zlib.compress(body))),
    ],
)
def test_a_list_of_encodings_is_undone_within_the_page_limit(job, site, header, pack):
    site["/small"] = Answer(pack(b"<p>Hello"), headers={"Content-Encoding": header})
    site["/large"] = Answer(pack(b"<p>" + b"a" * 3_000_000), headers={"Content-Encoding": header})
    job.crawl(seeds=f"{site.url('/small')} {site.url('/large')}", POLITE_MAX_PAGE_SIZE=1_000_000)
    assert [line["text"] for line in job.lines()] == ["Hello"]
    assert job.reason(site.url("/large")) == "too_large"
    assert int(job.log[-1]["bytes"]) < 1_500_000


def test_the_copies_follow_a_restored_database_and_the_old_ones_are_kept(job, site):
    database, backup = job.folder / "collection.db", job.home / "backup.db"
    job.crawl(seeds=site.fan(12).url(), POLITE_MAX_REQUESTS=4)
    shutil.copy(database, backup)
    job.crawl(POLITE_MAX_REQUESTS=5)
    shutil.copy(backup, database)
    for number in range(1, 13):
        site[f"/{number}"] = page(title="Again")
    assert "rows that the database lacks" in job.crawl()
    assert [line["title"] for line in job.lines()] == ["A page"] * 3 + ["Again"] * 10
    assert len(job.sent) == 14
    (old_pages,), (old_log,) = (job.folder.glob(f"replaced/{name}-*") for name in ("pages", "requests"))
    assert (old_pages.read_text().count("\n"), old_log.read_text().count(",network,")) == (8, 9)


def test_a_sites_escape_codes_reach_no_terminal(job, site):
    site.fan(0)["/"] = page(text="price \x1b[2J\x9b2J")
    (job.home / "mine.py").write_text(
        "import logging\n"
        "def parse(response):\n"
        "    try:\n"
        "        raise ValueError(response.css('p::text').get())\n"
        "    except ValueError as error:\n"
        "        logging.exception('Cannot read %s', error)\n"
        "        raise\n"
    )
    done = job.run("crawl", "site", seeds=site.url(), parser="mine.py:parse")
    assert done.stderr.count("price \\x1b[2J") == 3
    assert not {"\x1b", "\x9b"} & set(done.stderr + done.stdout)
