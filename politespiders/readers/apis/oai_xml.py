"""Parses a repository's answer, past the faults that have only one reading."""

import re
from html.entities import html5

from lxml import etree
from w3lib.encoding import html_to_unicode

_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # by XML 1.0
_ENCODING = re.compile(rb"""<\?xml\s[^<>]{0,100}encoding\s*=\s*["']([\w-]+)""")
_ROOT = re.compile(r"<(?:[\w.-]+:)?OAI-PMH")
_END = re.compile(r"</(?:[\w.-]+:)?OAI-PMH\s*>")
_PAGE = re.compile(r"<html", re.IGNORECASE)
_DOCTYPE = re.compile(r"<!DOCTYPE", re.IGNORECASE)
_NUMBER = re.compile(r"&#(?:x([0-9a-fA-F]{1,8})|([0-9]{1,8}));")
_AMPERSAND = re.compile(
    r"(?P<verbatim><!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|&(?:amp|lt|gt|quot|apos);)"
    rf"|(?P<numbers>(?:{_NUMBER.pattern})++)"
    r"|&(?P<name>[A-Za-z0-9]{1,32};)?",
    re.DOTALL,
)


def text_of(body: bytes) -> str:
    """With a space for each character that XML forbids. They come with text pasted from PDFs."""
    declared = _ENCODING.search(body.partition(b"responseDate>")[0])  # a notice may come before the declaration
    content_type = f"text/xml; charset={declared[1].decode()}" if declared else None
    return _FORBIDDEN.sub(" ", html_to_unicode(content_type, body)[1]).strip()


def parse(text: str) -> etree._Element:
    """Raises XMLSyntaxError. XML that is well-formed is never changed."""
    try:
        return _parse(text)
    except etree.XMLSyntaxError:
        return _parse(_AMPERSAND.sub(_mended, _without_surroundings(text)))


def is_cut(text: str) -> bool:
    has_begun = not text or text.startswith("<?xml") or _ROOT.search(text)
    return bool(has_begun) and not _END.search(text) and not _PAGE.search(text)


def _parse(text: str) -> etree._Element:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, load_dtd=False, no_network=True)
    return etree.fromstring(text.encode(), parser)


def _without_surroundings(text: str) -> str:
    """PHP prints its notices before and after the XML."""
    root = _ROOT.search(text)
    if not root or _DOCTYPE.search(text, 0, root.start()):  # which the caller must get to see
        return text
    end = max((found.end() for found in _END.finditer(text)), default=len(text))
    return text[root.start() : end]


def _mended(found: re.Match[str]) -> str:
    if found["verbatim"]:
        return found[0]
    if found["numbers"]:
        return _references(_characters(found[0]))
    if found["name"] in html5:  # such as &nbsp;
        return _references(html5[found["name"]])
    return "&amp;" + found[0][1:]


def _characters(references: str) -> str:
    """Java writes a character beyond U+FFFF as the two halves of its UTF-16 form."""
    codes = (int(in_hex, 16) if in_hex else int(in_decimal) for in_hex, in_decimal in _NUMBER.findall(references))
    text = "".join(chr(code) if code <= 0x10FFFF else " " for code in codes)
    joined = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    return _FORBIDDEN.sub(" ", joined)


def _references(text: str) -> str:
    return "".join(f"&#{ord(character)};" for character in text)
