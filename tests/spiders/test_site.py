import gzip
import json

from tests.support import fake_dns
from tests.support.web import Answer, document, moved, page


def urls(job):
    return sorted(line["url"] for line in job.lines())


def test_a_page_has_its_fields_and_is_an_item_too(job, site):
    site["/"] = page("/a#top", "/a", "mailto:a@example.org")
    site["/a"] = page(title="Café", text="Hello", head='<meta name="robots" content="noai">')
    job.succeed("crawl", "site", "-o", "items.jsonl", seeds=site.url())
    line = job.lines()[1]
    assert line.pop("fetched_at").endswith("Z")
    assert line == {
        "url": site.url("/a"),
        "status": 200,
        "depth": 2,
        "referrer": site.url(),
        "site": site.host,
        "seed": site.url(),
        "seed_id": None,
        "run": 1,
        "duplicate_of": None,
        "title": "Café",
        "h1": "",
        "language": "",
        "meta": {"robots": "noai"},
        "text": "Hello",
        "links": [],
        "signals": ["noai"],
        "content": "Hello",
        **dict.fromkeys(("published", "modified", "author", "canonical")),
    }
    assert job.lines("../items.jsonl") == job.lines()


def test_later_runs_keep_content_and_markdown(job, site):
    site.fan(2)
    job.crawl(seeds=site.url(), depth=1, content="false", markdown="true")
    job.crawl(depth=2, POLITE_MAX_REQUESTS=1)
    job.crawl(content="true", markdown="")
    optional = {"content", "published", "modified", "author", "markdown"}
    assert [optional & line.keys() for line in job.lines()] == [{"markdown"}, {"markdown"}, optional - {"markdown"}]


def test_a_sites_token_is_masked_in_markdown_and_canonical_as_in_links(job, site):
    link = "/next?token=abcdefgh&sort_key=climate"
    site["/"] = page(text=f'Read <a href="{link}">on</a>.', head=f'<link rel="canonical" href="{link}">')
    job.crawl(seeds=site.url(), depth=1, markdown="true")
    (line,) = job.lines()
    masked = site.url(link.replace("abcdefgh", "***"))
    assert (line["links"], line["canonical"], line["markdown"]) == ([masked], masked, f"Read [on]({masked}).")


def test_urls_are_sent_as_a_browser_sends_them(job, site):
    site["/"] = Answer(b'<a href=" /A;b=1?q=\xe9&a=1 ">x</a><a href="http://[">y</a><a href="/%7e|">z</a>')
    site["/"].headers["Content-Type"] = "text/html; charset=latin-1"
    job.crawl(seeds=site.url())
    assert site.paths == ["/", "/A;b=1?q=%E9&a=1", "/%7e|"]


def test_filters_hold_at_each_hop_and_a_target_is_fetched_once(job, new_site):
    site, other = new_site(), new_site()
    site["/"] = page("/go1", "/go2", "/go3", "/go4", "/film.mp4")
    site["/go1"], site["/go2"], site["/go3"], site["/go4"] = map(moved, ("/old", other.url(), "/new", "/new"))
    site["/new"] = page()
    said = job.crawl(seeds=site.url(), deny="old", depth=2)
    assert sorted(site.paths) == ["/", "/go1", "/go2", "/go3", "/go4", "/new"]
    assert other.visits == []
    assert "1 deny, 1 external, 1 media" in said


def test_depth_is_the_shortest_path_even_if_it_is_found_last(job, new_site):
    quick, slow = new_site(), new_site()
    quick["/"], quick["/a"], quick["/b"], quick["/c"] = page("/a"), page("/b"), page("/c"), page("/d")

    def late(visit):
        while "/b" not in quick.paths and not slow.closed.wait(0.05):
            pass
        return Answer(page(quick.url("/b")).body, wait=0.5)

    slow["/"] = late
    job.crawl(seeds=f"{quick.url()} {slow.url()}", depth=3)
    assert quick.paths == ["/", "/a", "/b", "/c"]
    found = {line["url"]: (line["depth"], line["referrer"]) for line in job.lines()}
    assert found[quick.url("/b")] == (2, slow.url())


def test_a_collection_grows_without_fetching_twice(job, new_site):
    site, other = new_site(), new_site().fan(1)
    site["/"], site["/news"] = page("/news", "/shop", other.url("/1")), page("/news/1")
    site.otherwise = page()
    job.crawl(seeds=site.url(), depth=2, allow="news")
    job.crawl(depth=3)
    assert site.paths == ["/", "/news", "/news/1"]
    job.crawl(allow="")
    job.crawl(seeds=other.url())
    job.crawl()
    assert site.paths == ["/", "/news", "/news/1", "/shop"]
    assert sorted(other.paths) == ["/", "/1"]
    assert len(job.lines()) == 6


def test_narrower_filters_apply_to_what_is_queued(job, site):
    job.crawl(seeds=site.fan(3).url(), POLITE_MAX_REQUESTS=2)
    job.crawl(deny="/2$")
    assert site.paths == ["/", "/1", "/3"]
    job.crawl(deny="")
    assert site.paths == ["/", "/1", "/3", "/2"]


def test_a_link_held_back_at_one_depth_may_pass_at_the_next(job, site):
    site["/"], site["/news"], site["/about"] = page("/news", "/about"), page("/about"), page()
    job.crawl(seeds=site.url(), allow_2="news", allow_3="about")
    assert [line["depth"] for line in job.lines()] == [1, 2, 3]


def test_a_seed_that_moved_brings_in_its_new_folder(job, new_site):
    old, new, other = new_site(), new_site(), new_site()
    other["/"] = page(new.url("/lab/early"))
    old["/"] = Answer(status=301, headers={"Location": new.url("/lab/index")}, wait=0.7)
    new["/lab/index"] = page("people", "/sports")
    new.otherwise = page()
    job.crawl(seeds=f"{old.url()} {other.url()}", deny="index")
    assert sorted(new.paths) == ["/lab/early", "/lab/index", "/lab/people"]


def test_subdomains_belong_to_a_seed_and_a_bare_domain_is_tried_three_ways(job, site):
    site["/"] = page(f"http://blog.lab.example:{site.port}/post", f"http://notlab.example:{site.port}/no")
    site["/post"] = page()
    fake_dns.use(job, dict.fromkeys(("lab.example", "blog.lab.example", "notlab.example"), site.host))
    job.crawl(seeds=f"lab.example:{site.port}")
    assert site.paths == ["/", "/post"]
    tried = [row["url"].rpartition(":")[0] for row in job.sent if row["purpose"] == "robots"]
    assert tried[:3] == ["https://lab.example", "https://www.lab.example", "http://lab.example"]


def test_external_links_are_followed_on_request(job, new_site):
    site, other = new_site(), new_site().fan(1)
    site["/"] = page(other.url())
    job.crawl(seeds=site.url(), external="true", depth=2)
    assert other.paths == ["/"]


def test_traps_end_by_themselves(job, new_site):
    folders, letters = new_site(), new_site()
    folders.otherwise = page("a/", "b/")
    letters.otherwise = lambda visit: page(visit.path + "x")
    said = job.crawl(seeds=f"{folders.url()} {letters.url()}", depth=0, take="low_yield", DOWNLOAD_DELAY=0)
    assert len(folders.paths) < 100
    assert len(letters.paths) < 30
    assert "trap_repeats" in said
    assert "trap_growth" in said


def test_budgets_take_the_most_linked_to(job, new_site):
    sites = [new_site(), new_site()]
    for site in sites:
        site["/"], site["/a"], site["/b"] = page("/a", "/b", "/c"), page("/x", "/y", "/best"), page("/z", "/best")
        site.otherwise = page()
    seeds = " ".join(site.url() for site in sites)
    assert "(budget): 6 URLs" in job.crawl(seeds=seeds, max_urls_per_host=2)
    assert [site.paths for site in sites] == [["/", "/a", "/b", "/best", "/x"]] * 2
    job.crawl(top_n=1)
    assert len(job.lines()) == 12
    job.crawl()
    assert all(len(site.paths) == len(set(site.paths)) == 8 for site in sites)


def test_sitemaps_can_be_added_later_and_obey_the_filters(job, new_site):
    site, stranger = new_site(), new_site()
    site["/sitemap.xml"] = moved("/index")
    site["/index"] = Answer(f"<sitemapindex><sitemap><loc>{site.url('/map')}</loc></sitemap></sitemapindex>")
    site["/map"] = document(gzip.compress("\n".join([site.url("/1"), site.url("/2"), stranger.url()]).encode()))
    site.otherwise = page()
    job.crawl(seeds=site.url(), deny="/2$")
    job.crawl(sitemaps="true")
    job.crawl()
    assert site.paths == ["/", "/sitemap.xml", "/index", "/map", "/1"]
    assert [line["depth"] for line in job.lines()] == [1, 2]
    assert stranger.visits == []


def test_refresh_adds_a_line_only_for_a_changed_page(job, site):
    site.fan(2)["/1"] = [Answer("same", headers={"ETag": '"1"'}), Answer(status=304)]
    site["/2"] = [page(text="old"), page("/3", text="new")]
    site["/3"] = page()
    job.crawl(seeds=site.url())
    job.crawl(refresh="7d")
    assert len(site.paths) == 3
    job.crawl(refresh=0)
    assert [line["url"] for line in job.lines()] == [site.url(path) for path in ("/", "/1", "/2", "/2", "/3")]
    assert site.visits[-3].headers["if-none-match"] == '"1"'


def test_only_the_named_failures_are_tried_again(job, site):
    site.fan(2)
    site["/1"], site["/2"] = [Answer("", 404), page()], [Answer("", 500), page()]
    job.crawl(seeds=site.url(), RETRY_TIMES=0)
    job.crawl()
    assert site.paths[3:] == ["/2"]
    job.crawl(retry="permanent")
    assert len(job.lines()) == 3


def test_a_parser_of_ones_own(job, site):
    (job.home / "mine.py").write_text(
        "def parse(response):\n"
        "    assert response.css('a[href=\"/1\"]').get() is None\n"
        "    for word in response.css('p::text').get('').split():\n"
        "        yield {'word': word}\n"
    )
    site.fan(2)["/1"], site["/2"] = page(text="two words"), page()
    said = job.crawl(seeds=site.url(), parser="mine:parse")
    assert [(line["url"], line["word"]) for line in job.lines()] == [(site.url("/1"), "two"), (site.url("/1"), "words")]
    assert job.reason(site.url()) == "parser_error"
    assert "mine.py, line 2" in said


def test_what_is_no_page_is_not_downloaded(job, site):
    site["/"] = page("/film", "/notes", "/data")
    site["/film"] = document(bytes(20_000_000), "video/mp4")
    site["/notes"] = document("a <b> c", "text/plain")
    site["/data"] = document(json.dumps({"a": 1}), "application/json")
    assert "1 not_a_page" in job.crawl(seeds=site.url())
    assert [line["text"] for line in job.lines()[1:]] == ["a <b> c", '{"a": 1}']


def test_a_meta_refresh_is_followed_like_a_redirect(job, site):
    site["/"] = page(head='<meta http-equiv="refresh" content="0; url=/home">')
    site["/home"] = page("/deeper")
    job.crawl(seeds=site.url(), depth=1)
    assert urls(job) == [site.url(), site.url("/home")]
