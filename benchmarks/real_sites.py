"""Crawls Debian's Python and PostgreSQL docs from nginx on loopback, with kills on the way, and audits the result.

python -m benchmarks.real_sites [--kills 5] [--delay 0.01] [--seed 1]

It must hold each HTML page that `wget -r` finds, once. requests.csv must have each request in nginx's access log,
and at most one more for each kill. No gap may be shorter than the Crawl-delay. Exits 1 otherwise.
"""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from benchmarks import crawlers
from benchmarks.measuring import ENVIRONMENT, CommandFailed, machine, measure, ours, print_table
from benchmarks.nginx import Access, Nginx, serving

_TICK = 0.001  # of nginx's clock
_SITES = {"Python docs": crawlers.PYTHON_DOCS, "PostgreSQL docs": crawlers.POSTGRESQL_DOCS}
Findings = dict[str, tuple[object, bool]]  # a figure, and whether it is as it must be


def crawl_until_killed(command: list[str], server: Nginx, requests: int) -> None:
    """SIGKILL the crawl once nginx has logged so many requests in all."""
    with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as crawl:
        try:
            while server.log.read_bytes().count(b"\n") < requests:
                if crawl.poll() is not None:
                    raise CommandFailed(f"the crawl ended before its kill, with exit status {crawl.returncode}")
                time.sleep(0.013)
        finally:
            crawl.kill()


def pair_up(accesses: list[Access], log: Path) -> tuple[list[tuple[Access, dict[str, str]]], list[Access], int]:
    """Returns the requests in both logs, those that nginx alone has, and how many requests.csv alone has."""
    unpaired = defaultdict(list)
    for access in accesses:
        unpaired[access.url].append(access)
    pairs, ours_alone = [], 0
    with log.open(newline="", encoding="utf-8-sig") as file:
        for row in (row for row in csv.DictReader(file) if row["source"] == "network"):
            sent, candidates = datetime.fromisoformat(row["time"]).timestamp(), unpaired[row["url"]]
            if candidates:
                nearest = min(candidates, key=lambda access: abs(access.started - sent))
                candidates.remove(nearest)
                pairs.append((nearest, row))
            else:
                ours_alone += 1
    return pairs, [access for rest in unpaired.values() for access in rest], ours_alone


def compare_logs(accesses: list[Access], log: Path, kills: int, delay: float) -> Findings:
    pairs, nginx_alone, ours_alone = pair_up(accesses, log)
    other_status = sum(row["status"] not in ("", str(access.status)) for access, row in pairs)
    gap = min(later.started - earlier.ended for earlier, later in pairwise(sorted(accesses)))
    return {
        "Requests in nginx's log": (len(accesses), True),
        "Requests in requests.csv": (len(pairs) + ours_alone, True),
        "Only in requests.csv": (ours_alone, ours_alone <= kills),
        "Only in nginx's log": (len(nginx_alone), not nginx_alone),
        "Rows with another status than nginx's": (other_status, not other_status),
        "Requests sent again": (len(accesses) - len({access.url for access in accesses}), True),
        "Shortest gap at nginx, s": (f"{gap:.3f}", round(gap + _TICK, 4) >= delay),
    }


def audit(root: Path, scratch: Path, kills: int, delay: float, chance: random.Random) -> Findings:
    with serving(root, scratch / "for-wget", delay) as server:
        seeds = crawlers.write_list(scratch / "seeds.txt", [server.origin + "/index.html"])
        measure(crawlers.wget_site(seeds, scratch / "wget"), statuses=crawlers.WGET_STATUSES)
        wanted = {url.removeprefix(server.origin) for url in crawlers.urls_saved(scratch / "wget")}
    folder = scratch / "ours"
    with serving(root, scratch / "for-ours", delay) as server:
        # Only the site's own Crawl-delay, and AutoThrottle, set the pace.
        command = ours(folder, "crawl", "site", seeds=server.origin + "/index.html", depth=0, DOWNLOAD_DELAY=0)
        moments = sorted(chance.sample(range(2, len(wanted) * 9 // 10, 5), kills))
        for requests in moments:
            crawl_until_killed(command, server, requests)
        measure(command)
    held = Counter(url.removeprefix(server.origin) for url in crawlers.urls_in(folder / "pages.jsonl"))
    lacking, doubled = len(wanted - held.keys()), sum(count > 1 for count in held.values())
    return {
        "Kills": (kills, True),
        "HTML pages that wget finds": (len(wanted), bool(wanted)),
        "Pages in pages.jsonl": (held.total(), True),
        "Pages that we lack": (lacking, not lacking),
        "Pages held twice": (doubled, not doubled),
    } | compare_logs(server.accesses(), folder / "requests.csv", kills, delay)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=5, help="for each site, up to 50")
    parser.add_argument("--delay", type=float, default=0.01, help="the sites' Crawl-delay")
    parser.add_argument("--seed", type=int, default=1, help="picks the moments of the kills")
    args = parser.parse_args()
    if not 0 <= args.kills <= 50 or not 0 <= args.delay <= 60:
        parser.error("give 0 to 50 kills, and a delay of 0 to 60 seconds")
    print(f"{machine()}. Crawl-delay {args.delay:g} s; nginx logs whole milliseconds.\n", flush=True)
    chance, audits = random.Random(args.seed), []
    try:
        for root in _SITES.values():
            with tempfile.TemporaryDirectory() as scratch:
                audits.append(audit(crawlers.need(root), Path(scratch), args.kills, args.delay, chance))
    except (crawlers.Missing, CommandFailed) as error:
        sys.exit(str(error))
    print_table(("Figure", *_SITES), [(name, *(findings[name][0] for findings in audits)) for name in audits[0]])
    wrong = [name for name in audits[0] if not all(findings[name][1] for findings in audits)]
    print(f"Wrong: {'; '.join(wrong)}." if wrong else "Every check holds.")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
