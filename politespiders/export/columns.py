"""Gives each column the one type that holds all its values."""

import json
import math
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import Any

Fields = dict[str, Any]
MOST_COLUMNS = 1000
OVERFLOW = "more_fields"  # holds those past the limit, as one object


class Kind(Enum):
    BOOLEAN = auto()
    INTEGER = auto()
    LARGE_INTEGER = auto()  # which a float would round
    FLOAT = auto()
    TEXT = auto()  # any other value stands there as its JSON
    TEXTS = auto()
    NESTED = auto()


_TOGETHER = {
    frozenset({Kind.INTEGER, Kind.FLOAT}): Kind.FLOAT,
    frozenset({Kind.INTEGER, Kind.LARGE_INTEGER}): Kind.INTEGER,
    frozenset({Kind.LARGE_INTEGER}): Kind.INTEGER,
    frozenset({Kind.TEXTS, Kind.NESTED}): Kind.NESTED,
}
_BY_TYPE = {bool: Kind.BOOLEAN, float: Kind.FLOAT, str: Kind.TEXT, dict: Kind.NESTED}


def columns_of(rows: Iterable[Fields], known: Mapping[str, Kind]) -> dict[str, Kind]:
    """In the order in which they first occur. Those that are `known` have their type even where all are null."""
    found: dict[str, set[Kind]] = {}
    overflows = False
    for row in rows:
        for name, value in row.items():
            if name not in found:
                if len(found) == MOST_COLUMNS or name == OVERFLOW:
                    overflows = True
                    continue
                found[name] = set()
            if value is not None:
                found[name].add(_kind_of(value))
    columns = {name: _one_kind(kinds, known.get(name)) for name, kinds in found.items()}
    if overflows:
        columns[OVERFLOW] = Kind.TEXT
    return columns or dict(known)


def _kind_of(value: object) -> Kind:
    if type(value) is int:
        if abs(value) <= 2**53:
            return Kind.INTEGER
        return Kind.LARGE_INTEGER if abs(value) < 2**63 else Kind.TEXT
    if isinstance(value, list):
        return Kind.TEXTS if set(map(type, value)) <= {str} else Kind.NESTED
    return _BY_TYPE[type(value)]


def _one_kind(kinds: set[Kind], known: Kind | None) -> Kind:
    if not kinds:
        return known or Kind.TEXT
    if known is Kind.TEXT and kinds == {Kind.NESTED}:
        return known
    if frozenset(kinds) in _TOGETHER:
        return _TOGETHER[frozenset(kinds)]
    return kinds.pop() if len(kinds) == 1 else Kind.TEXT


def fitted(row: Fields, columns: Mapping[str, Kind]) -> Fields:
    """With every column, and each value in its column's type."""
    if OVERFLOW in columns:
        more = {name: value for name, value in row.items() if name not in columns or name == OVERFLOW}
        row = row | {OVERFLOW: more or None}
    return {name: _fitted(row.get(name), kind) for name, kind in columns.items()}


def _fitted(value: Any, kind: Kind) -> Any:
    if value is None:
        return None
    if kind is Kind.TEXT:
        return as_text(value)
    if kind is Kind.FLOAT:
        return float(value) if math.isfinite(value) else None
    return value


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)
