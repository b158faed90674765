"""An exchange as WARC 1.1 records, each a gzip member of its own."""

import re
from base64 import b32encode
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha1
from http import HTTPStatus
from typing import NamedTuple
from uuid import uuid4

from isal import igzip
from scrapy import Request
from scrapy.http import Headers, Response

from politespiders import __version__
from politespiders.core.context import context_of
from politespiders.http.decoding import take_decoder
from politespiders.http.failures import lacks_its_end
from politespiders.http.headers import header
from politespiders.policy.archive_mask import ArchiveMask
from politespiders.policy.filetypes import type_of_content_type
from politespiders.policy.text import iso_time
from politespiders.policy.urls import site_of
from politespiders.readers.compression import BrokenEncoding
from politespiders.store.rows import Archived

Fields = dict[str, str]
_LEVEL = 2  # of ISA-L: a tenth of zlib's usual time, for files up to a fifth larger
_NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
# They describe the body as it travelled. Common Crawl keeps them under the same names.
_RENAMED = {"Content-Length": "X-Crawler-Content-Length", "Transfer-Encoding": "X-Crawler-Transfer-Encoding"}
_NOT_IN_A_URI = re.compile(r"[^!-~]")
_MOST_UNPACKED = 100_000_000


class Records(NamedTuple):
    request: bytes
    answer: bytes
    archived: Archived | None


def file_info(name: str, time: float, user_agent: str) -> bytes:
    """The first record of a file."""
    about = {
        "software": f"politespiders/{__version__}",
        "format": "WARC File Format 1.1",
        "http-header-user-agent": user_agent,
        "description": "Bodies are stored without their content encoding. Secrets are replaced by ***.",
    }
    fields = {"WARC-Date": iso_time(time), "WARC-Filename": name, "Content-Type": "application/warc-fields"}
    return _record("warcinfo", _new_id(), fields, _lines(about.items()))


def records_of(request: Request, response: Response, time: float, mask: ArchiveMask) -> Records:
    url = _NOT_IN_A_URI.sub(lambda found: "%" + found[0].encode().hex("%"), mask.url(request.url.partition("#")[0]))
    shared = {"WARC-Date": iso_time(time), "WARC-Target-URI": url}
    if response.ip_address and not request.meta.get("proxy"):
        shared["WARC-IP-Address"] = str(response.ip_address)
    answer_id = _new_id()
    asking = _request_record(request, shared | {"WARC-Concurrent-To": answer_id}, mask)
    if response.status == 304:  # without its head, which pywb would replay in place of the page's
        return Records(asking, _record("revisit", answer_id, shared | _earlier_record(request, url), b""), None)
    head, body = _message(response, mask)
    archived = Archived(answer_id, shared["WARC-Date"], _digest(body))
    fields = {"Content-Type": "application/http; msgtype=response", "WARC-Payload-Digest": archived.digest}
    answer = _record("response", answer_id, shared | fields | _truncation(request, response), head + body)
    return Records(asking, answer, archived)


def _request_record(request: Request, fields: Fields, mask: ArchiveMask) -> bytes:
    """Without its body: a form may hold a password under any name."""
    _, _, address = fields["WARC-Target-URI"].partition("://")
    host, _, path = address.partition("/")
    headers = [("Host", host.rpartition("@")[2]), *_masked(request.headers, mask.sent_header)]
    if b"Host" in request.headers:
        del headers[0]
    fields = fields | {"Content-Type": "application/http; msgtype=request"}
    if request.body:
        fields["WARC-Truncated"] = "unspecified"
    block = f"{request.method} /{path} HTTP/1.1\r\n".encode() + _lines(headers) + b"\r\n"
    return _record("request", _new_id(), fields, block)


def _message(response: Response, mask: ArchiveMask) -> tuple[bytes, bytes]:
    """The answer's head and its body."""
    headers, body = _unpacked(response)
    is_json = type_of_content_type(header(response, "Content-Type")) == "json"
    body = mask.body(body, site_of(response.url), is_json)
    lines = [(_RENAMED.get(name, name), value) for name, value in _masked(headers, mask.header)]
    lines.append(("Content-Length", str(len(body))))
    return _status_line(response) + _lines(lines) + b"\r\n", body


def _unpacked(response: Response) -> tuple[Headers, bytes]:
    """Another download handler leaves the content encoding on, and a secret could hide in that."""
    if b"Content-Encoding" in response.headers:
        headers = response.headers.copy()
        with suppress(BrokenEncoding):
            decoder = take_decoder(headers)
            body = b"".join(decoder.unpack(response.body, _MOST_UNPACKED)) if decoder else response.body
            if len(body) <= _MOST_UNPACKED:
                return headers, body
    return response.headers, response.body


def _earlier_record(request: Request, url: str) -> Fields:
    fields = {"WARC-Profile": _NOT_MODIFIED, "WARC-Refers-To-Target-URI": url}
    task = context_of(request).task
    earlier = task and task.notes.archived
    if earlier:
        fields["WARC-Refers-To"] = earlier.id
        fields["WARC-Refers-To-Date"] = earlier.date
        fields["WARC-Payload-Digest"] = earlier.digest
    return fields


def _truncation(request: Request, response: Response) -> Fields:
    transfer = context_of(request).transfer
    if transfer and transfer.is_cut:
        return {"WARC-Truncated": "length"}
    if lacks_its_end(response):
        return {"WARC-Truncated": "unspecified"}
    return {}


def _status_line(response: Response) -> bytes:
    protocol = "HTTP/1.0" if response.protocol == "HTTP/1.0" else "HTTP/1.1"
    return f"{protocol} {response.status} {_PHRASES.get(response.status, 'Unknown')}\r\n".encode()


def _masked(headers: Headers, mask: Callable[[str, str], str]) -> list[tuple[str, str]]:
    pairs = []
    for raw_name, values in dict.items(headers):
        name = raw_name.decode(errors="surrogateescape")
        pairs += [(name, mask(name, value.decode(errors="surrogateescape"))) for value in values]
    return pairs


def _lines(fields: Iterable[tuple[str, str]]) -> bytes:
    lines = [f"{name}: {value}".replace("\r", " ").replace("\n", " ") + "\r\n" for name, value in fields]
    return "".join(lines).encode(errors="surrogateescape")


def _record(kind: str, record_id: str, fields: Fields, block: bytes) -> bytes:
    head = {
        "WARC-Type": kind,
        "WARC-Record-ID": record_id,
        **fields,
        "WARC-Block-Digest": _digest(block),
        "Content-Length": str(len(block)),
    }
    record = b"".join((b"WARC/1.1\r\n", _lines(head.items()), b"\r\n", block, b"\r\n\r\n"))
    return igzip.compress(record, _LEVEL)


def _digest(data: bytes) -> str:
    return "sha1:" + b32encode(sha1(data, usedforsecurity=False).digest()).decode()


def _new_id() -> str:
    return f"<urn:uuid:{uuid4()}>"
