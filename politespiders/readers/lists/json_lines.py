"""Entries from JSON Lines records."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from politespiders.policy.errors import InputError
from politespiders.readers.lists.cells import addresses_in
from politespiders.readers.lists.entries import Entry, address_of, stripped
from politespiders.readers.lists.tables import HEAD_ROWS, URL_NAMES, name_key

Record = dict[str, Any]


def read_json_lines(lines: Iterable[str], url_column: str | None) -> Iterator[Entry]:
    """An entry for each record; several where `url_column`, a JMESPath, gives a list."""
    records = _records(lines)
    head = list(islice(records, HEAD_ROWS))
    if not head:
        return
    try:
        find = _finder([record for _, record in head], url_column)
        for line, record in chain(head, records):
            found = find(record)
            texts = [text for item in (found if isinstance(found, list) else [found]) if (text := _text(item))]
            columns = {_text(key): _text(value) for key, value in record.items() if not isinstance(value, dict | list)}
            id_key, url_key = (next((key for key in columns if key.lower() == name), None) for name in ("id", "url"))
            record_id = columns.pop(id_key) if id_key else ""
            if url_key and columns[url_key] in ("", *texts):
                del columns[url_key]
            for text in chain.from_iterable(map(addresses_in, texts or [""])):
                yield Entry(text, *address_of(text), record_id, dict(columns), line)
    except JMESPathError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"url_column '{url_column}' is not a JMESPath for these records: {reason[:200]}") from None


def _records(lines: Iterable[str]) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(map(stripped, lines), 1):
        if not line or line.startswith("#"):
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"line {number} is not JSON ({error}). Put one whole record on each line.") from None
        if not isinstance(record, dict | str):
            raise InputError(f"line {number} is not a JSON object. Put one record on each line.")
        yield number, {"url": record} if isinstance(record, str) else record


def _finder(head: list[Record], url_column: str | None) -> Callable[[Record], Any]:
    """The function that takes the address from a record."""
    keys = {name_key(key): key for record in head for key in record}
    choices = f"The records have: {', '.join(keys.values())[:500]}. Name a field with -a url_column=JMESPATH."
    if url_column and name_key(url_column) not in keys:
        expression = jmespath.compile(url_column)
        root = re.match(r"\w+(?=$|[.\[])", url_column)
        if root and not any(root[0] in record for record in head):
            raise InputError(f"no record has '{root[0]}'. {choices}")
        return expression.search
    names = [name_key(url_column)] if url_column else [name for name in URL_NAMES if name in keys]
    if not names:
        texts = ((key, value) for record in head for key, value in record.items() if isinstance(value, str))
        names = list({name_key(key) for key, value in texts if address_of(addresses_in(stripped(value))[0])[0]})
        if len(names) != 1:
            raise InputError(f"{'more than one' if names else 'no'} field holds URLs. {choices}")

    def find(record: Record) -> Any:
        fields = {name_key(key): value for key, value in record.items()}
        return next((fields[name] for name in names if _text(fields.get(name)) not in ("", "[]")), None)

    return find


def _text(value: object) -> str:
    if isinstance(value, str):
        return stripped(value).encode(errors="replace").decode()  # JSON can spell half a surrogate pair
    return "" if value is None else json.dumps(value)
