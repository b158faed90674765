"""`scrapy export`: the folder's files, afresh from the database."""

from politespiders.command import Answer, PoliteCommand


class Command(PoliteCommand):
    def short_desc(self) -> str:
        return "Write a collection's files afresh from its database"

    def answer(self, args: list[str]) -> Answer:
        from politespiders.report.page import REPORT_NAME, write_report
        from politespiders.report.units import size
        from politespiders.store.copies import Copies, check_free
        from politespiders.store.lookup import existing, recover_open_requests

        config = self.config()
        with existing(config.folder, config.database, config.collection) as (collection, folder):
            check_free(folder)
            recover_open_requests(collection, folder)
            copies = Copies(collection, folder)
            copies.catch_up(afresh=True)
            copies.write_files_table()
            write_report(collection, folder)
            names = ["files.csv" if kind == "files" else f"{kind}.jsonl" for kind in collection.note("kinds", ())]
        paths = [copies.log_file, *(folder / name for name in names), folder / REPORT_NAME]
        facts = {"folder": str(folder), "files": [str(path) for path in paths]}
        return facts, [f"Wrote {path} ({size(path.stat().st_size)})" for path in paths]
