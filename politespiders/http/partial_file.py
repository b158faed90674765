"""Where the body of one of our own requests goes: into memory, into a file, or nowhere."""

import json
import re
from collections.abc import Mapping, Sequence
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import BinaryIO, Literal

from scrapy.exceptions import ResponseDataLossError

from politespiders.policy.failures import Failure
from politespiders.policy.filetypes import announced_type
from politespiders.policy.secrets import mask
from politespiders.readers.checks import Checked, is_html

_PAGE_TYPES = frozenset({"html", "txt", "xml", "json"})
_RANGE_REFUSALS = (400, 405, 406, 412, 416, 500, 501)  # from servers that would give the whole file
_MISFIT = "the server sent a part that does not fit the file"
_CONTENT_RANGE = re.compile(r"bytes (\d{1,18})-(\d{1,18})/(\d{1,18})")


class Intake:
    """For a document, `path` is its temporary name. With `page`, a document is taken only if its type is expected."""

    def __init__(self, path: Path, expect: Sequence[str], *, page: bool = False) -> None:
        self.path = path
        self.expect = expect
        self.page = page
        self.place: Literal["memory", "file", "nowhere"] = "memory"
        self.announced = ""
        self.checked: Checked | None = None
        self.landing: str | None = None  # where a page that came in place of the file points
        self.cited = False  # whether by its citation_pdf_url
        self._resumed_by = ""  # the validator that went with a Range request
        self._whole_size: int | None = None  # as the answer to one states it

    @property
    def _voucher(self) -> Path:
        return self.path.with_suffix(".json")

    def resume_headers(self, url: str) -> dict[str, str]:
        """Ask for the rest of an interrupted file, provided that it has not changed."""
        self._resumed_by = ""
        try:
            address, validator = json.loads(self._voucher.read_bytes())
            size = self.path.stat().st_size
        except (OSError, ValueError):
            return {}
        if not size or address != _address(url):
            return {}
        self._resumed_by = validator
        return {"Range": f"bytes={size}-", "If-Range": validator}

    def decide(self, status: int, headers: Mapping[str, str], start: bytes) -> None:
        """From the answer's headers and its first bytes, as Content-Type is often wrong."""
        self.place, self.checked, self.landing, self.cited = "memory", None, None, False
        if self._resumed_by and status in _RANGE_REFUSALS:
            self.discard()
            raise ResponseDataLossError("the server cannot continue the file")
        if not 200 <= status < 300 or (self.page and not start):
            return
        content_type = headers.get("Content-Type", "")
        disposition = headers.get("Content-Disposition")
        plain_page = content_type.startswith("text/html") and not disposition
        self.announced = "html" if plain_page else announced_type(content_type, disposition or "")
        if self._is_part(status, headers) and (self._resumed_by or not self.page):
            self.place = "file"
            return
        if not self.page:
            self.place = "memory" if not start or is_html(start) else "file"
            return
        if start.startswith(b"%PDF-"):
            self.announced = "pdf"
        elif self.announced == "html" or is_html(start):
            return
        if self.announced in self.expect:
            self.place = "file"
        elif self.announced not in _PAGE_TYPES and (content_type or b"\0" in start):
            self.place = "nowhere"

    def _is_part(self, status: int, headers: Mapping[str, str]) -> bool:
        """Some servers send a part with status 200."""
        return status == 206 or bool(self._resumed_by and "Content-Range" in headers)

    def open(self, url: str, status: int, headers: Mapping[str, str]) -> BinaryIO:
        self.path.parent.mkdir(exist_ok=True)
        self._whole_size = None
        if self._is_part(status, headers):
            part = _CONTENT_RANGE.fullmatch(headers.get("Content-Range", ""))
            first, last, self._whole_size = map(int, part.groups()) if part else (0, 0, 0)
            if last + 1 != self._whole_size or (first and not self._continues(first, headers)):
                self.discard()
                raise ResponseDataLossError(_MISFIT)
            if first:
                return self.path.open("ab")
        self.discard()
        file = self.path.open("wb")
        if validator := _validator(headers):
            self._voucher.write_text(json.dumps([_address(url), validator]))
        return file

    def _continues(self, first: int, headers: Mapping[str, str]) -> bool:
        """Not every server heeds If-Range, so its answer must name the same version, if it names one."""
        named = [headers[name] for name in ("ETag", "Last-Modified") if name in headers]
        same = bool(self._resumed_by) and (not named or self._resumed_by in named)
        return same and first == self.path.stat().st_size and not headers.get("Content-Encoding")

    def misfit(self) -> Failure | None:
        """A part that is not as long as it said may still leave a file that opens."""
        return None if self._whole_size in (None, self.path.stat().st_size) else Failure("truncated", _MISFIT)

    def discard(self) -> None:
        self._voucher.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)

    def discard_unless_resumable(self) -> None:
        if not self._voucher.exists():
            self.discard()


def _address(url: str) -> str:
    return mask(url)  # a signed URL differs each time, and its signature is a secret


def _validator(headers: Mapping[str, str]) -> str | None:
    """What vouches that the file is byte for byte the same: RFC 9110's strong validators."""
    if headers.get("Content-Encoding"):
        return None
    if etag := headers.get("ETag"):
        return None if etag.startswith("W/") or not etag.isascii() else etag
    try:
        modified = headers["Last-Modified"]
        fresh = "Date" in headers and parsedate_to_datetime(headers["Date"]) <= parsedate_to_datetime(modified)
    except (KeyError, TypeError, ValueError):
        return None
    return None if fresh or not modified.isascii() else modified
