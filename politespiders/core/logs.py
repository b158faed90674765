"""What reaches the log and the terminal: never a secret, and in a quiet log still the few lines that matter."""

import logging
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from traceback import format_exception
from typing import Any

from scrapy.settings import BaseSettings

from politespiders.policy.secrets import declare, mask, remember
from politespiders.policy.text import printable, printable_lines

_SECRET_SETTING = re.compile(r"(_|^)(PASS|PASSWORD|SECRET|TOKEN|API_?KEY|ACCESS_KEY)$")
_NOT_FOR_SITES = ("AWS_", "FTP_", "MAIL_", "TELNETCONSOLE_")


class _MaskedRecord(logging.LogRecord):
    """Masks when a handler asks for the text, so a record that nobody prints costs nothing."""

    def getMessage(self) -> str:
        return _safe_text(self, super().getMessage())


def _safe_text(record: logging.LogRecord, message: str) -> str:
    """A message or a traceback may quote a secret, or a site's escape codes."""
    if record.exc_info and record.exc_info[1] and not record.exc_text:
        record.exc_text = printable_lines(mask("".join(format_exception(*record.exc_info)).rstrip()))
    return printable_lines(mask(message))


def mask_secrets(settings: BaseSettings) -> None:
    """From now on, in every logger and handler of the process."""
    for name in settings:
        if _SECRET_SETTING.search(name) and isinstance(settings[name], str) and settings.getpriority(name):
            hide = remember if name.startswith(_NOT_FOR_SITES) else declare
            hide(settings[name])
    make = logging.getLogRecordFactory()
    if make.__module__ == __name__:
        return

    def masked(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make(*args, **kwargs)
        if type(record) is logging.LogRecord:
            record.__class__ = _MaskedRecord
        else:
            record.msg, record.args = _safe_text(record, record.getMessage()), ()
        return record

    logging.setLogRecordFactory(masked)


class Voice:
    """Plain lines for the person who started the crawl. They show at the default level, and not from ERROR up."""

    def __init__(self, settings: BaseSettings) -> None:
        level = settings["LOG_LEVEL"]
        self.silent = logging.getLevelNamesMapping().get(level, level) >= logging.ERROR
        # Under scrapyd and Scrapy Cloud the log is all that anyone sees.
        self.to_log = bool(settings["LOG_FILE"]) or sys.stderr is not sys.__stderr__
        self.silent |= not self.to_log and not settings.getbool("LOG_ENABLED")
        self.on_terminal = not self.silent and not self.to_log and sys.stderr.isatty()
        self.before_line: Callable[[], object] = lambda: None
        self.on_broken_pipe: Callable[[], object] = lambda: None

    def say(self, line: str, level: int = logging.INFO) -> None:
        if self.silent and level < logging.ERROR:
            return
        line = printable(mask(line))
        if self.to_log:
            record = logging.LogRecord("politespiders", level, "", 0, line, (), None)
            for handler in logging.root.handlers:
                handler.handle(record)
        if not self.to_log or (level >= logging.ERROR and sys.stderr is sys.__stderr__):
            self.before_line()
            self.write(line + "\n")

    def write(self, text: str) -> None:
        """To the terminal, which may have been closed."""
        try:
            print(text, end="", file=sys.stderr, flush=True)
        except OSError as error:
            silence(sys.stderr.fileno())
            if isinstance(error, BrokenPipeError):
                self.on_broken_pipe()


def silence(descriptor: int) -> None:
    """Nobody reads it any more, and each further write would fail, down to the interpreter's last flush."""
    with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)
