"""Scrapy settings that have no effect here, each with what to use instead."""

from collections.abc import Iterator

from scrapy.settings import BaseSettings, default_settings

from politespiders.config import is_named

_NO_JITTER = "A request goes when its site is due. Use DOWNLOAD_DELAY."
_FOR_ALL = {
    "RETRY_HTTP_CODES": "408, 429 and 5xx are tried again, RETRY_TIMES times.",
    "DOWNLOAD_DELAY_JITTER": _NO_JITTER,
    "RANDOMIZE_DOWNLOAD_DELAY": _NO_JITTER,
    "COMPRESSION_MAX_ENCODINGS": "Up to four are undone, within POLITE_MAX_PAGE_SIZE and DOWNLOAD_MAXSIZE.",
}
_OWN_QUEUE = "The queue is the collection's; use POLITE_DIR to continue it, or POLITE_DATABASE to share it."
_ERRORS = "An error's page is no result; requests.csv has its status."
_REDIRECTS = "Use REDIRECT_MAX_TIMES=0 to follow no redirects."
_FOR_BUILT_IN = {
    "JOBDIR": _OWN_QUEUE,
    "SCHEDULER": _OWN_QUEUE,
    "SCHEDULER_PRIORITY_QUEUE": _OWN_QUEUE,
    "SCHEDULER_DISK_QUEUE": _OWN_QUEUE,
    "SCHEDULER_MEMORY_QUEUE": _OWN_QUEUE,
    "DUPEFILTER_CLASS": "Each URL is fetched once; use -a refresh to ask again.",
    "DEPTH_PRIORITY": "The shallowest URL goes first; use -a top_n to take the most linked-to.",
    "DEPTH_STATS_VERBOSE": "requests.csv has each request's depth.",
    "URLLENGTH_LIMIT": "Links over 2,083 characters are skipped; use -a deny for a lower limit.",
    "HTTPERROR_ALLOWED_CODES": _ERRORS,
    "HTTPERROR_ALLOW_ALL": _ERRORS,
    "REDIRECT_ENABLED": _REDIRECTS,
    "REDIRECT_HTTP_CODES": _REDIRECTS,
    "METAREFRESH_ENABLED": _REDIRECTS,
    "METAREFRESH_MAXDELAY": _REDIRECTS,
    "REFERRER_POLICY": "Referer is sent only within a site; use REFERER_ENABLED=False to send none.",
    "DOWNLOAD_FAIL_ON_DATALOSS": "An answer that breaks off fails as truncated, and is tried again.",
    "ROBOTSTXT_PARSER": "Rules are read as RFC 9309 says; `scrapy robots URL` shows the deciding line.",
}
_OFF = ("0", "0.0", "False", "false")


def unused_settings(settings: BaseSettings, built_in: bool) -> Iterator[str]:
    """A line for each that the user has changed."""
    for name, instead in (_FOR_ALL | _FOR_BUILT_IN if built_in else _FOR_ALL).items():
        value = str(settings[name])
        if not is_named(settings, name):
            continue
        if value == str(getattr(default_settings, name, None)) or (instead == _NO_JITTER and value in _OFF):
            continue
        yield f"{name} has no effect {'on this spider' if name in _FOR_BUILT_IN else 'with politespiders'}. {instead}"
