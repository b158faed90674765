"""Opens the place that FILES_STORE names."""

from pathlib import Path
from tempfile import TemporaryFile
from urllib.request import url2pathname

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from politespiders.core.cloud import on_scrapy_cloud
from politespiders.documents.file_store import FileStore
from politespiders.documents.local_store import LocalStore
from politespiders.documents.remote.address import Address, is_remote
from politespiders.policy.errors import InputError


def open_store(crawler: Crawler, folder: Path, below: str = "") -> FileStore:
    """`below` names a folder within it."""
    place = str(crawler.settings["FILES_STORE"] or folder / "files")
    if below:
        place = f"{place.rstrip('/')}/{below}"
    if not is_remote(place):
        return LocalStore(local_path(place), folder)
    from politespiders.documents.remote.store import RemoteStore

    return RemoteStore.from_crawler(crawler, Address.parse("FILES_STORE", place), LocalStore(folder / "files", folder))


def check_store(settings: BaseSettings) -> None:
    """Refuse, before anything is downloaded, a FILES_STORE that would not keep the files."""
    place = str(settings["FILES_STORE"] or "")
    if is_remote(place):
        from politespiders.documents.remote.store import check_remote

        check_remote(Address.parse("FILES_STORE", place), settings)
    elif on_scrapy_cloud():
        raise InputError(
            "This job downloads files, and Scrapy Cloud deletes a job's disk when it ends."
            " Set FILES_STORE to an s3://, gs:// or ftp:// URI."
        )
    elif place:
        try:
            local_path(place).mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=local_path(place)).close()
        except OSError as error:
            raise InputError(f"FILES_STORE {place} cannot be used: {error.strerror}. Name a writable folder.") from None


def local_path(place: str) -> Path:
    """Of a path or a file:// URI."""
    if place.startswith("file://"):
        place = url2pathname(place.removeprefix("file://"))
    return Path(place).expanduser()
