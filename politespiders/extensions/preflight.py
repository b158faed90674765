"""The checks that come before a run's first request. Each refusal is an InputError that names its remedy."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from scrapy import Spider
from scrapy.settings import BaseSettings
from scrapy.utils.spider import DefaultSpider

from politespiders.config import Config
from politespiders.core.cloud import on_scrapy_cloud
from politespiders.extensions.archive import is_archiving
from politespiders.policy.errors import InputError
from politespiders.spiders.base import PoliteSpider
from politespiders.store.collection import DATABASE_NAME, Collection
from politespiders.store.database import StoreError

logger = logging.getLogger(__name__)


def check_command(config: Config, spider: Spider) -> None:
    """All that can be judged before there is a folder."""
    if not isinstance(spider, DefaultSpider):  # `scrapy shell` may only open a file. Each request is still checked
        config.check_identity()
    if isinstance(spider, PoliteSpider):
        spider.check()
        if spider.needs_collection and not config.database and not Path(config.folder, DATABASE_NAME).exists():
            raise InputError(f"{spider.needs_collection}, or name a collection to continue with -s POLITE_DIR=...")
    for line in config.warnings:
        logger.warning(line)
    _warn_of_unseen_requests(spider.settings)


def _warn_of_unseen_requests(settings: BaseSettings) -> None:
    handlers = [settings.getwithbase("DOWNLOAD_HANDLERS")[scheme] for scheme in ("http", "https")]
    handlers += settings.getdict("DOWNLOAD_HANDLERS_BY_NAME").values()
    for name in sorted({str(handler) for handler in handlers if handler and "politespiders" not in str(handler)}):
        logger.warning(
            "The download handler %s may make requests that politespiders cannot see, such as a browser's images,"
            " scripts and redirects. Those are not paced, checked or logged, nor are the addresses it connects to.",
            name,
        )


def keeps_files(collection: Collection, spider: Spider) -> bool:
    """Whether this run may put files in FILES_STORE."""
    if isinstance(spider, PoliteSpider) and _downloads_files(collection, spider):
        return True
    if on_scrapy_cloud() and is_archiving(spider.crawler):
        return True
    if not spider.settings.getdict("ITEM_PIPELINES"):
        return False
    from politespiders.pipelines.files import FilesPipeline

    return spider.crawler.get_item_pipeline(FilesPipeline) is not None


def _downloads_files(collection: Collection, spider: PoliteSpider) -> bool:
    if "files" not in spider.arguments:
        return "expect" in spider.arguments
    earlier = collection.note(spider.name, {}).get("arguments", {})  # which `site` keeps
    return bool((earlier | spider.args).get("files", "").strip())


def refusing_folder() -> AbstractContextManager[None]:
    return _refusing("POLITE_DIR", "Name a folder that can be written to.")


def refusing_collection(database: str) -> AbstractContextManager[None]:
    if database:
        return _refusing_server()
    return _refusing(
        "the collection",
        "If it is damaged, give POLITE_DIR a new folder,"
        " or restore it from a copy and delete any -wal and -shm beside it.",
    )


def refusing_copies(log_file: str) -> AbstractContextManager[None]:
    if log_file:
        return _refusing("POLITE_LOG_FILE or POLITE_DIR", "Name a place that can be written to.")
    return refusing_folder()


def refusing_clocks(database: str) -> AbstractContextManager[None]:
    if database:
        return _refusing_server()
    return refusing_folder()


def _refusing_server() -> AbstractContextManager[None]:
    return _refusing("POLITE_DATABASE", "Check its address and login, and that the server is running.")


@contextmanager
def _refusing(what: str, remedy: str) -> Iterator[None]:
    """Turn a fault of the disk or the database into a refusal."""
    try:
        yield
    except (OSError, StoreError) as error:
        raise InputError(f"Cannot use {what}: {str(error).rstrip('.')}. {remedy}") from None
