"""The way from a URL to its answer, and when that has gone on long enough."""

from collections.abc import Sequence
from typing import NamedTuple

from politespiders.policy.failures import Failure, Reason


class RedirectChain(NamedTuple):
    """Each hop is a request of its own, under every promise."""

    urls: Sequence[str]  # from the one that was asked for to the one that is next
    may_be_private: bool  # the next one
    cited: bool = False  # whether a landing page has named one of them as its PDF
    landings: int = 0  # pages that have done so
    page: str = ""  # the last of them that was a page and led on

    @property
    def asked(self) -> str:
        return self.urls[0]

    @property
    def url(self) -> str:
        return self.urls[-1]

    def past_page(self, *, names_pdf: bool) -> "RedirectChain":
        """Its last URL has given a page that leads on."""
        if names_pdf:
            return self._replace(page=self.url, cited=True, landings=self.landings + 1)
        return self._replace(page=self.url)

    def then(self, target: str, most: int, *, from_private: bool = False) -> "RedirectChain | Failure":
        """One hop further. One return to a URL is allowed, as sites do that to set a cookie."""
        if self.urls.count(target) > 1:
            return loop_failure(len(self.urls))
        further = self._replace(urls=[*self.urls, target], may_be_private=self.may_be_private and from_private)
        return too_long(len(self.urls), most) or further


def too_long(requests: int, most: int) -> Failure | None:
    """For a chain of so many requests, of which the last has redirected too."""
    if requests > most:
        return loop_failure(requests)
    return None


def loop_failure(requests: int) -> Failure:
    return Failure(Reason.REDIRECT_LOOP, f"still redirecting after {requests} requests")
