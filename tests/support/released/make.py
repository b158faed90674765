"""Makes data/ afresh with the code of release 0.1.0. It needs PostgreSQL. From the project's root:

    mkdir ../released && git archive d1db5cf | tar -x -C ../released
    .venv/bin/python -m tests.support.released.make ../released

Run it only to add a case. Never edit data/ to suit newer code: users hold stores like these.
"""

import hashlib
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from tests.support.job import Job, until
from tests.support.postgres import Cluster, programs
from tests.support.released import sites
from tests.support.released.load import DATA, engine_of
from tests.support.samples import pdf
from tests.support.web import Answer, document, moved, page

SOURCES_DIGEST = "80cde706e2948cb276cc5b4854394d8b56181335403b8dd0b57472917ec86f54"
NO_ANSWER = Answer(wait=600)
LEFT_OUT = shutil.ignore_patterns("collection.db*", "report.html", "*.lock", ".reserve", ".partial")


def make_site(job, main, looping, slow):
    """Killed with two requests under way, one of them the second try of a redirect to itself."""
    sites.fill_site(main, looping, slow)
    main["/busy"] = Answer("Busy", 503)
    looping["/loop"] = [moved("/loop"), NO_ANSWER]
    slow["/slow"] = NO_ANSWER
    seeds = [main.url(), looping.url("/loop"), slow.url("/slow"), slow.url("/bare").removeprefix("http://")]
    crawl = job.start("crawl", "site", seeds=" ".join(seeds), deny="denied")
    until(lambda: main.paths.count("/busy") == 3 and "/new" in main.paths)
    time.sleep(3)  # for the copies to catch up
    crawl.kill()
    crawl.wait()
    assert slow.paths == ["/slow"]
    assert len(rows(job, "site", "SELECT 1 FROM flights")) == 2
    assert memo_keys(job, "site") == {"digest", "etag", "date", "again", "bare"}


def make_files(job, publisher, storage):
    """Stopped while the storage host is busy, so that each chain that leads there is half-way."""
    sites.fill_files(publisher, storage)
    publisher["/signed"] = moved(storage.url("/expired.pdf"))
    publisher["/circle"] = [moved("/circle"), moved(storage.url("/circle"))]
    storage["/slow.pdf"] = NO_ANSWER
    paths = ("held.pdf", "gone.pdf", "moved", "landing", "signed", "teaser", "circle")
    urls = {path.removesuffix(".pdf"): publisher.url(f"/{path}") for path in paths}
    urls["slow"] = storage.url("/slow.pdf")
    urls["bare"] = storage.url("/bare.pdf").removeprefix("http://")
    lines = ["id,url,title", *(f"{name},{url},Über {name}" for name, url in urls.items())]
    (job.home / "list.csv").write_text("\n".join(lines), encoding="utf-8")
    crawl = job.start("crawl", "files", urls="list.csv", expect="pdf")
    until(lambda: len(publisher.paths) == 9)
    time.sleep(1)
    crawl.send_signal(signal.SIGINT)
    crawl.wait()
    assert storage.paths == ["/slow.pdf"]
    assert memo_keys(job, "files") == {"trail", "hopped_in", "bare"}


def make_api(job, site):
    """Stopped after robots.txt and two pages of four."""
    sites.fill_api(site)
    job.crawl("api", source="openalex", url=site.url("/works"), POLITE_MAX_REQUESTS=3)
    assert len(job.lines("records.jsonl")) == 6
    assert memo_keys(job, "api") == {"harvest", "progress", "offered_in"}


def make_clocks(job, delaying, pausing, free):
    """Two sites ask for an hour's rest, each in its own way."""
    delaying["/robots.txt"] = document(f"User-agent: *\nCrawl-delay: {sites.HOUR}", "text/plain")
    pausing["/"] = Answer("Too many requests", 429, {"Retry-After": sites.HOUR})
    free["/"] = page()
    job.crawl(seeds=f"{delaying.url()} {pausing.url()} {free.url()}")
    assert (delaying.paths, pausing.paths, free.paths) == ([], ["/"], ["/"])


def make_cache(job, site):
    job.settings |= {"POLITE_CACHE": "use", "HTTPCACHE_DIR": DATA / "cache"}
    site["/"] = page("/old", text="Front")
    site["/old"] = moved("/new", 301)
    site["/new"] = page(text="Moved here")
    site["/paper"] = moved("/paper.pdf")
    site["/paper.pdf"] = document(pdf("cached"))
    sites.fill_api(site, records=5)
    job.crawl(seeds=site.url())
    job.crawl("files", urls=site.url("/paper"))
    job.crawl("api", source="openalex", url=site.url("/works"))


def rows(job, store, sql):
    if engine_of(job) == "sqlite":
        connection = sqlite3.connect(job.folder / "collection.db")
    else:
        connection = psycopg.connect(job.settings["POLITE_DATABASE"], options=f"-c search_path=collection_{store}")
    with closing(connection):
        return connection.execute(sql).fetchall()


def memo_keys(job, store):
    return {key for (memo,) in rows(job, store, "SELECT memo FROM urls") for key in json.loads(memo or "{}")}


def dump(job, path, schema):
    if engine_of(job) == "sqlite":
        with closing(sqlite3.connect(path)) as connection:
            return "\n".join(connection.iterdump()) + "\n"
    argv = [programs() / "pg_dump", "--inserts", "--no-owner", f"--schema={schema}", job.settings["POLITE_DATABASE"]]
    lines = subprocess.check_output(argv, encoding="utf-8").splitlines()
    # Commands for psql, and session settings that another version may not know.
    noise = ("--", "\\", "SET ", "SELECT pg_catalog.set_config")
    return "".join(f"{line}\n" for line in lines if line and not line.startswith(noise))


def save(job, store):
    target = DATA / store / engine_of(job)
    target.mkdir(parents=True)
    (target / "left_at.txt").write_text(f"{time.time():.3f}\n")
    clocks = dump(job, job.settings["POLITE_STATE_DIR"] / "clocks.db", "polite_clocks")
    (target / "clocks.sql").write_text(clocks, encoding="utf-8")
    if store != "clocks":
        collection = dump(job, job.folder / "collection.db", f"collection_{store}")
        (target / "collection.sql").write_text(collection, encoding="utf-8")
        shutil.copytree(job.folder, target / "folder", ignore=LEFT_OUT)


def check_code(job):
    """Goes by the code that the job really imports, as the present code is installed too."""
    argv = [sys.executable, "-c", "import politespiders; print(politespiders.__path__[0])"]
    package = Path(subprocess.check_output(argv, cwd=job.home, env=job.environment, text=True).strip())
    sources = b"".join(path.read_bytes() for path in sorted(package.rglob("*.py")))
    if hashlib.sha256(sources).hexdigest() != SOURCES_DIGEST:
        sys.exit(f"{package} is not the code of d1db5cf")


def new_job(home, checkout):
    job = Job(Path(home))
    job.environment |= {"PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": "1"}
    check_code(job)
    return job


def main(checkout):
    with TemporaryDirectory() as home, closing(new_job(home, checkout)) as job, sites.serving("cache") as servers:
        shutil.rmtree(DATA, ignore_errors=True)
        make_cache(job, *servers)
    with closing(Cluster()) as cluster:
        for store, make in {"site": make_site, "files": make_files, "api": make_api, "clocks": make_clocks}.items():
            for settings in ({}, {"POLITE_DATABASE": cluster.new_database()}):
                with TemporaryDirectory() as home, closing(new_job(home, checkout)) as job:
                    job.settings |= settings
                    with sites.serving(store) as servers:
                        make(job, *servers)
                    save(job, store)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
