"""One download of an origin's robots.txt, along its redirects."""

from math import inf
from typing import NamedTuple, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders import _compat
from politespiders.core.clock import Clock
from politespiders.core.context import MiddlewareWatch, RequestContext, context_of, context_of_answer
from politespiders.core.parts import part
from politespiders.core.state import is_awaited_by_project
from politespiders.exceptions import Failed
from politespiders.http.addresses import Addresses
from politespiders.http.download import download
from politespiders.http.failures import NETWORK_ERRORS
from politespiders.http.redirects import Redirects
from politespiders.http.site_files import request_beside
from politespiders.policy.failures import Failure, Kind, Reason
from politespiders.policy.purpose import Purpose
from politespiders.policy.redirects import RedirectChain
from politespiders.policy.robots import MAX_ROBOTS_BYTES
from politespiders.policy.robots_status import RobotsStatus
from politespiders.policy.urls import origin_of

PATIENCE = 1.0  # with a middleware that holds the request up
_MOST_REDIRECTS = 10  # RFC 9309 asks for five; past the limit the file counts as absent
_META = {
    "download_maxsize": MAX_ROBOTS_BYTES + 1,
    "download_fail_on_dataloss": True,
    # Other middlewares know Scrapy's robots.txt requests by these two.
    "dont_obey_robotstxt": True,
    "is_robotstxt_request": True,
}


class RobotsAnswer(NamedTuple):
    origins: list[str]  # whose robots.txt this is
    response: Response | None
    problem: Failure | None = None  # why it could not be read
    error_type: type[Exception] | None = None  # Scrapy's, if that was the network's fault

    @property
    def status(self) -> int | None:
        if not self.response:
            return None
        return self.response.status

    @property
    def body(self) -> bytes:
        if not self.response or self.problem or RobotsStatus.of(self.status) is not RobotsStatus.RULES:
            return b""
        return self.response.body[: MAX_ROBOTS_BYTES + 1]

    @property
    def spoilt_by_middleware(self) -> bool:
        """Whether one dropped the request, or raised an error over it."""
        if self.response or not self.problem:
            return False
        return self.problem.reason in (Reason.COMPONENT_ERROR, Reason.CLIENT_ERROR)


class RobotsDownload:
    def __init__(
        self, crawler: Crawler, addresses: Addresses, redirects: Redirects, clock: Clock, page: Request, direct: bool
    ) -> None:
        """`page` is the request that needs the file, which goes the same way."""
        self.page = page
        self._crawler = crawler
        self._addresses = addresses
        self._redirects = redirects.limited_to(_MOST_REDIRECTS)
        self._clock = clock
        self._direct = direct
        self._awaited = is_awaited_by_project(crawler, page)
        self._watch = MiddlewareWatch(since=inf)

    @classmethod
    def from_crawler(cls, crawler: Crawler, page: Request, *, direct: bool) -> Self:
        """A `direct` one passes none of the project's own middlewares."""
        return cls(crawler, part(crawler, Addresses), part(crawler, Redirects), part(crawler, Clock), page, direct)

    @property
    def is_held_up(self) -> bool:
        """Whether the project's middlewares have had it for long, on its way out or back."""
        late = not self._direct and self._clock.monotonic() - self._watch.since > PATIENCE
        return late and _compat.has_project_middlewares(self._crawler)  # else the machine is merely busy

    @property
    def is_withdrawn(self) -> bool:
        return self._watch.withdrawn

    def withdraw(self) -> None:
        self._watch.withdrawn = True

    async def get(self, reread: bool) -> RobotsAnswer:
        """Raises Failed if the site's turn is too far off, and Stopped if the crawl ends first."""
        origin = origin_of(self.page.url)
        start = RedirectChain([origin + "/robots.txt"], self._addresses.may_be_private(self.page))
        redirected = False

        async def fetch(chain: RedirectChain) -> Response:
            nonlocal redirected
            redirected = len(chain.urls) > 1
            return await download(self._crawler, self._request(chain, reread), direct=self._direct)

        self._watch.since = self._clock.monotonic()
        try:
            end = await self._redirects.follow(start, fetch)
        except Failed as error:
            if error.failure.kind is Kind.DEFERRED:
                raise
            return _unanswered(origin, error, redirected)
        problem = _problem(end.response)
        if problem:
            return RobotsAnswer([origin], end.response, problem)
        # Where the way has led over another origin's robots.txt, this is that one's file as well.
        origins = [origin_of(url) for url in end.chain.urls if url == origin_of(url) + "/robots.txt"]
        return RobotsAnswer(list(dict.fromkeys([origin, *origins])), end.response)

    def _request(self, chain: RedirectChain, reread: bool) -> Request:
        context = RequestContext(
            Purpose.ROBOTS,
            chain.may_be_private,
            watch=self._watch,
            is_guess=context_of(self.page).is_guess,
            is_reread=reread,
            is_awaited=self._awaited,
        )
        request = request_beside(self.page, chain.url, context, "text/plain,*/*", self._direct)
        request.meta.update(_META)
        return request


def _unanswered(origin: str, error: Failed, redirected: bool) -> RobotsAnswer:
    problem = error.failure
    if redirected and problem.kind is Kind.REFUSED:  # the fault is the redirect's, not the page's
        problem = Failure(Reason.INVALID_URL, str(problem))
    elif redirected:  # this origin itself has answered, so it has not said no
        problem = Failure(problem.reason, problem.detail, definite=False)
    if isinstance(error.__cause__, NETWORK_ERRORS):
        return RobotsAnswer([origin], None, problem, type(error.__cause__))
    return RobotsAnswer([origin], None, problem)


def _problem(response: Response) -> Failure | None:
    meaning = RobotsStatus.of(response.status)
    if meaning is RobotsStatus.ABSENT:
        return None
    if meaning is RobotsStatus.RULES and "download_stopped" in response.flags:  # only another handler allows that
        return Failure(Reason.TRUNCATED, "a signal handler stopped its download")
    return context_of_answer(response).failure
