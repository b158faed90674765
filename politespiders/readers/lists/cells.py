"""The addresses in one cell. A URL may hold commas, semicolons and other URLs, so in doubt a cell is one address."""

import ast
import re

from politespiders.policy.urls import host_of
from politespiders.readers.lists.entries import address_of, has_path, holds_a_url, is_doi, stripped

_MARKS = ",;|"
_SEPARATOR = re.compile(r"([\s,;|]++(?:(?:and|or|&)\s++)?)")
_LIST = re.compile(r"""[\[(]\s*['"\])]""")
_DOI_LABEL = re.compile(r"(?i)\b(doi:)\s+")


def addresses_in(cell: str) -> list[str]:
    """The cell itself, unless all of it is addresses."""
    pieces = strings_in(cell) if is_written_as_list(cell) else _pieces(cell)
    if pieces and pieces != [cell] and all(address_of(piece)[0] for piece in pieces):
        return list(dict.fromkeys(pieces))
    return [cell]


def is_written_as_list(text: str) -> bool:
    """As Python and JSON write one."""
    return bool(_LIST.match(text))


def strings_in(text: str) -> list[str] | None:
    """None if it is no list of strings."""
    try:
        items = ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return None
    return list(filter(None, map(stripped, items)))


def _pieces(cell: str) -> list[str]:
    if not _SEPARATOR.search(cell):
        return [cell]
    first, *rest = _SEPARATOR.split(_DOI_LABEL.sub(r"\1", cell).strip(_MARKS + " "))
    pieces = [first]
    for separator, word in zip(rest[::2], rest[1::2], strict=True):
        if _starts_another(pieces[-1], separator, stripped(word)):
            pieces.append(stripped(word))
        else:
            pieces[-1] += separator + word
    if len(pieces) == 1:
        return [cell]
    return pieces


def _starts_another(before: str, separator: str, word: str) -> bool:
    if "\n" in separator or "\r" in separator:
        return True
    url, is_bare = address_of(word)
    if not url:
        return False
    if not has_path(before):  # no host has such characters
        return True
    is_spaced = bool(separator.strip(_MARKS))
    url_before, was_bare = address_of(before)
    if is_bare and before.endswith("/") and "?" not in before:
        return True
    if is_bare:  # the end of `Smith, J.Doe` or of `a,b.final` looks like a domain too
        if is_spaced:
            return was_bare or word.startswith("www.") or (bool(separator.strip()) and word.islower())
        return was_bare and "/" in word and "?" not in before
    if is_spaced:
        return True
    if is_doi(word):
        return is_doi(before) or host_of(url_before or "").endswith("doi.org")
    if "?" in before or holds_a_url(before):
        return host_of(url) == host_of(url_before or "")
    return True
