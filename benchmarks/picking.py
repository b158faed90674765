"""Times a scheduler's next_request() inside a real, paused crawl in which every site is due. Prints microseconds.

benchmarks.peers runs this, once for each scheduler and number of sites. Calls that return nothing count towards
the cost. The frontier reads its database ahead, between these calls; benchmarks.scaling covers that.
"""

import argparse
import asyncio
import sys
import time
from pathlib import Path

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.exceptions import DontCloseSpider

from benchmarks.crawlers import STOCK_SETTINGS
from benchmarks.measuring import FLAT_OUT
from politespiders.core.parts import part
from politespiders.core.writer import Writer
from politespiders.policy.urls import origin_of
from politespiders.politeness.leases import Leases
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.robots import Robots
from politespiders.spiders.site import SiteSpider
from politespiders.store import sites

_LONGEST = 1.5  # seconds of picking


class Idle(Spider):
    name = "idle"


async def meet_sites(crawler: Crawler, origins: set[str]) -> None:
    """Get past what is done once for a site: its robots.txt, from a stored copy, and its lease."""
    copy = sites.RobotsCopy(time.time(), 200, None, b"User-agent: *\nDisallow: /private/\n")
    writer = part(crawler, Writer)
    clocks = {origin: part(crawler, Pacer).site(origin) for origin in origins}
    for origin, clock in clocks.items():
        writer.later(sites.save_robots, writer.db, origin, clock.site, copy)
    await writer.flush()
    await asyncio.gather(*(part(crawler, Robots).read(Request(origin)) for origin in origins))
    while [clock for clock in clocks.values() if not part(crawler, Leases).may_send(clock, time.monotonic())]:
        await asyncio.sleep(0.05)


async def seconds_per_pick(scheduler: BaseScheduler, wanted: int) -> float:
    spent, picked = 0.0, 0
    while picked < wanted and spent < _LONGEST:
        started = time.thread_time()
        while picked < wanted and time.thread_time() - started < _LONGEST and scheduler.next_request():
            picked += 1
        spent += time.thread_time() - started
        await asyncio.sleep(0)
    return spent / picked


class Probe:
    def __init__(self, crawler: Crawler, kind: str, urls: list[str]) -> None:
        self.crawler, self.kind, self.urls = crawler, kind, urls
        self.task: asyncio.Task[None] | None = None
        crawler.signals.connect(self.opened, signals.spider_opened)
        crawler.signals.connect(self.idle, signals.spider_idle)

    def opened(self) -> None:
        self.crawler.engine.pause()
        self.task = asyncio.create_task(self.run())

    def idle(self) -> None:
        raise DontCloseSpider

    async def run(self) -> None:
        engine = self.crawler.engine
        try:
            while not engine.running:
                await asyncio.sleep(0.01)
            assert engine.scheduler is not None
            if self.kind != "stock":
                await meet_sites(self.crawler, set(map(origin_of, self.urls)))
            if self.kind != "frontier":
                for url in self.urls:
                    engine.crawl(Request(url))
            while not engine.scheduler.has_pending_requests():
                await asyncio.sleep(0.01)
            print(1e6 * await seconds_per_pick(engine.scheduler, len(self.urls) // 2))  # no site runs dry
        finally:
            await engine.close_spider_async(reason="shutdown")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("frontier", "addon", "stock"))
    parser.add_argument("seeds", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    settings: dict[str, object] = {**STOCK_SETTINGS, **FLAT_OUT}
    if args.kind != "stock":
        places = {"POLITE_DIR": str(args.folder), "POLITE_STATE_DIR": f"{args.folder}-state"}
        settings |= {"ADDONS": {"politespiders.Addon": 0}, **places}
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(SiteSpider if args.kind == "frontier" else Idle)
    probe = Probe(crawler, args.kind, args.seeds.read_text().split())
    process.crawl(crawler, seeds=str(args.seeds))
    process.start()
    if not probe.task:
        sys.exit("The crawl did not start.")
    if probe.task.done():
        probe.task.result()  # raises what went wrong


if __name__ == "__main__":
    main()
