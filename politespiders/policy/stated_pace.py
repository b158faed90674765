"""The pace that a site asks for: Crawl-delay, Request-rate and Visit-time, read as sites write them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

Window = tuple[int, int]
"""Start and end in minutes after midnight UTC. An end at or before the start lies in the next day."""

LONGEST_DELAY = 366 * 86400.0
MAX_WINDOWS = 48

_DAY = 1440
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_NUMBER = r"(?:\d++(?:[.,]\d++)*+|[.,]\d++)(?:e[+-]?\d++)?+"
_UNIT = r"(?:ms|millisecond|s|sec|second|m|min|minute|h|hr|hour|d|day)s?\b"
_OPENING = r"[\s:=\[(<{\"'+]*+"
# Of a range such as `5-10`, the second number is taken.
_DELAY = re.compile(rf"{_OPENING}(?:{_NUMBER}\s*+-\s*+)?({_NUMBER})(?:\s*+({_UNIT})|(?!\w))", re.ASCII)
_RATE = re.compile(rf"{_OPENING}({_NUMBER})\s*+/\s*+({_NUMBER})?+(?:\s*+({_UNIT})|(?!\w))", re.ASCII)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_TIME = r"(\d\d?)[:.]?([0-5]\d)(?::\d\d)?"
_WINDOW = re.compile(rf"(?<![\d:]){_TIME}(?:\s*+(?:utc|gmt|z)?\s*+(?:-|–|to)\s*+|\s++){_TIME}(?!\d|\s*[ap]m)", re.ASCII)


@dataclass(frozen=True, slots=True)
class StatedPace:
    crawl_delay: float = 0.0
    request_rate: float = 0.0
    """Seconds between requests, from the Request-rate lines that hold all day."""
    timed_rates: tuple[tuple[float, Window], ...] = ()
    windows: tuple[Window, ...] = ()
    """When we may visit; at any time if there is none."""

    @classmethod
    def parse(cls, delays: Iterable[str] = (), rates: Iterable[str] = (), visits: Iterable[str] = ()) -> Self:
        """From the values of a group's pace lines: the slowest pace, and all windows. Unreadable ones are left out."""
        all_day = 0.0
        timed: dict[Window, float] = {}
        for seconds, hours in filter(None, map(read_rate, rates)):
            # Both limits keep the work for each request small, and err on the side of fewer requests.
            if not hours or len(timed) + len(hours) > MAX_WINDOWS:
                all_day = max(all_day, seconds)
            else:
                timed.update({window: max(seconds, timed.get(window, 0.0)) for window in hours})
        windows = sorted({window for value in visits for window in read_windows(value)})[:MAX_WINDOWS]
        return cls(
            crawl_delay=max(filter(None, map(read_delay, delays)), default=0.0),
            request_rate=all_day,
            timed_rates=tuple((seconds, window) for window, seconds in timed.items()),
            windows=tuple(windows),
        )

    @property
    def timed(self) -> bool:
        """Whether the time of day matters at all."""
        return bool(self.windows or self.timed_rates)

    @property
    def longest(self) -> float:
        """The longest delay at any time of day."""
        all_day = max(self.crawl_delay, self.request_rate)
        if not self.timed_rates:
            return all_day
        return max(all_day, *(seconds for seconds, _ in self.timed_rates))

    @property
    def visit_time(self) -> list[str]:
        """The windows for a person, in UTC."""
        return ["-".join(f"{minute // 60:02}:{minute % 60:02}" for minute in window) for window in self.windows]

    def delay_at(self, when: datetime) -> float:
        """Least seconds between requests; 0 if the site states none."""
        rates = (seconds for seconds, window in self.timed_rates if not _wait_for(window, when))
        return max(self.crawl_delay, self.request_rate, *rates)

    def rule_at(self, when: datetime) -> str:
        """The line that sets the delay: `crawl_delay`, `request_rate`, or empty."""
        delay = self.delay_at(when)
        if not delay:
            return ""
        return "crawl_delay" if delay == self.crawl_delay else "request_rate"

    def open_at(self, when: datetime) -> bool:
        return not self.opens_in(when)

    def opens_in(self, when: datetime) -> float:
        """Seconds until the next Visit-time window; 0 inside one."""
        return min((_wait_for(window, when) for window in self.windows), default=0.0)


def read_delay(value: str) -> float | None:
    """The seconds in a Crawl-delay value such as `10`, `0,5`, `10s` or `[5]`; None if it is unreadable."""
    found = _DELAY.match(value.strip().lower())
    number = _number(found[1]) if found else None
    return None if not found or number is None else min(number * _seconds_in(found[2]), LONGEST_DELAY)


def read_rate(value: str) -> tuple[float, list[Window]] | None:
    """The seconds between requests in a value such as `1/10m 0400-0845`, and its hours; None if it is unreadable."""
    value = value.strip().lower()
    found = _RATE.match(value)
    if not found or not (found[2] or found[3]):
        return None
    requests, period = _number(found[1]), _number(found[2] or "1")
    if not requests or not period:
        return None
    return min(period * _seconds_in(found[3]) / requests, LONGEST_DELAY), read_windows(value[found.end() :])


def read_windows(value: str) -> list[Window]:
    """The windows in a value such as `0400-0845`, `04:00-08:45 UTC` or `2200-0100, 0300-0400`."""
    windows = []
    for found in _WINDOW.finditer(value.lower()):
        start, end = int(found[1]) * 60 + int(found[2]), int(found[3]) * 60 + int(found[4])
        if start <= _DAY and end <= _DAY:
            windows.append((start % _DAY, end))
    return windows


def _number(text: str) -> float | None:
    try:
        # `1,000` could be either; a thousand is the slower delay.
        return min(float(text.replace(",", "" if _THOUSANDS.fullmatch(text) else ".")), 1e100)
    except ValueError:
        return None


def _seconds_in(unit: str | None) -> float:
    return _UNITS["ms" if unit.startswith(("ms", "milli")) else unit[0]] if unit else 1


def _wait_for(window: Window, when: datetime) -> float:
    start, end = window
    if end == _DAY - 1:  # 2359 is how people write midnight
        end = _DAY
    when = when.astimezone(UTC)
    since_start = (when.hour * 3600 + when.minute * 60 + when.second - start * 60) % 86400 + when.microsecond / 1e6
    return 0.0 if since_start < ((end - start) % _DAY or _DAY) * 60 else 86400 - since_start
