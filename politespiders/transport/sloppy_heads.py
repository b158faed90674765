"""Leaves out of an answer's head what a browser would pass over, and aiohttp's parser would fail on."""

import re

from aiohttp.http_exceptions import BadHttpMessage
from aiohttp.http_parser import HeadersParser

MOST_HEADERS = 10_000
_USUAL = re.compile(rb"HTTP/1\.[01] \d{3}(?: [ -~]*+)?\r\n(?:[\w-]++:[\t -~\x80-\xff]*+\r\n){0,128}\r\n")
_FRAMING = re.compile(rb"\n(content-length|transfer-encoding):[ \t]*+([^\r]*+)", re.IGNORECASE)
_STATUS = re.compile(rb"(?:HTTP|ICY)/?[\d.]*+[ \t]++(\d{3})", re.IGNORECASE)
_LINE_END = re.compile(rb"\r*+\n(?![ \t])")
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_STATUS_WITHIN = 40  # bytes
_LENGTH = b"content-length"
_CODING = b"transfer-encoding"
_PARSER = HeadersParser(lax=True)


def is_sloppy(head: bytes) -> bool:
    if not _USUAL.fullmatch(head):
        return True
    framing = _FRAMING.findall(head)
    if len(framing) != 1:
        return bool(framing)
    name, value = framing[0]
    return not (value.isdigit() if name.lower() == _LENGTH else value.lower() == b"chunked")


def tidied(head: bytes) -> bytes:
    """What has no status, or lengths that differ, stays as it is and so fails: its end could not be known."""
    status = _STATUS.search(head, 0, _STATUS_WITHIN)
    if not status:
        return head
    _, *lines = _LINE_END.split(head[status.end() :])
    headers = [header for line in lines[:MOST_HEADERS] for header in _read(line)]
    framing = _framing(headers)
    if framing is None:
        return head
    others = [(name, value) for name, value in headers if name.lower() not in (_LENGTH, _CODING)]
    fields = b"".join(b"%s: %s\r\n" % header for header in others + framing)
    return b"HTTP/1.1 %s \r\n%s\r\n" % (status[1], fields)


def _read(line: bytes) -> tuple[tuple[bytes, bytes], ...]:
    name, colon, value = _CONTROL.sub(b" ", line).partition(b":")
    try:
        return _PARSER.parse_headers([name.strip() + colon + value, b""])[1]
    except BadHttpMessage:
        return ()


def _framing(headers: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]] | None:
    """The headers that say where the body ends. A coding of the transfer is undone as one of the content."""
    codings = [coding for coding in _values(headers, _CODING) if coding != b"identity"]
    framing = [(b"Content-Encoding", coding) for coding in codings if coding in (b"gzip", b"deflate")]
    if b"chunked" in codings:
        return [*framing, (b"Transfer-Encoding", b"chunked")]
    lengths = {length.lstrip(b"0") or b"0" for length in _values(headers, _LENGTH) if length.isdigit()}
    if len(lengths) > 1:
        return None
    return framing + [(b"Content-Length", length) for length in lengths]


def _values(headers: list[tuple[bytes, bytes]], wanted: bytes) -> list[bytes]:
    return [part.strip().lower() for name, value in headers if name.lower() == wanted for part in value.split(b",")]
