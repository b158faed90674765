"""Reads pages and sitemaps, and runs users' parsers, off the event loop."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from politespiders import signals
from politespiders.config import Config
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.exceptions import Stopped
from politespiders.processes.machine import container_memory, usable_cores
from politespiders.processes.pool import PoolClosed, ProcessPool
from politespiders.processes.process import Limits, Overrun
from politespiders.readers.html import facts
from politespiders.readers.html.facts import Markup
from politespiders.readers.html.limits import NotSmall, PageTooLarge, is_small
from politespiders.readers.html.page import Page

T = TypeVar("T")
_MOST_WAITING = 100  # answers. A stop would have to fetch them again, and more would make no crawl faster
_MEMORY_OF_CRAWL = 400_000_000
_MEMORY_OF_PROCESS = 512_000_000


class Readers:
    """The pool of processes that read, with what the end of a run means for it."""

    def __init__(self, pool: ProcessPool, state: RunState) -> None:
        self.pool = pool
        self._state = state

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        readers = cls(ProcessPool(process_count(part(crawler, Config), crawler.settings)), part(crawler, RunState))
        crawler.signals.connect(readers.close, signals.run_breaking_off)
        return readers

    @property
    def is_behind(self) -> bool:
        return self.pool.waiting >= max(_MOST_WAITING, 4 * self.pool.size)

    async def run(self, work: Callable[[], T], limits: Limits, setup: Callable[[], None] | None = None) -> T:
        """As `ProcessPool.run`. OSError says nothing of the answer that was being read, so it ends the run."""
        try:
            return await self.pool.run(work, limits, setup)
        except PoolClosed:
            raise Stopped from None
        except OSError as error:
            self._state.fail(error)
            raise Stopped from error

    async def read_html(self, markup: Markup, wanted: Callable[[Page], T]) -> T:
        """`wanted` is one of `readers.html.facts`. Raises PageTooLarge."""
        if is_small(markup.body):
            with suppress(NotSmall):
                return facts.read(markup, wanted, only_small=True)
        return await self.read_page(partial(facts.read, markup, wanted), len(markup.body))

    async def read_page(self, work: Callable[[], T], size: int) -> T:
        """Within the limits for a page of that many bytes. Raises PageTooLarge."""
        try:
            return await self.run(work, page_limits(size))
        except Overrun as overrun:
            raise PageTooLarge(f"reading the page {overrun}") from None

    async def close(self) -> None:
        await self.pool.close()


def page_limits(size: int) -> Limits:
    """10 MB of nothing but links take 2 s and 430 MB."""
    cpu_seconds = 5 + 3 * size / 1e6
    return Limits(seconds=20 * cpu_seconds, cpu_seconds=cpu_seconds, memory=max(500_000_000, 55 * size))


def process_count(config: Config, settings: BaseSettings) -> int:
    """One for each core, as far as the memory goes."""
    named = config.processes
    if named is not None:
        return max(named, 1)
    count = usable_cores()
    for memory in (settings.getint("MEMUSAGE_LIMIT_MB") << 20, container_memory()):
        if memory:
            count = min(count, (memory - _MEMORY_OF_CRAWL) // _MEMORY_OF_PROCESS)
    return max(count, 1)
