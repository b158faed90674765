"""`scrapy robots`: may I, how fast, and is there a better way in?"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders.command_crawls.typed_site import read_robots
from politespiders.config import Config
from politespiders.core.context import RequestContext, context_of_answer
from politespiders.core.parts import part
from politespiders.core.readers import Readers
from politespiders.exceptions import Failed
from politespiders.http.download import download
from politespiders.http.headers import header
from politespiders.http.redirects import Redirects
from politespiders.policy.errors import InputError
from politespiders.policy.failures import is_certificate_fault
from politespiders.policy.published_terms import terms_for
from politespiders.policy.redirects import RedirectChain
from politespiders.policy.robots import RobotsRules
from politespiders.policy.stated_pace import StatedPace
from politespiders.policy.text import duration
from politespiders.policy.urls import host_of, origin_of
from politespiders.politeness.admission import Admission
from politespiders.politeness.pacer import Pacer
from politespiders.politeness.robots import Robots
from politespiders.politeness.wishes import Wishes
from politespiders.readers.html.facts import Markup, front_page_facts
from politespiders.readers.html.limits import PageTooLarge
from politespiders.report.advice import advice
from politespiders.report.units import seconds, some

PAGES = 1000
FRONT_PAGE_WAIT = 15.0
_MOST_REDIRECTS = 4


class _Unread(Exception):
    """Why the front page was not read."""


async def look_at(crawler: Crawler, url: str, bare: bool) -> dict[str, Any]:
    try:
        request, known = await read_robots(crawler, url, bare)
    except Failed as error:
        raise InputError(f"robots.txt was not asked for ({error}). {advice(error.failure.reason)}") from None
    config = part(crawler, Config)
    rules = known.rules
    pace = rules.pace
    now = datetime.now(UTC)
    own_delay = max(clock.least_delay for clock in part(crawler, Pacer).clocks(request.url))
    terms = terms_for(host_of(request.url))
    signals = await _signals(crawler, request, rules)
    return {
        "url": request.url,
        "agent": config.token,
        "allowed": not part(crawler, Admission).refusal(request, known),
        "rule": rules.rule_for(request.url),
        "problem": known.problem and str(known.problem),
        "delay": pace.delay_at(now),
        "delay_rule": pace.rule_at(now) or None,
        "published_terms": terms._asdict() if terms.delay else None,
        "signals": sorted(signals),
        "reserved": bool(part(crawler, Wishes).barring(signals)),
        "gap": max(pace.delay_at(now), own_delay),
        "visit_time": pace.visit_time,
        "visit_time_local": _local_windows(pace, now),
        "open_now": pace.open_at(now),
        "seconds_for_1000_pages": round(time_for(PAGES, pace, own_delay, now), 1),
        "sitemaps": rules.sitemaps,
    } | await _ways_in(crawler, request)


async def _signals(crawler: Crawler, request: Request, rules: RobotsRules) -> frozenset[str]:
    """tdmrep.json is read only if a crawl would read it."""
    with suppress(Failed):
        return await part(crawler, Wishes).read(request)
    return rules.signals_for(request.url)


def time_for(pages: int, pace: StatedPace, own_delay: float, start: datetime) -> float:
    """Seconds of waiting, closed hours included."""
    if not pace.timed:
        return pages * max(pace.longest, own_delay)
    now = start
    for _ in range(pages):
        now += timedelta(seconds=max(pace.delay_at(now), own_delay))
        now += timedelta(seconds=pace.opens_in(now))
    return (now - start).total_seconds()


def _local_windows(pace: StatedPace, now: datetime) -> list[str]:
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    windows = ([(midnight + timedelta(minutes=minute)).astimezone() for minute in window] for window in pace.windows)
    return [f"{start:%H:%M}-{end:%H:%M %Z}" for start, end in windows]


async def _ways_in(crawler: Crawler, asked: Request) -> dict[str, Any]:
    try:
        response = await _front_page(crawler, asked)
        markup = Markup(
            response.body, response.url, header(response, "Content-Type"), context_of_answer(response).signals
        )
        page = await part(crawler, Readers).read_html(markup, front_page_facts)
    except (Failed, PageTooLarge, _Unread) as error:
        return {"front_page_skipped": str(error), "terms_url": None, "feeds": [], "front_page_signals": []}
    return {
        "front_page_skipped": None,
        "terms_url": page.terms_url,
        "feeds": page.feeds,
        "front_page_signals": page.signals,
    }


async def _front_page(crawler: Crawler, asked: Request) -> Response:
    async def fetch(chain: RedirectChain) -> Response:
        meta = RequestContext(may_be_private=chain.may_be_private).meta() | {"max_retry_times": 0}
        request = Request(chain.url, meta=meta, dont_filter=True)
        if origin_of(chain.url) == origin_of(asked.url):
            request.headers.update(asked.headers)
        await _require_turn_soon(crawler, request)
        response = await download(crawler, request)
        failure = context_of_answer(response).failure
        if failure:
            raise Failed(failure)
        return response

    start = RedirectChain([origin_of(asked.url) + "/"], may_be_private=True)
    end = await part(crawler, Redirects).limited_to(_MOST_REDIRECTS).follow(start, fetch)
    if end.loop:
        raise _Unread("it keeps redirecting")
    return end.response


async def _require_turn_soon(crawler: Crawler, request: Request) -> None:
    await part(crawler, Robots).require_permission(request)
    pacer = part(crawler, Pacer)
    turn = pacer.own_turn(pacer.site(request.url))
    if turn.wait > FRONT_PAGE_WAIT:
        raise _Unread(f"its turn is more than {FRONT_PAGE_WAIT:g} s off ({turn.rule})")


def describe(facts: dict[str, Any]) -> Iterator[str]:
    yield facts["url"]
    because = facts["rule"] or "no rule speaks of it"
    if facts["problem"]:
        because = f"robots.txt cannot be read ({facts['problem']})"
    verdict = "Allowed" if facts["allowed"] else "Not allowed"
    yield f"{verdict} for {facts['agent']}: {because}"
    if is_certificate_fault(facts["problem"]):
        yield advice("tls", facts["problem"])
    if facts["problem"] and not facts["allowed"]:
        return
    line = (facts["delay_rule"] or "").replace("_", "-").capitalize()
    stated = f"the site asks for {seconds(facts['delay'])} ({line})" if line else "the site states none"
    yield f"Pace: {stated}; a crawl would wait {seconds(facts['gap'])} between requests."
    terms = facts["published_terms"]
    if terms:
        yield f"Its published terms ask for {seconds(terms['delay'])}: {terms['source']}"
    if facts["visit_time"]:
        yield (
            f"Visit times: {', '.join(facts['visit_time'])} UTC, which is {', '.join(facts['visit_time_local'])} here."
            f" It is {'open' if facts['open_now'] else 'closed'} now."
        )
    yield f"{PAGES:,} pages would take at least {duration(facts['seconds_for_1000_pages'])}."
    yield f"Reserved uses: {some(facts['signals']) or 'none stated for this URL'}"
    if facts["reserved"]:
        yield "With this POLITE_USE, a crawl would not ask for it."
    yield f"Sitemaps: {some(facts['sitemaps'], 10) or 'none named'}"
    if facts["front_page_skipped"]:
        yield f"The front page was not read: {facts['front_page_skipped']}"
        return
    if facts["front_page_signals"]:
        yield f"The front page's signals: {some(facts['front_page_signals'], 10)}"
    yield f"Terms of use: {facts['terms_url'] or 'no link on the front page'}"
    if not facts["feeds"]:
        yield "Feeds and APIs: none advertised"
        return
    yield "Feeds and APIs:"
    for feed in facts["feeds"][:20]:
        yield f"  {feed['url']} ({', '.join(filter(None, (feed['type'], feed['title'][:100])))})"
