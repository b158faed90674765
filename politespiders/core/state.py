"""Whether the run is open, stopping or halted, and the error that ends it.

A stop releases every request that a queue can keep. A halt also gives up those that the project's code awaits.
"""

import asyncio
import logging
from typing import Self

from scrapy import Request
from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from politespiders import _compat, signals
from politespiders.config import Config
from politespiders.core.context import context_of
from politespiders.core.parts import part
from politespiders.policy.errors import InputError
from politespiders.store.database import StoreError

logger = logging.getLogger(__name__)
_GRACE = 0.7  # seconds that work under way gets once the run is stopping


class RunState:
    def __init__(self, crawler: Crawler, problem: Exception | None = None) -> None:
        """With a `problem`, the run never opens."""
        self.problem = problem
        self.is_open = False
        self.stopping = False
        self.halted = False
        self._crawler = crawler
        self._tasks: list[asyncio.Task[None]] = []

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, part(crawler, Config).problem)

    @property
    def is_running(self) -> bool:
        return self.is_open and not self.stopping

    def open(self) -> None:
        self.is_open = True
        self._crawler.signals.send_catch_log(signals.run_opened)

    def close(self) -> None:
        self.is_open = False

    def drops(self, request: Request) -> bool:
        """Whether this request is given up, as the run is ending."""
        if not self.stopping:
            return False
        return self.halted or not is_awaited_by_project(self._crawler, request)

    def stop(self) -> None:
        if not self.stopping:
            self.stopping = True
            self._wind_down()

    def halt(self) -> None:
        if not self.halted:
            self.stopping = True
            self.halted = True
            self._wind_down()

    def _wind_down(self) -> None:
        if self.is_open:
            self._crawler.signals.send_catch_log(signals.run_stopping)
            self._tasks.append(asyncio.create_task(self._break_off_soon()))

    async def _break_off_soon(self) -> None:
        await asyncio.sleep(_GRACE)
        if self.is_open:
            await self.break_off()

    async def break_off(self) -> None:
        await self._crawler.signals.send_catch_log_async(signals.run_breaking_off, halted=self.halted)

    def close_spider(self, reason: str, *, error: bool = False) -> None:
        closing = self._crawler.engine.close_spider_async(reason=reason, error=error)
        self._tasks.append(asyncio.create_task(closing))

    def note_problem(self, error: Exception) -> None:
        """The first one is the run's last message."""
        self.problem = self.problem or error
        if not isinstance(error, InputError | StoreError | OSError):
            logger.error("politespiders has hit a bug", exc_info=error)

    def fail(self, error: Exception) -> None:
        """End the run with one message and a non-zero exit status, unless a component has merely asked to end it."""
        if isinstance(error, CloseSpider):
            self.close_spider(error.reason, error=error.error)
            return
        if self.problem:
            return
        self.note_problem(error)
        self._crawler.signals.send_catch_log(signals.run_failed, error=error)
        self.halt()
        self.close_spider("error", error=True)


def is_closing(crawler: Crawler) -> bool:
    """Scrapy knows this a moment before we do."""
    return crawler.engine.state in (EngineState.SPIDER_CLOSING, EngineState.STOPPING, EngineState.STOPPED)


def is_awaited_by_project(crawler: Crawler, request: Request) -> bool:
    """As is a pipeline's download, or a login. No queue holds such a request, so one that is dropped is lost."""
    context = context_of(request)
    if context.is_ours:
        return context.is_awaited
    return _compat.is_awaited(crawler.engine, request)
