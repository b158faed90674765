"""Ordinary machines: few open files, terminals that close, folders and files that cannot be written, certificates."""

import os
import pty
import shutil
import signal
import ssl
import subprocess
import sys
from pathlib import Path

import pytest
import trustme

from tests.support.job import until
from tests.support.samples import pdf
from tests.support.web import Answer, document


def start(job, *words, streams, **options):
    argv = job.argv("crawl", "site", *words, **options)
    return subprocess.Popen(argv, cwd=job.home, env=job.environment, **streams)


def assert_stopped_in_order(job, site):
    assert len(job.sent) >= len(site.visits)
    assert [run["outcome"] for run in job.ask("report")["runs"]] == ["shutdown"]


@pytest.mark.parametrize("limit", ["ulimit -S -n 128", "ulimit -n 128"])
def test_files_fit_under_a_low_limit_on_open_files(job, new_site, limit):
    body = pdf("A paper " * 500)
    sites = [new_site() for _ in range(80)]

    def slowly(out):
        out.write(b"HTTP/1.1 200 -\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body[:3000]))
        sites[0].closed.wait(1.5)
        out.write(body[3000:])

    for site in sites:
        site.otherwise = Answer(raw=slowly)
    job.program = ["bash", "-c", f'{limit}; exec "$@"', "-", *job.program]
    job.crawl("files", urls=" ".join(site.url("/a.pdf") for site in sites), RETRY_TIMES=0)
    assert [row["state"] for row in job.table("files.csv")] == ["held"] * 80


def test_a_closed_terminal_ends_the_run_as_ctrl_c_does(job, site):
    ours, theirs = pty.openpty()
    with start(job, seeds=site.fan(900).url(), streams={"stdout": theirs, "stderr": theirs}) as crawl:
        os.close(theirs)
        until(lambda: len(site.visits) > 60)
        os.close(ours)
        crawl.send_signal(signal.SIGHUP)
        crawl.send_signal(signal.SIGHUP)
        assert crawl.wait(20) == 0
    assert_stopped_in_order(job, site)


def test_nohup_is_respected(job, site):
    job.program = ["nohup", *job.program]
    crawl = job.start("crawl", "site", seeds=site.fan(60).url())
    until(lambda: site.paths)
    crawl.send_signal(signal.SIGHUP)
    assert crawl.wait(60) == 0
    assert len(job.lines()) == 61


@pytest.mark.parametrize("words", [(), ("-o", "-:jsonl")])
def test_a_closed_pipe_ends_the_run_as_ctrl_c_does(job, site, words):
    with (job.home / "said").open("w") as said:
        streams = {"stdout": subprocess.PIPE, "stderr": said if words else subprocess.STDOUT}
        with start(job, *words, seeds=site.fan(900).url(), LOGSTATS_INTERVAL=0.2, streams=streams) as crawl:
            crawl.stdout.readline()
            crawl.stdout.close()
            assert crawl.wait(20) == 0
    assert "Traceback" not in (job.home / "said").read_text()
    assert_stopped_in_order(job, site)


def test_a_command_whose_reader_has_gone_ends_quietly(job, site):
    job.crawl(seeds=site.fan(0).url())
    job.program = ["bash", "-c", '"$@" | true', "-", *job.program]
    assert job.run("report").stderr == ""


def make_read_only(job):
    """Permissions do not bind root, so it gives up the rights that override them."""
    for path in (*job.folder.iterdir(), job.folder):
        path.chmod(path.stat().st_mode & 0o555)
    if os.geteuid() == 0:
        job.program = ["setpriv", "--bounding-set=-dac_override,-fowner", *job.program]


@pytest.mark.parametrize("left", ["finished", "killed", "killed, and copied without -shm"])
def test_why_and_report_read_a_read_only_folder(job, site, left):
    site.fan(2)["/2"].wait = 0 if left == "finished" else 60
    crawl = job.start("crawl", "site", seeds=site.url())
    until(lambda: (job.folder / "pages.jsonl").exists() and (job.folder / "pages.jsonl").read_text().count("\n") >= 2)
    if left != "finished":
        crawl.kill()
    crawl.wait(30)
    if "shm" in left:
        (job.folder / "collection.db-shm").unlink()
    make_read_only(job)
    before = {path: path.read_bytes() for path in job.folder.rglob("*") if path.is_file()}
    job.environment["TMPDIR"] = str(job.home)
    assert job.ask("why", site.url("/1"))["state"] == "fetched"
    report = job.ask("report")
    assert report["fetched"] >= 2
    assert "Crawl report" in Path(report["html"]).read_text()
    assert {path: path.read_bytes() for path in job.folder.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("name", ["files.csv", "requests.csv", "pages.jsonl", "report.html"])
def test_a_copy_that_cannot_be_replaced_does_not_end_the_crawl(job, site, name):
    site.fan(3)["/3"] = document(pdf())
    job.crawl(seeds=site.url(), files="pdf", POLITE_MAX_REQUESTS=2)
    (job.folder / name).unlink()
    (job.folder / name / "in use").mkdir(parents=True)
    said = job.crawl(DOWNLOAD_DELAY=0.5)
    assert "4 fetched" in said
    assert said.count(f"{name} is out of date") == 1
    shutil.rmtree(job.folder / name)
    job.succeed("export")
    assert (len(job.lines()), len(job.sent), job.table("files.csv")[0]["state"]) == (3, 5, "held")


@pytest.fixture
def secure(new_site, job):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    site = new_site(tls=context).fan(0)
    authority.issue_cert(site.host).configure_cert(context)
    authority.cert_pem.write_to_path(job.home / "authority.pem")
    return site


def test_a_certificate_fault_is_named_with_its_remedy(job, secure):
    said = job.crawl(seeds=secure.url())
    assert len(job.sent) == 1
    commands = (job.succeed(*words).stdout for words in (["why", secure.url()], ["report"], ["robots", secure.url()]))
    for text in (said, *commands):
        assert "certificate could not be verified" in text
        assert "SSL_CERT_FILE" in text
        assert "again" not in text
        assert "same command" not in text
    job.environment["SSL_CERT_FILE"] = str(job.home / "authority.pem")
    assert "1 fetched" in job.crawl()


@pytest.mark.parametrize("truststore", [False, True])
def test_certifi_serves_where_the_system_has_no_authorities(job, secure, truststore):
    start = (
        "import certifi; certifi.where = lambda: 'authority.pem'\n"
        f"from politespiders.transport import certificates; certificates._HAS_OWN_STORE = {truststore}\n"
        "from politespiders.__main__ import main; main()"
    )
    job.program = [sys.executable, "-c", start]
    job.environment |= {"SSL_CERT_FILE": os.devnull, "SSL_CERT_DIR": os.devnull}
    assert "1 fetched" in job.crawl(seeds=secure.url())
