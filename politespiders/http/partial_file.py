"""A document under its temporary name, which a later request can continue if its transfer breaks off."""

import json
import re
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import BinaryIO

from scrapy.exceptions import ResponseDataLossError

from politespiders.policy.secrets import mask

_RANGE_REFUSALS = (400, 405, 406, 412, 416, 500, 501)  # from servers that would give the whole file
_CONTENT_RANGE = re.compile(r"bytes (\d{1,18})-(\d{1,18})/(\d{1,18})")


class PartialFile:
    """One try's use of it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._resumed_by = ""  # the validator that went with a Range request
        self._whole_size: int | None = None  # as the answer to one states it

    @property
    def _version_file(self) -> Path:
        """Says of which URL, and of which version of it, the file is the start."""
        return self._path.with_suffix(".json")

    @property
    def is_resumed(self) -> bool:
        return bool(self._resumed_by)

    def resume_headers(self, url: str) -> dict[str, str]:
        """Ask for the rest of an interrupted file, provided that it has not changed."""
        try:
            address, validator = json.loads(self._version_file.read_bytes())
            size = self._path.stat().st_size
        except (OSError, ValueError):
            return {}
        if not size or address != _address(url):
            return {}
        self._resumed_by = validator
        return {"Range": f"bytes={size}-", "If-Range": validator}

    def check_status(self, status: int) -> None:
        if self._resumed_by and status in _RANGE_REFUSALS:
            self.discard()
            raise ResponseDataLossError("the server cannot continue the file")

    def is_part(self, status: int, headers: Mapping[str, str]) -> bool:
        """Some servers send a part with status 200."""
        return status == 206 or (self.is_resumed and "Content-Range" in headers)

    def open_afresh(self) -> BinaryIO:
        self._path.parent.mkdir(exist_ok=True)
        self.discard()
        return self._path.open("wb")

    def open_for(self, url: str, status: int, headers: Mapping[str, str]) -> BinaryIO:
        """Where this answer's body belongs."""
        if self.is_part(status, headers) and self._start_of_part(headers):
            return self._path.open("ab")
        file = self.open_afresh()
        validator = _validator(headers)
        if validator:
            self._version_file.write_text(json.dumps([_address(url), validator]))
        return file

    def _start_of_part(self, headers: Mapping[str, str]) -> int:
        stated = _CONTENT_RANGE.fullmatch(headers.get("Content-Range", ""))
        if not stated:
            raise self._misfit()
        first, last, self._whole_size = map(int, stated.groups())
        if last + 1 != self._whole_size or (first and not self._continues(first, headers)):
            raise self._misfit()
        return first

    def _continues(self, first: int, headers: Mapping[str, str]) -> bool:
        """Not every server heeds If-Range, so its answer must name the same version, if it names one."""
        named = [headers[name] for name in ("ETag", "Last-Modified") if name in headers]
        same = self.is_resumed and (not named or self._resumed_by in named)
        return same and first == self._path.stat().st_size and not headers.get("Content-Encoding")

    def check_whole(self) -> None:
        """A part that is not as long as it said may still leave a file that opens."""
        if self._whole_size not in (None, self._path.stat().st_size):
            raise self._misfit()

    def _misfit(self) -> Exception:
        self.discard()
        return ResponseDataLossError("the server sent a part that does not fit the file")

    def discard(self) -> None:
        self._version_file.unlink(missing_ok=True)
        self._path.unlink(missing_ok=True)

    def discard_unless_resumable(self) -> None:
        if not self._version_file.exists():
            self.discard()


def _address(url: str) -> str:
    return mask(url)  # a signed URL differs each time, and its signature is a secret


def _validator(headers: Mapping[str, str]) -> str | None:
    """What shows that the file is byte for byte the same: RFC 9110's strong validators."""
    if headers.get("Content-Encoding"):
        return None
    etag = headers.get("ETag")
    if etag:
        return None if etag.startswith("W/") or not etag.isascii() else etag
    try:
        modified = headers["Last-Modified"]
        fresh = "Date" in headers and parsedate_to_datetime(headers["Date"]) <= parsedate_to_datetime(modified)
    except (KeyError, TypeError, ValueError):
        return None
    if fresh or not modified.isascii():
        return None
    return modified
