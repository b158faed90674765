"""FILES_STORE and POLITE_LOG_FILE on real servers."""

import csv
import io
import signal
import sys
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.documents.remote.address import Address
from politespiders.policy.errors import InputError
from tests.support import samples
from tests.support.job import until
from tests.support.servers import PASSWORD, free_port
from tests.support.web import Answer, document, page

PDF = samples.pdf()


@pytest.fixture(params=["ftp", "s3", "gcs"])
def server(request, job):
    server = request.getfixturevalue(request.param)
    job.settings |= server.settings
    job.environment |= server.environment
    return server


def test_checked_files_and_the_log_reach_the_server_and_its_password_reaches_nothing(job, site, server):
    site["/a%20%231.pdf"], site["/cut.pdf"] = document(PDF), document(PDF[:300])
    options = {
        "urls": f"{site.url('/a%20%231.pdf')} {site.url('/cut.pdf')}",
        "FILES_STORE": server.uri("one/papers"),
        "POLITE_LOG_FILE": server.uri("one/logs/%(name)s-%(time)s.csv"),
        "RETRY_TIMES": 0,
    }
    said = job.crawl("files", LOG_LEVEL="DEBUG", **options)
    assert server.files("one/papers") == {"a #1.pdf": PDF}
    assert [row["path"] for row in job.table("files.csv")] == [server.shown("one/papers/a #1.pdf"), ""]
    [(name, log)] = server.files("one/logs").items()
    assert name.startswith("files-20")
    assert len(list(csv.DictReader(io.StringIO(log.decode())))) == len(site.visits) == 3
    kept = said.encode() + b"".join(path.read_bytes() for path in job.folder.rglob("*") if path.is_file())
    assert PASSWORD.encode() not in kept
    assert quote(PASSWORD, safe="").encode() not in kept

    job.crawl("files", **options)
    assert site.paths.count("/a%20%231.pdf") == 1


def test_what_the_store_holds_is_never_overwritten(job, site, server):
    other = samples.pdf("B paper")
    site["/a.pdf"] = [document(PDF), document(PDF), document(other)]
    for number in range(3):
        job.crawl("files", urls=site.url("/a.pdf"), FILES_STORE=server.uri("two"), POLITE_DIR=f"folder{number}")
    held = server.files("two")
    assert held.pop("a.pdf") == PDF
    assert list(held.values()) == [other]


@pytest.mark.skipif(sys.platform != "linux", reason="reads ru_maxrss as kilobytes")
def test_a_large_file_is_not_held_in_memory(job, site, server):
    def peak(name, megabytes):
        def send(file):
            file.write(b"HTTP/1.1 200 -\r\nContent-Length: %d\r\n\r\n" % (megabytes << 20))
            for _ in range(megabytes):
                file.write(b"\0\1" * (1 << 19))

        site[name] = Answer(raw=send)
        # A fresh parent, as a child's peak starts from its parent's size.
        job.program[1:] = ["-c", _MEASURE]
        return int(job.succeed("crawl", "files", urls=site.url(name), FILES_STORE=server.uri("three")).stdout) >> 10

    small, large = peak("/small", 1), peak("/large", 96)
    assert {int(row["bytes"]) >> 20 for row in job.table("files.csv")} == {1, 96}
    assert large - small < 64


_MEASURE = (
    "import resource, subprocess, sys;"
    "subprocess.run([sys.executable, '-m', 'politespiders', *sys.argv[1:]], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def test_a_failed_upload_stops_the_run_and_the_same_command_finishes_it(job, site, ftp):
    site["/a.pdf"] = lambda visit: (ftp.root / "refuse").touch() or document(PDF, ETag='"1"')
    options = {"urls": site.url("/a.pdf"), "FILES_STORE": ftp.uri("papers")}
    done = job.run("crawl", "files", **options)
    assert done.returncode != 0
    assert "The disk is full. Nothing is lost" in done.stderr
    assert "Traceback" not in done.stderr
    assert ftp.files("papers") == {}
    assert job.table("files.csv")[0]["state"] == "queued"

    (ftp.root / "refuse").unlink()
    site["/a.pdf"] = document(PDF)
    job.crawl("files", **options)
    assert ftp.files("papers") == {"a.pdf": PDF}


def test_ctrl_c_does_not_wait_for_a_stalled_upload_which_has_no_final_name(job, site, ftp):
    site["/a.pdf"] = lambda visit: (ftp.root / "stall").touch() or document(PDF)
    options = {"urls": site.url("/a.pdf"), "FILES_STORE": ftp.uri("papers"), "UPLOAD_TIMEOUT": 600}
    process = job.start("crawl", "files", **options)
    until(lambda: site.paths and ftp.files("papers"), 90)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    assert "Traceback" not in process.log.read_text()
    assert "a.pdf" not in ftp.files("papers")

    (ftp.root / "stall").unlink()
    site["/a.pdf"] = document(PDF)
    job.crawl("files", **options)
    assert ftp.files("papers")["a.pdf"] == PDF


def test_only_a_file_that_left_the_store_is_fetched_again(job, site, ftp):
    site["/"], site["/a.pdf"], site["/b.pdf"] = page("/a.pdf", "/b.pdf"), document(PDF), document(PDF)
    job.crawl(seeds=site.url(), files="pdf", FILES_STORE=ftp.uri("papers"))
    (ftp.root / "papers/b.pdf").unlink()
    job.crawl(FILES_STORE=ftp.uri("papers"))
    job.crawl()  # without the store, its files are taken on trust
    assert sorted(site.paths) == ["/", "/a.pdf", "/b.pdf", "/b.pdf"]
    assert ftp.files("papers") == {"a.pdf": PDF, "b.pdf": PDF}


@pytest.mark.parametrize("setting", ["FILES_STORE", "POLITE_LOG_FILE"])
@pytest.mark.parametrize(
    ("uri", "words"),
    [
        (lambda ftp: ftp.uri("x", password=PASSWORD + "-wrong"), "530"),
        (lambda ftp: ftp.uri("x", user="reader"), "550"),
        (lambda ftp: f"ftp://writer:the-store@127.0.0.1:{free_port()}/x", "refused"),
        (lambda ftp: f"ftp://writer:{PASSWORD}@127.0.0.1:{ftp.port}/x", "percent-encode"),
        (lambda ftp: "sftp://writer:the-store@127.0.0.1/x", "ftp"),
    ],
)
def test_a_place_that_cannot_be_used_is_refused_at_the_start(job, site, ftp, setting, uri, words):
    message = job.refused("crawl", "files", urls=site.url("/a.pdf"), **{setting: uri(ftp)})
    assert setting in message
    assert words in message
    assert "the-store" not in message
    assert not site.visits
    assert not job.folder.exists()


def test_a_malformed_uri_shows_no_password_among_the_logged_settings(job, site):
    uri = f"ftp://writer:{PASSWORD}@127.0.0.1:{free_port()}/x"
    said = job.run("crawl", "files", urls=site.url("/a.pdf"), FILES_STORE=uri, LOG_LEVEL="INFO").stderr
    assert "'FILES_STORE': 'ftp://writer:" in said
    assert "word#of" not in said


def test_a_missing_bucket_is_refused(job, site, s3):
    message = job.refused("crawl", "files", urls=site.url("/a.pdf"), FILES_STORE="s3://absent/x", **s3.settings)
    assert "NoSuchBucket" in message
    assert not site.visits


def test_a_remote_log_is_replaced_by_its_own_collection_only(job, site, ftp):
    options = {"seeds": site.fan(1).url(), "POLITE_LOG_FILE": ftp.uri("logs/log.csv")}
    job.crawl(depth=1, **options)
    job.crawl(depth=2, **options)
    assert "%(time)s" in job.refused("crawl", "site", POLITE_DIR="another", **options)
    assert ftp.files("logs")["log.csv"].count(b"\n") == 1 + len(site.visits) == 4


def test_a_remote_log_grows_during_the_run(job, site, ftp):
    sooner = "from politespiders.extensions import outputs; outputs._SEND_EVERY = 0.1"
    job.program[1:] = ["-c", f"{sooner}; from politespiders.__main__ import main; main()"]
    site["/"], site["/slow"] = page("/slow"), Answer(wait=200)
    process = job.start("crawl", "site", seeds=site.url(), POLITE_LOG_FILE=ftp.uri("log.csv"))
    until(lambda: site.paths and b",page," in (ftp.root / "log.csv").read_bytes(), 90)
    assert process.poll() is None


def test_a_local_log_takes_placeholders_and_file_uris(job, site):
    job.crawl(seeds=site.fan(1).url(), POLITE_LOG_FILE=f"file://{job.home}/logs/%(name)s-%(time)s.csv")
    [name] = [path.name for path in (job.home / "logs").iterdir()]
    assert name.startswith("site-20")
    assert len(job.table(f"../logs/{name}")) == 3


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1), st.booleans())
def test_an_address_never_shows_its_password(text, escaped):
    password = f"start-{text}-end"
    uri = f"ftp://user:{quote(password, safe='') if escaped else password}@host:21/folder"
    try:
        shown = Address.parse("FILES_STORE", uri).shown
    except InputError as error:
        shown = str(error)
        assert not escaped
    assert "start-" not in shown
    assert "-end" not in shown
