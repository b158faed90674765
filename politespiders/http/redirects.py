"""Follows redirects for our own requests, one hop at a time."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple, Self

from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders.config import Config
from politespiders.core.parts import part
from politespiders.http.addresses import Addresses
from politespiders.http.headers import redirect_target
from politespiders.policy.failures import Failure
from politespiders.policy.redirects import RedirectChain


class ChainEnd(NamedTuple):
    chain: RedirectChain
    response: Response  # to its last URL
    loop: Failure | None  # if that still leads on


def _redirected(chain: RedirectChain, response: Response) -> tuple[RedirectChain, str | None]:
    return chain, redirect_target(response)


class Redirects:
    def __init__(self, addresses: Addresses, most: int) -> None:
        self._addresses = addresses
        self.most = most

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(part(crawler, Addresses), part(crawler, Config).max_redirects)

    def limited_to(self, most: int) -> "Redirects":
        return Redirects(self._addresses, most)

    def next_hop(self, chain: RedirectChain, target: str) -> RedirectChain | Failure:
        """The answer to the chain's last URL leads to `target`."""
        return chain.then(target, self.most, from_private=self._addresses.is_private(chain.url))

    async def follow(
        self,
        chain: RedirectChain,
        fetch: Callable[[RedirectChain], Awaitable[Response]],
        way_on: Callable[[RedirectChain, Response], tuple[RedirectChain, str | None]] = _redirected,
    ) -> ChainEnd:
        """For requests that are in no queue. `way_on` gives the chain so far, and where an answer leads."""
        while True:
            response = await fetch(chain)
            chain, target = way_on(chain, response)
            if not target:
                return ChainEnd(chain, response, None)
            further = self.next_hop(chain, target)
            if isinstance(further, Failure):
                return ChainEnd(chain, response, further)
            chain = further
