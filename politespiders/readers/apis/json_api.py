"""Pages of a JSON API. OpenAlex and Crossref are presets over the one pager."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

import jmespath
from jmespath.exceptions import ArityError, JMESPathTypeError, UnknownFunctionError

from politespiders.policy.errors import InputError
from politespiders.policy.failures import Reason
from politespiders.policy.text import printable
from politespiders.policy.urls import resolve
from politespiders.readers.apis.pager import (
    Batch,
    Header,
    Pager,
    Record,
    checked_url,
    count,
    digest,
    failed,
    params_of,
    rejected,
    with_params,
)

_LINK = re.compile(r'<([^<>]*)>((?:"[^"]*"|[^<"])*)')
_LINK_PARAM = re.compile(r';\s*([\w*-]+)\s*=\s*("[^"]*"|[^\s;,]*)')
_CURSOR = re.compile(r"cursor|token|scroll", re.IGNORECASE)
_STALE = re.compile(r"expire|invalid|not valid|unknown|not found|no longer", re.IGNORECASE)
_THROTTLED = re.compile(r"rate.?limit|too many requests", re.IGNORECASE)
_NEEDS_PLAN = re.compile(r"(plan )?upgrade required|payment required", re.IGNORECASE)
_PASSING = re.compile(r"timed?.?out|temporar|try again|internal|unavailable|exception", re.IGNORECASE)


@dataclass
class _JsonPager:
    first_url: str = ""
    records: str = "@"  # these four are JMESPath; `id` looks at a record, the others at the page
    next: str = ""
    total: str = ""
    id: str = ""
    cursor_param: str = ""
    ends_when_empty: bool = False  # the service hands out a cursor even past the end
    key_param: str = ""
    key_header: str = ""
    key_prefix: str = ""
    key_env: str = ""
    ranks_on_request: bool = False  # Crossref: with a cursor, a search comes oldest first unless it is sorted

    def ranked(self) -> Pager | None:
        given = [name for name, value in params_of(self.first_url).items() if value]
        searches = any(name.partition(".")[0] == "query" for name in given)
        if not self.ranks_on_request or not searches or "sort" in given:
            return None
        return replace(self, first_url=with_params(self.first_url, {"sort": "score", "order": "desc"}))

    def read(self, url: str, status: int, header: Header, body: bytes) -> Batch:
        if status == 204:
            return Batch([])
        try:
            page = json.loads(body)
        except (ValueError, RecursionError) as error:
            start = body[:200].decode(errors="replace").strip()
            if status >= 400:
                return self._error(url, status, "" if start.startswith("<") else start)
            if _is_cut(error):
                return failed(Reason.TRUNCATED, "the JSON lacks its end")
            return failed(Reason.INVALID_CONTENT, f"the answer is not JSON ({error}); it starts: {start}")
        try:
            return self._error(url, status, _message(page)) if status >= 400 else self._batch(url, status, header, page)
        except JMESPathTypeError as error:  # its own message quotes the whole value
            return failed(Reason.INVALID_CONTENT, f"a path gave {error.function_name}() a value of the wrong type")
        except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
            return failed(Reason.INVALID_CONTENT, f"a path cannot be applied to this answer: {error}")

    def _batch(self, url: str, status: int, header: Header, page: Any) -> Batch:
        found = _search(self.records, page)
        if not (found and isinstance(found, list)) and _reports_error(page):
            return self._error(url, status, _message(page))
        if not isinstance(found, list):
            problem = "matches nothing" if found is None else "is not a list"
            fields = f"; the answer has: {', '.join(page)}" if isinstance(page, dict) else ""
            return failed(
                Reason.INVALID_CONTENT, f"records={self.records} {problem}: set it to the list's path{fields}"
            )
        records = [self._keyed(item) for item in found]
        total = count(_search(self.total, page))
        pointer = _search(self.next, page) if self.next else _next_link(header("Link"))
        if not pointer or (self.ends_when_empty and not records):
            return Batch(records, None, total)
        if self.cursor_param and type(pointer) in (str, int):
            following: str | None = with_params(self.first_url, {self.cursor_param: str(pointer)})
        else:
            following = resolve(pointer, url) if isinstance(pointer, str) else None
        if not following:
            wanted = "a cursor" if self.cursor_param else "an http(s) URL (a cursor needs cursor_param)"
            return failed(Reason.INVALID_CONTENT, f"the next page is not given as {wanted}: {pointer!r}")
        # An empty page may lie in the middle of a list, but not one that points to itself.
        return Batch(records, following if records or self._place(following) != self._place(url) else None, total)

    def _keyed(self, item: Any) -> tuple[str, Record]:
        record = item if isinstance(item, dict) else {"value": item}
        name = _search(self.id, item)
        if name in (None, "", [], {}):
            return digest(record), record
        # As JSON where it is not plain text, so that the key can always be stored.
        return name if isinstance(name, str) and name.isprintable() else json.dumps(name, sort_keys=True), record

    def _error(self, url: str, status: int, message: str) -> Batch:
        if _NEEDS_PLAN.match(message):  # OpenAlex has sent it as a 429, though no wait cures it
            return failed(Reason.FORBIDDEN, f"HTTP {status}: {message}")
        if status == 429 or (status != 401 and _THROTTLED.search(message)):  # OpenAlex also says so with a 403
            return failed(Reason.RATE_LIMITED, f"HTTP {status}: {message}".removesuffix(": "))
        gone = status == 410 or (status == 404 and self.cursor_param)
        stale = status not in (401, 403) and _CURSOR.search(message) and _STALE.search(message)
        if (gone or stale) and self._place(url) != self._place(self.first_url):
            return Batch([], expired=True)
        if status < 400 and _PASSING.search(message):
            return failed(Reason.SERVER_ERROR, f"HTTP {status} holds an error: {message}")
        return rejected(status, message)

    def _place(self, url: str) -> str | None:
        """What tells one page of the list from another, however its URL is spelled."""
        return params_of(url).get(self.cursor_param) if self.cursor_param else resolve(url)


@dataclass(frozen=True)
class _Preset:
    pager: _JsonPager = field(default_factory=_JsonPager)
    first_cursor: str = ""
    size_params: tuple[str, ...] = ()  # its spellings; we write the first
    largest_size: int = 0
    clashes: tuple[str, ...] = ()  # parameters that rule out cursor paging
    moves_records: tuple[str, ...] = ()  # parameters that put the results elsewhere in the page


_PRESETS = {
    "openalex": _Preset(
        _JsonPager(
            records="results",
            next="meta.next_cursor",
            total="meta.count",
            id="id",
            cursor_param="cursor",
            ends_when_empty=True,
            key_param="api_key",
            key_env="OPENALEX_API_KEY",
        ),
        first_cursor="*",
        size_params=("per_page", "per-page"),
        largest_size=100,
        clashes=("page", "sample"),
        moves_records=("group_by", "group-by"),
    ),
    "crossref": _Preset(
        _JsonPager(
            records="message.items",
            next='message."next-cursor"',
            total='message."total-results"',
            id="DOI",
            cursor_param="cursor",
            ends_when_empty=True,
            key_header="Crossref-Plus-API-Token",
            key_prefix="Bearer ",
            key_env="CROSSREF_API_KEY",
            ranks_on_request=True,
        ),
        first_cursor="*",
        size_params=("rows",),
        largest_size=1000,
        clashes=("offset", "sample"),
    ),
}


def json_pager(
    url: str,
    source: str = "",
    records: str = "",
    next: str = "",
    cursor_param: str = "",
    total: str = "",
    id: str = "",
) -> Pager:
    """A pager for the list at `url`. Arguments that are given override the `source` preset's."""
    url = checked_url(url)
    preset = _PRESETS.get(source.strip().lower()) if source else _Preset()
    if preset is None:
        raise InputError(f"source={printable(source)} is unknown: use {' or '.join(_PRESETS)}, or records and next")
    base = preset.pager
    pager = replace(
        base,
        records=_checked_path("records", records) or base.records,
        next=_checked_path("next", next) or base.next,
        total=_checked_path("total", total) or base.total,
        id=_checked_path("id", id) or base.id,
        cursor_param=cursor_param.strip() or base.cursor_param,
    )
    if pager.cursor_param and not pager.next:
        raise InputError("cursor_param needs next, the path of the next cursor in an answer, such as meta.next_cursor")
    return replace(pager, first_url=_first_url(url, preset, pager))


def _first_url(url: str, preset: _Preset, pager: _JsonPager) -> str:
    given, added = params_of(url), {}
    for name, value in given.items():
        if name in preset.clashes and (name, value) != ("page", "1"):  # as in a URL copied from a browser
            raise InputError(f"{name} in url rules out cursor paging: remove it, or use records in place of source")
        if name in preset.moves_records and pager.records == preset.pager.records:
            raise InputError(f"{name} in url gives groups, not records: remove it, or add records=group_by")
        if name in preset.size_params and not count(value):
            raise InputError(f"{name} in url must be a whole number from 1 to {preset.largest_size}")
    if preset.size_params and given.keys().isdisjoint(preset.size_params):
        added[preset.size_params[0]] = str(preset.largest_size)
    if preset.first_cursor and not given.get(pager.cursor_param):
        added[pager.cursor_param] = preset.first_cursor
    return with_params(url, added) if added else url


def _checked_path(name: str, path: str) -> str:
    try:
        _search(path, {})  # an unknown function shows only when the path is run
    except JMESPathTypeError:
        pass
    except (UnknownFunctionError, ArityError) as error:
        raise InputError(f"{name}={printable(path)} is not a usable JMESPath: {error}") from None
    except (ValueError, RecursionError):
        hint = 'a name with a hyphen needs double quotes, as in message."next-cursor"'
        raise InputError(f"{name}={printable(path)} is not a JMESPath ({hint})") from None
    return path


def _search(path: str, value: Any) -> Any:
    return jmespath.search(path, value) if path else None


def _is_cut(error: Exception) -> bool:
    """Whether the parser ran out of text, rather than into something that is not JSON."""
    if not isinstance(error, json.JSONDecodeError):
        return isinstance(error, UnicodeDecodeError) and error.end == len(error.object)
    open_ended = error.msg.startswith("Unterminated string") or not re.search(r"[]}]", error.doc[error.pos :])
    return error.doc.lstrip()[:1] in ("", "{", "[") and open_ended and error.msg != "Extra data"


def _reports_error(page: Any) -> bool:
    if not isinstance(page, dict):
        return False
    return bool(page.get("error") or page.get("errors")) or page.get("status") in ("error", "failed")


def _message(value: Any) -> str:
    """The words of an error, wherever services usually put them."""
    if isinstance(value, dict):
        names = ("error", "errors", "message-type", "code", "title", "detail", "description", "message")
        value = [value[name] for name in names if value.get(name)]
    if isinstance(value, list):
        return ": ".join(dict.fromkeys(filter(None, map(_message, value))))
    return value if isinstance(value, str) else ""


def _next_link(links: str) -> str:
    for target, params in _LINK.findall(links):
        relations = [value for name, value in _LINK_PARAM.findall(params) if name.lower() == "rel"]
        if relations and "next" in relations[0].strip('"').lower().split():
            return str(target)
    return ""
