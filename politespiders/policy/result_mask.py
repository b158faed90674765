"""Keeps the user's secrets out of pages and records, and changes nothing else in them."""

import json
import re
from functools import partial
from urllib.parse import unquote, unquote_plus

from politespiders.policy.secrets import (
    SHORTEST,
    any_declared,
    has_everyday_name,
    mask_declared,
    mask_parameters,
    secret_parameters,
)

_JSON_STRING = re.compile(r'("(?:[^"\\]++|\\.)*+")(:?)')  # a colon marks a key
_MOST_VALUES = 1000  # of one parameter. Past that all its values count, so that memory does not grow with a list
_PUNCTUATION = ".,;:!?)]}\\"  # that may follow a URL in prose


class ResultMask:
    def __init__(self) -> None:
        self._given: dict[str, set[str]] = {}  # by parameter

    def note(self, url: str) -> None:
        """The user gave this URL, so any parameter in it that is named like a secret may be theirs."""
        for name, value in secret_parameters(url):
            values = self._given.setdefault(name, set())
            if len(values) < _MOST_VALUES:
                values.add(_plain(value[0]))

    def url(self, url: str) -> str:
        """A page's own address, or a link. Here the keys that a site hands out are masked too."""
        return mask_parameters(url, self._secret_part)

    @property
    def has_secrets(self) -> bool:
        return bool(self._given) or any_declared()

    def text(self, text: str, site: str) -> str:
        """Any text from that site."""
        return mask_parameters(mask_declared(text, site), self._given_part)

    def line(self, line: str, site: str) -> str:
        """A result in JSON, from that site. Only string values can change."""
        if not self.has_secrets:
            return line
        return _JSON_STRING.sub(partial(self._string, site), line)

    def _string(self, site: str, found: re.Match[str]) -> str:
        if found[2]:
            return found[0]
        text = json.loads(found[1]) if "\\" in found[1] else found[1][1:-1]
        masked = self.text(text, site)
        return found[0] if masked == text else json.dumps(masked)

    def _given_part(self, name: str, value: str) -> str:
        if len(self._given.get(name, ())) == _MOST_VALUES:
            return value
        for part in (value, value.rstrip(_PUNCTUATION), value.partition(";")[0], value.partition("\\")[0]):
            if any(_plain(part) in values for values in self._given.values()):
                return part
        return ""

    def _secret_part(self, name: str, value: str) -> str:
        if len(value) >= SHORTEST and not has_everyday_name(name):
            return value
        return self._given_part(name, value)


def _plain(value: str) -> str:
    """Sites escape a value as they like, and twice in a URL inside another."""
    return unquote_plus(unquote(value)).replace("+", " ")
