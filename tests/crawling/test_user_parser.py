"""A user's parser runs in other processes: it can hold up nothing, and notices little of that."""

import os
import signal
import time
from pathlib import Path

import pytest

from tests.support.crawls import seeds
from tests.support.job import until
from tests.support.web import page

MODULE = """
import atexit, datetime, logging, os, pathlib, sys, time
seen = []

def slow(response):
    pathlib.Path(f"pid-{os.getpid()}").touch()
    time.sleep(float(os.environ["SECONDS"]))
    return {"pid": os.getpid()}

def failing(response):
    if response.url.endswith("/1"):
        eval(os.environ["FAULT"])
    return {"title": response.css("title::text").get()}

class Local(str):
    def __reduce__(self):
        raise TypeError

def curious(response):
    print("printed for", response.url)
    logging.getLogger("mine").warning("logged %s", "https://a.example/?api_key=hunter22")
    return {
        "class": type(response).__name__,
        "text": response.css("p::text").get(),
        "header": response.headers["X-Own"].decode(),
        "agent": response.request.headers["User-Agent"].decode(),
        "address": str(response.ip_address),
        "from_meta": response.meta["mine"],
        "day": datetime.date(2020, 1, 2),
    }

def unpicklable(response):
    return {"word": Local("kept")}

def counting(response):
    if not seen:
        atexit.register(lambda: pathlib.Path("at exit").write_text(str(len(seen))))
    seen.append(response.url)
    return {"count": len(seen), "pid": os.getpid()}

class Middleware:
    def process_request(self, request):
        request.meta.update(mine="given", unpicklable=lambda: None)

class Pipeline:
    def process_item(self, item):
        return item | {"year": item["day"].year}
"""


@pytest.fixture
def job(job):
    (job.home / "mine.py").write_text(MODULE)
    return job


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_a_slow_parser_delays_no_request_and_runs_in_several_processes(job, new_site):
    sites = [new_site() for _ in range(12)]
    for site in sites:
        site.otherwise = page()
    urls = " ".join(site.url(f"/{number}") for site in sites for number in range(2))
    job.environment["SECONDS"] = "0.4"
    job.crawl(seeds=urls, parser="mine.py:slow", DOWNLOAD_DELAY=0.2, POLITE_PROCESSES=3)
    assert len(job.lines()) == 24
    assert len({line["pid"] for line in job.lines()}) == 3
    assert max(gap for site in sites for gap in site.gaps) < 2  # in the crawl's own process it would be 4.8 s
    assert {row["failure_reason"] for row in job.sent if row["purpose"] == "page"} == {""}


def test_fetching_waits_once_a_hundred_pages_wait_for_the_parser(job, site):
    site.otherwise = page()
    (job.home / "seeds.txt").write_text("\n".join(site.url(f"/{number}") for number in range(500)))
    job.environment["SECONDS"] = "600"
    job.start("crawl", "site", seeds="seeds.txt", parser="mine.py:slow", DOWNLOAD_DELAY=0, POLITE_PROCESSES=1)
    until(lambda: len(site.paths) > 100)
    time.sleep(1)
    assert len(site.paths) < 110


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_leaves_no_process_and_loses_no_page(job, new_site, stop):
    sites = [new_site().fan(0) for _ in range(4)]
    job.settings |= {"seeds": seeds(sites), "parser": "mine.py:slow"}
    job.environment["SECONDS"] = "600"
    crawl = job.start("crawl", "site")
    until(lambda: all(site.paths for site in sites) and list(job.home.glob("pid-*")))
    crawl.send_signal(stop)
    crawl.wait(15)
    until(lambda: not any(is_running(path.name[4:]) for path in job.home.glob("pid-*")))
    job.environment["SECONDS"] = "0"
    job.crawl()
    assert sorted(line["url"] for line in job.lines()) == sorted(site.url() for site in sites)
    assert len(job.sent) == sum(len(site.visits) for site in sites)


@pytest.mark.parametrize(
    ("fault", "detail"),
    [
        ("time.sleep(600)", "POLITE_PARSER_TIMEOUT"),
        ("bytearray(10**9)", "took more than 512 MB of memory"),
        ("os.abort()", "crashed"),
        ("sys.exit(3)", "SystemExit: 3"),
    ],
)
def test_a_fault_costs_one_page_whose_links_are_still_followed(job, site, fault, detail):
    site.fan(2)["/1"] = page("/behind")
    site["/behind"] = page()
    job.environment["FAULT"] = fault
    job.crawl(seeds=site.url(), parser="mine.py:failing", POLITE_PARSER_TIMEOUT=2)
    assert sorted(line["url"] for line in job.lines()) == [site.url(path) for path in ("/", "/2", "/behind")]
    (row,) = (row for row in job.log if row["url"] == site.url("/1"))
    assert row["failure_reason"] == "parser_error"
    assert detail in row["detail"]


@pytest.mark.parametrize("processes", [None, 0])
def test_it_gets_the_whole_response_and_its_output_and_items_arrive(job, site, processes):
    site["/"] = page(text="Žluťoučký")
    site["/"].body = site["/"].body.encode("cp1250")
    site["/"].headers = {"Content-Type": "text/html; charset=windows-1250", "X-Own": "yes"}
    components = {"DOWNLOADER_MIDDLEWARES": '{"mine.Middleware": 1}', "ITEM_PIPELINES": '{"mine.Pipeline": 1}'}
    done = job.succeed(
        "crawl", "site", seeds=site.url(), parser="mine:curious", POLITE_PROCESSES=processes, **components
    )
    (line,) = job.lines()
    expected = {"class": "HtmlResponse", "text": "Žluťoučký", "header": "yes", "address": site.host}
    expected |= {"agent": job.settings["USER_AGENT"], "from_meta": "given", "day": "2020-01-02", "year": 2020}
    assert expected.items() <= line.items()
    assert done.stdout == f"printed for {site.url()}\n"
    assert "[mine] WARNING: logged https://a.example/?api_key=***" in done.stderr


def test_an_item_that_pickle_cannot_carry_still_arrives(job, site):
    job.succeed("crawl", "site", "-o", "feed.jsonl", seeds=site.fan(0).url(), parser="mine.py:unpicklable")
    assert job.lines()[0]["word"] == "kept"
    assert '"word": "kept"' in (job.home / "feed.jsonl").read_text()


@pytest.mark.parametrize("processes", [0, 1])
def test_in_one_process_it_keeps_its_state_and_its_exit_handlers_run(job, site, processes):
    crawl = job.start("crawl", "site", seeds=site.fan(4).url(), parser="mine.py:counting", POLITE_PROCESSES=processes)
    assert crawl.wait(60) == 0
    assert sorted(line["count"] for line in job.lines()) == [1, 2, 3, 4, 5]
    assert (job.lines()[0]["pid"] == crawl.pid) == (processes == 0)
    assert (job.home / "at exit").read_text() == "5"


def test_a_program_without_a_main_guard_is_not_run_again(job, site):
    (job.home / "run.py").write_text("print('main')\nfrom politespiders.__main__ import main\nmain()\n")
    job.program = [job.program[0], "run.py"]
    done = job.succeed("crawl", "site", seeds=site.fan(0).url(), parser="mine.py:counting")
    assert done.stdout == "main\n"
    assert job.lines()[0]["pid"] != os.getpid()
