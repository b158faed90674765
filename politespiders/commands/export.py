"""`scrapy export`: the collection as it stands in one table, or the folder's files afresh."""

import argparse

from politespiders.command import Answer, PoliteCommand


class Command(PoliteCommand):
    options = "[-O FILE]"

    def short_desc(self) -> str:
        return "Write a collection as one table, or its files afresh from its database"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("-O", dest="output", metavar="FILE", help="write one .jsonl, .csv or .parquet file")

    def answer(self, args: list[str]) -> Answer:
        if self.opts.output is None:
            return self._write_folder()
        return self._write_table(self.opts.output)

    def _write_table(self, name: str) -> Answer:
        from politespiders.export.collection import export
        from politespiders.export.table_file import TableFile
        from politespiders.report.units import count, size
        from politespiders.store.lookup import existing

        table = TableFile(name)
        config = self.config()
        with existing(config.folder, config.database, config.collection, writes=False) as (collection, _):
            holds = export(collection, table)
        line = f"Wrote {count(table.rows, 'row')} of {holds} to {table.path} ({size(table.path.stat().st_size)})"
        return {"files": [str(table.path)], "rows": table.rows}, [line]

    def _write_folder(self) -> Answer:
        from politespiders.report.page import REPORT_NAME, write_report
        from politespiders.report.units import size
        from politespiders.store.copies import COVERAGE_NAME, Copies, check_free, name_of
        from politespiders.store.coverage import Coverage
        from politespiders.store.lookup import existing, recover_archive, recover_open_requests

        config = self.config()
        with existing(config.folder, config.database, config.collection) as (collection, folder):
            check_free(folder)
            recover_open_requests(collection, folder)
            recover_archive(folder)
            copies = Copies(collection, folder)
            copies.catch_up(afresh=True)
            copies.write_files_table()
            seeds = Coverage(collection)
            copies.write_coverage(seeds)
            write_report(collection, folder, seeds=seeds)
            names = list(map(name_of, collection.note("kinds", ())))
            if collection.note("site"):
                names.append(COVERAGE_NAME)
        paths = [copies.log_file, *(folder / name for name in names), folder / REPORT_NAME]
        facts = {"folder": str(folder), "files": [str(path) for path in paths]}
        return facts, [f"Wrote {path} ({size(path.stat().st_size)})" for path in paths]
