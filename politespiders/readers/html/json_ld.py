"""The schema.org items that a page declares in JSON-LD."""

import json
from typing import Any

from selectolax.lexbor import LexborHTMLParser

Item = dict[str, Any]


def read_items(tree: LexborHTMLParser) -> list[Item]:
    """Those at the top, in a graph, or named as a main entity. Deeper ones are comments, teasers and the like."""
    items: list[Item] = []
    for script in tree.css('script[type*="ld+json" i]'):
        try:
            top = _items(json.loads(script.text().strip().removesuffix(";"), strict=False))
        except (ValueError, RecursionError):
            continue
        top += [inner for item in top for inner in _items(item.get("@graph"))]
        items += top
        items += [item["mainEntity"] for item in top if isinstance(item.get("mainEntity"), dict)]
    return items


def listed(value: Any) -> list[Any]:
    """Any property may have one value or several."""
    return value if isinstance(value, list) else [value]


def types_of(item: Item) -> str:
    return " ".join(kind for kind in listed(item.get("@type")) if isinstance(kind, str))


def _items(value: Any) -> list[Item]:
    return [item for item in listed(value) if isinstance(item, dict)]
