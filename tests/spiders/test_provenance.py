"""Each line of pages.jsonl, and each row of files.csv, says where it came from."""

import pytest

from tests.support.crawls import delay
from tests.support.samples import pdf
from tests.support.web import Answer, document, moved, page


def listed(job, *rows):
    (job.home / "list.csv").write_text("id,url\n" + "".join(f"{name},{url}\n" for name, url in rows))
    return "list.csv"


def test_a_page_belongs_to_the_seed_of_its_own_site_or_folder_whoever_links_to_it(either, new_site):
    quick, slow, old, new = new_site(), new_site(delay(0.2)), new_site(), new_site()
    for site in (quick, slow, new):
        site.otherwise = page()
    quick["/lab/"] = page("/club/news", "/contact", slow.url("/about"))
    slow["/about"] = page("/team")
    old["/"] = moved(new.url("/en/"))
    new["/en/"] = page("/en/jobs", quick.url("/lab/people"))
    rows = [("lab", quick.url("/lab/")), ("club", quick.url("/club/")), ("007", slow.url()), ("moved", old.url())]
    either.crawl(seeds=listed(either, *rows, ("again", slow.url())))

    assert {line["url"]: line["seed_id"] for line in either.lines()} == {
        **dict.fromkeys(map(quick.url, ("/lab/", "/lab/people", "/contact")), "lab"),
        **dict.fromkeys(map(quick.url, ("/club/", "/club/news")), "club"),
        **dict.fromkeys(map(slow.url, ("/", "/about", "/team")), "007"),
        **dict.fromkeys(map(new.url, ("/en/", "/en/jobs")), "moved"),
    }
    assert all(line["seed"] == dict(rows)[line["seed_id"]] for line in either.lines())
    assert all(line["url"].startswith(f"http://{line['site']}:") for line in either.lines())


def test_later_runs_keep_the_ids_and_a_new_seed_takes_its_pages(either, site):
    site["/"] = page("/lab/")
    site["/lab/"] = page("/lab/people")
    site["/lab/people"] = page()
    either.crawl(seeds=listed(either, ("uni", site.url())), depth=2)
    either.crawl(depth=3)
    assert [(line["seed_id"], line["run"]) for line in either.lines()] == [("uni", 1), ("uni", 1), ("uni", 2)]
    either.crawl(seeds=listed(either, ("lab", site.url("/lab/"))))
    assert [(line["seed_id"], line["depth"]) for line in either.lines()] == [("uni", 1), ("lab", 1), ("lab", 2)]
    assert len(site.paths) == 3


def test_a_users_parser_has_them_too_and_may_replace_them(job, site):
    (job.home / "mine.py").write_text("def parse(response):\n    return [{'n': 1}, {'seed': 'sunflower'}]")
    site["/?token=MYSECRETKEY"] = Answer('<meta name="robots" content="noai">', headers={"TDM-Reservation": "1"})
    job.crawl(seeds=site.url("/?token=MYSECRETKEY"), parser="mine.py:parse")
    first, second = job.lines()
    assert {name: first[name] for name in ("site", "seed", "seed_id", "run", "signals", "n")} == {
        "site": site.host,
        "seed": site.url("/?token=***"),
        "seed_id": None,
        "run": 1,
        "signals": ["noai", "tdm-reservation"],
        "n": 1,
    }
    assert second["seed"] == "sunflower"


@pytest.mark.parametrize("at_once", [True, False])
def test_a_files_row_has_its_linking_page_its_words_and_its_seed(either, site, at_once):
    site["/"] = page("/reports")
    site["/reports"] = Answer(
        '<a href="a.pdf"><img alt=""></a><a href="a.pdf">Annual\n <b>report</b></a>'
        '<a href="/get?id=2">=Accounts</a><a href="lost.pdf"><img alt="Leaflet"></a>'
    )
    named = {"Content-Disposition": "attachment; filename=b.pdf; filename*=UTF-8''b%C3%A9.pdf", "X-Robots-Tag": "none"}
    site["/a.pdf"] = document(pdf("a"))
    site["/get?id=2"] = moved("/stored/2")
    site["/stored/2"] = document(pdf("b"), **named)
    either.crawl(seeds=listed(either, ("org-1", site.url())), files="pdf" * at_once)
    either.crawl(files="pdf")
    rows = either.table("files.csv")
    assert {row["url"]: (row["link_text"], row["name"], row["signals"]) for row in rows} == {
        site.url("/a.pdf"): ("Annual report", "", ""),
        site.url("/stored/2"): ("'=Accounts", "bé.pdf", "nofollow noindex"),
        site.url("/lost.pdf"): ("Leaflet", "", ""),
    }
    assert {(row["referrer"], row["seed_id"]) for row in rows} == {(site.url("/reports"), "org-1")}


def test_a_lists_own_column_called_name_keeps_that_name(job, site):
    site["/a.pdf"] = document(pdf(), **{"Content-Disposition": 'attachment; filename="sent.pdf"'})
    (job.home / "list.csv").write_text(f"url,name\n{site.url('/a.pdf')},Mine\n")
    job.succeed("crawl", "files", "-o", "items.jsonl", urls="list.csv")
    for (row,) in (job.table("files.csv"), job.lines("../items.jsonl")):
        assert (row["name"], row["name (ours)"]) == ("Mine", "sent.pdf")
