"""The user's own parser, named as `module:function` or `file.py:function`: loading it, and calling it."""

import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from inspect import isasyncgenfunction, iscoroutinefunction
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, cast

from itemadapter import ItemAdapter, is_item
from scrapy.http import Response

from politespiders.crawling.items import to_json
from politespiders.policy.errors import InputError

Parser = Callable[[Response], Any]


class Parsed(NamedTuple):
    items: list[dict[str, Any]]
    lines: list[str]  # the same, as JSON
    error: str = ""  # then there are none


def absolute(name: str) -> str:
    """A later run may start in another folder."""
    place, _, function = name.rpartition(":")
    if place.endswith(".py"):
        return f"{Path(place).expanduser().resolve()}:{function}"
    return name


@cache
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
    return cast(Parser, parser)


def _load(place: str) -> ModuleType:
    # The user's files come last on the path, so that they never hide a library.
    if not place.endswith(".py"):
        sys.path.append(str(Path.cwd()))
        return import_module(place)
    path = Path(place).expanduser()
    sys.path.append(str(path.resolve().parent))
    spec = spec_from_file_location(f"politespiders_parser_{path.stem}", path)
    assert spec
    assert spec.loader
    module = module_from_spec(spec)
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return module


def parse(name: str, response: Response) -> Parsed:
    """Of all that the parser may raise, only MemoryError comes through."""
    try:
        items = _as_items(load_parser(name)(response))
        return Parsed(items, list(map(to_json, items)))
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        return Parsed([], [], _describe(error))


def _as_items(found: Any) -> list[dict[str, Any]]:
    if is_item(found) or not isinstance(found, Iterable):
        found = [found]
    items = [item for item in found if item is not None]
    for item in items:
        if not is_item(item):
            raise TypeError(f"a parser returns a dict, dicts or None, not {type(item).__name__}")
    return [ItemAdapter(item).asdict() for item in items]


def _describe(error: BaseException) -> str:
    text = f"{type(error).__name__}: {error}"
    trace = error.__traceback__
    if not trace:
        return text
    while trace.tb_next:
        trace = trace.tb_next
    return f"{text} ({Path(trace.tb_frame.f_code.co_filename).name}, line {trace.tb_lineno})"
