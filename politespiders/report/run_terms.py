"""What a run's recorded settings bound it to."""

import json
from typing import NamedTuple, Self

from politespiders.policy.identity import product_token
from politespiders.policy.pace import Limits
from politespiders.store.history import RUNNING, PastRun


class RunTerms(NamedTuple):
    started: float = 0.0
    is_running: bool = True
    token: str = ""
    limits: Limits = Limits(delay=0.0, places=0)
    allows_unreachable: bool = False

    @classmethod
    def of(cls, run: PastRun) -> Self:
        settings = run.settings
        slots = json.loads(settings.get("DOWNLOAD_SLOTS", "{}"))
        return cls(
            started=run.started,
            is_running=run.outcome == RUNNING,
            token=token_in(settings),
            limits=Limits(
                delay=float(settings.get("DOWNLOAD_DELAY", 0)),
                per_site=int(float(settings.get("CONCURRENT_REQUESTS_PER_DOMAIN", 1))),
                places=int(float(settings.get("POLITE_SITES_PER_SERVER", 0))),
                site_delays={site: slot["delay"] for site, slot in slots.items()},
            ),
            allows_unreachable=settings.get("POLITE_ROBOTS_UNREACHABLE", "").lower() == "allow",
        )

    @property
    def is_parallel(self) -> bool:
        """Whether it could send several requests at once to a site that states no pace."""
        return self.limits.per_site > 1 and not min([self.limits.delay, *self.limits.site_delays.values()])


def token_in(settings: dict[str, str]) -> str:
    """Our name in robots.txt, by a run's recorded settings."""
    return product_token(settings.get("ROBOTSTXT_USER_AGENT") or settings.get("USER_AGENT", ""))
