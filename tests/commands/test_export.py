"""`scrapy export -O FILE`."""

import json

import duckdb
import pandas
import pytest

from tests.support.samples import pdf
from tests.support.web import Answer, document, moved, page

PARSER = "def parse(response):\n    return [{'word': word} for word in response.css('p::text').get('').split()]"


def exported(job, name="out.jsonl"):
    job.succeed("export", "-O", name)
    return job.lines(f"../{name}")


def test_each_page_once_in_its_latest_version_and_an_outage_is_no_deletion(either, site):
    job = either
    later = {
        "/same": [],
        "/edited": [page(text="second"), page(text="third")],
        "/back": [page(text="second"), page(text="first")],
        "/deleted": [Answer(status=404), Answer(status=503)],
        "/returned": [Answer(status=410), page(text="first")],
        "/moved": [moved("/same", 301)],
        "/down": [Answer(status=503)],
        "/locked": [Answer(status=403)],
        "/maintenance": [moved("/", 302)],
    }
    site["/"] = page(*later)
    for path, answers in later.items():
        site[path] = [page(text="first"), *answers]
    job.crawl(seeds=site.url(), RETRY_TIMES=0)
    for age in ("0", "0.1s"):  # the same age would only finish the last refresh
        job.crawl(refresh=age, retry="all", RETRY_TIMES=0)
    before = (job.folder / "pages.jsonl").read_bytes()

    assert sorted((line["url"], line["text"], line["run"]) for line in exported(job)[1:]) == [
        (site.url("/back"), "first", 3),
        (site.url("/down"), "first", 1),
        (site.url("/edited"), "third", 3),
        (site.url("/locked"), "first", 1),
        (site.url("/maintenance"), "first", 1),
        (site.url("/returned"), "first", 1),
        (site.url("/same"), "first", 1),
    ]
    assert (job.folder / "pages.jsonl").read_bytes() == before


def test_all_the_lines_of_a_pages_latest_version_and_only_those(job, site):
    (job.home / "mine.py").write_text(PARSER)
    site["/"] = page("/fewer", "/none", text="a b")
    site["/fewer"] = [page(text="c d e"), page(text="f")]
    site["/none"] = [page(text="g"), page()]
    job.crawl(seeds=site.url(), parser="mine.py:parse")
    job.crawl(refresh=0)
    assert [line["word"] for line in exported(job)] == ["a", "b", "f"]


def test_pandas_and_duckdb_load_a_mixed_collection(either, site):
    job = either
    site["/"] = page("/twice", "/plain", head='<meta name="tag" content="one">', text="Bees")
    site["/twice"] = page(head='<meta name="tag" content="a"><meta name="tag" content="b">')
    site["/plain"] = document("Plain", "text/plain")
    records = [
        {"id": 1, "title": ["Listed"], "status": "ok", "URL": "x", "authors": [{"name": "A"}], "year": 2020},
        {"id": "two", "title": None, "authors": [], "year": None, "index": {"word": [1]}},
    ]
    site["/api"] = document(json.dumps({"items": records}), "application/json")
    job.crawl(seeds=site.url())
    job.crawl("api", url=site.url("/api"), records="items")
    assert job.ask("export", "-O", "new/out.parquet")["rows"] == 5
    path = job.home / "new/out.parquet"

    frame = pandas.read_parquet(path)
    assert list(frame["result_kind"]) == ["page"] * 3 + ["record"] * 2
    assert list(frame["links"][0]) == [site.url("/twice"), site.url("/plain")]
    types = {name: kind for name, kind, *_ in duckdb.sql(f"DESCRIBE '{path}'").fetchall()}
    assert [types[name] for name in ("status", "seed_id", "signals", "meta", "year")] == [
        "BIGINT",
        "VARCHAR",
        "VARCHAR[]",
        "VARCHAR",
        "BIGINT",
    ]
    assert duckdb.sql(f"SELECT meta->>'tag' FROM '{path}' LIMIT 3").fetchall() == [("one",), ('["a","b"]',), (None,)]
    query = f"""SELECT id, "title (record)", "URL (record)", authors->>'$[0].name' FROM '{path}' OFFSET 3"""
    assert duckdb.sql(query).fetchall() == [("1", ["Listed"], "x", "A"), ("two", None, None, None)]

    job.succeed("export", "-O", "out.csv")
    assert list(pandas.read_csv(job.home / "out.csv")["status"][:3]) == [200] * 3
    job.succeed("export", "-O", "out.jsonl")
    pandas.read_json(job.home / "out.jsonl", lines=True)[:3].to_parquet(job.home / "again.parquet")


def test_records_alone_keep_their_names_and_files_alone_their_table(new_job, site):
    site["/api"] = document('{"items": [{"id": 1, "url": {"nested": true}}]}', "application/json")
    site["/a.pdf"] = document(pdf())
    records, files = new_job("records"), new_job("files")
    records.crawl("api", url=site.url("/api"), records="items")
    assert exported(records) == records.lines("records.jsonl")
    files.crawl("files", urls=site.url("/a.pdf"))
    assert [(row["state"], row["bytes"]) for row in exported(files)] == [("held", len(pdf()))]


def test_an_empty_collection_gives_an_empty_table(job, site):
    job.crawl(seeds=site.url())
    job.succeed("export", "-O", "out.parquet")
    assert list(pandas.read_parquet(job.home / "out.parquet")["url"]) == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-O", "out.xlsx"], ".jsonl, .csv or .parquet"),
        (["-O", "collection/pages.jsonl"], "own files"),
        (["-o", "out.jsonl"], "export [-O FILE]"),
        (["out.jsonl"], "export [-O FILE]"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(job, site, words, message):
    job.crawl(seeds=site.fan(0).url())
    before = job.lines()
    assert message in job.refused("export", *words)
    assert job.lines() == before


def test_parquet_names_its_extra(job):
    (job.home / "pyarrow.py").write_text("raise ImportError")
    assert "politespiders[parquet]" in job.refused("export", "-O", "out.parquet")
