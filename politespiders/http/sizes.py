"""How large an answer may be, after decompression. 0 is no limit."""

import logging

from scrapy import Request
from scrapy.exceptions import DownloadCancelledError
from scrapy.settings import SETTINGS_PRIORITIES, default_settings

from politespiders import _compat
from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.exceptions import with_failure
from politespiders.policy.failures import Failure

logger = logging.getLogger(__name__)


class Sizes:
    def __init__(self, run: Run) -> None:
        settings = run.crawler.settings
        self._quiet = run.built_in  # their closing lines count what was too large
        self._page = run.config.max_page_size
        self._on_disk = self._in_memory = settings.getint("DOWNLOAD_MAXSIZE")
        if settings.getpriority("DOWNLOAD_MAXSIZE") == SETTINGS_PRIORITIES["addon"]:  # our larger default is for files
            self._in_memory = default_settings.DOWNLOAD_MAXSIZE
        self._warn_in_memory = settings.getint("DOWNLOAD_WARNSIZE")
        self._warn_on_disk = self._warn_in_memory if settings.getpriority("DOWNLOAD_WARNSIZE") else 0

    def limit(self, request: Request, content_type: str, *, in_memory: bool = True) -> int:
        purpose, own = request.meta.get(keys.PURPOSE), request.meta.get("download_maxsize")
        if own is not None and purpose in (None, "robots"):
            return int(own)
        if not in_memory:
            return self._on_disk
        if own is None and (purpose or "html" in content_type.lower()):
            own = self._page
        return min(filter(None, (own, self._in_memory)), default=0)

    def warning_size(self, request: Request, *, in_memory: bool = True) -> int:
        usual = self._warn_in_memory if in_memory or keys.PURPOSE not in request.meta else self._warn_on_disk
        return _compat.get_warnsize(request.meta, usual)

    def warn(self, request: Request, size: int, limit: int, *, expected: bool = False) -> None:
        logger.warning(_compat.get_warnsize_msg(size, limit, request, expected=expected))

    def too_large(self, request: Request, size: int, limit: int, *, expected: bool = False) -> Exception:
        """Logs, and returns, what Scrapy does."""
        message = _compat.get_maxsize_msg(size, limit, request, expected=expected)
        logger.log(logging.INFO if self._quiet else logging.WARNING, message)
        return with_failure(DownloadCancelledError(message), Failure("too_large", f"more than {limit} bytes"))
