"""survey.html, in the report's style. Its words and layout are in page.html."""

from collections.abc import Sequence
from typing import Any

from politespiders.survey.rows import OUTCOMES


def survey_page(summary: dict[str, Any], inputs: Sequence[str], date: str) -> bytes:
    from politespiders.report.markup import render  # Jinja2 is slow to import

    outcomes = [{"label": OUTCOMES[outcome], "sites": sites} for outcome, sites in summary["outcomes"].items()]
    signals = [{"label": signal, "sites": sites} for signal, sites in summary["signals"].items()]
    return render("survey/page.html", summary=summary, outcomes=outcomes, signals=signals, inputs=inputs, date=date)
