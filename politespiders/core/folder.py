"""The folder that this run writes to."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Self

from scrapy.crawler import Crawler

from politespiders import signals
from politespiders.config import CacheMode, Config
from politespiders.core.parts import part
from politespiders.store.folder import DEFAULT, Folder


class RunFolder:
    def __init__(self, template: str, may_continue: bool) -> None:
        """A run that `may_continue` goes on where the same command has left a folder unfinished."""
        self._template = template
        self._may_continue = may_continue
        self._made: list[Path] = []  # by this run, the innermost first

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        config = part(crawler, Config)
        folder = cls(config.folder, may_continue=config.cache is CacheMode.OFF)
        crawler.signals.connect(folder.free_reserve, signals.run_failed)
        return folder

    def open(self, spider: str, command: str) -> None:
        """`command` identifies the spider with its arguments."""
        wanted = Path(self._template or DEFAULT).expanduser()
        missing = sum(not path.exists() for path in (wanted, *wanted.parents))
        self._command = command
        self._folder = Folder.open(self._template, spider, command, self._may_continue)
        self.path = self._folder.path
        self.is_continued = self._folder.continued
        if all(entry.name == ".lock" for entry in self.path.iterdir()):
            self._made = [self.path, *self.path.parents][:missing]

    def keep_reserve(self) -> None:
        self._folder.keep_reserve()

    def free_reserve(self) -> None:
        self._folder.free_reserve()

    def mark_unfinished(self, seconds: float = float("inf")) -> None:
        """The same command continues here, for that long."""
        if self._may_continue:
            self._folder.mark_unfinished(self._command, seconds)

    def mark_finished(self) -> None:
        self._folder.mark_finished()

    def close(self) -> None:
        self._folder.close()

    def remove_if_new(self) -> None:
        """A run that never starts leaves nothing behind."""
        with suppress(OSError):  # another job has put its folder beside ours
            for path in self._made[:1]:
                shutil.rmtree(path)
            for path in self._made[1:]:
                path.rmdir()
