"""Many sites: their time on shared servers, and the CPU that their robots.txt files cost.

python -m benchmarks.many_sites [JOB...]

Exits 1 if a target is missed.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from math import ceil
from pathlib import Path

from benchmarks import named_hosts, servers
from benchmarks.crawlers import write_list
from benchmarks.measuring import FLAT_OUT, Cost, machine, measure, ours, print_table
from benchmarks.servers import Web
from politespiders import RobotsRules
from politespiders.policy.robots import MAX_ROBOTS_BYTES

PLACES = 6
DELAY = 1.0
Row = tuple[str, str, str, bool]  # what, the figure, its target, and whether that is met


def crawl(urls: list[str], **options: object) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        seeds = write_list(Path(scratch, "seeds.txt"), urls)
        command = ours(Path(scratch, "ours"), "crawl", "site", seeds=seeds, depth=0, **options)
        return measure([sys.executable, named_hosts.__file__, *command[3:]])


def shared(what: str, pages_of: Callable[[int], int], addresses: int = 20, sites_each: int = 50) -> Iterator[Row]:
    """The least time is that of a server's requests spread over its places, or of its largest site."""
    with Web() as web:
        machines = [web.site(lambda path: servers.page(path)) for _ in range(addresses)]
        crawl(
            [
                f"http://{named_hosts.name_at(server.host, site)}:{server.port}/{page}"
                for server in machines
                for site in range(sites_each)
                for page in range(pages_of(site))
            ],
            DOWNLOAD_DELAY=DELAY,
        )
        requests = [pages_of(site) + 1 for site in range(sites_each)]  # with robots.txt
        assert all(len(server.hits) == sum(requests) for server in machines)
        least = (max(ceil(sum(requests) / PLACES), *requests) - 1) * DELAY
        hits = web.hits()
        times = (hits[-1].at - hits[0].at) / least
        crowded = sum(
            later.at - first.at < DELAY
            for server in machines
            for first, later in zip(server.hits, server.hits[PLACES:], strict=False)
        )
    yield f"{what}: time over the least, {least:.0f} s", f"{times:.3f}", "1.05", times <= 1.05
    yield "Requests that found no place", str(crowded), "0", not crowded


def even() -> Iterator[Row]:
    return shared("1,000 sites of 5 pages on 20 addresses", lambda site: 5)


def uneven() -> Iterator[Row]:
    return shared("The same with one of 45 pages at each", lambda site: 45 if site == 49 else 4)


def crowd() -> Iterator[Row]:
    """Picking a request must not get dearer as the line for one server grows."""
    costs = []
    for sites in (500, 5000):
        with Web() as web:
            server = web.site(servers.chain(3))
            urls = [f"http://{named_hosts.name_at(server.host, site)}:{server.port}/" for site in range(sites)]
            costs.append(1e6 * crawl(urls, **FLAT_OUT).cpu / len(server.hits))
    figure = f"{costs[0]:,.0f} and {costs[1]:,.0f}"
    yield "µs of CPU a request, with 500 and 5,000 sites on one address", figure, "No more", costs[1] <= 1.25 * costs[0]


def long_robots_txt(mark: int) -> str:
    lines = (f"Disallow: /*/node-{number}x{mark}*\nDisallow: /node-{number}/{mark}/\n" for number in range(500))
    return "User-agent: *\nDisallow: /*node*print$\n" + "".join(lines)


def robots() -> Iterator[Row]:
    costs = []
    for differ in (False, True):
        with Web() as web:
            sites = [web.site(servers.star(20), robots=long_robots_txt(number * differ)) for number in range(300)]
            costs.append(crawl([site.url() for site in sites], **FLAT_OUT).cpu)
    figure = f"{costs[0]:.1f} and {costs[1]:.1f}"
    yield (
        "CPU, s, for 300 sites with 1,000 rules: all the same, and all different",
        figure,
        "Alike",
        costs[1] <= 1.25 * costs[0],
    )


def wildcards() -> Iterator[Row]:
    lines = "".join(f"Disallow: /*a*/*{number}*e*.html$\n" for number in range(70_000))
    rules = RobotsRules.parse(f"User-agent: *\n{lines}".encode()[:MAX_ROBOTS_BYTES], "BenchBot")
    started = time.process_time()
    for number in range(1000):
        rules.allows(f"https://example.org/articles/2026/{number}/some-title%20here.html")
    each = time.process_time() - started
    yield "ms a URL, under 2 MiB of wildcards", f"{each:.2f}", "", True


JOBS = {job.__name__: job for job in (even, uneven, crowd, robots, wildcards)}


def main() -> None:
    names = sys.argv[1:] or list(JOBS)
    if not JOBS.keys() >= set(names):
        sys.exit(f"{__doc__}\nThe jobs are {', '.join(JOBS)}.")
    print(machine(), end="\n\n", flush=True)
    rows = [row for name in names for row in JOBS[name]()]
    print_table(("Job", "Figure", "Target", "Result"), [(*row, "ok" if met else "MISSED") for *row, met in rows])
    sys.exit(not all(met for *_, met in rows))


if __name__ == "__main__":
    main()
