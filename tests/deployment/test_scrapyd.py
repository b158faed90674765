"""A real scrapyd that knows the project only from its egg."""

import json
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import samples
from tests.support.builds import bare_environment, commit, run
from tests.support.job import AGENT, Job, until
from tests.support.servers import Server, free_port
from tests.support.web import document, page


class Scrapyd(Server):
    def __init__(self, home):
        python = bare_environment(home / "environment")
        self.home, self.port = home / "work", free_port()
        self.home.mkdir()
        options = f"bind_address = 127.0.0.1\nhttp_port = {self.port}\npoll_interval = 0.05\nmax_proc = 4\n"
        (self.home / "scrapyd.conf").write_text(f"[scrapyd]\n{options}items_dir = items\njobs_to_keep = 50\n")
        self.start([python, "-m", "scrapyd"], cwd=self.home)

    def post(self, name, **data):
        answer = self.http.post(f"{self.url}/{name}.json", data={"project": "politespiders", **data}).json()
        assert answer["status"] == "ok", answer
        return answer

    def schedule(self, spider, **options):
        """Options in capitals are settings."""
        options = {"USER_AGENT": AGENT, "DOWNLOAD_DELAY": 0.01, "POLITE_STATE_DIR": "state"} | options
        settings = [f"{name}={options.pop(name)}" for name in list(options) if name.isupper()]
        return self.post("schedule", spider=spider, setting=settings, **options)["jobid"]

    def finish(self, job):
        """Returns its log."""
        until(lambda: self.http.get(f"{self.url}/status.json?job={job}").json()["currstate"] == "finished", 180)
        log = next(self.home.glob(f"logs/*/*/{job}.log")).read_text()
        assert "Traceback" not in log, log
        return log

    def items(self, job):
        return list(map(json.loads, next(self.home.glob(f"items/*/*/{job}.jl")).read_text().splitlines()))

    def close(self):
        self.process.terminate()  # so that it ends its jobs
        self.process.wait(60)
        super().close()


@pytest.fixture(scope="module")
def scrapyd(tmp_path_factory, checkout):
    with closing(Scrapyd(tmp_path_factory.mktemp("scrapyd"))) as server:
        config = checkout / "scrapy.cfg"
        config.write_text(config.read_text().replace("127.0.0.1:6800", f"127.0.0.1:{server.port}"))
        commit(checkout)
        assert '"status": "ok"' in run(Path(sys.executable).with_name("scrapyd-deploy"), cwd=checkout)
        yield server


def test_deploying_leaves_the_checkout_clean_and_offers_the_spiders(scrapyd, checkout):
    assert run("git", "status", "--porcelain", cwd=checkout) == ""
    spiders = scrapyd.http.get(f"{scrapyd.url}/listspiders.json?project=politespiders").json()["spiders"]
    assert {"site", "files", "api", "oai"} <= set(spiders)


def test_site_and_files_give_results_and_a_report(scrapyd, new_site):
    pages, papers, pdf = new_site().fan(3), new_site(), samples.pdf()
    papers["/a.pdf"], papers["/cut.pdf"] = document(pdf), document(pdf[:300])
    site = scrapyd.schedule("site", seeds=pages.url(), POLITE_DIR="pages")
    urls = f"{papers.url('/a.pdf')} {papers.url('/cut.pdf')}"
    files = scrapyd.schedule("files", urls=urls, POLITE_DIR="papers", RETRY_TIMES=0)
    assert "Finished: 4 fetched" in scrapyd.finish(site)
    assert "1 truncated" in scrapyd.finish(files)
    assert len(Job(scrapyd.home, "pages").lines()) == len(scrapyd.items(site)) == 4
    assert [row["state"] for row in Job(scrapyd.home, "papers").table("files.csv")] == ["held", "failed"]
    assert (scrapyd.home / "papers/files/a.pdf").read_bytes() == pdf
    assert pages.host in (scrapyd.home / "pages/report.html").read_text()
    assert papers.host in (scrapyd.home / "papers/report.html").read_text()


def test_a_large_page_and_a_parser_run_in_processes_from_the_egg(scrapyd, site):
    site["/"] = page(text="<b>word</b> " * 20_000)
    (scrapyd.home / "mine.py").write_text(
        "import politespiders\n"
        "def parse(response): return {'words': len(response.css('b')), 'at': politespiders.__file__}"
    )
    job = scrapyd.schedule("site", seeds=site.url(), parser="mine.py:parse", POLITE_DIR="parsed")
    assert "Finished: 1 fetched" in scrapyd.finish(job)
    (item,) = scrapyd.items(job)
    assert item["words"] == 20_000
    assert ".egg" in item["at"]


def test_the_same_request_resumes_a_cancelled_job(scrapyd, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 0.3").fan(9)
    first = scrapyd.schedule("site", seeds=site.url())
    until(lambda: len(site.paths) >= 3, 120)
    scrapyd.post("cancel", job=first)
    assert "Stopped" in scrapyd.finish(first)
    assert len(site.paths) < 10
    log = scrapyd.finish(scrapyd.schedule("site", seeds=site.url()))
    assert "Finished: 10 fetched" in log
    folder = log.partition("Continuing the unfinished collection in ")[2].split()[0]
    assert len(Job(scrapyd.home, folder).lines()) == len(site.paths) == 10
    assert min(site.gaps) >= 0.3


def test_the_cache_works_without_a_scrapy_cfg(scrapyd, site):
    site.fan(2)
    for mode in ("use", "only"):
        job = scrapyd.schedule("site", seeds=site.url(), POLITE_CACHE=mode, HTTPCACHE_DIR="answers")
        scrapyd.finish(job)
        assert len(scrapyd.items(job)) == len(site.paths) == 3
    assert (scrapyd.home / ".scrapy/answers").is_dir()


def test_jobs_that_start_together_get_a_folder_each_and_keep_one_pace(scrapyd, new_site):
    site = new_site("User-agent: *\nCrawl-delay: 0.2").fan(1)
    jobs = [scrapyd.schedule("site", seeds=site.url(), POLITE_DIR="together/%(name)s-%(time)s") for _ in range(3)]
    for job in jobs:
        assert "Finished: 2 fetched" in scrapyd.finish(job)
    assert [len(Job(folder.parent, folder.name).lines()) for folder in scrapyd.home.glob("together/*")] == [2, 2, 2]
    assert min(site.gaps) >= 0.2


def test_a_refusal_is_in_the_jobs_log(scrapyd, site):
    assert "Did you mean depth?" in scrapyd.finish(scrapyd.schedule("site", seeds=site.url(), dept=1))
    assert not site.visits
