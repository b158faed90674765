"""What the audit could not see, or the user has waived."""

from collections.abc import Iterator
from typing import NamedTuple

from politespiders.report.figures import Figures
from politespiders.report.units import count, numbered, some
from politespiders.store.history import CUT_SHORT, RUNNING

_BUILT_IN = ("site", "files", "api", "oai")


class Limit(NamedTuple):
    label: str
    sentence: str


def limits_of(figures: Figures) -> Iterator[Limit]:
    yield from _past_the_log(figures)
    yield from _unfinished(figures)
    if figures.waived:
        sentence = f"robots.txt's Allow and Disallow rules were waived by the user for {some(figures.waived)}."
        yield Limit("the user's waiver", sentence)
    if figures.without_robots:
        sentence = f"The crawl went on although robots.txt was unreachable at {some(figures.without_robots)}."
        yield Limit("an unreachable robots.txt", sentence)
    if figures.without_copy:
        sentence = f"No robots.txt is stored for {count(figures.without_copy, 'request')}, which went unchecked."
        yield Limit("requests without a stored robots.txt", sentence)


def _past_the_log(figures: Figures) -> Iterator[Limit]:
    handled = [run for run in figures.runs if run.other_handlers]
    if handled:
        names = ", ".join(sorted({name for run in handled for name in run.other_handlers or ()}))
        yield Limit(
            "another download handler",
            f"Another download handler ({names}) did the sending in {numbered([run.run for run in handled])}."
            " What it sent of its own accord, as a browser does, is not in the log and was not checked.",
        )
    untold = [run.run for run in figures.runs if run.other_handlers is None and run.spider not in _BUILT_IN]
    if untold:
        yield Limit("an unknown download handler", f"Which download handler sent {numbered(untold)} is not recorded.")
    answered = [run.run for run in figures.runs if run.has_unseen_answers]
    if answered:
        yield Limit(
            "a middleware's own answers",
            f"A middleware answered requests itself in {numbered(answered)}. What it sent for that is not in the log.",
        )


def _unfinished(figures: Figures) -> Iterator[Limit]:
    running = [run.run for run in figures.runs if run.outcome == RUNNING]
    if running:
        yield Limit("a run that is still going", f"Still running: {numbered(running)}. These figures are not final.")
    killed = [run.run for run in figures.runs if run.outcome == CUT_SHORT]
    if killed:
        yield Limit(
            "the last second of a run cut short",
            f"Cut short: {numbered(killed)}. The log of the last second before that is incomplete,"
            " so its gaps could not be checked in full.",
        )
