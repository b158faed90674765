"""Runs each job beside its peers: stock Scrapy, Crawlee for Python, and wget as the floor that extracts nothing.

python -m benchmarks.peers [JOB...] [--scale 0.1] [--crawlee /tmp/crawlee-venv/bin/python]

Exits 0 only if every peer was there and every target was met. The targets are for the full size.
"""

import argparse
import json
import os
import sys
import tempfile
import zlib
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import scrapy

from benchmarks import crawlers, servers
from benchmarks.contest import CRAWLEE, OURS, STOCK, WGET, Contest
from benchmarks.crawlers import Missing, crawlee, stock, stock_site, urls_in, wget, write_list
from benchmarks.measuring import FLAT_OUT, CommandFailed, machine, measure, ours
from benchmarks.servers import Site, Web

LEAN = {"content": False, "POLITE_ARCHIVE": False}  # only what the peers do too


def serve_docs(job: Contest, root: Path, copies: int = 1) -> Path:
    """Returns the list of seeds. Below full scale, only a share of the pages exists."""
    files = servers.folder(crawlers.need(root))

    def content(path: str) -> servers.Reply:
        kept = path.endswith("/index.html") or zlib.crc32(path.encode()) < job.scale * 2**32
        return files(path) if kept else servers.NOT_FOUND

    return write_list(job.scratch / "seeds.txt", [job.web.site(content).url("/index.html") for _ in range(copies)])


def crawl_docs(job: Contest, root: Path, copies: int) -> None:
    seeds, at, got = serve_docs(job, root, copies), job.scratch, {}
    if job.run(OURS, lambda: ours(at / "ours", "crawl", "site", seeds=seeds, depth=0, **FLAT_OUT, **LEAN)):
        got[OURS] = urls_in(at / "ours/pages.jsonl")
    if job.run(STOCK, lambda: stock_site(seeds, at / "stock.jsonl", **FLAT_OUT)):
        got[STOCK] = urls_in(at / "stock.jsonl")
    words = (at / "crawlee.jsonl", "--seeds", seeds, "--at-once", 8 * copies)
    if job.run(CRAWLEE, lambda: crawlee(job.crawlee_python, *words)):
        got[CRAWLEE] = urls_in(at / "crawlee.jsonl")
    if job.run(WGET, lambda: crawlers.wget_site(seeds, at / "wget", "--follow-tags=a"), crawlers.WGET_STATUSES):
        got[WGET] = crawlers.urls_saved(at / "wget")
    job.check_pages(got)


def large(job: Contest) -> None:
    """The Python docs, with no delay."""
    crawl_docs(job, crawlers.PYTHON_DOCS, 1)
    job.check_cpu(STOCK, 5)
    job.check_cpu(CRAWLEE, 3.5)


def small(job: Contest) -> None:
    """Three copies of the PostgreSQL docs, with no delay."""
    crawl_docs(job, crawlers.POSTGRESQL_DOCS, 3)
    job.check_cpu(STOCK, 2)
    job.check_cpu(CRAWLEE, 1, "; aim for 2")


def corpus(job: Contest, root: Path, copies: int) -> None:
    """Our defaults, beside stock Scrapy with trafilatura and warcio."""
    if not find_spec("trafilatura"):
        raise Missing("trafilatura is not installed: see docs/benchmarks.md")
    seeds, at, got = serve_docs(job, root, copies), job.scratch, {}
    if job.run(OURS, lambda: ours(at / "ours", "crawl", "site", seeds=seeds, depth=0, **FLAT_OUT)):
        got[OURS] = urls_in(at / "ours/pages.jsonl")
        came = crawlers.bytes_received(at / "ours/requests.csv")
        for name, pattern in (("Database", "collection.db*"), ("Archive", "archive/*")):
            size = sum(path.stat().st_size for path in (at / "ours").glob(pattern))
            job.note(OURS, {f"{name} over pages": f"{size / came:.2f}"})
        reparse = measure(ours(at / "ours", "reparse", "-O", str(at / "again.jsonl")))
        job.note(OURS, {"reparse: CPU, s": f"{reparse.cpu:.1f}", "reparse: wall, s": f"{reparse.wall:.1f}"})
    words = stock("corpus", seeds=seeds, archive=at / "stock.warc.gz", **FLAT_OUT)
    if job.run(STOCK, lambda: [*words, "-O", str(at / "stock.jsonl")]):
        got[STOCK] = urls_in(at / "stock.jsonl")
    job.check_pages(got)
    job.check_cpu(STOCK, 4)


def corpus_large(job: Contest) -> None:
    """The Python docs with their main text, metadata and archive. Stock Scrapy has trafilatura and warcio."""
    corpus(job, crawlers.PYTHON_DOCS, 1)


def corpus_small(job: Contest) -> None:
    """The same for three copies of the PostgreSQL docs."""
    corpus(job, crawlers.POSTGRESQL_DOCS, 3)


def pace(job: Contest) -> None:
    """200 sites of three paces, each of which takes 20 s. Gaps are counted at the server. wget has no pace by site."""
    seconds = max(2 * job.scaled(10), 4)
    sizes: dict[Site, int] = {}
    for count, delay, shape in ((10, 0.25, servers.star), (40, 2, servers.star), (150, 1, servers.chain)):
        pages = round(seconds / delay)  # one delay before each, as robots.txt comes first
        sizes |= {job.web.site(shape(pages), delay): pages for _ in range(job.scaled(count))}
    at, got = job.scratch, {}
    seeds = write_list(at / "seeds.txt", (site.url() for site in sizes))
    slots = json.dumps(
        {site.host: {"delay": site.delay, "concurrency": 1} for site in sizes}
    )  # it reads no Crawl-delay
    handed = {"DOWNLOAD_SLOTS": slots, "DOWNLOAD_DELAY_JITTER": 0, "CONCURRENT_REQUESTS": 100}
    paced = ("--seeds", seeds, "--paced", "--at-once", 100)
    for name, out, command in (
        (
            OURS,
            "ours/pages.jsonl",
            partial(ours, at / "ours", "crawl", "site", seeds=seeds, depth=0, DOWNLOAD_DELAY=0.02),
        ),
        (STOCK, "stock.jsonl", partial(stock_site, seeds, at / "stock.jsonl", **handed)),
        (CRAWLEE, "crawlee.jsonl", partial(crawlee, job.crawlee_python, at / "crawlee.jsonl", *paced)),
    ):
        if not job.run(name, command):
            continue
        got[name], hits = urls_in(at / out), job.web.hits()
        times = (hits[-1].at - hits[0].at) / seconds
        shares = [gap / site.delay for site in sizes for gap in site.gaps()]
        short, very = sum(share < 1 for share in shares), sum(share < 0.9 for share in shares)
        job.note(name, {"Time over least": f"{times:.3f}", "Short gaps": short, "By over a tenth": very})
        if name == OURS:
            job.check("Our time over the least", f"{times:.3f}", "at most 1.03", times <= 1.03)
            job.check("Our short gaps", str(short), "none", not short)
    job.check_pages(got, (site.url(servers.path_of(n)) for site, pages in sizes.items() for n in range(pages)))


def queue(job: Contest) -> None:
    """A million URLs wait on 1,000 sites while about 3,000 requests are sent."""
    sites = [job.web.site(lambda path: servers.page(path)) for _ in range(job.scaled(1000))]
    at, size, most = job.scratch, 1000 * len(sites), 3 * len(sites)
    seeds = write_list(at / "seeds.txt", (s.url(f"/docs/section/page-{n}.html") for n in range(1000) for s in sites))
    quota = most * len(servers.page("/docs/section/page-1.html").body)
    for name, command in (
        (OURS, partial(ours, at / "ours", "crawl", "site", seeds=seeds, POLITE_MAX_REQUESTS=most, DOWNLOAD_DELAY=0.02)),
        (STOCK, partial(stock_site, seeds, at / "stock.jsonl", CLOSESPIDER_PAGECOUNT=most)),
        (CRAWLEE, partial(crawlee, job.crawlee_python, at / "crawlee.jsonl", "--seeds", seeds, "--most", most)),
        (WGET, partial(wget, "-i", seeds, "--delete-after", "-Q", quota)),
    ):
        if cost := job.run(name, command, (1,) if name == WGET else (0,)):  # 1 is for the quota
            sent, waiting = len(job.web.hits()), crawlers.queued(cost)
            job.note(name, {"Requests": sent})
            if name != WGET:  # which does not say
                job.note(name, {"Waiting": waiting})
                job.check(f"URLs with {name}", f"{sent + waiting:,}", f"at least {size:,}", sent + waiting >= size)
    job.check_memory(250)


def file(job: Contest) -> None:
    """One download of 1 GiB."""
    at, size = job.scratch, job.scaled(1 << 30)
    url = job.web.site(servers.huge_file(size)).url("/data.bin")
    for name, command in (
        (OURS, partial(ours, at / "ours", "crawl", "files", urls=url, DOWNLOAD_DELAY=0)),
        (STOCK, partial(stock, "file", url=url, FILES_STORE=at / "stock")),
        (CRAWLEE, partial(crawlee, job.crawlee_python, at / "crawlee.bin", "--file", url)),
        (WGET, partial(wget, "-O", at / "wget.bin", url)),
    ):
        if job.run(name, command):
            saved = list(at.rglob("*.bin"))
            held = sum(path.stat().st_size for path in saved)
            job.check(f"Bytes saved by {name}", f"{held:,}", f"{size:,}", held == size)
            for path in saved:
                path.unlink()
    job.check_memory(200)


def replay(job: Contest) -> None:
    """The Python docs again, each crawler from its own cache. Crawlee and wget have none."""
    seeds, at, got, live = serve_docs(job, crawlers.PYTHON_DOCS), job.scratch, {}, []

    def command(name: str, folder: Path) -> list[str]:
        cached = FLAT_OUT | {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": at / f"cache of {name}"}
        if name == OURS:
            return ours(folder, "crawl", "site", seeds=seeds, depth=0, **cached, **LEAN)
        return stock_site(seeds, folder / "pages.jsonl", **cached)

    for name in (OURS, STOCK):
        first, second = at / f"{name} 1", at / f"{name} 2"
        if job.run(name, partial(command, name, first)) and job.run(name, partial(command, name, second)):
            live += urls_in(first / "pages.jsonl")
            got[name], sent = urls_in(second / "pages.jsonl"), len(job.web.hits())
            job.check(f"Requests sent by {name}", str(sent), "none", not sent)
    job.check_pages(got, live)
    if len(got) == 2:
        job.check_cpu(STOCK, 4)
        times = job.costs[STOCK].wall / job.costs[OURS].wall
        job.check(f"Wall time of {STOCK} over ours", f"{times:.2f}", "at least 4", times >= 4)


def pick(job: Contest) -> None:
    """The CPU time of picking the next request, with 100 and with 10,000 sites that all have URLs waiting."""
    sites = [job.web.site(servers.star(1)) for _ in range(max(job.scaled(10_000), 200))]
    size = 4 * len(sites)
    for kind, name in (("frontier", "our frontier"), ("addon", "our add-on's queue"), ("stock", STOCK)):
        costs = []
        for count in (100, len(sites)):
            urls = (site.url(f"/{n}") for n in range(size // count) for site in sites[:count])
            words = (kind, write_list(job.scratch / "seeds.txt", urls), job.scratch / f"{kind}-{count}")
            costs.append(float(measure([sys.executable, "-m", "benchmarks.picking", *words]).output))
            job.note(name, {f"µs with {count:,} sites": f"{costs[-1]:.1f}"})
        times = max(costs) / min(costs)
        job.note(name, {"Ratio": f"{times:.2f}"})
        if name != STOCK:
            job.check(f"Ratio for {name}", f"{times:.2f}", "at most 2", times <= 2)


JOBS = {job.__name__: job for job in (large, small, corpus_large, corpus_small, pace, queue, file, replay, pick)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}; all by default")
    parser.add_argument("--scale", type=float, default=1, help="a share of each job's size")
    python = os.environ.get("CRAWLEE_PYTHON", sys.executable)
    parser.add_argument(
        "--crawlee", default=python, metavar="PYTHON", help="one that has Crawlee; or set CRAWLEE_PYTHON"
    )
    args = parser.parse_args()
    if not set(args.jobs) <= set(JOBS) or not 0 < args.scale <= 1:
        parser.error(f"the jobs are {', '.join(JOBS)}, and the scale is above 0 and at most 1")
    python = str(Path(args.crawlee).absolute()) if os.sep in args.crawlee else args.crawlee
    try:
        version = f"Crawlee {crawlers.crawlee_version(python)}"
    except Missing as error:
        version = str(error)
    print(f"{machine()}. Scale {args.scale:g}. Scrapy {scrapy.__version__}. {version}.\n")
    missed = []
    for name in args.jobs or JOBS:
        print(f"### {name}\n\n{JOBS[name].__doc__}\n", flush=True)
        with Web() as web, tempfile.TemporaryDirectory() as scratch:
            job = Contest(web, Path(scratch), args.scale, python)
            try:
                JOBS[name](job)
            except (Missing, CommandFailed) as error:
                job.give_up(name, error)
            if not job.report():
                missed.append(name)
    print(f"Not met: {', '.join(missed)}." if missed else "Every target is met.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
