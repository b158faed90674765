"""`scrapy robots`: may I, how fast, and is there a better way in?"""

import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from scrapy import Request
from scrapy.http import Response

from politespiders.command_crawls.spider import read_robots
from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.exceptions import Failed
from politespiders.http.failures import download, tagged_failure
from politespiders.http.headers import header, is_redirect, redirect_target
from politespiders.policy.errors import InputError
from politespiders.policy.failures import is_certificate_fault
from politespiders.policy.identity import product_token
from politespiders.policy.stated_pace import StatedPace
from politespiders.policy.text import duration
from politespiders.policy.urls import origin_of
from politespiders.readers.html.page import Page, PageTooDeep
from politespiders.report.advice import advice
from politespiders.report.units import seconds, some

PAGES = 1000
FRONT_PAGE_WAIT = 15.0
_MOST_HOPS = 5


class _Unread(Exception):
    """Why the front page was not read."""


async def look_at(run: Run, url: str, bare: bool) -> dict[str, Any]:
    try:
        request, reading = await read_robots(run, url, bare)
    except Failed as error:
        raise InputError(f"robots.txt was not asked for ({error}). {advice(error.failure.reason)}") from None
    rules, pace, now = reading.rules, reading.rules.pace, datetime.now(UTC)
    own_delay = run.config.limits.delay
    return {
        "url": request.url,
        "agent": product_token(run.config.robots_agent or run.config.user_agent),
        "allowed": not run.robots.refusal(request, reading),
        "rule": rules.rule_for(request.url),
        "problem": reading.problem and str(reading.problem),
        "delay": pace.delay_at(now),
        "delay_rule": pace.rule_at(now) or None,
        "gap": max(pace.delay_at(now), own_delay),
        "visit_time": pace.visit_time,
        "visit_time_local": _local_windows(pace, now),
        "open_now": pace.open_at(now),
        "seconds_for_1000_pages": round(time_for(PAGES, pace, own_delay, now), 1),
        "sitemaps": rules.sitemaps,
    } | await _ways_in(run, request)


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


async def _ways_in(run: Run, asked: Request) -> dict[str, Any]:
    try:
        response = await _front_page(run, asked)
        page = Page(response.body, response.url, header(response, "Content-Type"))
    except (Failed, PageTooDeep, _Unread) as error:
        return {"front_page_skipped": str(error), "terms_url": None, "feeds": []}
    return {"front_page_skipped": None, "terms_url": page.terms_url, "feeds": page.feeds()}


async def _front_page(run: Run, asked: Request) -> Response:
    url, trusted = origin_of(asked.url) + "/", True
    for _ in range(_MOST_HOPS):
        meta = keys.own_meta("page", trusted) | {"max_retry_times": 0, "download_maxsize": run.config.max_page_size}
        headers = asked.headers if origin_of(url) == origin_of(asked.url) else None
        request = Request(url, headers=headers, meta=meta, dont_filter=True)
        await run.robots.permit(request)
        turn = run.pacer.site(url).turn(time.monotonic(), run.pacer.wall())
        if turn.wait > FRONT_PAGE_WAIT:
            raise _Unread(f"its turn is more than {FRONT_PAGE_WAIT:g} s off ({turn.rule})")
        response = await download(run.crawler, request)
        if failure := tagged_failure(response.meta):
            raise Failed(failure)
        if not is_redirect(response) or not (target := redirect_target(response)):
            return response
        url, trusted = target, trusted and run.addresses.is_local(url)
    raise _Unread("it keeps redirecting")


def describe(facts: dict[str, Any]) -> Iterator[str]:
    yield facts["url"]
    because = facts["rule"] or "no rule speaks of it"
    if facts["problem"]:
        because = f"robots.txt cannot be read ({facts['problem']})"
    yield f"{'Allowed' if facts['allowed'] else 'Not allowed'} for {facts['agent']}: {because}"
    if is_certificate_fault(facts["problem"]):
        yield advice("tls", facts["problem"])
    if facts["problem"] and not facts["allowed"]:
        return
    line = (facts["delay_rule"] or "").replace("_", "-").capitalize()
    stated = f"the site asks for {seconds(facts['delay'])} ({line})" if line else "the site states none"
    yield f"Pace: {stated}; a crawl would wait {seconds(facts['gap'])} between requests."
    if facts["visit_time"]:
        yield (
            f"Visit times: {', '.join(facts['visit_time'])} UTC, which is {', '.join(facts['visit_time_local'])} here."
            f" It is {'open' if facts['open_now'] else 'closed'} now."
        )
    yield f"{PAGES:,} pages would take at least {duration(facts['seconds_for_1000_pages'])}."
    yield f"Sitemaps: {some(facts['sitemaps'], 10) or 'none named'}"
    if facts["front_page_skipped"]:
        yield f"The front page was not read: {facts['front_page_skipped']}"
        return
    yield f"Terms of use: {facts['terms_url'] or 'no link on the front page'}"
    yield "Feeds and APIs:" + " none advertised" * (not facts["feeds"])
    for feed in facts["feeds"][:20]:
        yield f"  {feed['url']} ({', '.join(filter(None, (feed['type'], feed['title'][:100])))})"
