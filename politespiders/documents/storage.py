"""Where checked files are kept."""

import asyncio
import os
import shutil
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryFile
from typing import Protocol
from urllib.request import url2pathname

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from politespiders.core.cloud import require_lasting_store
from politespiders.core.state import Run
from politespiders.documents.remote.address import Address, is_remote
from politespiders.policy.errors import InputError


class FileStore(Protocol):
    """A `path` is what files.csv shows."""

    async def put(self, source: Path, stem: str, extension: str, sha256: str) -> str:
        """Give a checked file its final name, whole or not at all, and return its path. Raises OSError or Stopped."""

    async def holds(self, path: str, size: int) -> bool: ...

    def retire(self, path: str) -> None:
        """This file's name is needed for another."""

    async def close(self) -> None:
        """Break off what is slow."""


def open_store(crawler: Crawler, folder: Path) -> FileStore:
    place = str(crawler.settings["FILES_STORE"] or folder / "files")
    if not is_remote(place):
        return LocalStore(local_path(place), folder)
    from politespiders.documents.remote.store import RemoteStore

    return RemoteStore(Run.of(crawler), Address.parse("FILES_STORE", place), LocalStore(folder / "files", folder))


def check_store(settings: BaseSettings) -> None:
    """Refuse, before anything is downloaded, a FILES_STORE that would not keep the files."""
    place = str(settings["FILES_STORE"] or "")
    require_lasting_store(place)
    if is_remote(place):
        from politespiders.documents.remote.store import check_remote

        check_remote(Address.parse("FILES_STORE", place), settings)
    elif place:
        try:
            local_path(place).mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=local_path(place)).close()
        except OSError as error:
            raise InputError(f"FILES_STORE {place} cannot be used: {error.strerror}. Name a writable folder.") from None


def local_path(place: str) -> Path:
    """Of a path or a file:// URI."""
    return Path(url2pathname(place[7:]) if place.startswith("file://") else place).expanduser()


class LocalStore:
    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root.absolute()
        self._folder = folder.absolute()

    async def put(self, source: Path, stem: str, extension: str, sha256: str) -> str:
        final = await asyncio.to_thread(self._put, source, stem, extension, sha256)
        return final.relative_to(self._folder).as_posix() if final.is_relative_to(self._folder) else str(final)

    def _put(self, source: Path, stem: str, extension: str, sha256: str) -> Path:
        self._root.mkdir(parents=True, exist_ok=True)
        final = self._root / f"{stem}.{extension}"
        if final.exists() and _sha256(final) != sha256:  # not ours to overwrite
            final = final.with_name(f"{stem}-{sha256[:12]}.{extension}")
        temporary = self._root / f".{sha256[:24]}-{source.name}.part"
        try:
            # Within one disk a rename is enough, and no temporary name ever shows among the files.
            if source.stat().st_dev != self._root.stat().st_dev:
                source = Path(shutil.move(source, temporary))
            with source.open("r+b") as file:
                os.fsync(file.fileno())
            source.replace(final)
        finally:
            temporary.unlink(missing_ok=True)
        return final

    async def holds(self, path: str, size: int) -> bool:
        """A file that has grown has been annotated, and counts. One that has shrunk is damaged."""
        if is_remote(path):  # an earlier run's store, which we cannot ask
            return True
        try:
            return (self._folder / path).stat().st_size >= size
        except FileNotFoundError:
            return False

    def retire(self, path: str) -> None:
        old = self._folder / path
        if old.exists():
            (self._folder / "replaced").mkdir(exist_ok=True)
            shutil.move(old, self._folder / "replaced" / f"{old.stem}-{_sha256(old)[:12]}{old.suffix}")

    async def close(self) -> None:
        """Nothing here is slow."""


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
