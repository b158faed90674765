"""Why a URL was not fetched: the kinds, their reasons, and what an answer means."""

import math
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime

REASONS = {
    "transient": (
        "timeout",
        "dns",
        "connection",
        "tls",
        "rate_limited",
        "server_error",
        "truncated",
        "robots_unreachable",
    ),
    "permanent": (
        "not_found",
        "client_error",
        "invalid_url",
        "redirect_loop",
        "too_large",
        "invalid_content",
        "parser_error",
        "component_error",
    ),
    "refused": ("robots_disallowed", "forbidden", "challenge", "no_identity", "private_address"),
    "deferred": ("visit_time", "long_wait", "site_down", "request_cap", "cache_miss"),
}
KINDS = {reason: kind for kind, reasons in REASONS.items() for reason in reasons}

REDIRECTS = frozenset({301, 302, 303, 307, 308})
_STATUS_REASONS = {
    401: "forbidden",
    403: "forbidden",
    404: "not_found",
    408: "timeout",
    410: "not_found",
    429: "rate_limited",
    451: "forbidden",
}
CERTIFICATE = "the site's certificate could not be verified"
_LONGEST_PAUSE = 366 * 86400.0


@dataclass(frozen=True, slots=True)
class Failure:
    reason: str
    detail: str = ""
    definite: bool = field(default=False, compare=False)  # the other side said no: no such name, port or protocol

    @property
    def kind(self) -> str:
        return KINDS[self.reason]

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else self.reason


def is_certificate_fault(detail: str | None) -> bool:
    """Of a URL or of its robots.txt. Unlike other transient failures, it does not pass by itself."""
    return CERTIFICATE in (detail or "")


def status_failure(status: int) -> Failure | None:
    """What an HTTP status alone says went wrong."""
    if status < 400:
        return None
    return Failure(_STATUS_REASONS.get(status, "server_error" if status >= 500 else "client_error"), f"HTTP {status}")


def blames_site(failure: Failure, status: int | None) -> bool:
    """Whether this failure, repeated on other URLs, means that the site is down or has banned us."""
    return status == 403 or failure.reason == "challenge" or (failure.kind == "transient" and status != 200)


def retry_after(value: str, now: float, server_date: str = "") -> float:
    """Seconds that a Retry-After header asks for; 0 if it is unreadable.

    A date is counted from our clock and from the server's own, and the longer wait is taken.
    """
    try:
        seconds = float(value)
    except ValueError:
        seconds = (_timestamp(value) or 0) - min(now, _timestamp(server_date) or now)
    return 0.0 if math.isnan(seconds) else min(max(seconds, 0.0), _LONGEST_PAUSE)


def _timestamp(date: str) -> float | None:
    try:
        when = parsedate_to_datetime(date)
        return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
