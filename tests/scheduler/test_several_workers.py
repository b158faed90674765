"""Workers on one PostgreSQL database, as the sites see them."""

import json
import signal
import ssl
import sys
import threading
import time
from collections import Counter
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

import pytest
import trustme

from tests.support.crawls import delay, endless, finish, least_gap, seeds, start_crawl, who
from tests.support.job import until
from tests.support.postgres import PASSWORD, Cluster
from tests.support.relay import Relay
from tests.support.samples import pdf
from tests.support.services import OpenAlex
from tests.support.web import Answer, document, page


@pytest.fixture
def start(new_job):
    return partial(start_crawl, new_job)


@pytest.fixture
def whole(new_job):
    """The whole of a collection, in a folder."""

    def export(database, collection="site"):
        job = new_job("whole")
        job.succeed("export", POLITE_DATABASE=database, POLITE_COLLECTION=collection)
        return job

    return export


@pytest.fixture
def relay(database):
    with closing(Relay(database)) as relay:
        yield relay


def assert_complete(job, sites):
    """Each page that was asked for is there once, and so is each that they link to."""
    assert {link for line in job.lines() for link in line["links"]} <= {line["url"] for line in job.lines()}
    assert Counter(line["url"] for line in job.lines()) == Counter({s.url(path) for s in sites for path in s.paths})


def test_workers_join_leave_and_fetch_no_page_twice(new_site, start, whole, database):
    sites = [new_site(delay(0.05)) for _ in range(6)]
    for site in sites:
        endless(site, lambda: who(*sites).count("third") > 40)
        site["/0003"] = Answer(page("/0004").body, wait=1.5)
    options = {"seeds": seeds(sites), "POLITE_DATABASE": database}
    first = start("first", **options)
    until(lambda: who(*sites))
    second = start("second", **options)
    until(lambda: who(*sites).count("second") > 20)
    third = start("third", **options)
    until(lambda: who(*sites).count("third") > 10)
    first.send_signal(signal.SIGINT)
    finish(first, second, third)
    assert least_gap(sites) >= 0.05
    assert all(len(site.visits) == len({visit.path for visit in site.visits}) for site in sites)
    job = whole(database)
    assert_complete(job, sites)
    assert len(job.sent) == sum(len(site.visits) for site in sites)


def test_a_page_under_way_is_not_fetched_again_by_the_sites_next_worker(new_site, start, database):
    sites, joined = [new_site().fan(1) for _ in range(4)], threading.Event()
    for site in sites:
        site["/"] = lambda visit: joined.wait(60) and page("/1")
    first = start("first", seeds=seeds(sites), POLITE_DATABASE=database)
    until(lambda: all(site.paths for site in sites))
    second = start("second", seeds=seeds(sites), POLITE_DATABASE=database)
    until((second.job.folder / ".unfinished").exists)
    time.sleep(3)  # for the sites to be divided anew
    joined.set()
    finish(first, second)
    assert [site.paths for site in sites] == [["/", "/1"]] * 4


def test_workers_end_though_each_has_set_a_site_aside(new_site, start, database):
    sites = [new_site(delay(0.1)) for _ in range(4)]
    for site in sites:
        endless(site, lambda: False)
    workers = [start(name, seeds=seeds(sites), POLITE_DATABASE=database) for name in "ab"]
    until(lambda: {who(site)[-1] for site in sites if site.paths} == {"a", "b"})
    for site in sites:
        site.otherwise = Answer(status=503, headers={"Retry-After": 900})
    finish(*workers)
    assert all("4 queued" in worker.log.read_text() for worker in workers)


def test_a_killed_workers_sites_are_taken_over_within_15_seconds(new_site, start, whole, database):
    sites, done = [new_site(delay(0.2)) for _ in range(4)], threading.Event()
    for site in sites:
        endless(site, done.is_set)
    doomed, heir = (start(name, seeds=seeds(sites), POLITE_DATABASE=database) for name in ("doomed", "heir"))
    until(lambda: sorted(who(site)[-1] for site in sites if site.paths) == ["doomed"] * 2 + ["heir"] * 2)
    doomed.kill()
    killed_at = time.time()
    until(lambda: all(who(site)[-1] == "heir" for site in sites))
    done.set()
    finish(heir)
    assert max(min(v.came for v in site.visits if v.came > killed_at + 1) for site in sites) < killed_at + 15
    assert least_gap(sites) >= 0.2
    assert_complete(whole(database), sites)


@pytest.mark.parametrize("inside", [b"UPDATE owners", b"FROM urls WHERE id IN"], ids=["clocks", "collection"])
def test_a_worker_frozen_inside_a_transaction_blocks_nobody_and_wakes_politely(
    new_site, start, whole, database, relay, inside
):
    sites, done = [new_site(delay(0.4)) for _ in range(4)], threading.Event()
    for site in sites:
        endless(site, done.is_set)
    sleeper = start("sleeper", seeds=seeds(sites), POLITE_DATABASE=relay.url)
    other = start("other", seeds=seeds(sites), POLITE_DATABASE=database)
    until(lambda: sorted(who(site)[-1] for site in sites if site.paths) == ["other"] * 2 + ["sleeper"] * 2)

    def freeze(message):
        if inside in message:
            relay.on_message = lambda message: False
            sleeper.send_signal(signal.SIGSTOP)

    relay.on_message = freeze
    until(lambda: all(who(site)[-1] == "other" for site in sites))
    seen = who(*sites).count("sleeper")
    sleeper.send_signal(signal.SIGCONT)
    until(lambda: who(*sites).count("sleeper") > seen + 3)
    done.set()
    finish(sleeper, other)
    assert least_gap(sites) >= 0.4
    assert_complete(whole(database), sites)


def test_a_request_that_was_connecting_is_not_sent_on_a_lapsed_lease(new_site, new_job, database, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    site, done = new_site(delay(2), host="localhost", tls=tls), threading.Event()
    endless(site, done.is_set)
    site["/robots.txt"] = document(delay(2), "text/plain", Connection="close")
    jobs, handshakes = [new_job(name) for name in "ab"], count()
    for job in jobs:
        job.environment["SSL_CERT_FILE"] = str(tmp_path / "ca.pem")
        job.settings |= {"POLITE_DATABASE": database, "POLITE_COLLECTION": job.folder.name, "seeds": site.url()}
    tls.sni_callback = lambda *_: sleeper.send_signal(signal.SIGSTOP) if next(handshakes) == 1 else None
    sleeper = jobs[0].start("crawl", "site")
    until(lambda: site.visits)
    time.sleep(3)  # by now it has the site for its second request
    other = jobs[1].start("crawl", "site")
    until(lambda: site.paths)
    sleeper.send_signal(signal.SIGCONT)
    done.set()
    finish(sleeper, other)
    assert min(site.gaps) >= 2
    assert sum(len(job.sent) for job in jobs) == len(site.visits)


@pytest.mark.parametrize(("mode", "away"), [("fast", 1), ("immediate", 11)])
def test_through_a_restart_workers_wait_stay_polite_and_lose_nothing(cluster, new_site, start, whole, mode, away):
    sites, done = [new_site(delay(0.1)) for _ in range(4)], threading.Event()
    for site in sites:
        endless(site, done.is_set)
    with closing(Cluster()) as own:
        workers = [start(name, seeds=seeds(sites), POLITE_DATABASE=own.url()) for name in "ab"]
        until(lambda: min(map(who(*sites).count, "ab")) > 5)
        own.stop(mode)
        stopped_at = time.time()
        time.sleep(away)
        assert max(site.visits[-1].came for site in sites) < stopped_at + 3
        own.start()
        seen = [len(site.visits) for site in sites]
        until(lambda: all(len(site.visits) > before + 3 for site, before in zip(sites, seen, strict=True)))
        done.set()
        finish(*workers)
        job = whole(own.url())
    assert least_gap(sites) >= 0.1
    assert all("Waiting for the database" in worker.log.read_text() for worker in workers)
    assert_complete(job, sites)
    assert len(job.sent) == len(job.lines()) + len(sites) == sum(len(site.visits) for site in sites)


def test_a_worker_that_is_cut_off_leaves_a_site_before_another_comes(new_site, start, database, relay):
    site, hung_up = new_site(delay(0.2)), []

    def drip(socket_file):
        socket_file.write(b"HTTP/1.1 200 -\r\nContent-Type: application/pdf\r\n\r\n%PDF-1.4\n")
        try:
            while not site.closed.wait(0.02):
                socket_file.write(b" ")
        finally:
            hung_up.append(time.time())

    site["/a.pdf"] = [Answer(raw=drip), document(pdf())]
    start("cut", "files", urls=site.url("/a.pdf"), POLITE_DATABASE=relay.url)
    until(lambda: site.paths)
    other = start("other", "files", urls=site.url("/a.pdf"), POLITE_DATABASE=database)
    relay.close()
    finish(other)
    assert who(site) == ["cut", "other"]
    assert min(hung_up, default=time.time()) + 0.2 < site.visits[-1].came


def test_a_budget_is_not_spent_by_a_transaction_that_is_rolled_back(site, job, relay):
    dropped = []

    def drop_once(message):
        if not dropped and b"SET state = 'queued', reason = NULL, detail = NULL WHERE key IN" in message:
            dropped.append(message)
            return True
        return False

    relay.on_message = drop_once
    job.crawl(seeds=site.fan(5).url(), POLITE_DATABASE=relay.url, top_n=1)
    assert (len(dropped), len(job.lines())) == (1, 2)


def test_a_commit_whose_answer_is_lost_counts_once(site, start, relay):
    paths = [f"/{number}.pdf" for number in range(4)]
    for path in paths:
        site[path] = document(pdf(path))
    commits = count()

    def lose(message):
        """The answer to each commit that stores the table, and to every other one after that."""
        stores = b"INTO file_rows" in message or (b"INTO requests" in message and next(commits) % 2)
        return stores and b"COMMIT" in message

    relay.on_message = lose
    worker = start("one", "files", urls=" ".join(map(site.url, paths)), POLITE_DATABASE=relay.url)
    finish(worker)
    assert "Waiting for the database" in worker.log.read_text()
    assert [row["state"] for row in worker.job.table("files.csv")] == ["held"] * 4
    assert (site.paths, len(worker.job.sent)) == (paths, 5)


@pytest.mark.parametrize("trouble", ["close", "silence"])
def test_ctrl_c_does_not_wait_for_a_database_that_is_away(new_site, start, relay, trouble):
    site = endless(new_site(delay(0.1)), lambda: False)
    worker = start("one", seeds=site.url(), POLITE_DATABASE=relay.url)
    until(lambda: len(site.paths) > 2)
    relay.close() if trouble == "close" else relay.flowing.clear()
    time.sleep(0.5)
    worker.send_signal(signal.SIGINT)
    assert worker.wait(15) != 0
    assert "Error: PostgreSQL" in worker.log.read_text()
    assert "Traceback" not in worker.log.read_text()


def test_the_password_is_in_no_log_and_no_file(site, start, database, tmp_path):
    options = {"seeds": site.fan(1).url(), "LOG_LEVEL": "DEBUG"}
    wrong = start("wrong", POLITE_DATABASE=database.replace(PASSWORD, PASSWORD + "x"), **options)
    right = start("right", POLITE_DATABASE=database, LOG_FILE=tmp_path / "debug.log", **options)
    finish(right)
    assert wrong.wait(60) != 0
    assert "authentication failed" in wrong.log.read_text()
    assert len(right.job.lines()) == 2
    assert [path for path in tmp_path.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()] == []


def test_workers_whose_clocks_are_wrong_keep_the_pace(new_site, start, database):
    site = new_site(delay(0.3))
    endless(site, lambda: min(map(who(site).count, ("early", "late"))) >= 4)

    def with_clock(error):
        code = f"import runpy, time; real = time.time; time.time = lambda: real() + {error}"
        return [sys.executable, "-c", code + "; runpy.run_module('politespiders', run_name='__main__')"]

    began = time.strftime("%Y-%m-%dT%H:%M", time.gmtime())
    workers = [
        start(name, program=with_clock(error), seeds=site.url(), POLITE_DATABASE=database, POLITE_COLLECTION=name)
        for name, error in (("early", 7200), ("late", -7200))
    ]
    finish(*workers)
    assert min(site.gaps) >= 0.3
    ended = time.strftime("%Y-%m-%dT%H:%M", time.gmtime(time.time() + 60))
    assert all(began <= row["time"] <= ended for worker in workers for row in worker.job.sent)


@pytest.mark.parametrize(("budget", "pages"), [("max_urls_per_host", 6), ("top_n", 4)])
def test_a_budget_holds_on_postgres(new_site, job, database, budget, pages):
    job.crawl(seeds=seeds([new_site().fan(5) for _ in range(2)]), POLITE_DATABASE=database, **{budget: 2})
    assert len(job.lines()) == pages


def test_workers_share_a_list_of_files(new_site, start, whole, database, tmp_path):
    sites = [new_site(delay(0.3)) for _ in range(4)]
    for site in sites:
        site.otherwise = lambda visit: document(pdf(visit.headers["host"] + visit.path))
    urls = [site.url(f"/{number}.pdf") for site in sites for number in range(12)]
    options = {"urls": " ".join(urls), "POLITE_DATABASE": database, "FILES_STORE": tmp_path / "store"}
    finish(*[start(name, "files", **options) for name in "ab"])
    rows = whole(database, "files").table("files.csv")
    assert [(row["url"], row["state"]) for row in rows] == [(url, "held") for url in urls]
    assert sorted(Path(row["path"]) for row in rows) == sorted((tmp_path / "store").iterdir())
    assert (len(who(*sites)), least_gap(sites) >= 0.3) == (len(urls), True)


def test_a_harvest_passes_from_one_worker_to_the_next(new_site, start, whole, database):
    site, service = new_site(delay(0.2)), OpenAlex(60)

    def answer(visit):
        status, headers, body = service(visit.path, visit.headers)
        return Answer(body, status, headers)

    site.otherwise = answer
    options = {"url": site.url("/works"), "source": "openalex", "POLITE_DATABASE": database}
    first = start("first", "api", POLITE_MAX_REQUESTS=8, **options)
    until(lambda: site.paths)
    finish(start("second", "api", **options), first)
    records = whole(database, "api").lines("records.jsonl")
    assert len(records) == len({json.dumps(record) for record in records}) == 60
    assert (set(who(site)), len(site.paths)) == ({"first", "second"}, len(set(site.paths)))
    assert min(site.gaps) >= 0.2
