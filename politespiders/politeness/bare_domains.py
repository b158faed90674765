"""A bare domain is tried as https, then with `www.`, then as http. Its robots.txt tells which server answers."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders.core.context import RequestContext, context_of
from politespiders.core.parts import part
from politespiders.exceptions import Failed
from politespiders.policy.failures import Failure, Reason, is_certificate_fault
from politespiders.policy.urls import host_of
from politespiders.politeness.known_rules import KnownRules
from politespiders.politeness.robots import Robots
from politespiders.readers.lists.reading import fallbacks

_NO_ANSWER = (Reason.DNS, Reason.CONNECTION, Reason.TLS, Reason.TIMEOUT, Reason.CACHE_MISS)
_SILENT = ("robots.txt: timeout", "robots.txt: connection")


class BareDomains:
    def __init__(self, known: KnownRules, robots: Robots) -> None:
        self._known = known
        self._robots = robots

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(part(crawler, KnownRules), part(crawler, Robots))

    async def fall_back(self, request: Request, failure: Failure) -> str | Failure:
        """For any request that has failed: the URL to ask for instead, or what to record.

        It may be the request's own URL, if that answers after all.
        """
        if not context_of(request).is_guess:
            return failure
        try:
            return await self._other_spelling(request, failure) or _with_hint(failure)
        except Failed as error:
            return error.failure

    async def _other_spelling(self, request: Request, failure: Failure) -> str | None:
        """The choice lasts, so an outage must not make it."""
        problem: Failure | None = failure
        known = self._known.rules_for(request)
        if known:
            problem = known.problem
        if not problem or problem.reason not in _NO_ANSWER:
            return None
        ruled_out = {request.url: problem}
        for url in fallbacks(request.url):
            if not all(_leads_on(before, why, url) for before, why in ruled_out.items()):
                return None
            problem = await self._why_no_answer(url)
            if not problem:
                return await self._first_that_answers_now(ruled_out, url)
            ruled_out[url] = problem
        return None

    async def _first_that_answers_now(self, ruled_out: dict[str, Failure], found: str) -> str | None:
        """A machine that is offline knows no names, and a server that restarts refuses. So both are asked again."""
        for url, before in ruled_out.items():
            if before.reason not in (Reason.DNS, Reason.CONNECTION):
                continue
            self._known.forget(_request(url))
            problem = await self._why_no_answer(url)
            if not problem:
                return url
            if not _leads_on(url, problem, found):
                return None
        return found

    async def _why_no_answer(self, url: str) -> Failure | None:
        try:
            known = await self._robots.read(_request(url))
        except Failed as error:
            if error.failure.reason is Reason.CACHE_MISS:
                return error.failure
            raise
        if known.problem and known.problem.reason in _NO_ANSWER:
            return known.problem
        return None


def _with_hint(failure: Failure) -> Failure:
    if failure.reason is Reason.ROBOTS_UNREACHABLE and failure.detail.startswith(_SILENT):
        return Failure(failure.reason, f"{failure.detail}. If the site has no https, give its address with http://")
    return failure


def _leads_on(url: str, problem: Failure, following: str) -> bool:
    """Whether this problem with one spelling is reason enough to try the following one."""
    if problem.reason is Reason.CACHE_MISS:
        return True
    if problem.reason is Reason.DNS and host_of(url) == host_of(following):
        return False
    # A certificate that this machine does not trust is no reason to go without any.
    return problem.definite or (is_certificate_fault(problem.detail) and following.startswith("https:"))


def _request(url: str) -> Request:
    context = RequestContext(may_be_private=True, is_guess=url.startswith("https:"))
    return Request(url, meta=context.meta())
