"""The user's own parser, named as `module:function` or `file.py:function`."""

import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from inspect import isasyncgenfunction, iscoroutinefunction
from pathlib import Path
from types import ModuleType
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy.http import Response

from politespiders.policy.errors import InputError

Parser = Callable[[Response], Any]


def absolute(name: str) -> str:
    """A later run may start in another folder."""
    place, _, function = name.rpartition(":")
    return f"{Path(place).expanduser().resolve()}:{function}" if place.endswith(".py") else name


def load_parser(name: str) -> Parser:
    place, _, function = name.rpartition(":")
    if not place or not function.isidentifier():
        raise InputError(f"parser must be module:function or file.py:function, not {name!r}")
    try:
        parser = getattr(_load(place), function)
    except Exception as error:
        raise InputError(f"Cannot load the parser {name}: {type(error).__name__}: {error}") from None
    if not callable(parser) or iscoroutinefunction(parser) or isasyncgenfunction(parser):
        raise InputError(f"The parser {name} must be a plain function that takes a response")
    return parser  # type: ignore[no-any-return]


def _load(place: str) -> ModuleType:
    path = Path(place).expanduser()
    # Last on the path, so that the user's files never hide a library.
    sys.path.append(str(path.resolve().parent if place.endswith(".py") else Path.cwd()))
    if not place.endswith(".py"):
        return import_module(place)
    spec = spec_from_file_location(f"politespiders_parser_{path.stem}", path)
    assert spec
    assert spec.loader
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def parse_with(parser: Parser, response: Response) -> list[dict[str, Any]]:
    found = parser(response)
    items = [found] if is_item(found) or not isinstance(found, Iterable) else list(found)
    if wrong := [item for item in items if item is not None and not is_item(item)]:
        raise TypeError(f"a parser returns a dict, dicts or None, not {type(wrong[0]).__name__}")
    return [ItemAdapter(item).asdict() for item in items if item is not None]
