"""What a site reserves is noted on each answer. With POLITE_USE it is not asked for, or else not kept."""

import codecs
from contextlib import suppress
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders.core.context import BodyPlace, context_of
from politespiders.core.parts import part
from politespiders.core.readers import Readers
from politespiders.exceptions import Failed
from politespiders.http.conditions import drop_conditions
from politespiders.http.header_signals import with_header_signals
from politespiders.http.headers import header
from politespiders.http.partial_file import PartialFile
from politespiders.middlewares.cached_robots import CachedRobots
from politespiders.policy.failures import Failure
from politespiders.policy.purpose import Purpose
from politespiders.policy.urls import needs_no_network
from politespiders.policy.wishes import NO_SIGNALS, reservations_in
from politespiders.politeness.known_rules import KnownRules
from politespiders.politeness.request_log import RequestLog
from politespiders.politeness.wishes import Wishes
from politespiders.readers.html.facts import Markup, signal_facts
from politespiders.readers.html.limits import PageTooLarge

_CONTENT = (Purpose.PAGE, Purpose.FILE, Purpose.API)
_SITES_FILES = "the site's robots.txt or tdmrep.json"


class WishesMiddleware:
    def __init__(
        self, wishes: Wishes, known: KnownRules, cached: CachedRobots, readers: Readers, log: RequestLog
    ) -> None:
        self._wishes = wishes
        self._known = known
        self._cached = cached
        self._readers = readers
        self._log = log

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(
            part(crawler, Wishes),
            part(crawler, KnownRules),
            part(crawler, CachedRobots),
            part(crawler, Readers),
            part(crawler, RequestLog),
        )

    async def process_request(self, request: Request) -> None:
        if not _is_for_content(request):
            return
        context = context_of(request)
        context.signals = await self._of_site(request)
        if not context.signals:
            return
        refusal = self._wishes.refusal(context.signals, _SITES_FILES)
        if refusal:
            self._log.exchange(request).signals = reservations_in(context.signals)
            raise Failed(refusal)
        if context.task and not context.signals.issubset(context.task.notes.reserved.split()):
            drop_conditions(request)  # a 304 would leave its line without the new signal

    async def _of_site(self, request: Request) -> frozenset[str]:
        if self._wishes.uses:
            return await self._wishes.read(request)
        rules = context_of(request).allowed_by
        if not rules:  # they are waived, or this is a hit in the cache
            known = self._known.rules_for(request)
            rules = known.rules if known else await self._cached.rules_for(request)
        return rules.signals_for(request.url)

    async def process_response(self, request: Request, response: Response) -> Response:
        if not _is_for_content(request):
            return response
        context = context_of(request)
        context.reservation = None
        if "cached" in response.flags:  # it has not come past `process_request`
            context.reservation = await self._read_for_hit(request)
        context.signals = with_header_signals(context.signals, response, self._known.token_of(request))
        if self._wishes.uses and not context.reservation and not 300 <= response.status < 400:
            context.signals = await self._with_meta(request, response)
            context.reservation = self._wishes.refusal(context.signals, "its answer")
        if context.signals:
            self._log.exchange(request).signals = reservations_in(context.signals)
        if context.reservation and context.body and context.body.place is BodyPlace.FILE:
            PartialFile(context.body.path).discard()
        return response

    async def _read_for_hit(self, request: Request) -> Failure | None:
        context = context_of(request)
        context.signals = NO_SIGNALS
        try:
            context.signals = await self._of_site(request)
        except Failed as error:
            return error.failure
        return self._wishes.refusal(context.signals, _SITES_FILES)

    async def _with_meta(self, request: Request, response: Response) -> frozenset[str]:
        """Now, as the archive and the cache come before the spider."""
        signals = context_of(request).signals
        if getattr(response, "body_file", None) or not _may_reserve_by_meta(response.body):
            return signals
        content_type = header(response, "Content-Type")
        markup = Markup(response.body, response.url, content_type, signals, self._known.token_of(request))
        with suppress(PageTooLarge):
            signals = frozenset(await self._readers.read_html(markup, signal_facts))
        return signals


class DropReservedMiddleware:
    """For other people's spiders, whose callbacks would keep it. The errback hears of it."""

    def process_response(self, request: Request, response: Response) -> Response:
        context = context_of(request)
        if context.reservation and not context.is_ours:
            raise Failed(context.reservation)
        return response


def _is_for_content(request: Request) -> bool:
    return context_of(request).purpose in _CONTENT and not needs_no_network(request.url)


def _may_reserve_by_meta(body: bytes) -> bool:
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return True
    body = body.lower()
    return b"<meta" in body and (b"tdm-reservation" in body or b"noai" in body)
