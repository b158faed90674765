"""Test a spider's parsing on recorded pages. Needs betamax, which the extra `testing` installs.

response = replay("https://example.org/news", "tests/cassettes/news.json")
assert list(MySpider().parse(response)) == [...]
"""

import os
import time
from datetime import UTC, datetime
from pathlib import Path

import requests
from betamax import Betamax
from scrapy import Request
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from politespiders.policy.challenges import challenge_of
from politespiders.policy.errors import InputError
from politespiders.policy.identity import has_contact
from politespiders.policy.pace import Limits
from politespiders.policy.published_terms import terms_for
from politespiders.policy.robots import RobotsRules
from politespiders.policy.robots_status import RobotsStatus
from politespiders.policy.secrets import mask
from politespiders.policy.urls import host_of, origin_of

_TIMEOUT = 60


def replay(url: str, cassette: str | Path, *, record: bool = False, delay: float = Limits().delay) -> Response:
    """The answer that the cassette holds for `url`, as Scrapy would hand it to a callback.

    Nothing is sent unless `record` is set and the cassette is missing. Then robots.txt and this one page are
    fetched as POLITE_USER_AGENT, each after a wait of at least `delay`. A redirect is recorded, not followed.
    """
    path = Path(cassette).with_suffix(".json")
    with requests.Session() as session:
        if not path.exists():
            if not record:
                raise InputError(f"There is no cassette {path}. Call replay(..., record=True) once to make it.")
            _ask_leave(session, url, delay)
            path.parent.mkdir(parents=True, exist_ok=True)
        recorder = Betamax(session, cassette_library_dir=str(path.parent))
        with recorder.use_cassette(path.stem, record="once", preserve_exact_body_bytes=True):
            answer = session.get(url, allow_redirects=False, timeout=_TIMEOUT)
            for interaction in recorder.current_cassette.interactions:  # cassettes get committed
                interaction.data["request"]["headers"] = {}
                headers = interaction.data["response"]["headers"]
                for name in [name for name in headers if name.lower() == "set-cookie"]:
                    del headers[name]
    headers = Headers({k: v for k, v in answer.headers.items() if k.lower() not in ("content-encoding", "set-cookie")})
    kind = responsetypes.from_args(headers=headers, url=url, body=answer.content)
    return kind(url, status=answer.status_code, headers=headers, body=answer.content, request=Request(url))


def _ask_leave(session: requests.Session, url: str, delay: float) -> None:
    agent = os.environ.get("POLITE_USER_AGENT", "")
    if not has_contact(agent):
        raise InputError("To record, set POLITE_USER_AGENT to a user agent with a contact address.")
    if mask(url) != url:
        raise InputError("This URL holds a key or a password, which the cassette would keep.")
    session.headers["User-Agent"] = agent
    delay = max(delay, terms_for(host_of(url)).delay)
    time.sleep(delay)  # the cassette before may have been of this site
    robots = session.get(origin_of(url) + "/robots.txt", allow_redirects=False, timeout=_TIMEOUT)
    meaning = RobotsStatus.of(robots.status_code)
    if meaning in (RobotsStatus.REDIRECT, RobotsStatus.UNREACHABLE):
        raise InputError(f"{robots.url} answers {robots.status_code}, so its rules are not known.")
    body = b""
    if meaning is RobotsStatus.RULES:
        body = robots.content
        if challenge_of(robots.status_code, lambda name: robots.headers.get(name, ""), body):
            raise InputError(f"{robots.url} answers with a bot check, so its rules are not known.")
    rules = RobotsRules.parse(body, agent)
    now = datetime.now(UTC)
    if not rules.allows(url) or not rules.open_at(now):
        raise InputError(f"{robots.url} does not allow {url} now.")
    time.sleep(max(delay, rules.delay_at(now)))
