"""Checked files in a folder of this machine."""

import asyncio
import os
import shutil
from hashlib import file_digest
from pathlib import Path

from politespiders.documents.remote.address import is_remote


class LocalStore:
    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root.absolute()
        self._folder = folder.absolute()

    async def put(self, source: Path, stem: str, extension: str, sha256: str) -> str:
        final = await asyncio.to_thread(self._put, source, stem, extension, sha256)
        if final.is_relative_to(self._folder):
            return final.relative_to(self._folder).as_posix()
        return str(final)

    def _put(self, source: Path, stem: str, extension: str, sha256: str) -> Path:
        self._root.mkdir(parents=True, exist_ok=True)
        final = self._root / f"{stem}.{extension}"
        if final.exists() and sha256_of(final) != sha256:  # not ours to overwrite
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

    async def has(self, path: str, size: int) -> bool:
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
            shutil.move(old, self._folder / "replaced" / f"{old.stem}-{sha256_of(old)[:12]}{old.suffix}")

    def close(self) -> None:
        """Nothing here is slow."""


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
