"""What a page asks of robots, in <meta> and in X-Robots-Tag."""

import re
from collections.abc import Collection, Iterable

from politespiders.policy.wishes import TDM_RESERVATION, with_tdm_value

_FLAGS = {
    "noindex",
    "nofollow",
    "noarchive",
    "nocache",
    "nosnippet",
    "noimageindex",
    "notranslate",
    "noai",
    "noimageai",
    TDM_RESERVATION,
}
# These take a value after a colon. Any other word before a colon names a robot.
_WITH_VALUE = {"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"}
_PREFIX = re.compile(r"\s*([a-z][\w.-]*)\s*:")


def signals_of(meta: Iterable[tuple[str, str]], given: Collection[str], agent: str) -> set[str]:
    """Those `given` by its site and its headers, and those in `meta`, which holds lower-case names with contents."""
    signals = set(given)
    for name, content in meta:
        if name in ("robots", "x-robots-tag") or (agent and name == agent):
            signals |= directives(content, agent)
        elif name == TDM_RESERVATION:
            signals = with_tdm_value(signals, content)
    return signals


def directives(value: str, agent: str) -> set[str]:
    """Those meant for every robot or for `agent`."""
    words: set[str] = set()
    for_us = True
    for part in value.lower().replace(";", ",").split(","):
        prefix = _PREFIX.match(part)
        if prefix and prefix[1] not in _WITH_VALUE:
            for_us = prefix[1] in (agent, "robots")
            part = part[prefix.end() :]
        if for_us:
            words.update(re.sub(r":\s+", ":", part).split())  # "max-image-preview: none" is not "none"
    return (words & _FLAGS) | ({"noindex", "nofollow"} if "none" in words else set())
