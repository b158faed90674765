"""Pages a second for workers on SQLite and on PostgreSQL, and what a page costs the database.

    python -m benchmarks.workers [--pages 12000] [--sites 8 1000] [--repeat 3]

It starts a throwaway PostgreSQL cluster. Workers, database and servers share this machine's processors.
"""

import argparse
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import FLAT_OUT, machine, measure, ours, print_table
from benchmarks.servers import Web, tree
from tests.support.postgres import Cluster

_SETUPS = (("SQLite", 1), ("PostgreSQL", 1), ("PostgreSQL", 2))


class Figures(NamedTuple):
    rate: float  # pages a second, from the first request to the last; the others are for each page
    cpu: float
    statements: float
    round_trips: float
    writing: float


def crawl(web: Web, pages: int, database: str, workers: int) -> Figures:
    web.forget()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(workers) as threads:
        home = Path(scratch)
        (home / "seeds.txt").write_text("\n".join(site.url() for site in web.sites))
        options = {"seeds": "seeds.txt", "depth": 0, "LOG_LEVEL": "INFO", "POLITE_DATABASE": database, **FLAT_OUT}
        commands = [ours(home / str(number), "crawl", "site", **options) for number in range(workers)]
        costs = list(threads.map(lambda command: measure(command, home), commands))
    fetched, hits = sum(len(site.paths()) for site in web.sites), web.hits()
    if fetched != pages:
        raise SystemExit(f"{fetched:,} pages were fetched, not {pages:,}")

    def per_page(stat: str) -> float:
        return sum(float(re.findall(rf"'polite/database/{stat}': ([^,}}]+)", c.errors)[0]) for c in costs) / pages

    return Figures(
        pages / (hits[-1].at - hits[0].at),
        sum(cost.cpu for cost in costs) / pages,
        *map(per_page, ("statements", "round_trips", "seconds_writing")),
    )


def compare(cluster: Cluster, sites: int, pages_each: int, repeat: int) -> None:
    runs: dict[tuple[str, int], list[Figures]] = {setup: [] for setup in _SETUPS}
    with Web() as web:
        for _ in range(sites):
            web.site(tree(pages_each))
        for engine, workers in _SETUPS * repeat:
            database = cluster.new_database() if engine == "PostgreSQL" else ""
            runs[engine, workers].append(crawl(web, sites * pages_each, database, workers))
    medians = {setup: sorted(figures)[len(figures) // 2] for setup, figures in runs.items()}
    print(f"{sites:,} sites of {pages_each:,} pages; the median of {repeat}\n")
    print_table(
        ("Engine", "Workers", "Pages/s", "Of SQLite", "CPU ms", "Statements", "Round trips", "In transactions, ms"),
        [
            (
                *(*setup, round(figures.rate), f"{figures.rate / medians[_SETUPS[0]].rate:.2f}"),
                *(f"{figures.cpu * 1000:.2f}", f"{figures.statements:.2f}", f"{figures.round_trips:.3f}"),
                f"{figures.writing * 1000:.2f}",
            )
            for setup, figures in medians.items()
        ],
    )
    # A lone worker never waits for the lock, so its time in transactions bounds the time that it holds it.
    alone = medians[_SETUPS[1]]
    ceiling = 1 / alone.writing
    print(
        f"The last four columns are for each page. At that cost the write lock lets {ceiling:,.0f} pages a second into"
        f" one collection: {ceiling / 100:,.0f} for each of 100 workers, or {ceiling * 2:,.0f} sites in all at a delay"
        f" of 2 s, with {ceiling * alone.statements:,.0f} statements a second. This is inferred, not measured.\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pages", type=int, default=12_000, help="in all")
    parser.add_argument("--sites", type=int, nargs="+", default=[8, 1000])
    parser.add_argument("--repeat", type=int, default=3)
    arguments = parser.parse_args()
    print(machine(), end="\n\n")
    with closing(Cluster()) as cluster:
        for sites in arguments.sites:
            compare(cluster, sites, max(arguments.pages // sites, 1), arguments.repeat)


if __name__ == "__main__":
    main()
