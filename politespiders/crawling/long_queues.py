"""Says so at the start if one site's queue will take long only because of our own delay."""

from collections.abc import Mapping

from politespiders.policy.pace import Limits
from politespiders.policy.published_terms import terms_for
from politespiders.policy.text import duration

_LONG = 1800.0


def long_queue_notice(waiting: Mapping[str, int], limits: Limits) -> str | None:
    ours = [site for site in waiting if site not in limits.site_delays and not terms_for(site).delay]
    site = max(ours, key=waiting.__getitem__, default="")
    if not site or waiting[site] * limits.delay < _LONG:
        return None
    return (
        f"{site} has {waiting[site]:,} URLs waiting. At {limits.delay:g} s each, they take at least"
        f" {duration(waiting[site] * limits.delay)}. If its owner allows more, name its delay:"
        f""" -s 'DOWNLOAD_SLOTS={{"{site}": {{"delay": {limits.delay / 4:g}}}}}'"""
    )
