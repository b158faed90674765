import pytest

from tests.support.job import AGENT, until
from tests.support.web import page


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"USER_AGENT": None}, "USER_AGENT"),
        ({"USER_AGENT": "Bot/1.0"}, "USER_AGENT"),
        ({"dept": 2}, "Did you mean depth"),
        ({"depth": "two"}, "depth"),
        ({"allow_2": "("}, "allow_2"),
        ({"external": "perhaps"}, "external"),
        ({"refresh": "7"}, "7d"),
        ({"retry": "gone"}, "retry"),
        ({"encoding": "klingon"}, "cp1250"),
        ({"top_n": 0}, "top_n"),
        ({"parser": "absent.py:parse"}, "absent.py"),
        ({"seeds": "absent.csv"}, "absent.csv"),
        ({"seeds": "ftp://127.0.0.1/"}, "http"),
        ({"seeds": None}, "seeds"),
        ({"DOWNLOAD_DELAY": "soon"}, "DOWNLOAD_DELAY"),
        ({"DOWNLOAD_DELAY": -1}, "DOWNLOAD_DELAY"),
        ({"POLITE_CACHE": "yes"}, "POLITE_CACHE"),
        ({"POLITE_MAX_REQUEST": 5}, "POLITE_MAX_REQUESTS"),
    ],
)
def test_a_mistake_gets_one_message_and_no_request(job, site, options, named):
    assert named in job.refused("crawl", "site", **{"seeds": site.url()} | options)
    assert site.visits == []
    assert not job.folder.exists()


def test_a_mistyped_spider_is_named(job):
    done = job.run("crawl", "sites")
    assert done.returncode != 0
    assert done.stderr.endswith("There is no spider 'sites'. There are: api, files, oai, site\n")


@pytest.mark.parametrize("options", [{"TWISTED_REACTOR_ENABLED": False}, {"ADDONS": "{}"}])
def test_the_wiring_survives_other_settings(job, site, options):
    assert job.succeed("crawl", "site", "-o", "x.csv", seeds=site.fan(1).url(), **options).stderr.startswith("Finished")
    assert len(job.lines()) == 2


def test_the_identity_may_come_from_the_environment(job, site):
    job.environment["POLITE_USER_AGENT"] = AGENT
    job.crawl(seeds=site.fan(1).url(), USER_AGENT=None, _job="from-scrapyd")
    assert [visit.headers["user-agent"] for visit in site.visits] == [AGENT] * 3


def test_one_crawl_at_a_time_in_a_folder(job, new_site):
    slow, other = new_site("User-agent: *\nCrawl-delay: 60"), new_site()
    job.start("crawl", "site", seeds=slow.url())
    until(lambda: slow.visits)
    assert "in use" in job.refused("crawl", "site", seeds=other.url())
    assert other.visits == []


def test_a_folder_of_other_files_is_not_overwritten(job, site):
    job.folder.mkdir()
    (job.folder / "pages.jsonl").write_text("mine")
    assert "pages.jsonl" in job.refused("crawl", "site", seeds=site.url())
    assert (job.folder / "pages.jsonl").read_text() == "mine"


def test_secrets_reach_the_site_and_nothing_that_is_shared(job, site):
    site["/?api_key=hunter2"] = page("/next?api_key=hunter2", "/gone?access_token=abcdef12")
    site["/next?api_key=hunter2"] = page()
    said = job.crawl(seeds=site.url("/?api_key=hunter2").replace("//", "//me:open-sesame@"), LOG_LEVEL="DEBUG")
    assert len(site.paths) == 3
    assert {visit.headers["authorization"] for visit in site.visits} == {"Basic bWU6b3Blbi1zZXNhbWU="}
    shared = said + "".join((job.folder / name).read_text() for name in ("requests.csv", "report.html"))
    assert "Crawled (200)" in said
    for secret in ("hunter2", "open-sesame", "abcdef12"):
        assert secret not in shared
    assert "hunter2" not in (job.folder / "pages.jsonl").read_text()


def test_a_sites_text_is_no_formula_and_no_terminal_command(job, site):
    site["/"] = page()
    site["/"].headers["Content-Type"] = "=cmd()\x1b[2J"
    job.crawl(seeds=site.url())
    assert all(not cell.startswith("=") and "\x1b" not in cell for row in job.log for cell in row.values())
    assert len(job.sent) == len(site.visits)
