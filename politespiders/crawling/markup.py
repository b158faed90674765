"""What the HTML reader is given of an answer."""

from collections.abc import Collection

from scrapy.http import Response

from politespiders.http.headers import header
from politespiders.readers.html.facts import Markup


def is_markup(response: Response, announced: str) -> bool:
    """Else it is plain text, JSON or XML."""
    return announced in ("html", "") or b"<html" in response.body[:1024].lower()


def markup_of(response: Response, announced: str, signals: Collection[str], token: str) -> Markup:
    """Plain text has no links, but its site and its headers still have signals."""
    body = b""
    if is_markup(response, announced):
        body = response.body
    return Markup(body, response.url, header(response, "Content-Type"), signals, token, header(response, "Refresh"))


def add_plain_text(fields: dict[str, object], text: str) -> None:
    """All of it is the main text."""
    fields["text"] = text
    for name in fields.keys() & ("content", "markdown"):
        fields[name] = text or None
