"""What a later run of `files` asks for."""

import pytest

from tests.spiders.test_files import PDF, fetch, landing, listing, verdicts
from tests.support import samples
from tests.support.web import Answer, document, moved


@pytest.fixture
def rerun(job, site):
    """Runs with these (id, path) rows, or with no list, and gives the paths that were asked for."""
    site.otherwise = lambda visit: document(samples.pdf(visit.path))
    site["/gone"] = Answer("", 404)

    def run(*rows, **options):
        site.visits.clear()
        urls = listing(job, *((name, site.url(path)) for name, path in rows)) if rows else None
        job.crawl("files", urls=urls, **options)
        verdicts(job)
        return sorted(site.paths)

    return run


def column(job, name):
    return [row[name] for row in job.table("files.csv")]


def test_only_what_can_still_succeed_or_is_asked_for(job, site, rerun):
    site["/busy"] = [*[Answer("", 500)] * 3, moved("/there")]
    rows = [("1", "/held"), ("2", "/lost"), ("3", "/damaged"), ("4", "/gone"), ("5", "/busy")]
    rerun(*rows)
    assert column(job, "attempts") == ["1", "1", "1", "1", "3"]
    (job.folder / "files/2.pdf").unlink()
    (job.folder / "files/3.pdf").write_bytes(PDF[:100])
    assert rerun(*rows) == ["/busy", "/damaged", "/lost", "/there"]
    assert column(job, "attempts") == ["1", "2", "2", "1", "4"]
    assert rerun() == []
    assert rerun(retry="not_found") == ["/gone"]
    assert verdicts(job) == ["pdf", "pdf", "pdf", "not_found", "pdf"]


def test_a_corrected_url_takes_over_its_id(job, rerun):
    rerun(("1", "/gone"), ("2", "/wrong"), ("3", "/twice"), ("4", "/twice"), ("5", "/same"))
    rows = [("1", "/one"), ("2", "/two"), ("3", "/three"), ("4", "/twice"), ("5", "/same")]
    assert rerun(*rows) == ["/one", "/three", "/twice", "/two"]
    assert column(job, "path") == [f"files/{name}.pdf" for name, _ in rows]
    assert all((job.folder / f"files/{name}.pdf").read_bytes() == samples.pdf(path) for name, path in rows)
    assert samples.pdf("/wrong") in [path.read_bytes() for path in job.folder.glob("replaced/*")]


def test_lists_replace_each_other_on_postgresql_too(job, rerun, database):
    job.settings["POLITE_DATABASE"] = database
    rerun(("1", "/a"), ("2", "/wrong"), ("3", "/gone"))
    assert rerun(("3", "/c"), ("2", "/b"), expect="pdf") == ["/b", "/c"]
    assert column(job, "path") == ["files/3.pdf", "files/2.pdf", "files/1.pdf"]


def test_rows_that_were_removed_follow_the_list_if_they_are_held(job, rerun):
    rerun(("1", "/a"), ("2", "/gone"), ("3", "/c"))
    for asked in (["/d"], []):
        assert rerun(("4", "/d"), ("3", "/c"), retry="all") == asked
        assert column(job, "id") == ["4", "3", "1"]


def test_a_changed_expect_judges_the_list_anew(job, site, rerun):
    site["/picture"] = document(samples.image(), "image/png")
    rerun(("1", "/paper"), ("2", "/picture"))
    assert rerun(expect="pdf") == ["/picture"]
    assert rerun() == []
    assert verdicts(job) == ["pdf", "invalid_content"]
    assert rerun(("2", "/picture"), expect="png") == ["/picture"]
    assert verdicts(job) == ["png", "pdf"]


def test_half_a_table_changes_nothing(job, site, rerun):
    rerun(("1", "/a"))
    before = job.table("files.csv")
    rows = "".join(f"{n},{site.url(f'/{n}')}\n" for n in range(2500))
    (job.home / "bad.csv").write_text(f'id,url\n{rows}"open,')
    assert "line 2502" in job.refused("crawl", "files", urls="bad.csv")
    assert rerun() == []
    assert job.table("files.csv") == before


def test_a_link_that_expired_between_runs_is_looked_up_again(job, site):
    site["/paper"] = [landing("/old.pdf"), landing("/new.pdf")]
    site["/old.pdf"], site["/new.pdf"] = Answer("", 403), document(PDF)
    assert fetch(job, site, "/paper", POLITE_MAX_REQUESTS=2) == ["request_cap"]
    assert fetch(job, site, "/paper") == ["pdf"]
