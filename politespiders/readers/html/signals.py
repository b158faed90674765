"""What a page asks of robots, in <meta> and in X-Robots-Tag."""

import re
from collections.abc import Iterable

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
    "tdm-reservation",
}
# These take a value after a colon. Any other word before a colon names a robot.
_WITH_VALUE = {"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"}
_PREFIX = re.compile(r"\s*([a-z][\w.-]*)\s*:")


def signals_of(meta: Iterable[tuple[str, str]], robots_tags: Iterable[str], agent: str) -> set[str]:
    """The signals meant for every robot or for `agent`. `meta` holds lower-case names with their contents."""
    signals: set[str] = set()
    for name, content in meta:
        if name in ("robots", "x-robots-tag") or (agent and name == agent):
            signals |= _directives(content, agent)
        elif name == "tdm-reservation" and content == "1":
            signals.add(name)
    for value in robots_tags:
        signals |= _directives(value, agent)
    return signals


def _directives(value: str, agent: str) -> set[str]:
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
