"""`scrapy report`: what happened, and were we polite?"""

from politespiders.command import Answer, PoliteCommand


class Command(PoliteCommand):
    def short_desc(self) -> str:
        return "Audit a crawl, and rewrite its report.html"

    def answer(self, args: list[str]) -> Answer:
        from pathlib import Path
        from tempfile import mkdtemp

        from politespiders.report import verdict
        from politespiders.report.methods import methods
        from politespiders.report.page import REPORT_NAME, write_report
        from politespiders.store.lookup import existing, is_writable

        config = self.config()
        with existing(config.folder, config.database, config.collection) as (collection, folder):
            page_folder = folder if is_writable(folder) else Path(mkdtemp(prefix="politespiders-"))
            figures = write_report(collection, folder, page_folder)
        page = page_folder / REPORT_NAME
        words = {
            "verdict": verdict.headline(figures),
            "cautions": list(verdict.cautions(figures)),
            "methods": methods(figures),
            "html": str(page),
        }
        return words | figures.to_json(), [*verdict.describe(figures), f"The whole report is in {page}"]
