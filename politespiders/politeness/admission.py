"""May this request go now? The schedulers and the middlewares all act on this one decision."""

from enum import Enum, auto
from math import inf
from typing import NamedTuple, Self

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders.config import Config
from politespiders.core.context import Destination, context_of
from politespiders.core.parts import part
from politespiders.core.writer import Writer
from politespiders.exceptions import Failed
from politespiders.http.addresses import Addresses
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.pace import Turn
from politespiders.policy.purpose import Purpose
from politespiders.policy.urls import host_of, is_private
from politespiders.politeness.known_rules import KnownRules, OriginRules
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.servers import Servers
from politespiders.store import sites

# robots.txt was not read for one of these, which says nothing of the site.
_OUR_OWN_FAULTS = (Reason.PRIVATE_ADDRESS, Reason.NO_IDENTITY, Reason.COMPONENT_ERROR)


class Action(Enum):
    SEND = auto()
    WAIT = auto()  # for `wait` seconds or, if that is infinite, for the site's next change
    READ_ROBOTS = auto()  # and ask again
    DEFER = auto()  # the wait is too long to sit out
    REFUSE = auto()


class Decision(NamedTuple):
    action: Action
    wait: float = inf
    failure: Failure | None = None  # with DEFER and REFUSE
    turn: Turn | None = None  # with SEND
    destination: Destination | None = None  # with SEND, if it is known

    def raise_if_failed(self) -> None:
        if self.failure:
            raise Failed(self.failure, self.wait)


class Admission:
    def __init__(
        self, config: Config, addresses: Addresses, known: KnownRules, pacer: Pacer, servers: Servers, writer: Writer
    ) -> None:
        self._config = config
        self._addresses = addresses
        self._known = known
        self._pacer = pacer
        self._servers = servers
        self._writer = writer
        self._waived: set[str] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(
            part(crawler, Config),
            part(crawler, Addresses),
            part(crawler, KnownRules),
            part(crawler, Pacer),
            part(crawler, Servers),
            part(crawler, Writer),
        )

    def decide(self, request: Request, *, behind_others: bool = False, routed: bool = False) -> Decision:
        """A scheduler's request would come `behind_others`: those of its site that are in the downloader already.

        A `routed` one has passed all middlewares, and so has its proxy.
        """
        objection = self.objection(request)
        if objection:
            return objection
        clocks = self._pacer.clocks(request.url)
        promised = 0
        if behind_others:
            promised = clocks[0].promised + clocks[0].waiting
        is_robots = context_of(request).purpose is Purpose.ROBOTS
        turn = self._pacer.turn(clocks, robots=is_robots, promised=promised)
        if turn.hold:
            return Decision(Action.DEFER, turn.wait, turn.hold)
        if turn.wait:
            return Decision(Action.WAIT, turn.wait)
        destination = self._servers.destination(request) if routed else self._servers.likely_destination(request)
        if routed and not destination:
            return Decision(Action.WAIT)
        if destination and not self._servers.claim(destination.server, clocks[0], turn.gap):
            return Decision(Action.WAIT)
        return Decision(Action.SEND, 0.0, turn=turn, destination=destination)

    def objection(self, request: Request) -> Decision | None:
        """The part of the decision that is about permission. None leaves it to the pace."""
        context = context_of(request)
        known = self._known.rules_for(request)
        if known and known.rules is context.allowed_by:
            return None
        failure = self._ruled_out(request)
        if not failure and context.purpose is not Purpose.ROBOTS:
            if not known:
                return self._without_rules(request)
            failure = self.refusal(request, known)
        if failure:
            return Decision(Action.REFUSE, failure=failure)
        return None

    def _ruled_out(self, request: Request) -> Failure | None:
        """Before any robots.txt is read."""
        if context_of(request).is_ignored:
            return Failure(Reason.CLIENT_ERROR, "dropped by a handler of request_scheduled")
        host = host_of(request.url)
        if not host or not request.url.startswith(("http://", "https://")):
            return Failure(Reason.INVALID_URL, "only http and https are fetched")
        if is_private(host) and not self._addresses.may_be_private(request):
            return Failure(Reason.PRIVATE_ADDRESS, "a public site led to a private address")
        return None

    def _without_rules(self, request: Request) -> Decision:
        deferral = self._known.deferral(request)
        if deferral:
            return Decision(Action.DEFER, deferral.wait, deferral.failure)
        return Decision(Action.READ_ROBOTS)

    def refusal(self, request: Request, known: OriginRules) -> Failure | None:
        """By robots.txt."""
        problem = known.problem
        if problem and problem.reason in _OUR_OWN_FAULTS:
            return problem
        if problem and not self._config.allow_unreachable:
            if problem.reason is Reason.CHALLENGE:
                return Failure(Reason.CHALLENGE, f"robots.txt: {problem.detail}")
            return Failure(Reason.ROBOTS_UNREACHABLE, f"robots.txt: {problem}")
        if not self._config.obey_robots or request.meta.get("dont_obey_robotstxt"):
            self._note_waiver(request)
            return None
        if known.rules.allows(request.url):
            context_of(request).allowed_by = known.rules
            return None
        return Failure(Reason.ROBOTS_DISALLOWED, known.rules.rule_for(request.url) or "")

    def _note_waiver(self, request: Request) -> None:
        site = self._pacer.name_of(request.url)
        if site not in self._waived:
            self._waived.add(site)
            self._writer.later(sites.set_waived, self._writer.db, site)
