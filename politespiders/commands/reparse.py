"""`scrapy reparse`: another parser's lines, from the archive."""

import argparse
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from politespiders.command import Answer, PoliteCommand
from politespiders.policy.errors import InputError

if TYPE_CHECKING:
    from politespiders.reparsing.run import Tally

_NAMED = 10  # of the missing pages, and of the failed ones


class Command(PoliteCommand):
    options = "[-a NAME=VALUE] -O FILE"

    def short_desc(self) -> str:
        return "Run a parser over a collection's archived pages, without a request"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-a",
            dest="arguments",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="parser, content or markdown",
        )
        parser.add_argument("-O", dest="output", metavar="FILE", help="the .jsonl, .csv or .parquet file to write")

    def answer(self, args: list[str]) -> Answer:
        from dataclasses import asdict

        from politespiders.export.table_file import TableFile
        from politespiders.reparsing.output import reparse_into
        from politespiders.store.lookup import existing

        if not self.opts.output:
            raise InputError("-O is missing. Name the file to write, as in: scrapy reparse -O pages.jsonl")
        table = TableFile(self.opts.output)
        config = self.config()
        with existing(config.folder, config.database, config.collection) as (collection, folder):
            tally = reparse_into(table, collection, folder, self.opts.arguments, config, self.settings)
        facts = {"file": str(table.path), **asdict(tally), "missing_files": sorted(tally.missing_files)}
        return facts, _describe(tally, str(table.path))


def _describe(tally: "Tally", path: str) -> Iterator[str]:
    from politespiders.report.units import count

    yield f"Wrote {count(tally.lines, 'line')} from {count(tally.pages, 'page')} to {path}"
    if tally.gone:
        yield f"Left out: {count(tally.gone, 'page')} that a later run found gone"
    if tally.failed:
        yield f"Failed: {count(len(tally.failed), 'page')}"
        yield from (f"  {url}: {error}" for url, error in islice(tally.failed.items(), _NAMED))
    if tally.missing:
        yield f"Missing from the archive: {count(len(tally.missing), 'page')}"
        yield from (f"  {url}" for url in tally.missing[:_NAMED])
        yield _why_missing(tally)
    if max(len(tally.failed), len(tally.missing)) > _NAMED:
        yield "--json names them all."


def _why_missing(tally: "Tally") -> str:
    if tally.missing_files:
        return (
            f"Absent from archive/, or damaged: {', '.join(sorted(tally.missing_files)[:_NAMED])}."
            " Copy other workers' files there."
        )
    return "They were fetched before the collection had an archive, or with POLITE_ARCHIVE off."
