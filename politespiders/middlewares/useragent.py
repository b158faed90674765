"""Promise 1: nothing is sent without a contact address."""

from scrapy import Request

from politespiders.exceptions import Failed, Stopped
from politespiders.http.headers import header
from politespiders.middlewares.base import RunMiddleware
from politespiders.policy.failures import Failure
from politespiders.policy.identity import has_contact
from politespiders.policy.urls import needs_no_network


class RequiredUserAgentMiddleware(RunMiddleware):
    def process_request(self, request: Request) -> None:
        if needs_no_network(request.url):
            return
        if not self.run.is_open:
            raise Stopped
        if b"User-Agent" not in request.headers:  # Scrapy's own middleware is switched off
            request.headers["User-Agent"] = self.run.config.user_agent
        if not has_contact(header(request, "User-Agent")):
            raise Failed(Failure("no_identity", "this request's User-Agent holds no contact address"))
