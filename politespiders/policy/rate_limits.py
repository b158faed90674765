"""How long a service's rate-limit headers ask us to wait."""

import re
from collections.abc import Callable

from politespiders.policy.failures import retry_after

_NUMBER = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]+)?")
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"?')
_UNITS = {"": 1.0, "s": 1.0, "ms": 0.001, "m": 60.0, "h": 3600.0, "d": 86400.0}
_EPOCH = 1e9  # no window lasts 31 years, so a larger reset is a point in time
_EPOCH_MS = 1e12


def rate_limit_wait(header: Callable[[str], str], now: float) -> float:
    """Seconds to leave before the next request; 0 if the headers state nothing readable.

    A stated rate is kept to evenly. An allowance is used at our own pace, and waited for once it is spent.
    """
    waits = [_stated_interval(header)]
    waits += [_until(reset, now, header("Date")) for reset in _resets_of_spent(header)]
    return max(waits)


def allowance_is_spent(header: Callable[[str], str]) -> bool:
    return bool(_resets_of_spent(header))


def _resets_of_spent(header: Callable[[str], str]) -> list[str]:
    # OpenAlex: the next page costs what this one did, and prepaid credit pays once the day's cannot.
    cost = _number(header("X-RateLimit-Credits-Required") or header("X-RateLimit-Credits-Used")) or 0
    prepaid = _number(header("X-RateLimit-Onetime-Remaining")) or 0
    resets = []
    for remaining, reset in _allowances(header):
        left = _number(remaining)
        if left is None:
            continue
        left = max(left, prepaid)  # a request is paid from one of them alone
        if left <= 0 or left < cost:
            resets.append(reset)
    return resets


def _stated_interval(header: Callable[[str], str]) -> float:
    limit = _number(header("X-Rate-Limit-Limit"))
    interval = header("X-Rate-Limit-Interval").strip().lower()
    amount = interval.rstrip("smhd")
    seconds = (_number(amount) or 0) * _UNITS.get(interval[len(amount) :], 0)
    return retry_after(str(seconds / limit), 0) if limit and limit > 0 else 0.0


def _allowances(header: Callable[[str], str]) -> list[tuple[str, str]]:
    """What is left of each allowance, and when it is renewed."""
    families = ("X-RateLimit", "X-Rate-Limit", "RateLimit")
    found = [(header(f"{name}-Remaining"), header(f"{name}-Reset")) for name in families]
    # The IETF field is `"name";r=0;t=30, ...`, and in earlier drafts `limit=9, remaining=0, reset=30`.
    field = _QUOTED.sub("", header("RateLimit"))
    found += [(_value(item, "r"), _value(item, "t")) for item in field.split(",")]
    return [*found, (_value(field, "remaining"), _value(field, "reset"))]


def _value(field: str, name: str) -> str:
    found = re.search(rf"(?<![^;,\s]){name}=([^;,]*)", field)
    return found[1] if found else ""


def _until(reset: str, now: float, server_date: str) -> float:
    seconds = _number(reset)
    if seconds is None:
        return retry_after(reset, now, server_date) if "," in reset else 0.0  # an HTTP date, or junk
    if seconds >= _EPOCH:
        seconds = (seconds / 1000 if seconds >= _EPOCH_MS else seconds) - now
    return retry_after(str(seconds), now)


def _number(text: str) -> float | None:
    found = _NUMBER.fullmatch(text.strip())
    return float(found[0]) if found else None
