"""Whether an answer is a page, a wanted document or neither: by its first bytes too, as Content-Type is often wrong."""

from collections.abc import Mapping

from politespiders.core.context import BodyPlace, BodyPlan
from politespiders.policy.filetypes import announced_type
from politespiders.readers.checks.texts import is_html

SNIFFED_BYTES = 1024
_PAGE_TYPES = frozenset({"html", "txt", "xml", "json"})


def announced_by(headers: Mapping[str, str]) -> str:
    content_type = headers.get("Content-Type", "")
    disposition = headers.get("Content-Disposition", "")
    if content_type.startswith("text/html") and not disposition:
        return "html"
    return announced_type(content_type, disposition)


def place_for_document(start: bytes) -> BodyPlace:
    """A page that comes in its place may point to it."""
    if not start or is_html(start):
        return BodyPlace.MEMORY
    return BodyPlace.FILE


def place_for_page(plan: BodyPlan, headers: Mapping[str, str], start: bytes) -> tuple[BodyPlace, str]:
    """With the type that it is taken for."""
    announced = announced_by(headers)
    if start.startswith(b"%PDF-"):
        announced = "pdf"
    elif announced == "html" or is_html(start):
        return BodyPlace.MEMORY, announced
    if announced in plan.expect:
        return BodyPlace.FILE, announced
    if plan.named:
        return BodyPlace.FILE, plan.named
    if announced not in _PAGE_TYPES and (headers.get("Content-Type") or b"\0" in start):
        return BodyPlace.NOWHERE, announced
    return BodyPlace.MEMORY, announced
