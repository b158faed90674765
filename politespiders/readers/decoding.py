"""An answer's bytes as text."""

from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding


def to_text(content_type: str | None, body: bytes, url: str | None = None) -> tuple[str, str]:
    """Its encoding, and its text."""
    encoding, text = html_to_unicode(content_type, body, url=url)
    if not encoding.startswith("utf") and is_cut_utf8(content_type, body):
        return "utf-8", body.decode(errors="replace")
    return encoding, text


def is_cut_utf8(content_type: str | None, body: bytes) -> bool:
    """Teasers are often cut within a character, and one such makes w3lib take an undeclared page for legacy text."""
    if http_content_type_encoding(content_type) or html_body_declared_encoding(body):
        return False
    text = body.decode(errors="replace")
    cut = text.count("\ufffd")
    whole = len(text) - len(text.encode("ascii", "ignore")) - cut
    return 0 < 2 * cut < whole
