"""The survey's other input: the robots.txt of each site in a list, fetched now."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from scrapy.settings import Settings

from politespiders.command_crawls.spider import read_robots, run_errand, side_by_side
from politespiders.core.state import Run
from politespiders.exceptions import Failed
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
        self.left_out = Counter("invalid_url" for entry in entries if not entry.url)

    def fetch(self, settings: Settings, folder: Path) -> Iterator[tuple[str, int | None, bytes]]:
        """Sends the requests at once; the answers are read back as they are wanted."""
        run_errand(settings, "survey", folder / LOG_FOLDER, self._ask_all)
        return self._answers(folder / LOG_FOLDER)

    async def _ask_all(self, run: Run) -> None:
        waiting = iter(self._wanted.values())

        async def ask() -> None:
            for url, bare in waiting:
                try:
                    request, _ = await read_robots(run, url, bare)
                    self.asked.append(origin_of(request.url))
                except Failed as error:
                    self.left_out[error.failure.reason] += 1

        await side_by_side(min(run.config.concurrency or 100, len(self._wanted)), ask)

    def _answers(self, folder: Path) -> Iterator[tuple[str, int | None, bytes]]:
        with closing(Collection.open(folder).db) as db:
            for origin in self.asked:
                if copy := newest_robots(db, origin):
                    status, problem, body = copy
                    # A bot check or a broken transfer can come with status 200.
                    yield f"{origin}/robots.txt", None if problem and (status or 0) < 429 else status, body
