"""`same_page`, `action`, `scope` and `take`: what is not asked for, and that it can be had."""

from hashlib import md5
from itertools import count

import pytest

from tests.support.samples import pdf
from tests.support.web import Answer, article, document, moved, page


def token(number):
    return md5(str(number).encode()).hexdigest()


def serve(site, *links):
    site["/"] = article("home", *links)
    site.otherwise = lambda visit: article(visit.path)
    return site.url()


def test_one_request_for_one_page_and_take_gets_the_rest_without_any_twice(either, site):
    twins = ["/a?utm_source=x&n=1", "/a?n=1&fbclid=y", "/%7Eb", "/caf%c3%a9", "/c?f[0]=y&f[1]=x", "/d;jsessionid=A1"]
    plain = ["/~b", "/caf%C3%A9", "/c?f[0]=x&f[1]=y", "/e?page=1&page=2", "/e?page=2&page=1", "/f%2Fg", "/f/g"]
    either.crawl(seeds=serve(site, *twins[:4], *plain, *twins[4:]))
    assert sorted(site.paths) == sorted(["/", "/a?n=1", "/d", *plain])
    why = either.ask("why", site.url(twins[0]))
    assert (why["state"], why["reason"], why["detail"]) == ("skipped", "same_page", site.url("/a?n=1"))
    either.crawl(take="same_page")
    assert sorted(site.paths) == sorted(["/", "/a?n=1", "/d", *plain, *twins])


def test_seeds_are_fetched_as_given_and_stand_for_their_twins(job, site):
    seeds = ["/a?utm_source=x", "/a?utm_source=y", "/logout"]
    site.otherwise = article("any", "/a")
    job.crawl(seeds=" ".join(map(site.url, seeds)))
    assert site.paths == seeds


def test_a_twin_gives_its_page_the_shorter_path(job, site):
    site["/"] = page("/far")
    site["/far"] = page("/story")
    site["/story"] = page("/beyond")
    site["/near"] = page("/story?utm_source=near")
    job.crawl(seeds=site.url(), depth=3)
    job.crawl(seeds=site.url("/near"))
    assert site.paths == ["/", "/far", "/story", "/near", "/beyond"]


def test_tokens_that_differ_within_one_page_name_pages(job, site):
    stories = [f"/story?sid={token(number)}" for number in range(3)]
    job.crawl(seeds=serve(site, *stories))
    assert site.paths[1:] == stories


@pytest.mark.parametrize("insists_by", ["redirect", "refusal"])
def test_a_site_that_insists_on_its_session_loses_no_page(job, site, insists_by):
    sessions = count()

    def answer(visit):
        path, _, query = visit.path.partition("?")
        session = f"PHPSESSID={token(next(sessions))}"
        if query or path == "/":
            return article(path, f"/a?{session}", f"/b?{session}")
        return moved(f"{path}?{session}") if insists_by == "redirect" else Answer(status=403)

    site.otherwise = answer
    job.crawl(seeds=site.url(), depth=0)
    assert sorted(line["title"] for line in job.lines()) == ["On /", "On /a", "On /b"]
    assert len(site.paths) == 5


def test_actions_are_named_in_the_report_and_a_view_leads_to_its_page(job, site):
    acting = ["/logout", "/login", "/register", "/w/index.php?title=A&action=edit", "/list?sort=date&page=2"]
    site["/private"] = moved("/login?next=/private")
    said = job.crawl(seeds=serve(site, *acting, "/private"))
    assert site.paths == ["/", "/list?page=2", "/private"]
    assert "6 action" in said
    groups = {group["shape"]: group for group in job.ask("report")["skipped_by_shape"]}
    assert groups["/w/*?action&title"] == {
        "rule": "action",
        "site": site.host,
        "shape": "/w/*?action&title",
        "urls": 1,
        "examples": [site.url(acting[3])],
    }
    assert "/w/index.php?title=A&amp;action=edit" in (job.folder / "report.html").read_text()
    job.crawl(take="all")
    assert sorted(site.paths[3:]) == sorted([*acting, "/login?next=/private"])


def test_a_refresh_spares_the_junk_that_an_earlier_run_took(job, site):
    job.crawl(seeds=serve(site, "/a?utm_source=x", "/a", "/b?utm_source=x", "/logout", "/list?sort=date"), take="all")
    site.visits.clear()
    job.crawl(take="", refresh=0)
    assert sorted(site.paths) == ["/", "/a", "/b?utm_source=x", "/list"]
    assert job.table("changes.csv") == []


def test_a_site_that_insists_on_a_view_loses_no_page(job, site):
    site["/list"] = moved("/list?sort=date")
    site["/table"] = Answer(status=400)
    job.crawl(seeds=serve(site, "/list", "/table?sort=name"))
    assert sorted(line["title"] for line in job.lines()) == ["On /list?sort=date", "On /table?sort=name", "On home"]
    job.crawl(refresh=0)
    assert (site.paths.count("/list?sort=date"), site.paths.count("/table?sort=name")) == (2, 2)


def test_a_file_where_a_page_about_it_might_be_is_a_file(job, site):
    site["/browser/data.csv"] = document("a,b\n1,2\n", "text/plain")
    job.crawl(seeds=serve(site, "/browser/data.csv"), files="csv")
    assert [(row["state"], row["type"]) for row in job.table("files.csv")] == [("held", "csv")]


def test_a_register_is_a_page_where_nobody_logs_in(job, site):
    job.crawl(seeds=serve(site, "/register"))
    assert site.paths == ["/", "/register"]


def test_a_wikis_page_about_a_file_is_a_page(job, site):
    site["/wiki/File:Report.pdf"] = article("the report", "/images/Report.pdf", "/files/Minutes:2020.pdf")
    site["/images/Report.pdf"] = site["/files/Minutes:2020.pdf"] = document(pdf())
    assert "0 failed" in job.crawl(seeds=serve(site, "/wiki/File:Report.pdf"), files="pdf")
    assert [line["title"] for line in job.lines()] == ["On home", "On the report"]
    assert [row["state"] for row in job.table("files.csv")] == ["held", "held"]


def test_nofollow_must_be_named_and_the_report_says_so(job, site):
    hidden = '<meta name="robots" content="nofollow">'
    site["/"] = page("/a", "/logout", head=hidden)
    site["/a"] = page("/b", "/c", head=hidden)
    site.otherwise = page()
    job.crawl(seeds=site.url(), take="all", depth=2)
    assert site.paths == ["/"]
    assert job.ask("report")["cautions"] == []
    job.crawl(take="nofollow")
    job.crawl(depth=3, POLITE_MAX_REQUESTS=1)
    job.crawl(take="")
    assert site.paths == ["/", "/a", "/b"]
    assert job.ask("why", site.url("/c"))["reason"] == "nofollow"
    assert job.ask("report")["cautions"] == ["Links marked nofollow were taken by the user, from run 2."]


@pytest.mark.parametrize("seed", ["/2024/", "/2024", "/2024/index.html"])
def test_scope_folder_and_then_wider(job, site, seed):
    site.otherwise = page("/", "/2024-draft/", "/2024/minutes/a")
    site["/2024"] = moved("/2024/", 301)
    job.crawl(seeds=site.url(seed), scope="folder")
    assert site.paths[-1:] == ["/2024/minutes/a"]
    assert job.ask("why", site.url())["reason"] == "scope"
    before = len(site.paths)
    job.crawl(scope="site")
    assert site.paths[before:] == ["/", "/2024-draft/"]


def test_scope_folder_of_a_page_is_the_folder_that_holds_it(job, site):
    site.otherwise = page("/", "/news/b")
    job.crawl(seeds=site.url("/news/a"), scope="folder")
    assert site.paths == ["/news/a", "/news/b"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"take": "depth"}, "take must name"),
        ({"scope": "domain"}, "site, host or folder"),
        ({"scope": "host", "external": "true"}, "contradict"),
    ],
)
def test_a_mistake_gets_one_message(job, site, arguments, message):
    assert message in job.refused("crawl", "site", seeds=site.url(), **arguments)
    assert not site.visits


def test_a_clean_url_that_the_users_filter_holds_back_is_not_asked_for(job, site):
    job.crawl(seeds=serve(site, "/a?utm_source=menu", "/b"), allow="utm_source=menu")
    assert site.paths == ["/", "/a?utm_source=menu"]
