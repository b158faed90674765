"""The survey's other input: the robots.txt of each site in a list, fetched now."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from scrapy.crawler import Crawler
from scrapy.settings import Settings

from politespiders.command_crawls.spider import run_as_crawl
from politespiders.command_crawls.typed_site import read_robots
from politespiders.config import Config
from politespiders.core.parts import part
from politespiders.exceptions import Failed
from politespiders.policy.failures import Reason
from politespiders.policy.robots_status import RobotsStatus
from politespiders.policy.urls import origin_of
from politespiders.readers.lists.reading import Entry
from politespiders.store.collection import Collection
from politespiders.store.history import newest_robots

LOG_FOLDER = "survey-requests"


class LiveSites:
    """The copies stay in the log's folder, so within a day the same command asks only the sites that are left."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._wanted = {origin_of(entry.url): (entry.url, entry.bare) for entry in entries if entry.url}
        self.asked: list[str] = []  # origins
        self.left_out = Counter[str](Reason.INVALID_URL for entry in entries if not entry.url)

    def fetch(self, settings: Settings, folder: Path) -> Iterator[tuple[str, int | None, bytes]]:
        """Sends the requests at once; the answers are read back as they are wanted."""
        run_as_crawl(settings, "survey", folder / LOG_FOLDER, self._ask_all)
        return self._answers(folder / LOG_FOLDER)

    async def _ask_all(self, crawler: Crawler) -> None:
        waiting = iter(self._wanted.values())

        async def ask() -> None:
            for url, bare in waiting:
                try:
                    site = await read_robots(crawler, url, bare)
                    self.asked.append(origin_of(site.request.url))
                except Failed as error:
                    self.left_out[error.failure.reason] += 1

        at_once = min(part(crawler, Config).concurrency or 100, len(self._wanted))
        tasks = [asyncio.create_task(ask()) for _ in range(at_once)]
        try:
            await asyncio.gather(*tasks)
        finally:  # the first error ends them all
            for task in tasks:
                task.cancel()

    def _answers(self, folder: Path) -> Iterator[tuple[str, int | None, bytes]]:
        with closing(Collection.open(folder).db) as db:
            for origin in self.asked:
                copy = newest_robots(db, origin)
                if not copy:
                    continue
                status, problem, body = copy
                if problem and RobotsStatus.of(status) is not RobotsStatus.UNREACHABLE:
                    status = None  # a bot check or a broken transfer can come with status 200
                yield f"{origin}/robots.txt", status, body
