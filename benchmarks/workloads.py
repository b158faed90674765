"""The ways of calling that benchmarks.scaling times. Each takes a size, and yields a row for each timed command."""

import csv
import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import openpyxl
import pypdfium2

from benchmarks import servers
from benchmarks.crawlers import queued, stock_site, urls_in, write_list
from benchmarks.measuring import FLAT_OUT, Cost, measure, ours
from benchmarks.servers import Reply, Web

_FEW = 20  # requests in a run that is timed for what it does around them
_RECORDS_A_PAGE = 200
_ABSTRACT = "Words that stand for the abstract of a paper. " * 20


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    units: int
    cost: Cost
    done: bool  # whether the command really did the whole job


@dataclass(frozen=True)
class Bench:
    web: Web
    scratch: Path

    def crawl(self, spider: str = "site", folder: str = "ours", **options: object) -> Cost:
        self.web.forget()
        command = ours(self.scratch / folder, "crawl", spider, **(FLAT_OUT | options))
        return measure(command, self.scratch, file_limit=1024)

    def seeds(self) -> Path:
        return write_list(self.scratch / "seeds.txt", (site.url() for site in self.web.sites))

    def lines(self, name: str = "ours/pages.jsonl") -> int:
        with (self.scratch / name).open("rb") as file:
            return sum(1 for _ in file)


def start_up(bench: Bench, size: int) -> Iterator[Row]:
    cost = bench.crawl(seeds=bench.web.site(servers.star(1)).url())
    yield Row("start-up: `site`, one page", "page", 1, cost, bench.lines() == 1)


def one_site(bench: Bench, size: int) -> Iterator[Row]:
    """A collection's life: a crawl that holds links back, a rerun that lets them in, and a resume."""
    tree = servers.tree(size)

    def content(path: str) -> Reply:
        if path.startswith("/archive"):
            return servers.page(path)
        reply = tree(path)
        return reply._replace(
            body=reply.body + "".join(f'<a href="/archive{path}-{n}">old</a>' for n in range(5)).encode()
        )

    site = bench.web.site(content)
    cost = bench.crawl(seeds=site.url(), depth=0, deny="/archive")
    yield Row("`site`, one site", "page", size, cost, bench.lines() == size)
    cost = bench.crawl(deny="", POLITE_MAX_REQUESTS=_FEW)
    yield Row("a rerun with wider arguments", "URL let in", 5 * size, cost, bench.lines() + queued(cost) == 6 * size)
    cost = bench.crawl(POLITE_MAX_REQUESTS=_FEW)
    yield Row("a resume, one site", "URL known", 6 * size, cost, bench.lines() + queued(cost) == 6 * size)


def later_jobs(bench: Bench, size: int) -> Iterator[Row]:
    """On a finished collection of articles, each of which links to a view of itself that the crawl learns to skip."""
    tree = servers.tree(size)

    def content(path: str) -> Reply:
        page = path.partition("?")[0]
        reply = tree(page)
        return reply._replace(body=reply.body + f'<p>{page} {_ABSTRACT}<a href="?skin=dark">dark</a>'.encode())

    site = bench.web.site(content)
    cost = bench.crawl(seeds=site.url(), depth=0)
    yield Row("`site`, learning to skip", "page", size, cost, size < len(site.paths()) < 1.2 * size)
    cost = bench.crawl(refresh=0)
    yield Row("`refresh`", "page", size, cost, size <= len(site.paths()) < 1.2 * size)
    for words in (["export"], ["reparse"], ["reparse", "-a", "markdown=true"]):
        for name in ("out.jsonl", "out.parquet") if words == ["export"] else ("out.jsonl",):
            cost = measure(ours(bench.scratch / "ours", *words, "-O", name), bench.scratch)
            yield Row(f"`{' '.join(words)} -O {name}`", "page", size, cost, bench.lines("out.jsonl") >= size)


def usual_robots(chance: random.Random) -> str:
    """About 1 kB: a few named robots, and some thirty rules for the rest, a third of them with wildcards."""
    named = [f"User-agent: bot{n}\nDisallow: /\n" for n in range(chance.randrange(8))]
    shapes = ("Disallow: /{}/", "Disallow: /shop/{}", "Disallow: /*?{}=", "Allow: /{}/*.css$", "Disallow: /{}.php")
    rules = [chance.choice(shapes).format(f"{chance.getrandbits(40):x}") for _ in range(chance.randrange(5, 60))]
    return "\n".join([*named, "User-agent: *", *rules, ""])


def many_sites(bench: Bench, size: int) -> Iterator[Row]:
    chance = random.Random(1)
    for _ in range(size):
        bench.web.site(servers.chain(2), robots=usual_robots(chance))
    cost = bench.crawl(seeds=bench.seeds(), DOWNLOAD_DELAY=0.5, AUTOTHROTTLE_ENABLED=True)
    yield Row("`site`, two pages of each site", "site", size, cost, bench.lines() == 2 * size)


def long_queue(bench: Bench, size: int) -> Iterator[Row]:
    sites = [bench.web.site(lambda path: servers.page(path)) for _ in range(max(size // 200, 1))]
    seeds = write_list(bench.scratch / "seeds.txt", (sites[n % len(sites)].url(f"/item/{n}") for n in range(size)))
    for name in ("a long list of seeds", "a resume with the same command"):
        cost = bench.crawl(seeds=seeds, POLITE_MAX_REQUESTS=_FEW)
        yield Row(name, "URL", size, cost, bench.lines() + queued(cost) == size)


def sitemaps(bench: Bench, size: int) -> Iterator[Row]:
    """An index of ten sitemaps. Their pages are queued, and but for a few not fetched."""

    def listing(root: str, tag: str, paths: Iterator[str]) -> Reply:
        entries = "".join(f"<{tag}><loc>{site.url(path)}</loc><lastmod>2026-01-01</lastmod></{tag}>" for path in paths)
        return Reply(
            f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'.encode(), "text/xml"
        )

    def content(path: str) -> Reply:
        if path == "/sitemap.xml":
            return listing("sitemapindex", "sitemap", (f"/map/{n}" for n in range(10)))
        if path.startswith("/map/"):
            return listing("urlset", "url", (f"/item/{n}" for n in range(int(path[-1]), size, 10)))
        return servers.page(path)

    site = bench.web.site(content)
    cost = bench.crawl(seeds=site.url(), sitemaps=True, max_urls_per_host=_FEW)
    yield Row("`sitemaps`", "URL listed", size, cost, bench.lines() + queued(cost) == size + 1)


def budgets(bench: Bench, size: int) -> Iterator[Row]:
    """Each front page has 100 links, of which the budget takes two for each site."""
    count = max(size // 100, 1)
    for _ in range(count):
        bench.web.site(servers.star(101))
    for name, most in (("top_n", 2 * count), ("max_urls_per_host", 2)):
        cost = bench.crawl("site", name, seeds=bench.seeds(), **{name: most})
        yield Row(f"`{name}`", "link", 100 * count, cost, bench.lines(f"{name}/pages.jsonl") == 3 * count)


def files(bench: Bench, size: int) -> Iterator[Row]:
    document, pdf = pypdfium2.PdfDocument.new(), BytesIO()
    document.new_page(595, 842)
    document.save(pdf)
    sites = [bench.web.site(lambda path: Reply(pdf.getvalue(), "application/pdf")) for _ in range(10)]
    urls = write_list(bench.scratch / "urls.txt", (sites[n % 10].url(f"/papers/{n}.pdf") for n in range(size)))
    cost = bench.crawl("files", urls=urls)
    held = (bench.scratch / "ours/files.csv").read_text().count(",held,")
    yield Row("`files`, small PDFs", "file", size, cost, held == size)


def tables(bench: Bench, size: int) -> Iterator[Row]:
    """One table, saved in two ways. Its files are queued, and but for a few not asked for."""
    site, book = bench.web.site(lambda path: servers.NOT_FOUND), openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    with (bench.scratch / "list.csv").open("w", newline="") as file:
        for n in range(-1, size):
            row = ("id", "url", "title") if n < 0 else (f"{n:07}", site.url(f"/{n}.pdf"), f"{_ABSTRACT[:80]} {n}")
            csv.writer(file).writerow(row)
            sheet.append(row)
    book.save(bench.scratch / "list.xlsx")
    for kind in ("csv", "xlsx"):
        cost = bench.crawl("files", kind, urls=f"list.{kind}", POLITE_MAX_REQUESTS=_FEW)
        yield Row(
            f"`files`, a table as {kind.upper()}", "row", size, cost, bench.lines(f"{kind}/files.csv") == size + 1
        )


def _paged(size: int, cursor: str, answer: Callable[[range, str], Reply]) -> servers.Content:
    """`answer` gets a page's record numbers and the next cursor, which is empty at the end."""

    def content(path: str) -> Reply:
        start = int(dict(parse_qsl(urlsplit(path).query)).get(cursor, 0))
        end = min(start + _RECORDS_A_PAGE, size)
        return answer(range(start, end), str(end) if end < size else "")

    return content


def api(bench: Bench, size: int) -> Iterator[Row]:
    def answer(numbers: range, cursor: str) -> Reply:
        items = [{"id": n, "title": f"Work {n}", "abstract": _ABSTRACT, "authors": [{"id": n}] * 4} for n in numbers]
        return Reply(json.dumps({"items": items, "next": cursor or None}).encode(), "application/json")

    url = bench.web.site(_paged(size, "cursor", answer)).url("/items")
    cost = bench.crawl("api", url=url, records="items", next="next", cursor_param="cursor")
    yield Row("`api`", "record", size, cost, bench.lines("ours/records.jsonl") == size)


def oai(bench: Bench, size: int) -> Iterator[Row]:
    def answer(numbers: range, token: str) -> Reply:
        records = "".join(
            f"<record><header><identifier>oai:example.org:{n}</identifier><datestamp>2026-01-01</datestamp></header>"
            '<metadata><oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"'
            f' xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>Work {n}</dc:title>'
            f"<dc:description>{_ABSTRACT}</dc:description></oai_dc:dc></metadata></record>"
            for n in numbers
        )
        listed = f"<ListRecords>{records}<resumptionToken>{token}</resumptionToken></ListRecords>"
        return Reply(f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">{listed}</OAI-PMH>'.encode(), "text/xml")

    cost = bench.crawl("oai", url=bench.web.site(_paged(size, "resumptionToken", answer)).url("/oai"))
    yield Row("`oai`", "record", size, cost, bench.lines("ours/records.jsonl") == size)


def addon(bench: Bench, size: int) -> Iterator[Row]:
    """One CrawlSpider, unchanged, on sites of ten pages."""
    at, count = bench.scratch, max(size // 10, 1)
    for _ in range(count):
        bench.web.site(servers.tree(10, fanout=3))
    polite = {"ADDONS": '{"politespiders.Addon": 0}', "POLITE_DIR": at / "ours", "POLITE_STATE_DIR": at / "state"}
    for name, settings in (("a CrawlSpider with the add-on", polite), ("the same on stock Scrapy", {})):
        command = stock_site(bench.seeds(), at / "out.jsonl", **FLAT_OUT, **settings)
        cost = measure(command, at, file_limit=1024)
        yield Row(name, "page", 10 * count, cost, len(set(urls_in(at / "out.jsonl"))) == 10 * count)


def replay(bench: Bench, size: int) -> Iterator[Row]:
    seeds, cache = bench.web.site(servers.tree(size)).url(), bench.scratch / "cache"
    for folder, name, sent in (("first", "filling the cache", size + 1), ("second", "a cached replay", 0)):
        cost = bench.crawl("site", folder, seeds=seeds, depth=0, POLITE_CACHE="use", HTTPCACHE_DIR=cache)
        yield Row(
            name, "page", size, cost, (bench.lines(f"{folder}/pages.jsonl"), len(bench.web.hits())) == (size, sent)
        )


Workload = Callable[[Bench, int], Iterator[Row]]
USUAL_SIZES: dict[Workload, int] = {
    one_site: 1000,
    later_jobs: 1000,
    many_sites: 400,
    long_queue: 20_000,
    sitemaps: 10_000,
    budgets: 5000,
    files: 200,
    tables: 10_000,
    api: 10_000,
    oai: 5000,
    addon: 300,
    replay: 400,
}
