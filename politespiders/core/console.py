"""Plain lines for the person who started the crawl. They show at the default log level, and not from ERROR up."""

import logging
import shutil
import sys
from collections.abc import Sequence
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from politespiders.core.logs import silence
from politespiders.policy.secrets import mask
from politespiders.policy.text import printable


class Console:
    def __init__(self, settings: BaseSettings) -> None:
        # Under scrapyd and Scrapy Cloud the log is all that anyone sees.
        self.to_log = bool(settings["LOG_FILE"]) or sys.stderr is not sys.__stderr__
        self.silent = level_of(settings["LOG_LEVEL"]) >= logging.ERROR
        if not self.to_log and not settings.getbool("LOG_ENABLED"):
            self.silent = True
        self.on_terminal = not self.silent and not self.to_log and sys.stderr.isatty()
        self.pipe_is_broken = False
        self.remarks: list[str] = []
        self._status_lines = 0  # now on the terminal

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings)

    def say_only_errors(self) -> None:
        self.silent = True

    def say(self, line: str, level: int = logging.INFO) -> None:
        if self.silent and level < logging.ERROR:
            return
        line = printable(mask(line))
        if self.to_log:
            record = logging.LogRecord("politespiders", level, "", 0, line, (), None)
            for handler in logging.root.handlers:
                handler.handle(record)
        if not self.to_log or (level >= logging.ERROR and sys.stderr is sys.__stderr__):
            self.erase_status()
            self._write(line + "\n")

    def remark(self, line: str) -> None:
        """Keep a line for the closing lines."""
        if line not in self.remarks:
            self.remarks.append(line)

    def show_status(self, lines: Sequence[str]) -> None:
        """On the terminal, in place of the last status."""
        width = shutil.get_terminal_size().columns - 1
        self.erase_status()
        self._write("".join(printable(line)[:width] + "\n" for line in lines))
        self._status_lines = len(lines)

    def erase_status(self) -> None:
        if self._status_lines:
            self._write(f"\x1b[{self._status_lines}F\x1b[J")
            self._status_lines = 0

    def _write(self, text: str) -> None:
        try:
            print(text, end="", file=sys.stderr, flush=True)
        except OSError as error:  # the terminal may have been closed
            silence(sys.stderr.fileno())
            self.pipe_is_broken |= isinstance(error, BrokenPipeError)


def level_of(setting: str | int) -> int:
    """Scrapy takes a log level by its name or its number."""
    if isinstance(setting, int):
        return setting
    return logging.getLevelNamesMapping()[setting]
