"""A bare domain is tried as https, then with `www.`, then as http."""

from scrapy import Request

from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.exceptions import Failed
from politespiders.policy.failures import Failure, is_certificate_fault
from politespiders.policy.urls import host_of
from politespiders.readers.lists.reading import fallbacks

_NO_ANSWER = ("dns", "connection", "tls", "timeout", "cache_miss")
_SILENT = ("robots.txt: timeout", "robots.txt: connection")


async def other_spelling(run: Run, request: Request, failure: Failure) -> str | None:
    """The spelling whose server answers, if this one's did not. robots.txt tells which.

    The choice lasts, so an outage must not make it. It may be the request's own URL, if that answers after all.
    """
    reading = run.robots.known(request)
    problem = reading.problem if reading else failure
    if not problem or problem.reason not in _NO_ANSWER:
        return None
    ruled_out = {request.url: problem}
    for url in fallbacks(request.url):
        if not all(_leads_on(before, problem, url) for before, problem in ruled_out.items()):
            return None
        if not (problem := await _no_answer(run, url)):
            return await _first_that_answers_now(run, ruled_out, url)
        ruled_out[url] = problem
    return None


def with_hint(request: Request, failure: Failure) -> Failure:
    """For a bare domain that got no answer under any spelling that we dared."""
    silent = failure.reason == "robots_unreachable" and failure.detail.startswith(_SILENT)
    if not (silent and request.meta.get(keys.GUESS)):
        return failure
    return Failure(failure.reason, f"{failure.detail}. If the site has no https, give its address with http://")


def _leads_on(url: str, problem: Failure, following: str) -> bool:
    """Whether this problem with one spelling is reason enough to try the following one."""
    if problem.reason == "cache_miss":
        return True
    if problem.reason == "dns" and host_of(url) == host_of(following):
        return False
    # A certificate that this machine does not trust is no reason to go without any.
    return problem.definite or (is_certificate_fault(problem.detail) and following.startswith("https:"))


async def _first_that_answers_now(run: Run, ruled_out: dict[str, Failure], found: str) -> str | None:
    """A machine that is offline knows no names, and a server that restarts refuses. So both are asked again."""
    for url, before in ruled_out.items():
        if before.reason in ("dns", "connection"):
            run.robots.forget(_request(url))
            if not (problem := await _no_answer(run, url)):
                return url
            if not _leads_on(url, problem, found):
                return None
    return found


async def _no_answer(run: Run, url: str) -> Failure | None:
    try:
        problem = (await run.robots.read(_request(url))).problem
    except Failed as error:
        problem = error.failure
        if problem.reason != "cache_miss":
            raise
    return problem if problem and problem.reason in _NO_ANSWER else None


def _request(url: str) -> Request:
    return Request(url, meta=keys.own_meta("page", True) | {keys.GUESS: url.startswith("https:")})
