"""Headers as text."""

from scrapy import Request
from scrapy.http import Response
from w3lib.http import basic_auth_header

from politespiders.policy.failures import REDIRECTS
from politespiders.policy.secrets import declare
from politespiders.policy.urls import resolve, site_of, split_login


def header(message: Request | Response, name: str) -> str:
    """Empty if it is absent."""
    value = message.headers.get(name) or b""
    return value.decode(errors="replace")


def header_values(response: Response, name: str) -> list[str]:
    return [value.decode(errors="replace") for value in response.headers.getlist(name)]


def take_login(url: str) -> tuple[str, dict[str, str | bytes]]:
    """The user's URL without its `user:password@`, and the header that takes their place."""
    url, login = split_login(url)
    if not login:
        return url, {}
    value = basic_auth_header(*login, encoding="utf-8")
    declare(login[1], site_of(url))
    declare(value.decode().removeprefix("Basic "), site_of(url))
    return url, {"Authorization": value}


def is_redirect(response: Response) -> bool:
    return response.status in REDIRECTS and b"Location" in response.headers


def redirect_target(response: Response) -> str | None:
    """None if this is no redirect, or leads to no http(s) URL."""
    if not is_redirect(response):
        return None
    # Bytes that are not UTF-8 go back to the server as they came.
    location = "".join(chr(byte) if byte < 128 else f"%{byte:02X}" for byte in response.headers["Location"] or b"")
    target = resolve(location, response.url)
    return target and split_login(target)[0]
