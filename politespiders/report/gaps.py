"""The audit of the pace. It goes by the logged times alone, not by the gaps that the crawler believed it had left."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import inf
from operator import itemgetter, le
from typing import NamedTuple

from politespiders.policy.pace import LONG_DELAY, PaceRule
from politespiders.policy.purpose import SITE_FILES, Purpose
from politespiders.report.run_terms import RunTerms
from politespiders.store.history import Sent

TOLERANCE = 0.001
MOST_POINTS = 100
MOST_EXAMPLES = 5
_NUMBERS = 5
_Measured = tuple[float, float, float, float]  # a gap's slack, time, length and required length


class Gap(NamedTuple):
    """From the end of a site's last answer to the start of a request. It is negative if the two overlap."""

    time: float
    observed: float
    required: float
    violation: bool


@dataclass(slots=True)
class Audit:
    """One site's requests."""

    requests: int = 0
    pages: int = 0  # requests for anything but robots.txt
    failed_at: list[float] = field(default_factory=list)
    size: int = 0
    violations: int = 0
    min_gap: float | None = None
    stated: float | None = None  # the pace that held for its latest page
    least_stated: float | None = None  # before any request that had a gap
    points: list[Gap] = field(default_factory=list)  # the tightest gap of each stretch of requests
    examples: list[Gap] = field(default_factory=list)  # the first violations
    latest_page: float = -inf
    # For each request: its start and end, the gap required since the last answer, the gap stated, and the site's own.
    numbers: "array[float]" = field(default_factory=lambda: array("d"))
    is_page: bytearray = field(default_factory=bytearray)

    @property
    def starts(self) -> Sequence[float]:
        return self.numbers[::_NUMBERS]

    @property
    def failed(self) -> int:
        return len(self.failed_at)

    def add(self, sent: Sent, run: RunTerms, asked: float) -> None:
        """The site had `asked` for this delay. What the row says of its gap can only add to that and to the run's."""
        least = max(sent.stated_gap or 0.0, run.limits.delay_of(sent.site))
        required = sent.required_gap
        # Where a request need not wait for the answer before it, AutoThrottle's delay is no gap between the two.
        is_unbound = not least and sent.pace_rule == PaceRule.AUTOTHROTTLE and run.is_parallel
        if is_unbound or required is None or not least <= required < inf:
            required = least
        stated = max(least, asked)
        is_page = sent.purpose != Purpose.ROBOTS
        self.numbers.extend((sent.time, sent.time + (sent.seconds or 0.0), required, stated, asked))
        self.is_page.append(is_page)
        self.size += sent.bytes or 0
        if is_page and sent.time > self.latest_page:
            self.latest_page = sent.time
            self.stated = stated
        if sent.reason and not (sent.purpose in SITE_FILES and sent.reason == "not_found"):
            self.failed_at.append(sent.time)

    def judge(self) -> None:
        """Once all have been added."""
        self.requests = len(self.is_page)
        self.pages = self.is_page.count(1)
        stretch = -(-(self.requests - 1) // MOST_POINTS) or 1
        gaps = self._gaps()
        for _ in range(1, self.requests, stretch):
            some = list(islice(gaps, stretch))
            tightest = _as_gap(min(some))
            self.points.append(tightest)
            if tightest.violation:
                broken = [gap for gap in map(_as_gap, some) if gap.violation]
                self.violations += len(broken)
                self.examples += broken[: MOST_EXAMPLES - len(self.examples)]
            least = min(map(itemgetter(2), some))
            self.min_gap = least if self.min_gap is None else min(self.min_gap, least)

    def _gaps(self) -> Iterator[_Measured]:
        starts, ends, requireds, stateds, askeds = (self.numbers[column::_NUMBERS] for column in range(_NUMBERS))
        order: Sequence[int] = range(self.requests)
        if not all(map(le, starts, islice(starts, 1, None))):  # rows are logged as they end
            order = sorted(order, key=starts.__getitem__)
        self.least_stated = min(map(stateds.__getitem__, order[1:]), default=None)
        last_end = last_page_end = ends[order[0]]
        for at in order[1:]:
            asked = askeds[at]
            if asked > LONG_DELAY:  # which a rereading of robots.txt does not restart
                asked -= last_end - last_page_end
            required = max(requireds[at], asked)
            gap = starts[at] - last_end
            if gap < 0 and not stateds[at]:  # where no pace is stated, the user may ask for several at once
                gap = required = 0.0
            yield gap - required, starts[at], gap, required
            last_end = max(last_end, ends[at])
            if self.is_page[at]:
                last_page_end = last_end


def _as_gap(measured: _Measured) -> Gap:
    slack, time, observed, required = measured
    return Gap(time, observed, required, slack < -TOLERANCE)
