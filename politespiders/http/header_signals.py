"""What an answer's headers ask of robots, and reserve from which use."""

from collections.abc import Collection

from scrapy.http import Response

from politespiders.http.headers import header, header_values
from politespiders.policy.wishes import content_signal, content_usage, with_tdm_value
from politespiders.readers.html.signals import directives

_NAMES = {b"x-robots-tag", b"tdm-reservation", b"content-signal", b"content-usage"}


def with_header_signals(of_site: Collection[str], response: Response, token: str) -> frozenset[str]:
    """`of_site` are the signals that its robots.txt and tdmrep.json give the URL."""
    if _NAMES.isdisjoint(map(bytes.lower, response.headers)):
        return frozenset(of_site)
    signals = with_tdm_value(of_site, header(response, "TDM-Reservation"))
    for value in header_values(response, "X-Robots-Tag"):
        signals |= directives(value, token)
    said = content_signal(", ".join(header_values(response, "Content-Signal")))
    signals.update(signal for signal, is_raised in said.items() if is_raised)
    if b"Content-Usage" in response.headers:
        signals |= content_usage(", ".join(header_values(response, "Content-Usage")))
    return frozenset(signals)
