"""Who we say we are: the contact address in a user agent, and the name that robots.txt knows us by."""

import re
from functools import lru_cache

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_HOST = r"([\w-]++(?:\.[\w-]++)++)"
_CONTACT = re.compile(rf"(?:[\w+-]@|\bhttps?://|\b(?=www\.[\w-]++\.)){_HOST}", re.IGNORECASE)

_NAME = re.compile(r"\*?([\w-]++(?:\.[\w-]++)*+)")
_COMPATIBLE = re.compile(r"\bcompatible; *")
_COMMENT = re.compile(r"\([^()]*\)")
_BROWSER_PARTS = frozenset({"mozilla", "applewebkit", "gecko", "chrome", "safari", "firefox", "version", "mobile"})


@lru_cache(maxsize=256)
def has_contact(user_agent: str) -> bool:
    """Whether a site's owner could reach us: the agent holds an e-mail address or a URL that is not Scrapy's."""
    if _CONTROL.search(user_agent):
        return False
    return any(
        # In `LabBot@1.0` the part after the @ is a version.
        not f".{host}".endswith(".scrapy.org") and not host.rpartition(".")[2].isdigit()
        for host in _CONTACT.findall(user_agent.lower())
    )


@lru_cache(maxsize=256)
def product_token(user_agent: str) -> str:
    """The lower-case name that picks our group in robots.txt; `*` if the agent has none."""
    return robot_name(user_agent) or "*"


def robot_name(text: str) -> str:
    """The lower-case name in a user agent or a User-agent line, without version or stars; empty if it has none."""
    text = text.strip().lower()
    if text.startswith(("mozilla/", "mozilla ")):
        # A robot in a browser's clothes names itself after `compatible;`, or after the browser's own parts.
        words = _COMPATIBLE.split(text)[1:2] + _COMMENT.sub(" ", text).split()
        names = (found[1] for found in map(_NAME.match, words) if found)
        return next((name for name in names if name not in _BROWSER_PARTS), "mozilla")
    if found := _NAME.match(text):
        return found[1]
    return "*" if text.startswith("*") else ""
