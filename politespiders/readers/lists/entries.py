"""One item of a list, and the ways people write an address."""

import re
from typing import NamedTuple
from urllib.parse import quote

from politespiders.policy.urls import host_of, resolve

SCHEME = re.compile(r"[a-z][a-z0-9+-]*:(?!\d+(?:[/?#]|$))", re.I)
_DOI = re.compile(r"(?:(?:info:)?doi[:/ ]\s*)?(10\.\d{4,9}(?:\.\d+)*/\S+)", re.I)
_BARE = re.compile(
    r"(?:(?:[\w-]{1,63}\.){1,20}(?P<top>[^\W\d_]{2,63}|xn--[\w-]+)\.?|\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:.]+\]|localhost)"
    r"(?::\d+)?(?:[/?#]|$)",
    re.I,
)
# None of these is a top-level domain, so `seeds.csv` is a file's name.
_FILE_TYPES = re.compile(
    r"csv|tsv|tab|txt|text|lst|list|urls|dat|xls[xmb]?|ods|jsonl?|ndjson|jl|gz|xml|pdf|docx?|s?html?|php|aspx?|jsp"
    r"|jpe?g|png|gif",
    re.I,
)
_SEVERAL = re.compile(r"[\r\n]|\shttps?://", re.I)
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"


class Entry(NamedTuple):
    text: str  # the cell as given, stripped
    url: str | None  # None if it is unusable
    bare: bool  # it had no scheme, and is no DOI
    id: str
    columns: dict[str, str]
    line: int


def stripped(text: str) -> str:
    """Without the spaces, seen and unseen, that come with copying and pasting."""
    return text.strip().strip(_INVISIBLE).strip()


def address_of(text: str) -> tuple[str | None, bool]:
    """The URL that a URL, a DOI or a bare domain stands for, and whether it was a bare domain."""
    if text[:1] + text[-1:] in ("<>", '""', "''", "“”"):
        text = text[1:-1]
    if (" " in text or not text.isprintable()) and _SEVERAL.search(text):
        return None, False  # the URL parser would glue them into one
    if text.startswith(("https://", "http://")):
        return resolve(text), False
    if doi := _DOI.fullmatch(text):
        return resolve("https://doi.org/" + quote(doi[1], safe="/:;()@,=!*'$&", errors="replace")), False
    if SCHEME.match(text):
        return resolve(text), False
    bare = _BARE.match(text)
    if bare and not _FILE_TYPES.fullmatch(bare["top"] or ""):
        return resolve("https://" + text), True
    return None, False


def is_doi(text: str) -> bool:
    return bool(_DOI.fullmatch(text))


def has_path(text: str) -> bool:
    """Or a query: whether the address goes on after its host."""
    return "/" in text.replace("://", "", 1) or "?" in text


def holds_a_url(text: str) -> bool:
    """As a link to an archive or through a proxy does."""
    return text.count("://") > 1


def split_addresses(text: str) -> list[str]:
    """Split at spaces, and at each comma that is not part of a URL."""
    items: list[list[str]] = []
    for word in re.sub(r"(?i)\b(doi:)\s+", r"\1", text).split():
        in_path = in_query = False
        for piece in stripped(word).strip(",").split(","):
            url, bare = address_of(piece) if in_path else (None, False)
            is_quoted = in_query and holds_a_url(items[-1][0]) and host_of(url or "") != host_of(items[-1][0])
            if in_path and (not url or (bare and in_query) or is_quoted):
                items[-1].append(piece)
            elif piece:
                items.append([piece])
                in_path, in_query = "/" in piece.replace("://", "", 1), False
            if "?" in piece:
                in_path = in_query = True
    return [",".join(pieces) for pieces in items]
