"""Scrapy Cloud's own entry point, offline: what a job would tell the platform goes to a file."""

import json
import signal
import subprocess
import sys
from itertools import count

import pytest

from tests.support import archive, postgres, samples
from tests.support.job import AGENT, until
from tests.support.servers import OFFLINE
from tests.support.services import OpenAlex
from tests.support.web import Answer, document, page

PDF = samples.pdf()
PIPELINE = {"politespiders.pipelines.files.FilesPipeline": 1}


class CloudJob:
    """On a fresh disk. Options in capitals are the job's settings, the others its arguments."""

    def __init__(self, disk, spider, platform=None, **options):
        disk.mkdir()
        self._pipe, self._output = disk / "pipe", disk / "output"
        settings = {"USER_AGENT": AGENT, "DOWNLOAD_DELAY": "0.01", "TELNETCONSOLE_ENABLED": "0"}
        settings |= {name: value for name, value in options.items() if name.isupper()}
        arguments = {name: value for name, value in options.items() if not name.isupper()}
        environment = {name: value for name, value in OFFLINE.items() if not name.startswith("XDG_")} | {
            "HOME": str(disk),
            "TMPDIR": str(disk),
            "SCRAPY_SETTINGS_MODULE": "politespiders.settings",
            "SHUB_FIFO_PATH": str(self._pipe),
            "SHUB_JOB_DATA": json.dumps({"key": "1/2/3", "auth": "none", "spider": spider, "spider_args": arguments}),
            "SHUB_SETTINGS": json.dumps({"job_settings": settings} | (platform or {})),
        }
        with self._output.open("wb") as output:
            argv = [sys.executable, "-m", "sh_scrapy.crawl"]
            self.process = subprocess.Popen(argv, cwd=disk, env=environment, stdout=output, stderr=output)

    def end(self, status=0):
        assert self.process.wait(120) == status, self.everything[-4000:]
        assert "Traceback" not in self.everything, self.everything[-4000:]
        return self

    @property
    def everything(self):
        return self._pipe.read_text() + self._output.read_text()

    def told(self, kind):
        return [json.loads(line[4:]) for line in self._pipe.read_text().splitlines() if line.startswith(kind)]

    @property
    def errors(self):
        return [line["message"] for line in self.told("LOG") if line["level"] >= 40]


@pytest.fixture
def cloud(tmp_path):
    jobs, numbers = [], count()

    def start(*args, **options):
        jobs.append(CloudJob(tmp_path / f"disk{next(numbers)}", *args, **options))
        return jobs[-1]

    yield start
    for job in jobs:
        job.process.kill()
        job.process.wait()


def test_the_promises_hold_under_settings_that_would_hurry_scrapy(cloud, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 0.3\nDisallow: /3").fan(4)
    site["/2"] = [Answer(status=429, headers={"Retry-After": "1"}), page()]
    hurry = {"AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_TARGET_CONCURRENCY": 8, "CONCURRENT_REQUESTS_PER_DOMAIN": 8}
    throttle = {"path": "scrapy.contrib.throttle.AutoThrottle", "type": "EXTENSIONS", "order": 0}
    platform = {
        "enabled_addons": [throttle | {"default_settings": hurry}],
        "project_settings": {
            "DOWNLOAD_DELAY_JITTER": 0.9,
            "SCHEDULER": "scrapy.core.scheduler.Scheduler",
            "DOWNLOADER_MIDDLEWARES": '{"scrapy.downloadermiddlewares.stats.DownloaderStats": null}',
        },
    }
    job = cloud("site", platform, seeds=site.url(), DOWNLOAD_DELAY="0", POLITE_BACKOFF="0.1").end()
    assert sorted(site.paths) == ["/", "/1", "/2", "/2", "/4"]
    assert min(site.gaps) >= 0.3
    assert site.gaps[site.paths.index("/2") + 1] >= 1
    assert {visit.headers["user-agent"] for visit in site.visits} == {AGENT}
    assert sorted(item["url"] for item in job.told("ITM")) == [site.url(path) for path in ("/", "/1", "/2", "/4")]
    assert len(job.told("REQ")) == len(site.visits)
    assert job.told("FIN") == [{"outcome": "finished"}]
    assert "Finished: 4 fetched" in job.everything
    assert not job.errors


def test_a_job_without_a_contact_address_sends_nothing(cloud, site):
    job = cloud("site", seeds=site.url(), USER_AGENT="Bot/1.0").end(1)
    assert ["USER_AGENT" in error for error in job.errors] == [True]
    assert job.told("FIN") == [{"outcome": "error"}]
    assert not site.visits


def test_records_are_items_and_the_key_is_in_nothing_that_the_platform_keeps(cloud, site):
    service = OpenAlex(7, key="key-of-the-api")

    def answer(visit):
        status, headers, body = service(visit.path, visit.headers)
        return Answer(body, status, headers)

    site.otherwise = answer
    job = cloud("api", url=site.url("/works?api_key=key-of-the-api"), source="openalex", LOG_LEVEL="DEBUG").end()
    assert [item["title"] for item in job.told("ITM")] == [f"Work {n}" for n in range(7)]
    assert len(job.told("REQ")) == len(site.visits)
    assert "key-of-the-api" not in job.everything


def test_files_and_the_log_outlive_the_disk(cloud, site, ftp):
    site["/a.pdf"] = document(PDF)
    options = {"FILES_STORE": ftp.uri("papers"), "POLITE_LOG_FILE": ftp.uri("logs/%(time)s.csv"), "LOG_LEVEL": "DEBUG"}
    job = cloud("files", urls=f"{site.url('/a.pdf')} {site.url('/b.pdf')}", **options).end()
    assert {item["state"]: item["path"] for item in job.told("ITM")} == {
        "held": ftp.shown("papers/a.pdf"),
        "failed": None,
    }
    assert ftp.files("papers") == {"a.pdf": PDF}
    assert [log.count(b"\n") for log in ftp.files("logs").values()] == [4]
    assert "the-store" not in job.everything


@pytest.mark.parametrize(
    ("spider", "listed", "options"),
    [
        ("files", "urls", {}),
        ("files", "urls", {"FILES_STORE": "papers"}),
        ("site", "seeds", {"files": "pdf"}),
        ("site", "seeds", {"ITEM_PIPELINES": PIPELINE}),
    ],
)
def test_a_job_that_would_lose_its_files_is_refused(cloud, site, spider, listed, options):
    job = cloud(spider, **{listed: site.url()}, **options).end(1)
    assert ["Set FILES_STORE" in error for error in job.errors] == [True]
    assert not site.visits


@pytest.mark.parametrize("store", ["ftp", "s3"])
def test_the_archive_goes_to_a_remote_store(cloud, site, request, store):
    server = request.getfixturevalue(store)
    site.fan(2)
    cloud("site", seeds=site.url(), FILES_STORE=server.uri("kept"), **server.settings).end()
    (data,) = server.files("kept/archive").values()
    assert {record.url for record in archive.records_in(data)} >= {site.url(), site.url("/1"), site.url("/2")}


@pytest.mark.parametrize("asked", [{}, {"POLITE_ARCHIVE": "1"}])
def test_without_a_remote_store_there_is_no_archive(cloud, site, tmp_path, asked):
    job = cloud("site", seeds=site.fan(1).url(), **asked).end()
    assert not list(tmp_path.rglob("*.warc.gz"))
    assert ("No archive is kept" in job.everything) == bool(asked)


def test_a_store_that_cannot_take_the_archive_stops_the_job_before_its_first_request(cloud, site, ftp):
    job = cloud("site", seeds=site.url(), FILES_STORE=ftp.uri("kept").replace("@", "x@")).end(1)
    assert ["FILES_STORE" in error for error in job.errors] == [True]
    assert not site.visits


def test_a_second_job_on_a_fresh_disk_finishes_a_cancelled_one(cloud, new_site, ftp, database):
    site = new_site("User-agent: *\nCrawl-delay: 0.3").fan(8)
    site["/8"], site["/a.pdf"] = page("/a.pdf"), document(PDF)
    options = {
        "POLITE_DATABASE": database,
        "FILES_STORE": ftp.uri("papers"),
        "POLITE_LOG_FILE": ftp.uri("logs/all.csv"),
    }
    first = cloud("site", seeds=site.url(), files="pdf", LOG_LEVEL="DEBUG", **options)
    until(lambda: len(site.paths) >= 3, 90)
    first.process.send_signal(signal.SIGTERM)
    assert first.end().told("FIN") == [{"outcome": "shutdown"}]

    forgetful = cloud("site", POLITE_DATABASE=database).end(1)  # the collection remembers files=pdf
    assert "Set FILES_STORE" in forgetful.errors[0]
    second = cloud("site", **options).end()
    assert second.told("ITM")
    assert sorted(item["url"] for item in first.told("ITM") + second.told("ITM")) == sorted(map(site.url, site.paths))
    assert len(set(site.paths)) == len(site.paths) == 10
    assert min(site.gaps) >= 0.3
    assert ftp.files("papers") == {"a.pdf": PDF}
    assert ftp.files("logs")["all.csv"].count(b"\n") == 1 + len(site.visits)
    assert postgres.PASSWORD not in first.everything + second.everything
