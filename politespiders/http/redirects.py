"""The way from a URL to its file or its API page. Each hop is a request of its own, under every promise."""

from collections.abc import Sequence
from typing import NamedTuple

from politespiders.core.state import Run
from politespiders.policy.failures import Failure
from politespiders.policy.redirects import loop_failure


class Trail(NamedTuple):
    urls: Sequence[str]  # from the one that was asked for to the one that is next
    local: bool  # whether the next may lie on a private address
    cited: bool = False  # whether a landing page's citation_pdf_url is among them

    @property
    def asked(self) -> str:
        return self.urls[0]

    @property
    def url(self) -> str:
        return self.urls[-1]

    def onward(self, run: Run, target: str, cited: bool = False) -> "Trail | Failure":
        """One hop further, unless it has gone on long enough."""
        further = Trail([*self.urls, target], run.addresses.is_local(self.url), self.cited or cited)
        return loop_failure(self.urls, target, run.config.max_redirects) or further
