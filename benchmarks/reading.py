"""What heavy pages and a slow parser cost, beside stock Scrapy, which reads pages on its event loop.

python -m benchmarks.reading

Exits 1 if a target is missed.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks import servers
from benchmarks.crawlers import stock_site, urls_in, write_list
from benchmarks.measuring import ENVIRONMENT, FLAT_OUT, machine, measure, ours, print_table
from benchmarks.servers import Reply, Web

MOST_MEGABYTES = 800
LEAST_SPEED_UP = 1.4  # on two cores or more
_PARSER_SECONDS = 0.05
_PARSER = f"""
import time
def parse(response):
    until = time.thread_time() + {_PARSER_SECONDS}
    while time.thread_time() < until:
        sum(range(1000))
    return {{"text": "parsed"}}
"""


def megabytes_with_children(pid: int) -> float:
    total = 0.0
    with suppress(OSError):  # it has just ended
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(megabytes_with_children(int(child)) for child in children.read_text().split())
    return total


def peak_megabytes(command: Sequence[str], folder: Path) -> float:
    peak = 0.0
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as crawl:
        while crawl.poll() is None:
            peak = max(peak, megabytes_with_children(crawl.pid))
            time.sleep(0.02)
    return peak


def heavy_pages(web: Web, at: Path) -> tuple[list[object], bool]:
    large = Reply(b"<!doctype html>" + (b"<p>" + b"word " * 200) * 9000)
    seeds = write_list(at / "seeds.txt", [web.site(lambda path: large).url() for _ in range(100)])
    own = peak_megabytes(ours(at / "ours", "crawl", "site", seeds=seeds, **FLAT_OUT), at)
    stock = peak_megabytes(stock_site(seeds, at / "stock.jsonl", CONCURRENT_REQUESTS=100, **FLAT_OUT), at)
    is_whole = len(urls_in(at / "ours/pages.jsonl")) == 100
    row = ["100 pages of 9 MB at once: peak MB of all processes", f"{own:.0f}", f"{stock:.0f}", MOST_MEGABYTES]
    return row, is_whole and own <= MOST_MEGABYTES


def slow_parser(web: Web, at: Path) -> tuple[list[object], bool]:
    seeds = write_list(at / "seeds.txt", [web.site(servers.star(20)).url() for _ in range(20)])
    (at / "busy.py").write_text(_PARSER)
    cost = measure(ours(at / "ours", "crawl", "site", seeds=seeds, parser="busy.py:parse", **FLAT_OUT), at)
    speed_up = 400 * _PARSER_SECONDS / cost.wall
    is_whole = len(urls_in(at / "ours/pages.jsonl")) == 400
    row = ["A parser of 50 ms on 400 pages: times one core's speed", f"{speed_up:.2f}", "", LEAST_SPEED_UP]
    return row, is_whole and speed_up >= LEAST_SPEED_UP


def main() -> None:
    print(f"{machine()}.\n", flush=True)
    results = []
    for job in (heavy_pages, slow_parser):
        with Web() as web, tempfile.TemporaryDirectory() as scratch:
            results.append(job(web, Path(scratch)))
    print_table(("Job", "politespiders", "Stock Scrapy", "Target"), [row for row, _ in results])
    sys.exit(not all(met for _, met in results))


if __name__ == "__main__":
    main()
