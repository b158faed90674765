"""Keeps API keys, tokens and passwords out of logs and tables. Results have a gentler rule, in `result_mask`."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from html import escape
from urllib.parse import quote, quote_plus, unquote_plus

MASK = "***"
SHORTEST = 6  # masking "1" or "abc" wherever it occurs would only destroy text
_NAME = (
    r"(?:[\w.-]*(?:api[_-]?key|secret|passw(?:or)?d|signature|credential|(?<!resumption)token)"
    r"|(?:[\w.-]*[_.-])?(?:key|pass|pwd|sig|auth|jwt)|[\w.-]*(?:access|subscription|app|auth|client|user|ws)key)"
)
SECRET_NAME = re.compile(_NAME, re.IGNORECASE)
# Sites also use these for a page's number, a search word or a place in a list.
_EVERYDAY_NAME = re.compile(
    r"(?![\w.-]*(?:api|access|subscription|app|auth|client|secret|user)[_.-]key)(?:[\w.-]*[_.-])?(?:key|pass|auth)"
    r"|[\w.-]*(?:page|next|start|continuation|cursor)[_.-]?token",
    re.IGNORECASE,
)
# Length bounds keep the patterns linear on hostile text.
_PARAMETER = re.compile(r"([?&;]|%3F|%26|\\u0026)([\w.-]{1,60})(=|%3D)", re.IGNORECASE)
_VALUE = re.compile(r"""[^&#\s"'<>]+""")
_NESTED_VALUE = re.compile(r"""(?:(?!%26|%23)[^&#\s"'<>])+""")  # of a URL inside another's query
_LOGIN = re.compile(r"(://[^/\s:@]{0,200}:)[^/\s]{1,500}@")
_HEADER = re.compile(r"\b((?:Authorization|Cookie): )[^\n]+")
_URL = re.compile(r"://\S+")

_known: list[str] = []  # the longest first, as one may hold another
_sent_to: dict[str, set[str]] = {}  # the sites that get each of them; "" stands for any


def remember(secret: str) -> None:
    """Mask this value in messages. No site gets it, so where a page has the same word that is chance."""
    if len(secret) >= SHORTEST:
        _known.extend(_spellings(secret).difference(_known))
        _known.sort(key=len, reverse=True)


def declare(secret: str, site: str = "") -> None:
    """Mask this value in messages, and wherever the site that gets it repeats it."""
    if len(secret) >= SHORTEST:
        remember(secret)
        for spelling in _spellings(secret):
            _sent_to.setdefault(spelling, set()).add(site)


def _spellings(secret: str) -> set[str]:
    return {secret, quote(secret, safe=""), quote_plus(secret), escape(secret)}


def any_declared() -> bool:
    return bool(_sent_to)


def mask_declared(text: str, site: str | None = None) -> str:
    """The text without the secrets that this site gets, or without those that any does."""
    for secret in _known:
        if secret in _sent_to and secret in text and (site is None or _gets(site, secret)):
            text = text.replace(secret, MASK)
    return text


def _gets(site: str, secret: str) -> bool:
    return any(name in ("", site) or site.endswith(f".{name}") for name in _sent_to[secret])


@lru_cache(maxsize=1024)  # a site's links use the same few names
def _is_secret_name(name: str) -> bool:
    return bool(SECRET_NAME.fullmatch(name))


def has_everyday_name(name: str) -> bool:
    """Whether a parameter that is named like a secret may well be none."""
    return bool(_EVERYDAY_NAME.fullmatch(name))


def secret_parameters(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """The name and the value of each parameter that is named like a secret."""
    position = 0
    while found := _PARAMETER.search(text, position):
        position = found.end()
        pattern = _VALUE if found[3] == "=" else _NESTED_VALUE
        if _is_secret_name(found[2]) and (value := pattern.match(text, position)):
            position = value.end()
            yield found[2], value


def mask_parameters(text: str, secret_part: Callable[[str, str], str] = lambda name, value: value) -> str:
    """`secret_part` gives the start of a value that is to be masked, if any."""
    if "=" not in text and "%3" not in text:
        return text
    kept = []
    position = 0
    for name, value in secret_parameters(text):
        if part := secret_part(name, value[0]):
            kept += [text[position : value.start()], MASK]
            position = value.start() + len(part)
    return "".join(kept) + text[position:]


def mask_url(url: str) -> str:
    """For a table: without declared secrets, a password, and the values of parameters named like secrets."""
    return mask_parameters(mask_logins(mask_declared(url)))


def mask_logins(text: str) -> str:
    """Without the password of `user:password@` in a URL."""
    if "@" not in text:
        return text
    return _LOGIN.sub(rf"\1{MASK}@", text)


def mask_urls_in(text: str) -> str:
    """For the user's own text, of which only URLs and declared secrets are masked."""
    return _URL.sub(lambda url: mask_url(url[0]), mask_declared(text))


def mask(text: str) -> str:
    """For a message, which may quote any setting, URL or header."""
    for secret in _known:
        text = text.replace(secret, MASK)
    if ": " in text:
        text = _HEADER.sub(rf"\1{MASK}", text)
    return mask_url(text)


def split_secrets(url: str, also: str = "", but: str = "") -> tuple[str, dict[str, str]]:
    """The URL without its secret parameters, and those parameters. `also` names one more, `but` one that is none."""
    address, _, query = url.partition("?")
    kept, secrets = [], {}
    for pair in query.split("&") if query else ():
        name, _, value = pair.partition("=")
        if value and name != but and (name == also or SECRET_NAME.fullmatch(name)):
            secrets[name] = unquote_plus(value)
        else:
            kept.append(pair)
    return (address + "?" * bool(kept) + "&".join(kept) if secrets else url), secrets
