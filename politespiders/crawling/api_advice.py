"""What to do about the page at which a harvest has stopped. `retry` alone cures few refusals."""

from politespiders.policy.failures import KINDS, Kind, Reason
from politespiders.report.advice import advice


def what_next(reason: str, key_variable: str) -> str:
    """`key_variable` is where the service's preset looks for a key. Empty if the same command will do."""
    retry = f"-a retry={reason}"
    if KINDS[reason] is Kind.TRANSIENT:
        return ""
    if reason == Reason.ROBOTS_DISALLOWED:
        return (
            "The site's robots.txt rules it out, so ask its owner."
            f" With their leave, add -s ROBOTSTXT_OBEY=False {retry}"
        )
    if reason == Reason.FORBIDDEN:
        where = key_variable or "POLITE_API_KEY, with key_param or key_header"
        return f"Ask the service for access. If that is a key, set {where}. Then add {retry}"
    if KINDS[reason] is Kind.REFUSED or reason == Reason.TOO_LARGE:
        return f"{advice(reason)} Once that is settled, add {retry}"
    return f"To ask again, add {retry}"
