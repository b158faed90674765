"""From the command's arguments to its file."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from scrapy.settings import BaseSettings

from politespiders.config import Config
from politespiders.core.console import level_of
from politespiders.core.readers import process_count
from politespiders.crawling.arguments import Arguments
from politespiders.crawling.parser_choice import PARSER_ARGUMENTS, ParserChoice, named_in
from politespiders.export.collection import PAGE_COLUMNS
from politespiders.export.columns import Fields
from politespiders.export.table_file import TableFile
from politespiders.policy.errors import InputError
from politespiders.reparsing.run import Reparse, Tally
from politespiders.store.collection import Collection
from politespiders.store.copies import replacing


def reparse_into(
    table: TableFile, collection: Collection, folder: Path, given: Sequence[str], config: Config, settings: BaseSettings
) -> Tally:
    choice = _choice(collection, given)
    reparse = Reparse(
        collection, folder, choice, config, process_count(config, settings), level_of(settings["LOG_LEVEL"])
    )
    if table.is_json_lines:  # as in pages.jsonl
        with replacing(table.path) as file:
            asyncio.run(reparse.write(file))
        return reparse.tally
    table.path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=table.path.parent) as lines:
        asyncio.run(reparse.write(lines))
        table.write(partial(_rows_in, lines), PAGE_COLUMNS)
    return reparse.tally


def _choice(collection: Collection, given: Sequence[str]) -> ParserChoice:
    """The crawl's, unless the command names another."""
    for word in given:
        if "=" not in word:
            raise InputError(f"-a takes NAME=VALUE, not {word!r}")
    arguments = Arguments(word.partition("=")[::2] for word in given)
    arguments.check_names("reparse", PARSER_ARGUMENTS, lambda name: False)
    crawl = collection.note("site")
    if not crawl:
        raise InputError("This collection holds no pages of `scrapy crawl site`, and only those can be read anew.")
    named = named_in(arguments)
    if named:  # `markdown` and `content` ask for the built-in parser
        named.setdefault("parser", "")
    return ParserChoice.of(Arguments(crawl["arguments"] | named))


def _rows_in(lines: IO[bytes]) -> Iterator[Fields]:
    lines.seek(0)
    return map(json.loads, lines)
