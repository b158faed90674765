"""Reads each origin's robots.txt once a day, as a request of its own, and says what it permits."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders import _compat
from politespiders.config import Config
from politespiders.core import context as keys
from politespiders.core.awaited import is_awaited_by_project
from politespiders.core.writer import Journal
from politespiders.exceptions import Failed, Stopped
from politespiders.http.addresses import Addresses
from politespiders.http.failures import is_closing
from politespiders.http.headers import header
from politespiders.policy.failures import Failure, retry_after
from politespiders.policy.identity import product_token
from politespiders.policy.pace import Turn
from politespiders.policy.robots import MAX_ROBOTS_BYTES, RobotsRules
from politespiders.policy.urls import host_of, is_private, origin_of
from politespiders.politeness import robots_events
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.robots_download import PATIENCE, RobotsAnswer, RobotsDownload
from politespiders.store import sites
from politespiders.store.sites import RobotsCopy

logger = logging.getLogger(__name__)
LIFETIME = 86400.0
_UNREACHABLE_FOR = 600.0
_PRIVATE = Failure("private_address", "a public site led to a private address")
_OUR_OWN_FAULTS = ("private_address", "no_identity", "component_error")
ReadTask = asyncio.Task[Exception | None]  # its result is what kept it from reading, if anything did


class Reading(NamedTuple):
    rules: RobotsRules
    problem: Failure | None  # why the file could not be read
    expires: float
    for_strangers: bool = False
    error_type: type[Exception] | None = None  # what Scrapy would raise for any request to this origin


class Robots:
    journal: Journal  # from when the run is open

    def __init__(
        self, crawler: Crawler, config: Config, pacer: Pacer, addresses: Addresses, drops: Callable[[Request], bool]
    ) -> None:
        """`drops` says whether a request is given up, as the crawl is stopping."""
        self._crawler = crawler
        self._config = config
        self._pacer = pacer
        self._addresses = addresses
        self._drops = drops
        self._readings: dict[tuple[str, str], Reading] = {}  # by origin and product token
        self._under_way: dict[str, tuple[RobotsDownload, ReadTask]] = {}
        self._postponed: dict[str, tuple[Failure, float]] = {}  # why, and until when
        self._direct: set[str] = set()  # origins whose robots.txt a middleware of the project's could not deal with
        self._waived: set[str] = set()
        self.looking_up = 0  # reads that have not reached the downloader yet
        self.on_looked_up: list[Callable[[], None]] = []
        self.on_wait_over: list[Callable[[str], None]] = []  # with a site whose robots.txt had told us to wait
        self.copies_since = 0.0  # stored copies older than this are not used

    def _key(self, request: Request) -> tuple[str, str]:
        agent = self._config.robots_agent or header(request, "User-Agent") or self._config.user_agent
        return origin_of(request.url), product_token(agent)

    def known(self, request: Request) -> Reading | None:
        """What holds for this request now, by the wall clock; None if robots.txt must be read first."""
        reading = self._readings.get(self._key(request))
        if not reading or reading.expires < self._pacer.wall():
            return None
        # That a stranger was turned away from a private address says nothing of what the user asks for.
        return None if reading.for_strangers and self._addresses.trusts(request) else reading

    def forget(self, request: Request) -> None:
        self._readings.pop(self._key(request), None)

    def postponed(self, request: Request) -> Turn | None:
        """The wait for this request's robots.txt, while that is too long to sit out."""
        failure, until = self._postponed.get(origin_of(request.url), (None, 0.0))
        wait = until - time.monotonic()
        return Turn(wait, failure.reason, hold=failure) if failure and wait > 0 else None

    def waits_for_page(self, request: Request) -> bool:
        """Whether its robots.txt must follow this request, from where that has passed the project's middlewares."""
        return origin_of(request.url) in self._direct

    def barred(self, request: Request) -> Failure | None:
        """What rules a request out before any robots.txt is read."""
        if keys.IGNORED in request.meta:
            return Failure("client_error", "dropped by a handler of request_scheduled")
        host = host_of(request.url)
        if not host or not request.url.startswith(("http://", "https://")):
            return Failure("invalid_url", "only http and https are fetched")
        return _PRIVATE if is_private(host) and not self._addresses.trusts(request) else None

    def refusal(self, request: Request, reading: Reading) -> Failure | None:
        if problem := reading.problem:
            if problem.reason in _OUR_OWN_FAULTS:
                return problem
            if not self._config.allow_unreachable:
                if problem.reason == "challenge":
                    return Failure("challenge", f"robots.txt: {problem.detail}")
                return Failure("robots_unreachable", f"robots.txt: {problem}")
        if self._config.obey_robots and not request.meta.get("dont_obey_robotstxt"):
            allowed = reading.rules.allows(request.url)
            return None if allowed else Failure("robots_disallowed", reading.rules.rule_for(request.url) or "")
        if (site := self._pacer.site(request.url).site) not in self._waived:
            self._waived.add(site)
            self.journal.later(partial(sites.set_waived, self.journal.collection.db, site))
        return None

    async def permit(self, request: Request) -> None:
        """Returns only if robots.txt allows the request at this moment."""
        failure = self.barred(request)
        if not failure and request.meta.get(keys.PURPOSE) != "robots":
            failure = self.refusal(request, self.known(request) or await self.read(request, routed=True))
        if failure:
            raise Failed(failure)

    async def read(self, request: Request, *, routed: bool = False) -> Reading:
        """Raises Failed if the site's turn is too far off, and Stopped if the crawl ends first.

        A `routed` request has passed the project's middlewares, and so has its proxy.
        """
        while not (reading := self.known(request)):
            if (turn := self.postponed(request)) and turn.hold:
                raise Failed(turn.hold, turn.wait)
            if self._drops(request):
                raise Stopped
            if routed and self.waits_for_page(request) and origin_of(request.url) not in self._under_way:
                self._start(request, direct=True)
            error = await self._await_reading(request, routed)
            # A read that was stopped may have been for a request that mattered less than this one.
            if isinstance(error, Stopped) and not is_closing(self._crawler):
                raise error
            if error and not isinstance(error, Failed | Stopped):
                raise error
        return reading

    async def _await_reading(self, request: Request, routed: bool) -> Exception | None:
        """A middleware may hold robots.txt up until it has the answer to this very request, as for a login."""
        task = self.start_reading(request)
        download = self._under_way[origin_of(request.url)][0]
        look_every = PATIENCE / 4 if _compat.has_project_middlewares(self._crawler) else None
        while not (await asyncio.wait([task], timeout=look_every))[0]:
            if download.overtaken or (routed and self.give_up_if_held(request)):
                return None
        return task.result()

    def give_up_if_held(self, request: Request) -> bool:
        """If a middleware holds up this request's robots.txt, the next routed request asks for it directly."""
        origin = origin_of(request.url)
        if origin not in self._under_way or not self._under_way[origin][0].is_held_up:
            return False
        self._under_way.pop(origin)[0].overtaken = True
        self._direct.add(origin)
        return True

    def start_reading(self, request: Request) -> ReadTask:
        origin = origin_of(request.url)
        if origin not in self._under_way:
            self._start(request, direct=False)
        return self._under_way[origin][1]

    def _start(self, request: Request, direct: bool) -> None:
        awaited = is_awaited_by_project(self._crawler, request)
        download = RobotsDownload(self._crawler, self._addresses, request, awaited=awaited, direct=direct)
        self.looking_up += 1
        self._under_way[origin_of(request.url)] = download, asyncio.create_task(self._read(download))

    async def _read(self, download: RobotsDownload) -> Exception | None:
        page = download.page
        origin = origin_of(page.url)
        try:
            copy = await self._stored_copy(origin)
            if copy and max(self._pacer.wall() - LIFETIME, self.copies_since) < copy.fetched_at:
                self._learn(page, origin, copy)
                await robots_events.announce(self._crawler, page, origin, copy)
                return None
            answer = await download.get(reread=copy is not None)
            if download.overtaken:
                return None
            if answer.spoilt_by_middleware and origin not in self._direct:
                self._direct.add(origin)
                return None
            await self._take(page, answer)
        except Failed as error:
            self._postponed[origin] = error.failure, time.monotonic() + error.wait
            return error
        except Exception as error:
            return error
        finally:
            if not download.overtaken:
                del self._under_way[origin]
        return None

    async def _stored_copy(self, origin: str) -> RobotsCopy | None:
        try:
            return await self.journal.commit(partial(sites.last_robots, self.journal.collection.db, origin))
        finally:
            self.looking_up -= 1
            for listener in self.on_looked_up:
                listener()

    async def _take(self, page: Request, answer: RobotsAnswer) -> None:
        origins, response, problem, _ = answer
        robots_events.report(self._crawler, answer)
        status = response.status if response else None
        body = response.body[: MAX_ROBOTS_BYTES + 1] if response and response.status < 300 and not problem else b""
        fetched_at = self._pacer.wall()
        if response and self._config.cache == "use" and "cached" in response.flags:
            fetched_at = max(response.meta.get("cache_timestamp", fetched_at), fetched_at - LIFETIME + 60)
        copy = RobotsCopy(fetched_at, status, str(problem) if problem else None, body)
        for origin in origins:
            if self._config.cache != "only":  # a replay's copy may be of any age
                site = self._pacer.site(origin).site
                self.journal.later(partial(sites.save_robots, self.journal.collection.db, origin, site, copy))
        if problem:
            self._note_problem(page, answer, problem)
            return
        for origin in origins:
            self._learn(page, origin, copy)
        for origin in origins:
            await robots_events.announce(self._crawler, page, origin, copy)

    def _learn(self, page: Request, origin: str, copy: RobotsCopy) -> None:
        token = self._key(page)[1]
        rules = RobotsRules.parse(copy.body, token)
        self._readings[origin, token] = Reading(rules, None, copy.fetched_at + LIFETIME)
        usual = token == product_token(self._config.robots_agent or self._config.user_agent)
        for clock in self._pacer.clocks(origin):
            clock.read(origin if usual else f"{origin} {token}", rules.pace, self._pacer.wall() - copy.fetched_at)
            if rules.pace.longest:
                self._pacer.leases.save(clock)

    def _note_problem(self, page: Request, answer: RobotsAnswer, problem: Failure) -> None:
        key, now = self._key(page), self._pacer.wall()
        response, seconds = answer.response, _UNREACHABLE_FOR
        asked = retry_after(header(response, "Retry-After"), now, header(response, "Date")) if response else 0
        # A short wait is believed once, or a site that never lets us in would be asked without end.
        if asked > seconds or (asked and key not in self._readings):
            seconds = max(asked, 1)
        if asked or problem.reason == "rate_limited":
            for listener in self.on_wait_over:
                asyncio.get_running_loop().call_later(seconds + 0.1, listener, self._pacer.site(page.url).site)
        turned_away = problem.reason == "private_address" and not self._addresses.trusts(page)
        no_rules = RobotsRules.parse(b"", key[1])
        self._readings[key] = Reading(no_rules, problem, now + seconds, turned_away, answer.error_type)
        if self._config.allow_unreachable:
            logger.warning("Going on without %s/robots.txt, which cannot be read (%s)", key[0], problem)
