"""Promise 1: nothing is sent without a contact address."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders.config import Config
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.exceptions import Failed, Stopped
from politespiders.http.headers import header
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.identity import has_contact
from politespiders.policy.urls import needs_no_network


class RequiredUserAgentMiddleware:
    def __init__(self, user_agent: str, state: RunState) -> None:
        self._user_agent = user_agent
        self._state = state

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(part(crawler, Config).user_agent, part(crawler, RunState))

    def process_request(self, request: Request) -> None:
        if needs_no_network(request.url):
            return
        if not self._state.is_open:
            raise Stopped
        if b"User-Agent" not in request.headers:  # Scrapy's own middleware is switched off
            request.headers["User-Agent"] = self._user_agent
        if not has_contact(header(request, "User-Agent")):
            raise Failed(Failure(Reason.NO_IDENTITY, "this request's User-Agent holds no contact address"))
