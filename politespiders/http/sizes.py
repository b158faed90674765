"""How large an answer may be, after decompression. 0 is no limit."""

import logging
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from politespiders import _compat
from politespiders.config import Config
from politespiders.core.context import context_of
from politespiders.core.parts import part
from politespiders.exceptions import with_failure
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.purpose import Purpose

logger = logging.getLogger(__name__)


class Sizes:
    def __init__(self, settings: BaseSettings, config: Config) -> None:
        self._page = config.max_page_size
        self._on_disk = settings.getint("DOWNLOAD_MAXSIZE")
        self._in_memory = self._on_disk
        if settings.getpriority("DOWNLOAD_MAXSIZE") == SETTINGS_PRIORITIES["addon"]:  # our larger default is for files
            self._in_memory = default_settings.DOWNLOAD_MAXSIZE
        self._warning_size = settings.getint("DOWNLOAD_WARNSIZE")
        self._warns_of_files = bool(settings.getpriority("DOWNLOAD_WARNSIZE"))
        self._log_level = logging.WARNING
        if config.built_in:  # their closing lines count what was too large
            self._log_level = logging.INFO

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings, part(crawler, Config))

    def limit(self, request: Request, content_type: str, *, in_memory: bool = True) -> int:
        context = context_of(request)
        own = request.meta.get("download_maxsize")
        if own is not None and (not context.is_ours or context.purpose is Purpose.ROBOTS):
            return int(own)
        if not in_memory:
            return self._on_disk
        if own is None and (context.is_ours or "html" in content_type.lower()):
            own = self._page
        return min(filter(None, (own, self._in_memory)), default=0)

    def warning_size(self, request: Request, *, in_memory: bool = True) -> int:
        usual = self._warning_size
        if not in_memory and not self._warns_of_files and context_of(request).is_ours:
            usual = 0
        return _compat.get_warnsize(request.meta, usual)

    def warn(self, request: Request, size: int, limit: int, *, expected: bool = False) -> None:
        logger.warning(_compat.get_warnsize_msg(size, limit, request, expected=expected))

    def too_large(self, request: Request, size: int, limit: int, *, expected: bool = False) -> Exception:
        """Logs, and returns, what Scrapy does."""
        message = _compat.get_maxsize_msg(size, limit, request, expected=expected)
        logger.log(self._log_level, message)
        return with_failure(DownloadCancelledError(message), Failure(Reason.TOO_LARGE, f"more than {limit} bytes"))
