"""What a run records about how it was started, for the report."""

import json
import platform
from typing import Any

import scrapy
from scrapy import Spider
from scrapy.settings import BaseSettings

from politespiders import __version__
from politespiders.config import DEFAULTS, Config
from politespiders.http.handlers import other_handlers
from politespiders.policy.secrets import SECRET_NAME, mask
from politespiders.spiders.base import PoliteSpider

_REPORTED_OF_SCRAPY = [
    "USER_AGENT",
    "ROBOTSTXT_USER_AGENT",
    "ROBOTSTXT_OBEY",
    "DOWNLOAD_DELAY",
    "CONCURRENT_REQUESTS",
    "CONCURRENT_REQUESTS_PER_DOMAIN",
    "AUTOTHROTTLE_ENABLED",
    "AUTOTHROTTLE_TARGET_CONCURRENCY",
    "DOWNLOAD_TIMEOUT",
    "RETRY_TIMES",
    "DOWNLOAD_MAXSIZE",
    "DOWNLOAD_VERIFY_CERTIFICATES",
    "HTTPCACHE_ENABLED",
    "FILES_STORE",
]
_PATHS = ("POLITE_DIR", "POLITE_STATE_DIR")
_REPORTED = _REPORTED_OF_SCRAPY + [name for name in DEFAULTS if not SECRET_NAME.fullmatch(name) and name not in _PATHS]


def arguments_of(spider: Spider) -> dict[str, str]:
    if isinstance(spider, PoliteSpider):
        return spider.args
    return {name: value for name, value in vars(spider).items() if isinstance(value, str) and not name.startswith("_")}


def details(settings: BaseSettings, config: Config, kept: dict[str, str], arguments: dict[str, str]) -> dict[str, Any]:
    """`kept` are the settings that come from an earlier run."""
    reported = {name: mask(str(settings[name])) for name in _REPORTED if settings[name] is not None}
    if "POLITE_USE" in reported:
        reported["POLITE_USE"] = ",".join(sorted(config.uses))
    if config.limits.site_delays:
        reported["DOWNLOAD_SLOTS"] = json.dumps({site: {"delay": n} for site, n in config.limits.site_delays.items()})
    return {
        "settings": reported | kept,
        "other_handlers": sorted(set(other_handlers(settings).values())),
        "arguments": {k: "***" if SECRET_NAME.fullmatch(k) else mask(v)[:2000] for k, v in arguments.items()},
        "versions": {"politespiders": __version__, "Scrapy": scrapy.__version__, "Python": platform.python_version()},
    }
