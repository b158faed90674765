"""Crawls that are killed at random moments, or whose disk fills, among servers that misbehave.

FAULT_KILLS sets how often each crawl is killed, and FAULT_SEED picks other faults and moments.
"""

import os
import random
import ssl
import subprocess
import threading
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from datetime import datetime
from hashlib import sha256
from itertools import pairwise
from math import inf

import pytest
import trustme

from tests.support import archive
from tests.support.hostile import DELAY, LIMIT, ROBOTS, Hostile
from tests.support.job import until
from tests.support.samples import pdf
from tests.support.web import Answer, document, page

KILLS = int(os.environ.get("FAULT_KILLS", 3))
SEED = int(os.environ.get("FAULT_SEED", 0))
OWN_DELAY = 0.05


def certified(authority, name, **options):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name, **options).configure_cert(context)
    return context


@pytest.fixture
def impostors(new_site, job):
    """Sites whose certificates are a stranger's, another site's, and out of date."""
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(job.home / "ca.pem")
    job.environment["SSL_CERT_FILE"] = str(job.home / "ca.pem")
    past = {
        "not_before": datetime.fromisoformat("2001-01-01T00:00Z"),
        "not_after": datetime.fromisoformat("2002-01-01T00:00Z"),
    }
    return [
        new_site(host="127.8.0.1", tls=certified(trustme.CA(), "127.8.0.1")),
        new_site(host="127.8.0.2", tls=certified(trusted, "other.example")),
        new_site(host="127.8.0.3", tls=certified(trusted, "127.8.0.3", **past)),
    ]


def assert_polite(site, kills=()):
    assert [visit.path for visit in site.visits if visit.path.startswith("/private")] == []
    assert site.visits[0].path == "/robots.txt"
    for before, after in pairwise(site.visits):
        # The answer to a crawl that has been killed meanwhile may be written after the next crawl has come.
        ended = min([before.answered or inf, *(kill for kill in kills if kill > before.came - 0.05)])
        gap = after.came - ended
        # A crawl that is killed while it reads robots.txt never learns the Crawl-delay.
        assert gap >= (OWN_DELAY if before.path == after.path == "/robots.txt" else DELAY), (before, after)


def assert_only_whole_files(job, contents):
    assert {path.read_bytes() for path in job.folder.glob("files/*")} <= set(contents)


def assert_holds(job, wanted):
    """Each of these files once, under its own URL, and no other."""
    rows = job.table("files.csv")
    held = [row for row in rows if row["state"] == "held"]
    assert len(rows) == len({row["url"] for row in rows})
    assert {row["url"]: (job.folder / row["path"]).read_bytes() for row in held} == wanted
    assert all(row["sha256"] == sha256(wanted[row["url"]]).hexdigest() for row in held)
    assert sorted(job.folder / row["path"] for row in held) == sorted(job.folder.glob("files/*"))
    assert [row for row in rows if row["state"] == "queued"] == []
    assert list(job.folder.glob(".partial/*")) == []


def compare_logs(job, sites):
    """The visits that have no row, and the rows that have no visit."""
    rows = defaultdict(list)
    for row in sorted(job.sent, key=lambda row: row["time"]):
        rows[row["url"]].append(row)
    without_row = []
    for site in sites:
        for visit in site.visits:
            earlier = [row for row in rows[site.url(visit.path)] if sent_at(row) <= visit.came + 0.002]
            if earlier:
                rows[site.url(visit.path)].remove(earlier[-1])
            else:
                without_row.append(visit)
    origins = tuple(site.url() for site in sites)
    return without_row, [row for url in rows if url.startswith(origins) for row in rows[url]]


def sent_at(row):
    return datetime.fromisoformat(row["time"]).timestamp()


def visits(sites):
    return sum(len(site.visits) for site in sites)


def kill_at_random(job, spider, sites, chance):
    seen, started, crawl = visits(sites), time.time(), job.start("crawl", spider)
    early, lock = chance.random() < 0.25, job.folder / ".lock"  # while it takes up what the last run left

    def has_begun():
        assert crawl.poll() is None, crawl.log.read_text()
        return visits(sites) > seen or (early and lock.exists() and lock.stat().st_mtime >= started)

    until(has_begun, 60)
    time.sleep(chance.uniform(0, 0.15 if early else 1.6))
    killed_at = time.time()
    crawl.kill()
    assert crawl.wait() < 0, crawl.log.read_text()
    assert "Traceback" not in crawl.log.read_text()
    return killed_at


def assert_archived(job):
    assert {line["url"] for line in job.lines()} <= archive.bodies(job).keys()
    assert sorted((job.folder / "archive").iterdir()) == archive.files_of(job)


@pytest.mark.parametrize("spider", ["site", "files"])
def test_kills_among_hostile_servers_break_no_promise(new_site, job, impostors, spider):
    chance = random.Random(f"{SEED} {spider}")
    size = KILLS * (2 if spider == "site" else 3)
    hostile = [Hostile(new_site(ROBOTS), chance.random(), size) for _ in range(4)]
    sites = [each.site for each in hostile]
    wanted = {url: body for each in hostile for url, body in each.files.items()}
    # One answer is held back until the last kill, so that no run ends before it is killed.
    anchor, survived = new_site(ROBOTS), threading.Event()
    anchor["/last.pdf"] = lambda visit: document(pdf()) if survived.wait(120) else Answer(status=503)
    wanted[anchor.url("/last.pdf")] = pdf()
    if spider == "site":
        seeds = [anchor.url("/last.pdf"), *(site.url() for site in sites + impostors)]
        arguments = {"seeds": " ".join(seeds), "files": "pdf", "depth": 0}
    else:
        urls = [*wanted, *(url for each in hostile for url in each.never_files), *(s.url("/x.pdf") for s in impostors)]
        (job.home / "urls.txt").write_text("\n".join(chance.sample(urls, len(urls))))
        arguments = {"urls": "urls.txt"}
    job.settings |= arguments | {"DOWNLOAD_DELAY": OWN_DELAY, "POLITE_MAX_PAGE_SIZE": LIMIT, "DOWNLOAD_MAXSIZE": LIMIT}
    sites.append(anchor)

    kills = []
    for _ in range(KILLS):
        kills.append(kill_at_random(job, spider, sites, chance))
        assert_only_whole_files(job, wanted.values())
    survived.set()
    last = job.start("crawl", spider)
    assert last.wait(90 + KILLS) == 0
    assert "Traceback" not in last.log.read_text()

    for site in sites:
        assert_polite(site, kills)
    assert [site.visits for site in impostors] == [[], [], []]
    assert_holds(job, wanted)
    if spider == "site":
        assert Counter(line["url"] for line in job.lines()) == Counter(url for each in hostile for url in each.pages)
        assert all(line["url"].endswith(line["text"].split()[0]) for line in job.lines() if line["depth"] > 1)
        assert_archived(job)
    without_row, unsent = compare_logs(job, sites)
    assert without_row == []
    # A kill can come between a request's row and its first byte.
    assert all(not row["status"] and any(-0.5 < kill - sent_at(row) <= 1 for kill in kills) for row in unsent)
    print(f"{spider}: {len(kills)} kills, {visits(sites)} requests, {len(unsent)} rows more, {len(wanted)} files")


@contextmanager
def small_disk(path, size):
    """Yields a function that makes room."""
    path.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", path], capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        yield lambda: subprocess.run(["mount", "-o", "remount,size=100m", path], check=True)
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)


@contextmanager
def small_files(job, size):
    """A stand-in that needs no rights: no file may grow beyond `size`."""
    program, job.program = job.program, ["prlimit", f"--fsize={size}", *job.program]
    yield lambda: setattr(job, "program", program)


@pytest.mark.parametrize(("limit", "filler"), [("disk", "pages"), ("disk", "files"), ("file size", "files")])
def test_a_full_disk_ends_the_run_cleanly_and_the_same_command_finishes(new_site, job, limit, filler):
    chance, sites, wanted = random.Random(SEED), [new_site(ROBOTS) for _ in range(3)], {}
    for site in sites:
        site.fan(12)
        for path in (f"/{number}" for number in range(1, 13)):
            if filler == "pages":
                site[path] = page(text=chance.randbytes(50_000).hex())
            else:
                site[path] = page(f"{path}.pdf")
                wanted[site.url(f"{path}.pdf")] = body = pdf(
                    site.url(path).ljust(2_500_000 if path == "/9" else 100_000)
                )
                site[f"{path}.pdf"] = document(body)
    job.settings |= {"seeds": " ".join(site.url() for site in sites), "files": "pdf", "DOWNLOAD_DELAY": OWN_DELAY}
    with small_disk(job.folder, "4m") if limit == "disk" else small_files(job, 4_500_000) as make_room:
        message = job.run("crawl", "site")
        errors = [line for line in message.stderr.splitlines() if "error" in line.lower()]
        assert (message.returncode != 0, len(errors), "Traceback" in message.stderr) == (True, 1, False), message.stderr
        assert "the same command continues" in errors[0]
        assert_only_whole_files(job, wanted.values())
        assert archive.records(job)
        make_room()
        job.crawl()
        assert_archived(job)
        assert compare_logs(job, sites) == ([], [])
        assert Counter(line["url"] for line in job.lines()) == Counter(
            site.url(f"/{number or ''}") for site in sites for number in range(13)
        )
        if wanted:
            assert_holds(job, wanted)
    for site in sites:
        assert_polite(site)
