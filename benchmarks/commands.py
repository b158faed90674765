"""Times `report`, `why` and `export` on a made-up collection, as whole commands, in CPU seconds.

python -m benchmarks.commands [--requests N] [--sites N]
"""

import argparse
import csv
import random
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import measure, ours
from politespiders.store import endings, requests, sites
from politespiders.store.collection import Collection
from politespiders.store.endings import UrlEnding
from politespiders.store.keys import key_of
from politespiders.store.requests import Exchange

START = 1_800_000_000.0


def url_of(site: int, page: int) -> str:
    return f"https://site{site}.example/articles/{page}"


def build(folder: Path, count: int, site_count: int) -> None:
    """The sites take turns, as in a crawl. Each page is linked from the one with a tenth of its number."""
    folder.mkdir()
    chance, collection = random.Random(1), Collection.open(folder)
    with closing(collection.db) as db, db.writing():
        run = collection.start_run("site", {"settings": {"DOWNLOAD_DELAY": "2"}})
        for site in range(site_count):
            copy = sites.RobotsCopy(START, 200, None, b"User-agent: *\n" + b"Disallow: /private/\n" * 20)
            sites.save_robots(db, f"https://site{site}.example", f"site{site}.example", copy)
        for first in range(0, count, 5000):
            part = []
            for number in range(first, min(first + 5000, count)):
                page, site = divmod(number, site_count)
                url, referrer = url_of(site, page), url_of(site, page // 10) if page else ""
                when = START + page * 2.5 + chance.random() / 5
                row = Exchange(
                    number, when, f"site{site}.example", key_of("site", url), "GET", url, "page", 1, 3, referrer
                )
                row.source, row.status, row.size, row.content_type = "network", 200, 20_000, "text/html"
                row.seconds, row.gap, row.required_gap, row.stated_gap = chance.random() / 5, 2.4, 2.0, 2.0
                row.pace_rule = "download_delay"
                part.append(row)
            requests.log(db, run, part)
            endings.record(db, "site", [UrlEnding.of(row) for row in part])
        collection.end_run(run, "finished")


def cost(folder: Path, *words: str, repeats: int = 1) -> tuple[float, float]:
    """The least CPU seconds of a command, and its peak memory in MB."""
    costs = [measure(ours(folder, *words)) for _ in range(repeats)]
    return min((each.cpu, each.megabytes) for each in costs)


def csv_seconds(path: Path) -> float:
    started = time.process_time()
    with path.open(encoding="utf-8", newline="") as file:
        for _ in csv.reader(file):
            pass
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1_000_000)
    parser.add_argument("--sites", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        small, large = Path(home, "small"), Path(home, "large")
        build(small, 100, 1)
        build(large, options.requests, options.sites)
        exported = cost(large, "export")
        reading = min(csv_seconds(large / "requests.csv") for _ in range(2))
        reported = cost(large, "report", repeats=2)
        why_small = cost(small, "why", url_of(0, 99), repeats=3)[0]
        why_large = cost(large, "why", url_of(0, options.requests // options.sites - 1), repeats=3)[0]
        print(
            f"{options.requests:,} requests to {options.sites:,} sites; the csv module reads the log in {reading:.2f} s"
        )
        print(f"report: {reported[0]:.2f} s, {reported[1]:.0f} MB; {reported[0] / reading:.1f} times csv (target: 10)")
        print(f"report.html: {(large / 'report.html').stat().st_size / 1e6:.1f} MB")
        print(f"why: {why_large:.2f} s, against {why_small:.2f} s on 100 requests")
        print(f"export: {exported[0]:.2f} s, {exported[1]:.0f} MB")


if __name__ == "__main__":
    main()
