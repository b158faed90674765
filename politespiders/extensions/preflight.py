"""The checks that come before a run's first request. Each refusal is an InputError that names its remedy."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scrapy import Spider
from scrapy.settings import BaseSettings
from scrapy.utils.spider import DefaultSpider

from politespiders.core.state import Run
from politespiders.policy.errors import InputError
from politespiders.spiders.base import PoliteSpider
from politespiders.store.collection import DATABASE_NAME
from politespiders.store.database import StoreError
from politespiders.store.folder import DEFAULT

logger = logging.getLogger(__name__)


def check_command(run: Run, spider: Spider) -> None:
    """All that can be judged before there is a folder."""
    config = run.config
    if not isinstance(spider, DefaultSpider):  # `scrapy shell` may only open a file. Each request is still checked
        config.check_identity()
    if isinstance(spider, PoliteSpider):
        spider.check()
        if spider.needs_collection and not config.database and not Path(config.folder, DATABASE_NAME).exists():
            raise InputError(f"{spider.needs_collection}, or name a collection to continue with -s POLITE_DIR=...")
    for line in run.warnings:
        logger.warning(line)
    _warn_of_unseen_requests(run.crawler.settings)


def _warn_of_unseen_requests(settings: BaseSettings) -> None:
    handlers = [settings.getwithbase("DOWNLOAD_HANDLERS")[scheme] for scheme in ("http", "https")]
    handlers += settings.getdict("DOWNLOAD_HANDLERS_BY_NAME").values()
    for name in sorted({str(handler) for handler in handlers if handler and "politespiders" not in str(handler)}):
        logger.warning(
            "The download handler %s may make requests that politespiders cannot see, such as a browser's images,"
            " scripts and redirects. Those are not paced, checked or logged, nor are the addresses it connects to.",
            name,
        )


def keeps_files(run: Run, spider: Spider) -> bool:
    """Whether this run may put files in FILES_STORE. `site` keeps the `files` of an earlier run."""
    if isinstance(spider, PoliteSpider):
        earlier = run.collection.note(spider.name, {}).get("arguments", {}) if "files" in spider.arguments else {}
        if "expect" in spider.arguments or (earlier | spider.args).get("files", "").strip():
            return True
    if not run.crawler.settings.getdict("ITEM_PIPELINES"):
        return False
    from politespiders.pipelines.files import FilesPipeline

    return run.crawler.get_item_pipeline(FilesPipeline) is not None


@contextmanager
def refusing(what: str, remedy: str) -> Iterator[None]:
    """Turn a fault of the disk or the database into a refusal."""
    try:
        yield
    except (OSError, StoreError) as error:
        raise InputError(f"Cannot use {what}: {str(error).rstrip('.')}. {remedy}") from None


class NewFolders:
    """The folders that a run makes for POLITE_DIR, so that one which never starts leaves none behind."""

    def __init__(self, template: str) -> None:
        path = Path(template or DEFAULT).expanduser()
        self._missing = sum(not folder.exists() for folder in (path, *path.parents))
        self._made: list[Path] = []

    def note(self, path: Path) -> None:
        """`path` has just been locked."""
        if all(entry.name == ".lock" for entry in path.iterdir()):
            self._made = [path, *path.parents][: self._missing]

    def remove(self) -> None:
        with suppress(OSError):  # another job has put its folder beside ours
            for folder in self._made[:1]:
                shutil.rmtree(folder)
            for folder in self._made[1:]:
                folder.rmdir()
