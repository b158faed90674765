"""The requests that have left a scheduler and are still in the downloader. Most are promised their site's turn."""

from collections.abc import Set

from scrapy import Request

from politespiders.core.context import context_of
from politespiders.politeness.site import Site


class HandedOut:
    def __init__(self) -> None:
        self._promises: dict[Request, Site | None] = {}
        self._seen_before: set[Request] = set()

    def __bool__(self) -> bool:
        return bool(self._promises)

    def add(self, request: Request, promised_by: Site | None) -> None:
        self._promises[request] = promised_by
        if promised_by:
            promised_by.promised += 1

    def keep_only(self, in_downloader: Set[Request]) -> None:
        """Every path through the middlewares ends in leaving the downloader, and no hook sees them all."""
        for request in self._promises.keys() - in_downloader:
            self._take_back_promise(request)
            del self._promises[request]

    def pass_held_up(self) -> None:
        """Those that have not got their turn since the last call no longer keep their sites' others waiting.

        Thousands may be in line for a crowded server. Their sites count them, so `keep_only` need not look at them.
        """
        for request in self._seen_before & self._promises.keys():
            context = context_of(request)
            if context.is_in_line:
                self._take_back_promise(request)
                del self._promises[request]
            elif not context.exchange:
                self._take_back_promise(request)
        self._seen_before = set(self._promises)

    def _take_back_promise(self, request: Request) -> None:
        site = self._promises[request]
        if site:
            self._promises[request] = None
            site.promised -= 1
            site.changed()
