"""coverage.csv, and the seeds that gave next to nothing."""

from tests.support.samples import pdf
from tests.support.web import Answer, article, document, moved, page


def test_each_row_of_the_list_has_its_counts_and_its_problem(either, new_site):
    names = ["good", "one page", "script", "nofollow", "allow", "closed", "locked", "alias"]
    sites = {name: new_site("User-agent: *\nDisallow: /" if name == "closed" else None) for name in names}
    sites["good"]["/"] = article("home", "/news/a", "/news/b.pdf", "/news/lost")
    sites["good"]["/news/a"] = article("a")
    sites["good"]["/news/b.pdf"] = document(pdf())
    sites["one page"]["/"] = article(
        "all", "https://elsewhere.example/", more='<a rel=nofollow href="//b.example">b</a>'
    )
    sites["script"]["/"] = Answer('<div id="app">Loading</div><script src="/app.js"></script>')
    sites["nofollow"]["/"] = page("/news/a", head='<meta name="robots" content="nofollow">')
    sites["allow"]["/"] = page("/press", "/about")
    sites["locked"]["/"] = Answer(status=403)
    sites["alias"]["/"] = moved(sites["good"].url())
    rows = [f"{number},{name},{site.url()},=x" for number, (name, site) in enumerate(sites.items())]
    (either.home / "list.csv").write_text("\n".join(["id,org,url,site", *rows, "8,none,unknown,", rows[0]]))

    said = either.crawl(seeds="list.csv", allow="news", files="pdf")

    table = either.table("coverage.csv")
    assert [(row["org"], row["problem"]) for row in table] == [
        ("good", ""),
        ("one page", ""),
        ("script", "needs_javascript"),
        ("nofollow", "nofollow"),
        ("allow", "allow"),
        ("closed", "robots_disallowed"),
        ("locked", "forbidden"),
        ("alias", "same_page"),
        ("none", "invalid_url"),
        ("good", ""),
    ]
    good = sites["good"]
    counts = {"requests": "5", "pages": "2", "files": "1", "failed": "1", "queued": "0", "problem": ""}
    assert table[0] == {
        "id": "0",
        "seed": good.url(),
        "site": good.host,
        **counts,
        "org": "good",
        "site (yours)": "'=x",
    }
    assert [int(row["requests"]) for row in table[:8]] == [len(site.visits) for site in sites.values()]
    assert f"Next to nothing from {sites['nofollow'].url()} (nofollow): " in said
    assert "take=nofollow" in said
    assert "built by scripts" in (either.folder / "report.html").read_text()
    assert len(either.ask("report")["seed_problems"]) == 7


def test_a_seed_that_waits_or_was_asked_for_alone_has_no_problem(job, new_site):
    one, two = new_site().fan(2), new_site().fan(2)
    job.crawl(seeds=one.url(), depth=1)
    job.crawl(seeds=two.url(), POLITE_MAX_REQUESTS=0)
    assert [(row["seed"], row["pages"], row["queued"], row["problem"]) for row in job.table("coverage.csv")] == [
        (one.url(), "1", "0", ""),
        (two.url(), "0", "1", ""),
    ]


def test_a_users_own_file_of_that_name_is_kept(job, site):
    job.crawl(seeds=site.fan(0).url())
    for name in ("coverage.csv", "changes.csv"):
        (job.folder / name).write_text("my own notes")
    job.crawl()
    assert [path.read_text() for path in (job.folder / "replaced").iterdir()] == ["my own notes"] * 2
    assert len(job.table("coverage.csv")) == 1
