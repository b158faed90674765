"""One download of an origin's robots.txt, along its redirects."""

import time
from math import inf
from typing import NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.http.request import NO_CALLBACK

from politespiders import _compat
from politespiders.core import context as keys
from politespiders.exceptions import Failed
from politespiders.http.addresses import Addresses
from politespiders.http.failures import NETWORK_ERRORS, download, tagged_failure
from politespiders.http.headers import header, is_redirect, redirect_target
from politespiders.policy.failures import Failure
from politespiders.policy.redirects import loop_failure
from politespiders.policy.robots import MAX_ROBOTS_BYTES
from politespiders.policy.urls import origin_of
from politespiders.store.requests import Exchange

PATIENCE = 1.0  # with a middleware that holds the request up
_MOST_REDIRECTS = 10  # RFC 9309 asks for five; past the limit the file counts as absent
_FROM_THE_PAGE = ("proxy", "proxy_headers", "_auth_proxy", "cookiejar", keys.GUESS)
_ABOUT_THE_PAGE = (b"accept", b"content-", b"if-", b"range", b"referer", b"cookie")  # starts of header names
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
    problem: Failure | None  # why it could not be read
    error_type: type[Exception] | None  # Scrapy's, if that was the network's fault

    @property
    def spoilt_by_middleware(self) -> bool:
        """Whether one dropped the request, or raised an error over it."""
        return bool(self.problem and not self.response and self.problem.reason in ("component_error", "client_error"))


class RobotsDownload:
    def __init__(self, crawler: Crawler, addresses: Addresses, page: Request, *, awaited: bool, direct: bool) -> None:
        """`page` is the request that needs the file, which goes the same way."""
        self.page = page
        self.direct = direct
        self.overtaken = False  # by a direct one
        self.exchange: Exchange | None = None  # of the last request that has got as far as our middlewares
        self._crawler = crawler
        self._addresses = addresses
        self._awaited = awaited
        self._began = inf

    @property
    def is_held_up(self) -> bool:
        """Whether the project's middlewares have had it for long, on its way out or back."""
        since = self._began if self.exchange is None else self.exchange.ended or inf
        late = not self.direct and time.monotonic() - since > PATIENCE
        return late and _compat.has_project_middlewares(self._crawler)  # else the machine is merely busy

    async def get(self, reread: bool) -> RobotsAnswer:
        """Raises Failed if the site's turn is too far off, and Stopped if the crawl ends first."""
        self._began = time.monotonic()
        origins = [origin_of(self.page.url)]
        url = origins[0] + "/robots.txt"
        trusted = self._addresses.trusts(self.page)
        chain = []
        while True:
            chain.append(url)
            try:
                response = await download(self._crawler, self._request(url, trusted, reread), direct=self.direct)
            except Failed as error:
                if error.failure.kind == "deferred":
                    raise
                return _unanswered(origins[:1], error, redirected=len(chain) > 1)
            target = redirect_target(response) if is_redirect(response) else None
            if not target or loop_failure(chain, target, _MOST_REDIRECTS):
                problem = _problem(response)
                return RobotsAnswer(origins[:1] if problem else origins, response, problem, None)
            trusted = trusted and self._addresses.is_local(url)
            url = target
            if url == origin_of(url) + "/robots.txt" and origin_of(url) not in origins:
                origins.append(origin_of(url))  # it is that origin's own file as well

    def _request(self, url: str, trusted: bool, reread: bool) -> Request:
        page = self.page
        meta = keys.own_meta("robots", trusted) | _META
        meta |= {name: page.meta[name] for name in _FROM_THE_PAGE if name in page.meta}
        meta |= {keys.REREAD: reread, keys.AWAITED: self._awaited, keys.ROBOTS_DOWNLOAD: self}
        return Request(url, NO_CALLBACK, headers=self._headers(url), meta=meta, dont_filter=True)

    def _headers(self, url: str) -> Headers:
        page = self.page
        names = [b"User-Agent", b"Proxy-Authorization"]
        if origin_of(url) == origin_of(page.url):
            if self.direct:  # what the middlewares would have added, such as a login
                names += [name for name in page.headers if not name.lower().startswith(_ABOUT_THE_PAGE)]
            elif header(page, "Authorization").startswith("Basic "):
                names.append(b"Authorization")
        headers = Headers({name: page.headers.getlist(name) for name in names if name in page.headers})
        headers["Accept"] = "text/plain,*/*"
        return headers


def _unanswered(origins: list[str], error: Failed, redirected: bool) -> RobotsAnswer:
    problem = error.failure
    if redirected and problem.kind == "refused":  # the fault is the redirect's, not the page's
        problem = Failure("invalid_url", str(problem))
    elif redirected:  # this origin itself has answered
        problem = Failure(problem.reason, problem.detail)
    cause = error.__cause__
    return RobotsAnswer(origins, None, problem, type(cause) if isinstance(cause, NETWORK_ERRORS) else None)


def _problem(response: Response) -> Failure | None:
    if "download_stopped" in response.flags and response.status < 300:  # only another download handler allows that
        return Failure("truncated", "a signal handler stopped its download")
    problem = tagged_failure(response.meta)
    if problem and 400 <= response.status < 500 and problem.kind != "transient":
        return None  # RFC 9309: any other 4xx means that there are no rules
    return problem
