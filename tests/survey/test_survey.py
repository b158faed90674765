import csv
import gzip
import json
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.policy.errors import InputError
from politespiders.survey import describe, inputs, is_survey_file, run_survey
from politespiders.survey.rows import Finding
from politespiders.survey.summary import Tally
from tests.support.warc_records import record


def delay(value):
    return f"User-agent: *\nCrawl-delay: {value}".encode()


def live(*bodies):
    return [(f"https://s{n}.example/robots.txt", 200, body) for n, body in enumerate(bodies)]


@pytest.fixture
def survey(tmp_path):
    def survey(*paths, warc=None, fetched=(), agent="", workers=1):
        if warc is not None:
            paths = (tmp_path / "input",)
            paths[0].write_bytes(b"".join(warc))
        summary = run_survey(paths, fetched, agent, tmp_path / "out", workers=workers)
        with (tmp_path / "out/survey.csv").open(encoding="utf-8", newline="") as file:
            return json.loads(json.dumps(summary)), {row["site"]: row for row in csv.DictReader(file)}

    return survey


def test_invalid_and_absurd_values_are_counted_apart(survey):
    summary, rows = survey(fetched=live(*map(delay, [0, 1, "10s", 3600, "soon", 999999]), b"User-agent: *"))
    assert (summary["sites"], summary["with_delay"], summary["median_delay"]) == (7, 4, 5.5)
    bins = {one["label"]: one["sites"] for one in summary["crawl_delay"]["histogram"] if one["sites"]}
    assert bins == {"0": 1, "up to 1 s": 1, "5–10 s": 1, "30–60 min": 1}
    assert [row["crawl_delay_state"] for row in rows.values()] == ["valid"] * 4 + ["invalid", "absurd", ""]
    assert "Crawl-delay: 4 (57.1%), median 5.5 s; counted apart: 1 invalid, 1 above a day." in describe(summary)


def test_the_agents_own_lines_are_read(survey):
    body = b"User-agent: labbot\nCrawl-delay: 3\nRequest-rate: 1/2m\nVisit-time: 0400-0845\nUser-agent: *\nDisallow: /"
    _, rows = survey(fetched=live(body), agent="LabBot/1.0")
    found = [rows["s0.example"][name] for name in ("group", "crawl_delay", "request_rate", "visit_time")]
    assert found == ["labbot", "3.0", "120.0", "04:00-08:45"]
    summary, _ = survey(fetched=live(body))
    assert (summary["with_delay"], summary["median_delay"], summary["with_delay_for_any_agent"]) == (0, None, 1)


def test_only_a_success_is_read_for_rules(survey):
    fetched = [(f"http://s{status}.example/robots.txt", status, delay(5)) for status in (301, 404, 429, 503, None)]
    summary, _ = survey(fetched=fetched + live(b"<!DOCTYPE html><p>Hello", b""))
    assert summary["outcomes"] == {"rules": 0, "no_rules": 1, "html": 1, "missing": 1, "redirect": 1, "unreachable": 3}
    assert summary["with_delay"] == 0


def test_a_site_counts_once(survey):
    summary, rows = survey(
        warc=[
            record("https://www.a.example/robots.txt", delay(2), date="2026-02-01T00:00:00Z"),
            record("https://www.a.example/robots.txt", delay(1)),
            record("https://www.a.example/robots.txt", status=503, date="2026-03-01T00:00:00Z"),
            record("http://a.example/robots.txt", status=404, date="2026-03-01T00:00:00Z"),
            record("http://b.example/about-robots", delay(9)),
        ]
    )
    assert (summary["sites"], summary["answers"], rows["a.example"]["crawl_delay"]) == (1, 4, "2.0")


def test_redirects_are_followed_through_the_input(survey):
    _, rows = survey(
        warc=[
            record("http://cdn.example/a/robots.txt?key=secret", delay(7)),
            record("http://a.example/robots.txt", b"", 301, "Location: //cdn.example/a/robots.txt?key=secret\r\n"),
            record("http://loop.example/robots.txt", b"", 302, "Location: /robots.txt\r\n"),
        ]
    )
    assert {site: (row["outcome"], row["crawl_delay"], row["redirected_to"]) for site, row in rows.items()} == {
        "a.example": ("rules", "7.0", "http://cdn.example/a/robots.txt"),
        "loop.example": ("redirect", "", "http://loop.example/robots.txt"),
    }


def test_a_folder_of_files_and_archives_can_hold_the_output(survey, tmp_path):
    (tmp_path / "a.example").mkdir()
    for name in ("a.example/robots.txt", "b.example.txt", "c.example", ".hidden"):
        (tmp_path / name).write_bytes(delay(4))
    (tmp_path / "archive").write_bytes(gzip.compress(record("http://d.example/robots.txt", delay(4))) + b"junk")
    survey(tmp_path)
    summary, rows = survey(tmp_path)
    assert list(rows) == ["a.example", "b.example", "c.example", "d.example"]
    assert (summary["with_delay"], summary["damaged"]) == (4, 1)


@pytest.mark.parametrize(("layout", "workers"), [("plain", 1), ("members", 1), ("members", 2), ("whole", 1)])
def test_splitting_a_file_changes_nothing(layout, workers, survey, monkeypatch):
    pack = (lambda data: gzip.compress(data, compresslevel=0)) if layout == "members" else bytes
    forged = pack(record("http://forged.example/robots.txt", delay(1)))
    records = [pack(record(f"http://s{n}.example/robots.txt", delay(n) + b"\n" + forged * 2)) for n in range(60)]
    records.insert(30, b"rubbish\r\n")
    warc = [gzip.compress(b"".join(records))] if layout == "whole" else records
    expected = survey(warc=warc)
    assert (expected[0]["sites"], expected[0]["damaged"]) == (60, 1)
    monkeypatch.setattr(inputs, "PIECE_BYTES", 701 if layout == "members" else 101)
    assert survey(warc=warc, workers=workers) == expected


def test_hostile_text_stays_text(survey, tmp_path):
    folder = tmp_path / "<b>x"
    folder.mkdir()
    (folder / "=1+1").write_bytes(delay("=cmd()\x1b[2J"))
    _, rows = survey(folder)
    assert rows["'=1+1"]["crawl_delay_text"] == r"'=cmd()\x1b[2J"
    page = (tmp_path / "out/survey.html").read_text("utf-8")
    assert "&lt;b&gt;x" in page
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("robots.txt", b"", True),
        ("saved", delay(1), True),
        ("crawl", gzip.compress(record("http://a.example/")), True),
        ("sites.txt", b"a.example\nhttps://b.example/robots.txt\n", False),
        ("sites.csv", b"url,name\na.example,A\n", False),
    ],
)
def test_a_list_of_sites_is_told_apart(name, content, expected, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert is_survey_file(tmp_path / name) == expected


def test_bad_input_is_named(survey, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        survey(tmp_path / "absent")
    with pytest.raises(InputError, match="not a WARC file"):
        survey(warc=[b"hello"])
    with pytest.raises(InputError, match="no readable robots"):
        survey(warc=[record("http://a.example/page")])
    with pytest.raises(InputError, match="Check the path"):
        run_survey([], live(b""), "", tmp_path / "input" / "below-a-file")


@settings(derandomize=True, max_examples=100)
@given(st.lists(st.sampled_from([0, 0.5, 1, 7, 10, 3600, 86400]), min_size=1))
def test_median_and_histogram(delays):
    tally = Tally()
    for seconds in delays:
        tally.add(Finding("rules", "*", seconds, "valid"))
    summary = tally.summary()
    assert summary["median_delay"] == statistics.median(delays)
    assert sum(one["sites"] for one in summary["crawl_delay"]["histogram"]) == len(delays)
