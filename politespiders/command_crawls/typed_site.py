"""The robots.txt of an address that the user typed, which may therefore be a private one."""

from typing import NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders.core.context import RequestContext
from politespiders.core.parts import part
from politespiders.exceptions import Failed
from politespiders.http.headers import take_login
from politespiders.policy.failures import Kind
from politespiders.politeness.bare_domains import BareDomains
from politespiders.politeness.known_rules import OriginRules
from politespiders.politeness.robots import Robots


class TypedSite(NamedTuple):
    request: Request  # for the spelling that answered
    known: OriginRules


async def read_robots(crawler: Crawler, url: str, bare: bool) -> TypedSite:
    """Raises Failed if the site may not be asked yet."""
    url, headers = take_login(url)
    context = RequestContext(may_be_private=True, is_guess=bare)
    request = Request(url, headers=headers, meta=context.meta(), dont_filter=True)
    known = await part(crawler, Robots).read(request)
    if not known.problem:
        return TypedSite(request, known)
    instead = await part(crawler, BareDomains).fall_back(request, known.problem)
    if isinstance(instead, str):
        return await read_robots(crawler, instead, bare=False)
    if instead.kind is Kind.DEFERRED:
        raise Failed(instead)
    return TypedSite(request, known)
