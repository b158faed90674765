"""What reaches the log: never a secret, and never a site's control characters."""

import logging
import os
import re
from contextlib import suppress
from pathlib import Path
from traceback import format_exception
from typing import Any

from scrapy.settings import BaseSettings

from politespiders.policy.secrets import declare, mask, remember
from politespiders.policy.text import printable_lines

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
            if name.startswith(_NOT_FOR_SITES):
                remember(settings[name])
            else:
                declare(settings[name])
    make = logging.getLogRecordFactory()
    if make.__module__ == __name__:
        return

    def masked(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make(*args, **kwargs)
        if type(record) is logging.LogRecord:
            record.__class__ = _MaskedRecord
        else:
            record.msg = _safe_text(record, record.getMessage())
            record.args = ()
        return record

    logging.setLogRecordFactory(masked)


def silence(descriptor: int) -> None:
    """Nobody reads it any more, and each further write would fail, down to the interpreter's last flush."""
    with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)
