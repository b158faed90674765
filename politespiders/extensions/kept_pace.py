"""A collection keeps an earlier run's slower DOWNLOAD_DELAY, and its POLITE_PACE_BY, until a run names another."""

from dataclasses import replace

from politespiders.config import is_named
from politespiders.core.state import Run


def keep_pace(run: Run) -> dict[str, str]:
    """Returns the settings that were kept. Each run records those in force, so the last one speaks for all."""
    settings, pacer, earlier = run.crawler.settings, run.pacer, run.collection.last_settings()
    kept = {}
    delay = earlier.get("DOWNLOAD_DELAY", "0")
    if not is_named(settings, "DOWNLOAD_DELAY") and float(delay) > pacer.limits.delay:
        kept["DOWNLOAD_DELAY"] = delay
        pacer.limits = replace(pacer.limits, delay=float(delay))
    pace_by = earlier.get("POLITE_PACE_BY", pacer.pace_by).lower()
    if not is_named(settings, "POLITE_PACE_BY") and pace_by != pacer.pace_by:
        kept["POLITE_PACE_BY"] = pacer.pace_by = pace_by
    return kept
