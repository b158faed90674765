"""Keeps cookie values, passwords and keys out of an archived exchange."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from politespiders.policy.result_mask import ResultMask
from politespiders.policy.secrets import MASK, SECRET_NAME, mask_declared, mask_logins, mask_parameters

_CREDENTIALS = re.compile(r".*(?:authorization|authentication(?:-info)?|session(?:-?id)?|[cx]srf.*)", re.IGNORECASE)
_USUALLY_SENT = re.compile(
    r"(?:accept|if-|content-|sec-fetch-).*|user-agent|from|host|referer|origin|range|connection|cache-control|cookie",
    re.IGNORECASE,
)
_COOKIE_ATTRIBUTE = re.compile(
    r"\s*(?:secure|httponly|partitioned|(?:domain|path|max-age|samesite|priority)=[^,=]*|expires=[^=]*)", re.IGNORECASE
)


class ArchiveMask:
    def __init__(self, results: ResultMask | None) -> None:
        """With the spider's mask for `results`, a URL is as in pages.jsonl. Without one, as in requests.csv."""
        self._for_urls = results.url if results else mask_parameters
        self._for_bodies = results or ResultMask()

    def url(self, text: str) -> str:
        return self._for_urls(mask_logins(mask_declared(text)))

    def sent_header(self, name: str, value: str) -> str:
        """A header of the user's own may hold a key under any name."""
        if not _USUALLY_SENT.fullmatch(name):
            return MASK
        return self.header(name, value)

    def header(self, name: str, value: str) -> str:
        mask = _mask_of_header(name) or self.url
        return mask(value)

    def body(self, body: bytes, site: str, is_json: bool) -> bytes:
        """Only the user's own secrets are masked, where the site repeats them."""
        mask = self._for_bodies
        if not mask.has_secrets:
            return body
        text = body.decode(errors="surrogateescape")
        if is_json:
            with suppress(ValueError, RecursionError):  # it is none after all
                json.loads(text)
                return mask.line(text, site).encode(errors="surrogateescape")
        return mask.text(text, site).encode(errors="surrogateescape")


@lru_cache(maxsize=1024)
def _mask_of_header(name: str) -> Callable[[str], str] | None:
    if name.lower() == "cookie":
        return _sent_cookies
    if name.lower() in ("set-cookie", "set-cookie2"):
        return _set_cookie
    if SECRET_NAME.fullmatch(name) or _CREDENTIALS.fullmatch(name):
        return lambda value: MASK
    return None


def _sent_cookies(value: str) -> str:
    return ";".join(map(_without_value, value.split(";")))


def _set_cookie(value: str) -> str:
    """Some servers put several cookies in one header, so only what is surely an attribute stays."""
    cookie, *rest = value.split(";")
    attributes = [part if _COOKIE_ATTRIBUTE.fullmatch(part) else _without_value(part) for part in rest if part.strip()]
    return ";".join([_without_value(cookie), *attributes])


def _without_value(cookie: str) -> str:
    """One that has no name is all value."""
    name, _, value = cookie.partition("=")
    if not value.strip("="):
        return MASK
    return f"{name}={MASK}"
