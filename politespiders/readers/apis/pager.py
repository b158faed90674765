"""What the pagers of JSON APIs and OAI-PMH repositories have in common. A pager does no I/O and keeps no state."""

import json
from collections.abc import Callable
from hashlib import sha256
from typing import Any, NamedTuple, Protocol
from urllib.parse import quote, unquote_plus

from politespiders.policy.errors import InputError
from politespiders.policy.failures import Failure, Reason, status_failure
from politespiders.policy.text import printable
from politespiders.policy.urls import resolve

Record = dict[str, Any]
Header = Callable[[str], str]  # an answer's header by name; "" when it is absent

_LONGEST_MESSAGE = 300


class Batch(NamedTuple):
    """One page of a list. Where `failure` is set, the page gave nothing and `next_url` means nothing."""

    records: list[tuple[str, Record]]  # each after a key that stays the same across restarts
    next_url: str | None = None  # None at the end of the list
    total: int | None = None  # as the service announced it
    expired: bool = False  # the cursor is no longer valid: start again from `first_url`
    failure: Failure | None = None
    ends_cursor: bool = False  # if this failure lasts, the only way on is from `first_url`


class Pager(Protocol):
    """Where a list starts, how to read each page, and how the service takes a key ("" where that does not apply)."""

    first_url: str
    key_param: str
    key_header: str
    key_prefix: str
    key_env: str

    def read(self, url: str, status: int, header: Header, body: bytes) -> Batch:
        """The page that `url` gave, with a 2xx or 4xx status. Never raises."""

    def ranked(self) -> "Pager | None":
        """A pager for the same list with its best matches first, if that takes other requests."""


def failed(reason: Reason, detail: str) -> Batch:
    """A page that gave nothing. The detail may quote the service, so it is made one short, safe line."""
    return Batch([], failure=Failure(reason, printable(detail[:_LONGEST_MESSAGE])))


def rejected(status: int, message: str) -> Batch:
    """An error in the service's own words, whether it came with an error status or inside a 200."""
    failure = status_failure(status) or Failure(Reason.INVALID_CONTENT, f"HTTP {status} holds an error")
    return failed(failure.reason, f"{failure.detail}: {message}" if message else failure.detail)


def digest(record: Record) -> str:
    """The key of a record that has no id."""
    return sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()


def count(value: object) -> int | None:
    """An announced number of records, or None if it is not one."""
    text = str(value).strip()
    return int(text) if text.isdecimal() and len(text) < 19 else None


def checked_url(url: str) -> str:
    """The user's URL as it was typed, without its fragment."""
    url = url.strip().partition("#")[0]
    if not url.lower().startswith(("http://", "https://")) or not resolve(url):
        # Not quoted: it may hold a key.
        raise InputError("url must be the service's full address, starting with https:// or http://")
    return url


def params_of(url: str) -> dict[str, str]:
    """The URL's query, decoded."""
    pairs = (pair.partition("=") for pair in url.partition("?")[2].split("&") if pair)
    return {unquote_plus(name): unquote_plus(value) for name, _, value in pairs}


def with_params(url: str, params: dict[str, str]) -> str:
    """The URL with these parameters replaced, or removed where the value is empty. The rest stays byte for byte."""
    base, _, query = url.partition("?")
    pairs = [pair for pair in query.split("&") if query and unquote_plus(pair.partition("=")[0]) not in params]
    pairs += [f"{_escape(name)}={_escape(value)}" for name, value in params.items() if value]
    return f"{base}?{'&'.join(pairs)}" if pairs else base


def _escape(text: str) -> str:
    return quote(text, safe="*", errors="replace")
