from contextlib import closing

from politespiders.policy.failures import KINDS
from politespiders.report import site_list
from politespiders.report.advice import advice
from politespiders.report.methods import methods
from politespiders.report.page import write_report
from politespiders.store import requests, sites
from politespiders.store.collection import Collection
from politespiders.store.folder import Folder
from politespiders.store.sites import RobotsCopy
from tests.support.logs import START, exchanges, log, made_up


def report(folder):
    collection = Collection.open(folder)
    with closing(collection.db):
        return write_report(collection, folder), (folder / "report.html").read_text("utf-8")


def test_every_reason_and_rule_has_advice():
    rules = ("depth", "external", "deny_2", "allow_3", "nofollow", "media", "not_a_page", "trap_length", "budget")
    assert all(map(advice, [*KINDS, *rules]))


def test_an_empty_collection_claims_nothing(tmp_path):
    figures, page = report(tmp_path)
    assert "No request was sent." in page
    assert figures.to_json()["sites"] == []


def test_the_methods_paragraph_owns_up(tmp_path):
    with made_up(tmp_path, outcome=None) as collection:
        log(collection, "a.example", [2, 1, 2])
        sites.set_waived(collection.db, "a.example")
    text = methods(report(tmp_path)[0])
    for words in ("4 requests to 1 site", "except at 1 site", "found 1 request sent sooner", "1 interrupted run"):
        assert words in text


def test_a_run_without_an_end_is_running_only_while_its_folder_is_locked(tmp_path):
    with made_up(tmp_path, outcome=None):
        pass
    with closing(Folder(tmp_path)):
        assert "Still running: run 1." in report(tmp_path)[1]
    assert "Cut short: run 1." in report(tmp_path)[1]


def test_a_request_in_flight_counts_once(tmp_path):
    with made_up(tmp_path, outcome=None) as collection:
        three = list(exchanges("a.example", [2, 0.5]))
        requests.log(collection.db, 1, three[:2])
        requests.add_open(collection.db, 1, three[1:])
    figures, _ = report(tmp_path)
    assert (figures.requests, figures.violations) == (3, 1)


def test_terms_are_suggested_above_a_hundred_pages(tmp_path):
    with made_up(tmp_path) as collection:
        log(collection, "busy.example", [2] * 101)
        log(collection, "calm.example", [2] * 100)
        sites.set_terms(collection.db, "busy.example", "https://busy.example/terms")
    section = report(tmp_path)[1].partition('id="terms-and-owners"')[2].partition("</section>")[0]
    assert 'href="https://busy.example/terms"' in section
    assert "calm" not in section


def test_robots_copies_are_dated_and_a_huge_one_is_cut(tmp_path):
    with made_up(tmp_path) as collection:
        log(collection, "a.example", [2])
        for day, body in enumerate([b"Disallow: /old", b"Disallow: /old", b"Disallow: /new\n" * 100_000]):
            copy = RobotsCopy(START + day * 86400, 200, None, body)
            sites.save_robots(collection.db, "https://a.example", "a.example", copy)
    page = report(tmp_path)[1]
    assert page.count("Disallow: /old") == 1
    assert "2027-01-15 08:00:00 UTC, 2027-01-16 08:00:00 UTC" in page
    assert "The first 512.0 kB" in page
    assert len(page) < 600_000


def test_sites_past_the_limit_are_still_audited(tmp_path, monkeypatch):
    monkeypatch.setattr(site_list, "MOST_SITES", 2)
    with made_up(tmp_path) as collection:
        for name in "abc":
            log(collection, f"{name}.example", [2, 2])
        log(collection, "z.example", [1])
    figures, page = report(tmp_path)
    assert [site["site"] for site in figures.to_json()["sites"]] == [f"{name}.example" for name in "zabc"]
    assert "z.example" in page
    assert "The 2 least busy sites" in page
