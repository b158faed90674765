"""Counts the requests that each crawler spends for each useful page of real applications, on loopback.

python -m benchmarks.useful_pages [--depth 4] [APPLICATION ...]

The useful pages are the made-up articles, tickets, source files and PDFs. A crawler has found one if the server
answered its request for it with 200; politespiders must also have kept it, and not as a duplicate of another page.
Exits 1 if politespiders misses one.
wget also fetches images and style sheets. Stock Scrapy follows no link that ends in .pdf.

Needs Debian's dokuwiki, mediawiki, php-sqlite3, fossil, git and wget, and Trac's trac-admin on PATH.
"""

import argparse
import csv
import json
import re
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from benchmarks import crawlers
from benchmarks.measuring import CommandFailed, measure, ours, print_table
from benchmarks.software import dokuwiki, fossil, mediawiki, trac
from benchmarks.software.hosting import front

_APPLICATIONS = {"DokuWiki": dokuwiki, "MediaWiki": mediawiki, "Trac": trac, "Fossil": fossil}
_OURS = "politespiders"
_CRAWLERS = (_OURS, "wget -r", "stock Scrapy")
_WGET_STATUSES = (*crawlers.WGET_STATUSES, 4)  # Fossil links to itself by HTTPS, which is not served
# Depth first, as is its default, it would meet some pages only beyond the limit.
_BREADTH_FIRST = {
    "DEPTH_PRIORITY": 1,
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "CONCURRENT_REQUESTS": 1,
}


class Score(NamedTuple):
    requests: int
    found: int
    useful: int

    def cells(self) -> tuple[int, str, str]:
        each = f"{self.requests / self.found:.1f}" if self.found else "-"
        return self.requests, f"{self.found} of {self.useful}", each


def commands(seed: str, depth: int, scratch: Path) -> dict[str, list[str]]:
    """Our depth counts from 1, and theirs from 0."""
    seeds = crawlers.write_list(scratch / "seeds.txt", [seed])
    no_pause = {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": False}
    return {
        _OURS: ours(scratch / "ours", "crawl", "site", seeds=seed, depth=depth, files="pdf", **no_pause),
        # Without -E it cannot save both /wiki and /wiki/Bridge.
        "wget -r": crawlers.wget("-r", "-E", "-l", depth - 1, "-P", scratch / "wget", seed),
        "stock Scrapy": crawlers.stock_site(seeds, scratch / "stock.jsonl", DEPTH_LIMIT=depth - 1, **_BREADTH_FIRST),
    }


def kept(collection: Path) -> list[str]:
    with (collection / "pages.jsonl").open(encoding="utf-8") as lines:
        urls = [page["url"] for page in map(json.loads, lines) if not page["duplicate_of"]]
    if (collection / "files.csv").exists():
        with (collection / "files.csv").open(newline="", encoding="utf-8-sig") as file:
            urls += [row["url"] for row in csv.DictReader(file)]
    return urls


def missing(useful: list[str], targets: Iterable[str]) -> list[str]:
    plain = {unquote(target) for target in targets}
    return [pattern for pattern in useful if not any(re.fullmatch(pattern, target) for target in plain)]


def compare(application: str, depth: int, scratch: Path) -> dict[str, Score]:
    scores = {}
    home = scratch / "home"
    home.mkdir()
    with front() as server, _APPLICATIONS[application].serving(home, server.origin) as site:
        server.behind = site.port
        for crawler, command in commands(server.origin + site.seed, depth, scratch).items():
            server.log.clear()
            measure(command, scratch, statuses=_WGET_STATUSES if crawler == "wget -r" else (0,))
            lacking = missing(site.useful, (target for target, status in server.log if status == 200))
            if crawler == _OURS:
                lacking = missing(site.useful, (url.removeprefix(server.origin) for url in kept(scratch / "ours")))
                for pattern in lacking:
                    print(f"{application}: missed {pattern}", file=sys.stderr)
            scores[crawler] = Score(len(server.log), len(site.useful) - len(lacking), len(site.useful))
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("applications", nargs="*", metavar="APPLICATION", help=", ".join(_APPLICATIONS))
    parser.add_argument("--depth", type=int, default=4, help="the seed is at 1, and the deepest useful page at 4")
    args = parser.parse_args()
    if args.depth < 2 or not _APPLICATIONS.keys() >= set(args.applications):
        parser.error(f"give a depth of 2 or more, and any of {', '.join(_APPLICATIONS)}")
    results = {}
    try:
        for application in args.applications or _APPLICATIONS:
            with tempfile.TemporaryDirectory() as scratch:
                results[application] = compare(application, args.depth, Path(scratch))
    except (crawlers.Missing, CommandFailed) as error:
        sys.exit(str(error))
    totals = {
        crawler: Score(*map(sum, zip(*(scores[crawler] for scores in results.values()), strict=True)))
        for crawler in _CRAWLERS
    }
    results["In all"] = totals
    print_table(
        ("Application", "Crawler", "Requests", "Useful pages", "Requests for each"),
        [(name, crawler, *score.cells()) for name, scores in results.items() for crawler, score in scores.items()],
    )
    sys.exit(totals[_OURS].found < totals[_OURS].useful)


if __name__ == "__main__":
    main()
