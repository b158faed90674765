"""Gets each origin's robots.txt once a day: from the collection, or by a request of its own."""

import asyncio
import logging
from functools import partial
from typing import NamedTuple, Self

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders import _compat, signals
from politespiders.config import CacheMode, Config
from politespiders.core.clock import Clock
from politespiders.core.parts import part
from politespiders.core.state import RunState, is_closing
from politespiders.core.writer import Writer
from politespiders.exceptions import Failed, Stopped
from politespiders.http.headers import header
from politespiders.policy.failures import Failure, Reason, retry_after
from politespiders.policy.urls import origin_of
from politespiders.politeness import robots_events
from politespiders.politeness.admission import Admission
from politespiders.politeness.known_rules import LIFETIME, KnownRules, OriginRules
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.robots_download import PATIENCE, RobotsAnswer, RobotsDownload
from politespiders.store import sites
from politespiders.store.sites import RobotsCopy

logger = logging.getLogger(__name__)
UNREACHABLE_FOR = 600.0
ReadTask = asyncio.Task[Exception | None]  # its result is what kept it from reading, if anything did


class _Read(NamedTuple):
    download: RobotsDownload
    task: ReadTask


class Robots:
    def __init__(
        self,
        crawler: Crawler,
        config: Config,
        state: RunState,
        admission: Admission,
        known: KnownRules,
        pacer: Pacer,
        writer: Writer,
        clock: Clock,
    ) -> None:
        self.copies_since = 0.0  # older ones are not believed
        self.looking_up = 0  # reads that still wait for the collection's copy
        self._crawler = crawler
        self._config = config
        self._state = state
        self._admission = admission
        self._known = known
        self._pacer = pacer
        self._writer = writer
        self._clock = clock
        self._under_way: dict[str, _Read] = {}  # by origin
        self._direct: set[str] = set()  # origins whose robots.txt a middleware of the project's could not deal with

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(
            crawler,
            part(crawler, Config),
            part(crawler, RunState),
            part(crawler, Admission),
            part(crawler, KnownRules),
            part(crawler, Pacer),
            part(crawler, Writer),
            part(crawler, Clock),
        )

    def ignore_stored_copies(self) -> None:
        self.copies_since = self._clock.wall()

    def waits_for_page(self, request: Request) -> bool:
        """Whether its robots.txt must follow this request, from where that has passed the project's middlewares."""
        return origin_of(request.url) in self._direct

    async def require_permission(self, request: Request) -> None:
        """Returns only if robots.txt allows the request at this moment. Raises as `read` does."""
        objection = self._admission.objection(request)
        while objection:
            objection.raise_if_failed()
            await self.read(request, routed=True)
            objection = self._admission.objection(request)

    async def read(self, request: Request, *, routed: bool = False) -> OriginRules:
        """Raises Failed if the site's turn is too far off, and Stopped if the crawl ends first.

        A `routed` request has passed the project's middlewares, and so has its proxy.
        """
        while True:
            rules = self._known.rules_for(request)
            if rules:
                return rules
            deferral = self._known.deferral(request)
            if deferral:
                raise deferral
            if self._state.drops(request):
                raise Stopped
            read = self._start_once(request, direct=routed and self.waits_for_page(request))
            error = await self._await(read, request, routed)
            # A read that was stopped may have been for a request that mattered less than this one.
            if isinstance(error, Stopped) and not is_closing(self._crawler):
                raise error
            if error and not isinstance(error, Failed | Stopped):
                raise error

    async def _await(self, read: _Read, request: Request, routed: bool) -> Exception | None:
        """A middleware may hold robots.txt up until it has the answer to this very request, as for a login."""
        look_every = None
        if _compat.has_project_middlewares(self._crawler):
            look_every = PATIENCE / 4
        while True:
            await asyncio.wait([read.task], timeout=look_every)
            if read.task.done():
                return read.task.result()
            if routed:
                self.withdraw_if_held_up(request)
            if read.download.is_withdrawn:
                return None

    def withdraw_if_held_up(self, request: Request) -> None:
        """If a middleware holds up this request's robots.txt, the next routed request asks for it directly."""
        origin = origin_of(request.url)
        read = self._under_way.get(origin)
        if read and read.download.is_held_up:
            read.download.withdraw()
            del self._under_way[origin]
            self._direct.add(origin)

    def start_reading(self, request: Request) -> ReadTask:
        return self._start_once(request, direct=False).task

    def _start_once(self, request: Request, direct: bool) -> _Read:
        origin = origin_of(request.url)
        if origin not in self._under_way:
            download = RobotsDownload.from_crawler(self._crawler, request, direct=direct)
            self.looking_up += 1
            self._under_way[origin] = _Read(download, asyncio.create_task(self._read(download)))
        return self._under_way[origin]

    async def _read(self, download: RobotsDownload) -> Exception | None:
        origin = origin_of(download.page.url)
        try:
            await self._get(download, origin)
        except Failed as error:
            self._known.defer(origin, error)
            return error
        except Exception as error:
            return error
        finally:
            if not download.is_withdrawn:
                del self._under_way[origin]
        return None

    async def _get(self, download: RobotsDownload, origin: str) -> None:
        copy = await self._stored_copy(origin)
        if copy and copy.fetched_at > max(self._clock.wall() - LIFETIME, self.copies_since):
            await self._learn(download.page, [origin], copy)
            return
        answer = await download.get(reread=copy is not None)
        if download.is_withdrawn:
            return
        if answer.spoilt_by_middleware and origin not in self._direct:
            self._direct.add(origin)
            return
        robots_events.report(self._crawler, answer)
        copy = self._keep_copy(answer)
        if answer.problem:
            self._note_problem(download.page, answer, answer.problem)
        else:
            await self._learn(download.page, answer.origins, copy)

    async def _stored_copy(self, origin: str) -> RobotsCopy | None:
        try:
            return await self._writer.commit(sites.last_robots, self._writer.db, origin)
        finally:
            self.looking_up -= 1
            _compat.wake(self._crawler.engine)  # the scheduler starts only so many at once

    def _keep_copy(self, answer: RobotsAnswer) -> RobotsCopy:
        response = answer.response
        fetched_at = self._clock.wall()
        if response and self._config.cache is CacheMode.USE and "cached" in response.flags:
            fetched_at = max(response.meta.get("cache_timestamp", fetched_at), fetched_at - LIFETIME + 60)
        copy = RobotsCopy(fetched_at, answer.status, str(answer.problem or "") or None, answer.body)
        if self._config.cache is not CacheMode.ONLY:  # a replay's copy may be of any age
            for origin in answer.origins:
                self._writer.rows.add_robots(origin, self._pacer.name_of(origin), copy)
        return copy

    async def _learn(self, page: Request, origins: list[str], copy: RobotsCopy) -> None:
        for origin in origins:
            self._known.learn(page, origin, copy)
        for origin in origins:
            await robots_events.announce(self._crawler, page, origin, copy)

    def _note_problem(self, page: Request, answer: RobotsAnswer, problem: Failure) -> None:
        asked = 0.0
        if answer.response:
            wish = header(answer.response, "Retry-After")
            asked = retry_after(wish, self._clock.wall(), header(answer.response, "Date"))
        seconds = UNREACHABLE_FOR
        # A short wait is believed once, or a site that never lets us in would be asked without end.
        if asked > seconds or (asked and not self._known.has_asked(page)):
            seconds = max(asked, 1)
        self._known.note_problem(page, problem, seconds, answer.error_type)
        if asked or problem.reason is Reason.RATE_LIMITED:
            site = self._pacer.name_of(page.url)
            announce = partial(self._crawler.signals.send_catch_log, signals.robots_wait_over, site=site)
            self._clock.call_later(seconds + 0.1, announce)
        if self._config.allow_unreachable:
            logger.warning("Going on without %s/robots.txt, which cannot be read (%s)", origin_of(page.url), problem)
