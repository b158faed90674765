"""Why do I have, or not have, this URL?"""

from collections.abc import Iterator
from typing import Any

from politespiders.policy.errors import InputError
from politespiders.policy.failures import KINDS
from politespiders.policy.secrets import split_secrets
from politespiders.policy.text import iso_time
from politespiders.policy.urls import split_login
from politespiders.readers.lists.entries import address_of, stripped
from politespiders.report.advice import advice
from politespiders.store import files, url_history
from politespiders.store.database import Database
from politespiders.store.keys import key_of
from politespiders.store.url_history import UrlRow

_MOST_STEPS = 20
_SOURCES = {"cache": "from the cache", "none": "not sent"}


def explain(db: Database, text: str) -> dict[str, Any]:
    text, spiders = stripped(text), url_history.spiders(db)
    url = split_login(address_of(text)[0] or text)[0]
    # A list's unusable entries, and other people's URLs, are kept as they were written.
    met = url_history.find(db, spiders, url) or url_history.find(db, spiders, text)
    if not met and {"api", "oai"} & set(spiders):
        met = url_history.find_api_page(db, split_secrets(url)[0]) or url_history.find_api_page(db, url)
    if not met and not address_of(text)[0]:
        raise InputError(f"{text[:200]} is not a URL, a domain or a DOI. Give one such as https://example.org/page")
    facts: dict[str, Any] = {"url": url, "state": "unknown"}
    facts |= dict.fromkeys(("reason", "kind", "detail", "status", "depth", "come_back", "file", "duplicate_of"))
    facts |= {"path": [], "redirects": [], "similar": []}
    facts |= _of_row(db, met) if met else _of_no_row(db, spiders, url)
    for attempt in facts["attempts"]:
        attempt["time"] = iso_time(attempt["time"])
    what_next = advice(facts["reason"] or "", facts["detail"])
    return facts | {"kind": KINDS.get(facts["reason"]), "advice": what_next or None}


def _of_row(db: Database, met: UrlRow) -> dict[str, Any]:
    chain, circles = url_history.redirects_from(db, met)
    end = chain[-1]
    state, reason, detail, until = end.state, end.reason, end.detail, None
    if circles:
        state, reason, detail = "failed", "redirect_loop", f"it leads back to {end.target}"
    elif state == "redirected":  # to an address that has no row
        state = "unknown"
    elif state in ("queued", "deferred"):
        hold, hold_detail, until = url_history.hold_on(db, end.site)
        state, reason, detail = "queued", reason or hold, detail or hold_detail
    held = files.held(db, end.key) if end.purpose == "file" else None
    original = end.duplicate_of and url_history.by_key(db, end.duplicate_of)
    return {
        "state": state,
        "reason": reason,
        "detail": detail or None,
        "status": end.status,
        "depth": met.depth,
        "come_back": until and iso_time(until),
        "file": held and held.path,
        "duplicate_of": original.url if original else None,
        "path": url_history.path_to(db, met),
        "redirects": [step.target for step in chain if step.target and step.target != step.url],
        "attempts": url_history.attempts(db, [step.key for step in chain]),
    }


def _of_no_row(db: Database, spiders: list[str], url: str) -> dict[str, Any]:
    """A robots.txt is in the log without ever being in the queue."""
    attempts = url_history.attempts(db, [key_of(spider, url) for spider in spiders])
    if not attempts:
        return {"attempts": [], "similar": [other for other in _spellings(url) if url_history.find(db, spiders, other)]}
    last = attempts[-1]
    waits = KINDS.get(last["reason"]) == "deferred" or not (last["reason"] or last["status"])
    state = "queued" if waits else "failed" if last["reason"] else "fetched"
    outcome = {name: last[name] or None for name in ("reason", "detail", "status")}
    return {"state": state, "path": [url], "attempts": attempts} | outcome


def _spellings(url: str) -> Iterator[str]:
    address, mark, query = url.partition("://")[2].removeprefix("www.").partition("?")
    for start in ("https://", "https://www.", "http://", "http://www."):
        for end in ("", "/"):
            yield start + address.removesuffix("/") + end + mark + query


def describe(facts: dict[str, Any]) -> Iterator[str]:
    yield facts["url"]
    if facts["redirects"]:
        yield f"It redirects to {' and then to '.join(facts['redirects'])}. What became of that:"
    if facts["state"] == "unknown":
        yield "Unknown: this collection never met that URL. No seed names it, and no page read so far links to it."
        yield from (f"It did meet {url}" for url in facts["similar"])
    else:
        because = ", ".join(filter(None, (facts["reason"], facts["kind"])))
        detail = facts["detail"] or (facts["status"] and f"HTTP {facts['status']}")
        yield facts["state"].capitalize() + f" ({because})" * bool(because) + (f": {detail}" if detail else "")
    if facts["advice"]:
        yield facts["advice"]
    if facts["come_back"]:
        yield f"Come back after {facts['come_back']}."
    if facts["duplicate_of"]:
        yield f"It has the same main text as {facts['duplicate_of']}, so an export leaves it out."
    if facts["file"]:
        yield f"The file is {facts['file']}"
    if path := [f"  {number}. {url}" for number, url in enumerate(facts["path"], 1)]:
        yield from ("", "Path from the seed:", *_shortened(path))
    if facts["attempts"]:
        yield from ("", "Attempts:", *_shortened(list(map(_attempt, facts["attempts"]))))


def _attempt(row: dict[str, Any]) -> str:
    status = row["status"] and f"HTTP {row['status']}"
    parts = dict.fromkeys(filter(None, (_SOURCES.get(row["source"]), status, row["reason"], row["detail"])))
    return f"  {row['time']}  run {row['run']}  {row['url']}  {', '.join(parts) or 'no answer yet'}"


def _shortened(lines: list[str]) -> list[str]:
    half = _MOST_STEPS // 2
    more = f"  ... {len(lines) - _MOST_STEPS:,} more, which --json lists"
    return lines if len(lines) <= _MOST_STEPS else [*lines[:half], more, *lines[-half:]]
