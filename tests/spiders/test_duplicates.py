"""`duplicate_of`."""

from tests.support.web import Answer, article, page


def canonical(path):
    return f'<link rel="canonical" href="{path}">'


def originals(lines, site):
    """For each path, that of the page which it repeats."""
    start = len(site.url(""))
    return {line["url"][start:]: line["duplicate_of"] and line["duplicate_of"][start:] for line in lines}


def exported(job, site):
    job.succeed("export", "-O", "out.jsonl")
    return sorted(originals(job.lines("../out.jsonl"), site))


def test_the_first_is_the_original_unless_the_content_agrees_with_a_canonical_url(either, new_site):
    site, other = new_site(), new_site()
    pages = {
        "/first": article("a"),
        "/second": article("a", aside="Another sidebar"),
        "/copy": article("b", head=canonical("/true")),
        "/another": article("b"),
        "/true": article("b"),
        "/themed": article("c", head=canonical("/")),
        "/empty": page(),
        "/empty-too": page(),
    }
    site["/"] = article("home", *pages)
    other["/"] = article("a")
    for path, answer in pages.items():
        site[path] = answer
    either.crawl(seeds=f"{site.url()} {other.url()}")
    lines = [line for line in either.lines() if line["site"] == site.host]
    copies = {"/second": "/first", "/copy": "/true", "/another": "/true"}
    assert originals(lines, site) == dict.fromkeys(["/", *pages]) | copies
    assert [line["duplicate_of"] for line in either.lines() if line["site"] == other.host] == [None]
    assert either.ask("why", site.url("/copy"))["duplicate_of"] == site.url("/true")
    assert either.ask("export", "-O", "out.csv")["rows"] == len(pages) + 2 - len(copies)


def test_a_short_notice_under_different_titles_is_no_copy(job, site):
    notice = "All our products are shipped within three days, and can be sent back within thirty days of their arrival."
    site["/"] = page("/a", "/b")
    site.otherwise = lambda visit: page(text=notice, title=visit.path)
    job.crawl(seeds=site.url())
    assert exported(job, site) == ["/", "/a", "/b"]


def test_items_of_a_users_parser_have_it_too_across_runs(job, site):
    (job.home / "mine.py").write_text("def parse(response):\n    return {'n': 1}")
    site.otherwise = article("same", "/a", "/b")
    job.succeed("crawl", "site", "-o", "items.jsonl", seeds=site.url(), parser="mine.py:parse", POLITE_MAX_REQUESTS=3)
    job.succeed("crawl", "site", "-o", "items.jsonl")
    assert originals(job.lines("../items.jsonl"), site) == {"/": None, "/a": "/", "/b": "/"}
    job.succeed("reparse", "-O", "out.jsonl")
    assert job.lines("../out.jsonl") == job.lines()


def test_a_copy_takes_the_place_of_an_original_that_changes_or_goes(either, site):
    same = Answer(status=304)
    site["/"] = article("home", "/edited", "/deleted", "/copy-1", "/copy-2", "/copy-3")
    site["/edited"] = [article("a"), article("a, revised")]
    site["/deleted"] = [article("b"), Answer(status=404)]
    site["/copy-1"] = [article("a"), same]
    site["/copy-2"] = site["/copy-3"] = article("b")
    either.crawl(seeds=site.url())
    assert exported(either, site) == ["/", "/deleted", "/edited"]
    either.crawl(refresh=0)
    assert exported(either, site) == ["/", "/copy-1", "/copy-2", "/edited"]
    assert originals(either.lines(), site)["/copy-3"] == "/copy-2"


def test_pictures_under_the_same_labels_are_no_copies(job, site):
    labels = "".join(f"<p>Camera setting number {number}</p>" for number in range(30))
    site["/"] = page("/a", "/b")
    site.otherwise = lambda visit: Answer(f'<title>Photo</title><main><img src="{visit.path}.jpg">{labels}</main>')
    job.crawl(seeds=site.url())
    assert exported(job, site) == ["/", "/a", "/b"]
