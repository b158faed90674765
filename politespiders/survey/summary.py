"""The survey's figures."""

from bisect import bisect_left
from collections import Counter
from itertools import accumulate
from typing import Any

from politespiders.policy.text import printable
from politespiders.policy.wishes import OF_ROBOTS_TXT
from politespiders.survey.rows import ABSURD_ABOVE, OUTCOMES, Finding

# Upper edges, inclusive. Sites choose round numbers, so each popular value ends a bin of its own.
BINS = {
    0: "0",
    1: "up to 1 s",
    2: "1–2 s",
    5: "2–5 s",
    10: "5–10 s",
    20: "10–20 s",
    30: "20–30 s",
    60: "30–60 s",
    300: "1–5 min",
    1800: "5–30 min",
    3600: "30–60 min",
    ABSURD_ABOVE: "1–24 h",
}
_EDGES = list(BINS)


class _Line:
    """What the sites say in one kind of pace line."""

    def __init__(self) -> None:
        self.states: Counter[str] = Counter()
        self.values: Counter[Any] = Counter()

    def add(self, state: str, value: object) -> None:
        self.states[state] += 1
        if state == "valid":
            self.values[value] += 1

    def counts(self) -> dict[str, Any]:
        return {
            **{state: self.states[state] for state in ("valid", "invalid", "absurd")},
            "commonest": [{"value": value, "sites": sites} for value, sites in self.values.most_common(8)],
        }

    def distribution(self) -> dict[str, Any]:
        bins: Counter[int] = Counter()
        for seconds, sites in self.values.items():
            bins[_EDGES[bisect_left(_EDGES, seconds)]] += sites
        histogram = [{"label": label, "up_to": edge, "sites": bins[edge]} for edge, label in BINS.items()]
        return {**self.counts(), "median": self._median(), "histogram": histogram}

    def _median(self) -> float | None:
        values: list[float] = sorted(self.values)
        if not values:
            return None
        reached = list(accumulate(self.values[value] for value in values))
        low, high = (values[bisect_left(reached, place)] for place in ((reached[-1] + 1) // 2, reached[-1] // 2 + 1))
        return (low + high) / 2


class Tally:
    def __init__(self) -> None:
        self._outcomes: Counter[str] = Counter()
        self._for_any_agent = 0
        self._with_content_signal = 0
        self._with_content_usage = 0
        self._signals: Counter[str] = Counter()
        self._delay, self._rate, self._visit = _Line(), _Line(), _Line()

    def add(self, finding: Finding) -> None:
        self._outcomes[finding.outcome] += 1
        self._for_any_agent += finding.delay_for_any_agent
        self._with_content_signal += bool(finding.content_signal)
        self._with_content_usage += bool(finding.content_usage)
        if finding.signals:
            self._signals.update(finding.signals.split())
        if finding.crawl_delay_state or finding.request_rate_state or finding.visit_time_state:
            self._delay.add(finding.crawl_delay_state, finding.crawl_delay)
            self._rate.add(finding.request_rate_state, finding.request_rate)
            self._visit.add(finding.visit_time_state, finding.visit_time)

    def summary(self) -> dict[str, Any]:
        delay = self._delay.distribution()
        return {
            "sites": self._outcomes.total(),
            "with_delay": delay["valid"],
            "median_delay": delay["median"],
            "with_delay_for_any_agent": self._for_any_agent,
            "outcomes": {outcome: self._outcomes[outcome] for outcome in OUTCOMES},
            "crawl_delay": delay,
            "request_rate": self._rate.distribution(),
            "visit_time": self._visit.counts(),
            "content_signal": self._with_content_signal,
            "content_usage": self._with_content_usage,
            "signals": {signal: self._signals[signal] for signal in OF_ROBOTS_TXT},
        }


def describe(summary: dict[str, Any]) -> list[str]:
    """The summary as lines for a person."""
    sites = summary["sites"]
    outcomes = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in summary["outcomes"].items() if count)
    lines = [f"Sites: {sites:,} ({outcomes}). Read as agent {summary['agent']}."]
    for name in ("Crawl-delay", "Request-rate", "Visit-time"):
        line = summary[name.lower().replace("-", "_")]
        text = f"{name}: {line['valid']:,} ({line['valid'] / sites:.1%})"
        if line.get("median") is not None:
            text += f", median {line['median']:g} s"
        if line["invalid"] or line["absurd"]:
            text += f"; counted apart: {line['invalid']:,} invalid, {line['absurd']:,} above a day"
        lines.append(text + ".")
    lines.append(f"With a Crawl-delay line for any agent: {summary['with_delay_for_any_agent']:,}.")
    signals = ", ".join(f"{sites:,} {signal}" for signal, sites in summary["signals"].items())
    lines.append(
        f"Content-Signal: {summary['content_signal']:,}. Content-Usage: {summary['content_usage']:,}."
        f" On front pages: {signals}."
    )
    if summary["damaged"]:
        lines.append(f"Damaged records or unreadable files passed over: {summary['damaged']:,}.")
    lines.append(f"Wrote {summary['csv']} and {summary['html']}.")
    return [printable(line) for line in lines]
