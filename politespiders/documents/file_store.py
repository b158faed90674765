"""What every place for checked files promises."""

from pathlib import Path
from typing import Protocol


class FileStore(Protocol):
    """A `path` is what files.csv shows."""

    async def put(self, source: Path, stem: str, extension: str, sha256: str) -> str:
        """Give a checked file its final name, whole or not at all, and return its path. Raises OSError or Stopped."""

    async def has(self, path: str, size: int) -> bool: ...

    def retire(self, path: str) -> None:
        """This file's name is needed for another."""

    def close(self) -> None:
        """Break off what is slow."""
