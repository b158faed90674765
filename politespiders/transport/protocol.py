"""One connection's answers. One that is sloppy is read, but its connection is never used again."""

import re
from typing import Any

from aiohttp.client_proto import ResponseHandler

from politespiders import _compat
from politespiders.transport.sloppy_heads import is_sloppy, tidied

_LONGEST_HEAD = 256 * 1024  # as in Chromium
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_START = re.compile(rb"HTTP|ICY", re.IGNORECASE)
_MOST_BEFORE_START = 16  # bytes, such as a byte-order mark
_INTERIM = re.compile(rb"HTTP/1\.[01] 1(?!01)")
_LENGTH = re.compile(rb"\ncontent-length:[ \t]*(\d{1,20})", re.IGNORECASE)


class LenientProtocol(ResponseHandler):
    """The parser gets head and body apart, so that its error at bytes after the body costs only the connection."""

    _head: bytes | None = None  # while it arrives
    _body_left: int | None = None  # if it has a length

    def set_response_params(self, **options: Any) -> None:
        self._head = b""
        self._body_left = None
        super().set_response_params(**options)

    def data_received(self, data: bytes) -> None:
        if not data:  # aiohttp's way to resume its parser
            super().data_received(data)
            return
        while data and self._head is not None:
            data = self._take_head(self._head + data)
        if data:
            self._take_body(data)

    def _take_head(self, data: bytes) -> bytes:
        """Returns what follows it."""
        data = data.lstrip(b"\r\n")
        end = _END_OF_HEAD.search(data)
        if not end:
            self._head = data
            if len(data) > _LONGEST_HEAD or _is_no_http(data):
                self._head = None
                super().data_received(b"No HTTP answer, or one whose head is too long: " + data[:40] + b"\r\n\r\n")
            return b""
        head = data[: end.end()]
        if is_sloppy(head):
            self.force_close()
            head = tidied(head)
        self._head = b"" if _INTERIM.match(head) else None
        length = _LENGTH.search(head)
        self._body_left = int(length[1]) if length else None
        super().data_received(head)
        return data[end.end() :]

    def _take_body(self, data: bytes) -> None:
        if _compat.has_whole_answer(self):  # what follows could pass for the answer to the next request
            self.force_close()
            if self.transport:
                self.transport.close()
            return
        if self._body_left is not None:
            self._body_left -= len(data)
            if self._body_left < 0:
                self.force_close()
        super().data_received(data)


def _is_no_http(start: bytes) -> bool:
    return len(start) >= _MOST_BEFORE_START and not _START.search(start, 0, _MOST_BEFORE_START)
