"""The shapes of the charts, as SVG paths. The `svg` macro in macros.html draws them."""

from collections.abc import Sequence
from math import floor, log10
from typing import NamedTuple

from politespiders.policy.text import duration
from politespiders.report.figures import Timeline
from politespiders.report.gaps import Gap

_LEFT = 64
_WIDTH = 776
_HEIGHT = 110
_BOTTOM = 120


class Chart(NamedTuple):
    paths: dict[str, str]
    """By CSS class. They are printed unescaped, so only numbers may go into them."""
    top: str
    middle: str
    start: float
    end: float


def gap_chart(points: Sequence[Gap]) -> Chart:
    """A dot for each gap, over a shaded floor that shows the required one."""
    middle = len(points) // 2
    usual = max(sorted(p.observed for p in points)[middle], sorted(p.required for p in points)[middle])
    # One long pause must not flatten all the rest, but a violation is always in view.
    longest = min(max(point.observed for point in points), usual * 4)
    top = _round_up(max(usual * 1.5, longest, 0.01, *(point.required * 1.2 for point in points if point.violation)))
    step = _WIDTH / len(points)

    def y(value: float) -> str:
        return f"{_BOTTOM - _HEIGHT * min(max(value, 0), top) / top:.1f}"

    paths = {"floor": f"M{_LEFT} {_BOTTOM}", "dots kept": "", "dots beyond": "", "dots broken": ""}
    for at, point in enumerate(points):
        x = _LEFT + step * (at + 0.5)
        if not at or y(point.required) != y(points[at - 1].required):
            paths["floor"] += f"H{_LEFT + step * at:.0f}V{y(point.required)}"
        paths[_dot_class(point, top)] += f"M{x:.0f} {y(point.observed)}h0"
    paths["floor"] += f"H{_LEFT + _WIDTH}V{_BOTTOM}"
    return Chart(paths, duration(top), duration(top / 2), points[0].time, points[-1].time)


def _dot_class(point: Gap, top: float) -> str:
    if point.violation:
        return "dots broken"
    if point.observed > top:
        return "dots beyond"
    return "dots kept"


def time_chart(timeline: Timeline) -> Chart:
    top = 2 * _round_up(max(max(timeline.sent) / 2, 1))
    step = _WIDTH / len(timeline.sent)

    def bars(counts: Sequence[int]) -> str:
        return "".join(
            f"M{_LEFT + step * (at + 0.08):.1f} {_BOTTOM}v-{max(_HEIGHT * count / top, 1):.1f}h{step * 0.84:.1f}"
            f"V{_BOTTOM}z"
            for at, count in enumerate(counts)
            if count
        )

    paths = {"sent": bars(timeline.sent), "failed": bars(timeline.failed)}
    end = timeline.start + timeline.step * len(timeline.sent)
    return Chart(paths, f"{top:,.0f}", f"{top / 2:,.0f}", timeline.start, end)


def _round_up(value: float) -> float:
    power = 10.0 ** floor(log10(value))
    return next(factor * power for factor in (1, 2, 3, 4, 5, 6, 8, 10, 20) if factor * power >= value)
