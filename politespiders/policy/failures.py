"""Why a URL was not fetched: the kinds, their reasons, and what an answer means."""

import math
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from enum import StrEnum, auto


class Kind(StrEnum):
    TRANSIENT = auto()  # tried again by itself
    PERMANENT = auto()
    REFUSED = auto()
    DEFERRED = auto()  # the URL stays queued for a later run


class Reason(StrEnum):
    TIMEOUT = auto()
    DNS = auto()
    CONNECTION = auto()
    TLS = auto()
    RATE_LIMITED = auto()
    SERVER_ERROR = auto()
    TRUNCATED = auto()
    ROBOTS_UNREACHABLE = auto()
    NOT_FOUND = auto()
    CLIENT_ERROR = auto()
    INVALID_URL = auto()
    REDIRECT_LOOP = auto()
    TOO_LARGE = auto()
    INVALID_CONTENT = auto()
    PARSER_ERROR = auto()
    COMPONENT_ERROR = auto()
    ROBOTS_DISALLOWED = auto()
    FORBIDDEN = auto()
    CHALLENGE = auto()
    RIGHTS_RESERVED = auto()
    NO_IDENTITY = auto()
    PRIVATE_ADDRESS = auto()
    VISIT_TIME = auto()
    LONG_WAIT = auto()
    SITE_DOWN = auto()
    REQUEST_CAP = auto()
    CACHE_MISS = auto()


REASONS: dict[str, tuple[Reason, ...]] = {
    Kind.TRANSIENT: (
        Reason.TIMEOUT,
        Reason.DNS,
        Reason.CONNECTION,
        Reason.TLS,
        Reason.RATE_LIMITED,
        Reason.SERVER_ERROR,
        Reason.TRUNCATED,
        Reason.ROBOTS_UNREACHABLE,
    ),
    Kind.PERMANENT: (
        Reason.NOT_FOUND,
        Reason.CLIENT_ERROR,
        Reason.INVALID_URL,
        Reason.REDIRECT_LOOP,
        Reason.TOO_LARGE,
        Reason.INVALID_CONTENT,
        Reason.PARSER_ERROR,
        Reason.COMPONENT_ERROR,
    ),
    Kind.REFUSED: (
        Reason.ROBOTS_DISALLOWED,
        Reason.FORBIDDEN,
        Reason.CHALLENGE,
        Reason.RIGHTS_RESERVED,
        Reason.NO_IDENTITY,
        Reason.PRIVATE_ADDRESS,
    ),
    Kind.DEFERRED: (
        Reason.VISIT_TIME,
        Reason.LONG_WAIT,
        Reason.SITE_DOWN,
        Reason.REQUEST_CAP,
        Reason.CACHE_MISS,
    ),
}
KINDS: dict[str, Kind] = {reason: Kind(kind) for kind, reasons in REASONS.items() for reason in reasons}

REDIRECTS = frozenset({301, 302, 303, 307, 308})
_STATUS_REASONS = {
    401: Reason.FORBIDDEN,
    403: Reason.FORBIDDEN,
    404: Reason.NOT_FOUND,
    408: Reason.TIMEOUT,
    410: Reason.NOT_FOUND,
    429: Reason.RATE_LIMITED,
    451: Reason.FORBIDDEN,
}
CERTIFICATE = "the site's certificate could not be verified"
_LONGEST_PAUSE = 366 * 86400.0


@dataclass(frozen=True, slots=True)
class Failure:
    reason: Reason
    detail: str = ""
    definite: bool = field(default=False, compare=False)  # the other side said no: no such name, port or protocol

    @property
    def kind(self) -> Kind:
        return KINDS[self.reason]

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else str(self.reason)


def is_certificate_fault(detail: str | None) -> bool:
    """Of a URL or of its robots.txt. Unlike other transient failures, it does not pass by itself."""
    return CERTIFICATE in (detail or "")


def status_failure(status: int) -> Failure | None:
    """What an HTTP status alone says went wrong."""
    if status < 400:
        return None
    if status >= 500:
        return Failure(Reason.SERVER_ERROR, f"HTTP {status}")
    return Failure(_STATUS_REASONS.get(status, Reason.CLIENT_ERROR), f"HTTP {status}")


def blames_site(failure: Failure, status: int | None) -> bool:
    """Whether this failure, repeated on other URLs, means that the site is down or has banned us."""
    return status == 403 or failure.reason is Reason.CHALLENGE or (failure.kind is Kind.TRANSIENT and status != 200)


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
