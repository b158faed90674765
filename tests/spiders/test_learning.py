"""`low_yield`: shapes that give nothing are given up, and those that only look so are not."""

import calendar
import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.web import Answer, article, moved, page, prose

NOINDEX = '<meta name="robots" content="noindex">'
ARTICLES = [f"/news/story-{letter}{other}" for letter in "abcde" for other in "abcdefgh"]


def with_views(site, views, answer=None):
    """Each article links to its `views`, which repeat it unless `answer` gives another."""

    def serve(visit):
        path = re.match(r"/news/story-\w+", visit.path)[0]
        other = visit.path != path and answer and answer(path, visit.path)
        return other or article(path, *views(path))

    site["/"] = article("home", *ARTICLES)
    site.otherwise = serve
    return site.url()


def wasted(site):
    assert set(ARTICLES) <= set(site.paths)
    return len(site.paths) - len(ARTICLES) - 1


@pytest.mark.parametrize(
    ("views", "answer"),
    [
        (lambda path: [f"{path}?theme={name}" for name in ("red", "blue", "green")], None),
        (lambda path: [f"{path}/plain"], None),
        (lambda path: [f"{path}?theme=red"], lambda path, view: moved(path)),
        (lambda path: [f"{path}?log=1"], lambda path, view: article(f"the log of {path}", head=NOINDEX)),
        (lambda path: [f"/news/story-tool?about={path}"], lambda path, view: article(view, head=NOINDEX)),
    ],
    ids=["parameter", "segment", "redirect back", "noindex view", "noindex tool"],
)
def test_a_shape_that_gives_nothing_is_given_up(job, site, views, answer):
    job.crawl(seeds=with_views(site, views, answer))
    assert 10 <= wasted(site) <= 18


def test_the_lesson_outlasts_the_run_a_refresh_spares_the_junk_and_take_gets_it_all_once(either, site):
    job = either
    job.crawl(seeds=with_views(site, lambda path: [f"{path}?theme=red"]), POLITE_MAX_REQUESTS=48)
    for _ in range(3):
        job.crawl(POLITE_MAX_REQUESTS=3)
    assert 10 <= wasted(site) <= 13
    why = job.ask("why", site.url(f"{ARTICLES[-1]}?theme=red"))
    assert (why["state"], why["reason"], why["detail"]) == ("skipped", "low_yield", "/news/*?theme")
    first = site.paths
    site.visits.clear()
    job.crawl(refresh=0)
    assert wasted(site) == 0
    site.visits.clear()
    job.crawl(take="low_yield")
    assert sorted(first + site.paths) == sorted(["/", *ARTICLES, *(f"{path}?theme=red" for path in ARTICLES)])
    assert job.table("changes.csv") == []


@pytest.mark.parametrize(
    ("views", "is_real"),
    [
        (lambda path: [f"{path}?lang=de"], lambda path, view: path == ARTICLES[-1]),
        (lambda path: [f"{path}/de"], lambda path, view: path == ARTICLES[-1]),
        (lambda path: [f"{path}?tab=main"] + [f"{path}?tab=more"] * (path == ARTICLES[-1]), lambda _, v: "more" in v),
        (lambda path: [f"{path}?page=1"] + [f"{path}?page=2"] * (path == ARTICLES[-1]), lambda _, v: "=2" in v),
        (lambda path: [f"{path}?part=b"], lambda path, view: path in (ARTICLES[2], ARTICLES[-1])),
        (lambda path: [f"{path}/history"], lambda path, view: True),
    ],
    ids=["language", "language folder", "another value", "second page", "it has paid", "prose"],
)
def test_a_real_page_after_many_copies_is_fetched(job, site, views, is_real):
    job.crawl(seeds=with_views(site, views, lambda path, view: is_real(path, view) and article(view)))
    last = views(ARTICLES[-1])[-1]
    assert [line["duplicate_of"] for line in job.lines() if line["url"] == site.url(last)] == [None]


@pytest.mark.parametrize("name", ["id", "number"])
def test_a_run_of_withdrawn_records_says_nothing_of_the_rest(job, site, name):
    records = [f"/view?{name}={number}" for number in range(40)]
    site["/"] = article("home", *records)
    site.otherwise = lambda visit: article("withdrawn" if visit.path in records[:35] else visit.path)
    job.crawl(seeds=site.url())
    assert site.paths[1:] == records


@pytest.mark.parametrize("link", ["/photo?shot={}", "/comics/2020/01/{}", "/photo?page={}"])
def test_a_gallery_is_followed_to_its_end(job, site, link):
    for number in range(1, 41):
        site[link.format(number)] = Answer(f'<img src="/{number}.jpg"><a href="{link.format(number + 1)}">Next</a>')
    job.crawl(seeds=site.url(link.format(1)), depth=0)
    assert len(job.lines()) == 40


def test_a_site_that_is_noindex_throughout_loses_nothing(job, site):
    entries = [f"/show?what={number}" for number in range(40)]
    site["/"] = article("home", *entries, head=NOINDEX)
    site.otherwise = lambda visit: article(visit.path, head=NOINDEX)
    job.crawl(seeds=site.url())
    assert len(job.lines()) == 41


def test_copies_that_each_lead_to_something_are_worth_their_requests(job, site):
    site["/"] = article("home", *(f"/?shelf={number}" for number in range(30)))
    site.otherwise = lambda visit: article("home", f"/book{visit.path[8:]}") if "?" in visit.path else page()
    job.crawl(seeds=site.url())
    assert len(site.paths) == 61


def months(site, link, events, with_days=False):
    """An endless calendar. `events` are counted in months from January 2027."""

    def address(number):
        year, month = divmod(2027 * 12 + number, 12)
        return link.format(year=year, month=month + 1)

    def answer(visit):
        if visit.path.startswith("/event"):
            return article(visit.path)
        year, month, *day = map(int, re.findall(r"\d+", visit.path))
        number = year * 12 + month - 1 - 2027 * 12
        if day:
            return page(address(number), title=f"{day[0]} {calendar.month_name[month]} {year}", text="No events")
        grid = "".join(f"<tr><td>{'<td>'.join(map(str, week))}" for week in calendar.monthcalendar(year, month))
        links = [address(number - 1), address(number + 1), *[f"/event-{number}"] * (number in events)]
        links += [f"{address(number)}/{day:02}" for day in range(1, 29) if with_days]
        return page(*links, title=f"{calendar.month_name[month]} {year}", text=f"<table>{grid}</table>")

    site["/"] = page(address(0))
    site.otherwise = answer
    return site.url()


@pytest.mark.parametrize("link", ["/cal?year={year}&month={month}", "/cal/{year}/{month:02}", "/?at={year}-{month:02}"])
def test_a_calendar_ends_some_time_after_its_last_event(job, site, link):
    events = [-3, 0, 11, 22]
    job.crawl(seeds=months(site, link, events), depth=0)
    assert sorted(path for path in site.paths if "event" in path) == sorted(f"/event-{number}" for number in events)
    assert len(site.paths) < 85


def test_a_calendar_with_a_page_for_each_day_ends_too(job, site):
    job.crawl(seeds=months(site, "/cal/{year}/{month:02}", [], with_days=True), depth=0)
    assert len(site.paths) < 120


def test_a_refresh_finds_an_event_in_a_month_that_was_empty(job, site):
    events = []
    job.crawl(seeds=months(site, "/cal/{year}/{month:02}", events), depth=0)
    events += [8, 17]
    job.crawl(refresh=0)
    assert [path for path in site.paths if "event" in path] == ["/event-8", "/event-17"]


def test_an_archive_by_year_month_and_day_is_read_whole(job, site):
    def answer(visit):
        depth = visit.path.count("/")
        if depth == 4:
            return article(visit.path.translate(str.maketrans("0123456789", "abcdefghij")))
        below = range(1, 13) if depth == 2 else [15]
        return page(*(f"{visit.path}{number:02}/" for number in below), title="Archive")

    site["/"] = page(*(f"/{year}/" for year in range(2020, 2025)))
    site.otherwise = answer
    job.crawl(seeds=site.url())
    assert sum(path.count("/") == 4 for path in site.paths) == 60


def test_a_list_that_has_ended_is_not_paged_for_ever(job, site):
    def answer(visit):
        number = int(visit.path.partition("=")[2] or 0)
        return page(
            f"/?page={number + 1}", text=f"Page {number}: nothing found" if number > 2 else prose("abc"[number])
        )

    site.otherwise = answer
    job.crawl(seeds=site.url(), depth=0)
    assert len(site.paths) < 35


def shop(site, filters, items_of):
    def answer(visit):
        if visit.path.startswith("/item"):
            return article(visit.path)
        chosen = parse_qsl(urlsplit(visit.path).query)
        queries = ["&".join(map("=".join, [*chosen, more])) for more in filters if more not in chosen]
        items = items_of({value for _, value in chosen})
        teasers = "".join(f"<p>{prose(item, 2)}" for item in items)
        title = f"Shop: {', '.join(value for _, value in chosen)}"
        return page(
            *(f"/item-{item}" for item in items), *(f"/?{query}" for query in queries), title=title, text=teasers
        )

    site.otherwise = answer
    return site.url()


@pytest.mark.parametrize("names", ["kind", "abcdefgh"], ids=["one name", "many names"])
def test_facets_that_pile_up_are_given_up(job, site, names):
    filters = [(f"by_{names[number]}" if len(names) == 8 else names, f"v{number}") for number in range(8)]
    job.crawl(seeds=shop(site, filters, lambda chosen: range(len(chosen), 5)), depth=0)
    assert sum("item" in path for path in site.paths) == 5
    assert len(site.paths) < 50


def test_facets_that_lead_to_more_are_followed(job, site):
    filters = [("tag", f"v{number}") for number in range(7)]
    job.crawl(seeds=shop(site, filters, lambda chosen: ["".join(sorted(chosen))] * (len(chosen) == 2)), depth=0)
    assert sum("item" in path for path in site.paths) == 21


def test_short_pages_under_two_parameters_are_no_facets(job, site):
    books = [f"/?shelf=1&book={number}" for number in range(30)]
    site["/"] = page("/?shelf=1")
    site["/?shelf=1"] = page(*books)
    site.otherwise = lambda visit: page(text=visit.path)
    job.crawl(seeds=site.url())
    assert site.paths[2:] == books


@pytest.mark.parametrize(("front_page", "most"), [(True, 13), (False, 24)])
def test_a_soft_404_with_relative_links_ends(job, site, front_page, most):
    menu = ("about/", "shop/", "news/")
    site["/"] = article("home", *menu)
    site.otherwise = site["/"] if front_page else page(*menu, text="Not found")
    job.crawl(seeds=site.url(), depth=0)
    assert len(site.paths) <= most


def test_a_copy_of_the_front_page_may_lead_to_real_ones(job, site):
    pages = [f"p{number}.html" for number in range(20)]
    site["/"] = site["/en/"] = article("home", "/en/", *pages)
    site.otherwise = lambda visit: article(visit.path) if visit.path.startswith("/en/") else Answer(status=404)
    job.crawl(seeds=site.url())
    assert len(job.lines()) == 22


def test_a_view_of_a_page_with_next_to_no_text_does_not_save_its_shape(job, site):
    stub = "/news/story-stub"
    with_views(site, lambda path: [f"{path}?theme=red"])
    site["/"] = article("home", stub, *ARTICLES)
    site[stub] = site[f"{stub}?theme=red"] = page(f"{stub}?theme=red", text="To be written")
    job.crawl(seeds=site.url())
    assert wasted(site) <= 20
