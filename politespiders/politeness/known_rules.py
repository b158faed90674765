"""What this run knows of each origin's robots.txt."""

from typing import NamedTuple, Self

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders.config import Config
from politespiders.core.clock import Clock
from politespiders.core.parts import part
from politespiders.exceptions import Failed
from politespiders.http.addresses import Addresses
from politespiders.http.headers import header
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.identity import product_token
from politespiders.policy.robots import RobotsRules
from politespiders.policy.urls import origin_of
from politespiders.politeness.pacer import Pacer
from politespiders.store.sites import RobotsCopy

LIFETIME = 86400.0


class OriginRules(NamedTuple):
    rules: RobotsRules
    expires: float  # by the wall clock
    problem: Failure | None = None  # why the file could not be read
    error_type: type[Exception] | None = None  # what Scrapy would raise for any request to this origin
    only_for_public_links: bool = False  # it was not asked for, as one had led to a private address


class _Deferral(NamedTuple):
    failure: Failure
    until: float


class KnownRules:
    def __init__(self, config: Config, addresses: Addresses, pacer: Pacer, clock: Clock) -> None:
        self._config = config
        self._addresses = addresses
        self._pacer = pacer
        self._clock = clock
        self._rules: dict[tuple[str, str], OriginRules] = {}  # by origin and product token
        self._deferrals: dict[str, _Deferral] = {}  # by origin

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(part(crawler, Config), part(crawler, Addresses), part(crawler, Pacer), part(crawler, Clock))

    def token_of(self, request: Request) -> str:
        return product_token(self._config.robots_agent or header(request, "User-Agent") or self._config.user_agent)

    def other_token(self, request: Request) -> str:
        """Its name in robots.txt, if that is not the run's."""
        token = self.token_of(request)
        return "" if token == self._config.token else token

    def _key(self, request: Request) -> tuple[str, str]:
        return origin_of(request.url), self.token_of(request)

    def rules_for(self, request: Request) -> OriginRules | None:
        """None if robots.txt must be read first."""
        known = self._rules.get(self._key(request))
        if not known or known.expires < self._clock.wall():
            return None
        if known.only_for_public_links and self._addresses.may_be_private(request):
            return None
        return known

    def has_asked(self, request: Request) -> bool:
        """At any time in this run."""
        return self._key(request) in self._rules

    def forget(self, request: Request) -> None:
        self._rules.pop(self._key(request), None)

    def learn(self, page: Request, origin: str, copy: RobotsCopy) -> None:
        """The rules for the agent of `page`, whose robots.txt may have redirected to this origin's."""
        token = self.token_of(page)
        rules = RobotsRules.parse(copy.body, token)
        self._rules[origin, token] = OriginRules(rules, copy.fetched_at + LIFETIME)
        stated_by = origin
        if token != self._config.token:
            stated_by = f"{origin} {token}"
        self._pacer.obey(origin, stated_by, rules.pace, copy.fetched_at)

    def note_problem(self, page: Request, problem: Failure, seconds: float, error_type: type[Exception] | None) -> None:
        """The file cannot be read, and is not asked for again for so many seconds."""
        turned_away = problem.reason is Reason.PRIVATE_ADDRESS and not self._addresses.may_be_private(page)
        self._rules[self._key(page)] = OriginRules(
            rules=RobotsRules.parse(b"", self.token_of(page)),
            expires=self._clock.wall() + seconds,
            problem=problem,
            error_type=error_type,
            only_for_public_links=turned_away,
        )

    def defer(self, origin: str, error: Failed) -> None:
        """The turn of its robots.txt is too far off."""
        self._deferrals[origin] = _Deferral(error.failure, self._clock.monotonic() + error.wait)

    def deferral(self, request: Request) -> Failed | None:
        """While that lasts."""
        deferral = self._deferrals.get(origin_of(request.url))
        now = self._clock.monotonic()
        if not deferral or deferral.until <= now:
            return None
        return Failed(deferral.failure, deferral.until - now)
