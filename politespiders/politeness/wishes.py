"""What each site's own files reserve, and whether that bars this collection's use."""

from collections.abc import Collection, Mapping
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders.config import Config
from politespiders.core.parts import part
from politespiders.exceptions import Failed
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.wishes import TDM_RESERVATION, reserving, uses_of
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.robots import Robots
from politespiders.politeness.tdm_files import TdmFiles
from politespiders.politeness.waiting import waiting_for


class Wishes:
    def __init__(self, crawler: Crawler, config: Config, robots: Robots, tdm_files: TdmFiles, pacer: Pacer) -> None:
        self.uses = config.uses
        self._crawler = crawler
        self._allow_unreachable = config.allow_unreachable
        self._robots = robots
        self._tdm_files = tdm_files
        self._pacer = pacer

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, part(crawler, Config), part(crawler, Robots), part(crawler, TdmFiles), part(crawler, Pacer))

    def keep_uses(self, earlier: Mapping[str, str]) -> dict[str, str]:
        """Of an earlier run's settings, keep POLITE_USE. Returns it, if so."""
        named = earlier.get("POLITE_USE", "")
        if not named:
            return {}
        self.uses = uses_of(named)
        return {"POLITE_USE": named}

    async def read(self, request: Request) -> frozenset[str]:
        """The URL's signals, from all files that bear on the collection's uses. Raises Failed or Stopped."""
        known = await self._robots.read(request, routed=True)
        if known.problem and not self._allow_unreachable:  # only a hit in the cache gets this far
            raise Failed(Failure(Reason.ROBOTS_UNREACHABLE, f"robots.txt: {known.problem}"))
        signals = known.rules.signals_for(request.url)
        barring = reserving(self.uses)
        if TDM_RESERVATION not in barring or signals & barring:
            return signals
        rules = self._tdm_files.rules_for(request.url)
        if not rules:
            with waiting_for(self._crawler, self._pacer.site(request.url), request):
                rules = await self._tdm_files.read(request)
        return signals | rules.signals_for(request.url)

    def barring(self, signals: Collection[str]) -> list[str]:
        """Those that reserve a page from the collection's uses."""
        return sorted(reserving(self.uses).intersection(signals))

    def refusal(self, signals: Collection[str], source: str) -> Failure | None:
        barring = self.barring(signals)
        if not barring:
            return None
        return Failure(Reason.RIGHTS_RESERVED, f"{', '.join(barring)}, by {source}")
