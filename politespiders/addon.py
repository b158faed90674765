"""The one add-on that wires everything. It keeps the user's choices, except those that would break a promise."""

import os
import warnings
from dataclasses import replace
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, Settings, default_settings

from politespiders import config
from politespiders.config import CacheMode, Config, SettingError
from politespiders.core import logs, parts
from politespiders.core.cloud import on_scrapy_cloud
from politespiders.extensions.unused_settings import unused_settings
from politespiders.http.handlers import OUR_HANDLER, path_of
from politespiders.policy.errors import InputError
from politespiders.spiders.base import PoliteSpider
from politespiders.tuning import tune

_ABOVE_ALL = SETTINGS_PRIORITIES["cmdline"] + 10  # Scrapy Cloud sets its own at the command line's priority
_STOCK = "scrapy.downloadermiddlewares."
_OURS = "politespiders.middlewares."

DEFAULTS = config.DEFAULTS | {
    "AUTOTHROTTLE_ENABLED": True,
    "AUTOTHROTTLE_START_DELAY": 0,
    "AUTOTHROTTLE_TARGET_CONCURRENCY": 0.25,
    "CONCURRENT_REQUESTS": 100,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "CONNECTION_KEEPALIVE_TIMEOUT": 4,  # an idle connection costs the server too; Apache hangs up after 5 s
    "DOWNLOAD_DELAY": 2,
    "DOWNLOAD_MAXSIZE": 4_000_000_000,
    "DOWNLOAD_TIMEOUT": 300,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "REMOTE_CONTROL_ENABLED": False,
    "ROBOTSTXT_OBEY": True,
    "TELNETCONSOLE_ENABLED": False,
    "UPLOAD_TIMEOUT": 60,
}
# Last of all, after the cache: only what goes to the network needs an identity, permission and a turn.
MIDDLEWARES = {
    _OURS + "requeue.RequeueMiddleware": 9000,
    _OURS + "requestlog.RequestLogMiddleware": 9010,
    _OURS + "failures.FailureMiddleware": 9020,
    _OURS + "useragent.RequiredUserAgentMiddleware": 9040,
    _OURS + "wishes.WishesMiddleware": 9055,
    _OURS + "pace.PaceMiddleware": 9060,
}
_ROBOTS_ORDER = 9050
_REPLACED = {
    _STOCK + "robotstxt.RobotsTxtMiddleware": None,
    _STOCK + "retry.RetryMiddleware": _OURS + "retry.RetryMiddleware",
    _STOCK + "httpcompression.HttpCompressionMiddleware": _OURS + "compression.CompressionMiddleware",
    _STOCK + "httpcache.HttpCacheMiddleware": _OURS + "httpcache.HttpCacheMiddleware",
}
# The built-in spiders do this work themselves.
_IDLE_MIDDLEWARES = (
    "offsite.OffsiteMiddleware",
    "uriuserinfo.UriUserInfoMiddleware",
    "redirect.RedirectMiddleware",
    "redirect.MetaRefreshMiddleware",
)
_EXTENSIONS = {
    "politespiders.extensions.lifecycle.Lifecycle": -100,
    "politespiders.extensions.archive.Archive": -97,
    "politespiders.extensions.watchdog.Watchdog": -95,
    "politespiders.extensions.terminal.Terminal": -90,
    "politespiders.extensions.progress.Progress": 0,
}
_COOKIES = _OURS + "cookies.CookiesMiddleware"
_CONSOLES = {
    "scrapy.extensions.telnet.TelnetConsole": "TELNETCONSOLE_ENABLED",
    "scrapy.extensions.remote_control.RemoteControl": "REMOTE_CONTROL_ENABLED",
}
_PRIORITY_QUEUE = "politespiders.scheduler.priority_queue.DueSitePriorityQueue"


class Addon:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        logs.mask_secrets(settings)

    def update_settings(self, settings: Settings) -> None:
        logs.mask_secrets(settings)
        built_in = issubclass(self.crawler.spidercls, PoliteSpider)
        unused = tuple(unused_settings(settings, built_in))  # before we overrule some of them
        settings.setdict(DEFAULTS, "addon")
        self._set_user_agent(settings)
        settings.set("DOWNLOAD_DELAY_JITTER", 0, _ABOVE_ALL)  # the pace middleware alone decides when a request goes
        if on_scrapy_cloud():  # there the console would listen on every interface
            settings.set("TELNETCONSOLE_ENABLED", False, _ABOVE_ALL)
        read = replace(_read_config(settings), built_in=built_in, warnings=unused)
        parts.start_with(self.crawler, {Config: read})

        _add(settings, "EXTENSIONS", _EXTENSIONS)
        _add(settings, "DOWNLOAD_HANDLERS", {"http": OUR_HANDLER, "https": OUR_HANDLER, "ftp": None, "s3": None})
        _add(settings, "DOWNLOADER_MIDDLEWARES", MIDDLEWARES)
        _replace_middlewares(settings)
        _set_up_cache(settings, read.cache)
        if built_in:
            _set_up_built_in(settings)
        else:
            _set_up_other(settings)

    def _set_user_agent(self, settings: Settings) -> None:
        ours = settings["POLITE_USER_AGENT"] or os.environ.get("POLITE_USER_AGENT")
        if ours:
            settings.set("USER_AGENT", ours, "addon")
        of_spider = getattr(self.crawler.spider, "user_agent", None)
        if of_spider:  # Scrapy still prefers it to the setting
            settings.set("USER_AGENT", of_spider, _ABOVE_ALL)


def _read_config(settings: Settings) -> Config:
    """Raising here would print a traceback. So a bad setting gets a harmless value, and the run refuses to start."""
    try:
        return Config.read(settings)
    except SettingError as error:
        settings.set(error.name, DEFAULTS.get(error.name, getattr(default_settings, error.name, None)), _ABOVE_ALL)
        return replace(_read_config(settings), problem=error)
    except InputError as error:
        return replace(Config.read(Settings(DEFAULTS)), problem=error)


def _add(settings: Settings, name: str, components: dict[str, Any]) -> None:
    """Add what the user has not named. A dict from the command line arrives as JSON text."""
    settings.set(name, components | settings.getdict(name), _ABOVE_ALL)


def _replace_middlewares(settings: Settings) -> None:
    enabled = settings.get_component_priority_dict_with_base("DOWNLOADER_MIDDLEWARES")
    orders = {path_of(key): order for key, order in enabled.items()}
    named = settings.getdict("DOWNLOADER_MIDDLEWARES")
    middlewares = {key: order for key, order in named.items() if path_of(key) not in _REPLACED}
    for stock, ours in _REPLACED.items():
        middlewares[stock] = None
        if ours:  # where the user has switched Scrapy's off, they have their own
            middlewares.setdefault(ours, orders.get(stock))
    settings.set("DOWNLOADER_MIDDLEWARES", middlewares, _ABOVE_ALL)


def _set_up_cache(settings: Settings, mode: CacheMode) -> None:
    settings.set("HTTPCACHE_ENABLED", mode is not CacheMode.OFF, _ABOVE_ALL)
    settings.set("HTTPCACHE_IGNORE_MISSING", False, _ABOVE_ALL)  # the pace middleware names the miss
    if settings["HTTPCACHE_STORAGE"] == default_settings.HTTPCACHE_STORAGE:
        settings.set("HTTPCACHE_STORAGE", "politespiders.http.cache_storage.SealedCacheStorage", _ABOVE_ALL)


def _set_up_other(settings: Settings) -> None:
    _add(settings, "DOWNLOADER_MIDDLEWARES", {_OURS + "robotstxt.AddonRobotsTxtMiddleware": _ROBOTS_ORDER})
    _add(settings, "DOWNLOADER_MIDDLEWARES", {_OURS + "wishes.DropReservedMiddleware": 9005})
    if settings.getdict("ITEM_PIPELINES"):  # for ours to know each file's page
        _add(settings, "SPIDER_MIDDLEWARES", {"politespiders.pipelines.file_links.FileLinksMiddleware": 10})
    if settings["SCHEDULER_PRIORITY_QUEUE"] == default_settings.SCHEDULER_PRIORITY_QUEUE:
        settings.set("SCHEDULER_PRIORITY_QUEUE", _PRIORITY_QUEUE, _ABOVE_ALL)


def _set_up_built_in(settings: Settings) -> None:
    tune()
    _add(settings, "DOWNLOADER_MIDDLEWARES", {_OURS + "robotstxt.RobotsTxtMiddleware": _ROBOTS_ORDER})
    settings.set("SCHEDULER", "politespiders.scheduler.collection_scheduler.CollectionScheduler", _ABOVE_ALL)
    _add(settings, "DOWNLOADER_MIDDLEWARES", {_STOCK + name: None for name in _IDLE_MIDDLEWARES})
    _add(settings, "DOWNLOADER_MIDDLEWARES", {_STOCK + "cookies.CookiesMiddleware": None, _COOKIES: 700})
    settings.set("SPIDER_MIDDLEWARES_BASE", {}, "addon")
    # No one FEED_MODE keeps `-o` appending to a file and working on S3, as Scrapy's present default does.
    warnings.filterwarnings("ignore", "The default value of the FEED_MODE setting")
    # Switched off, these two would still be imported, with all that they need.
    unused = [path for path, switch in _CONSOLES.items() if not settings.getbool(switch)]
    extensions = {path: order for path, order in settings.getdict("EXTENSIONS_BASE").items() if path not in unused}
    settings.set("EXTENSIONS_BASE", extensions, "addon")
    settings.setdict(
        {
            "RESPONSE_MAX_ACTIVE_SIZE": 0,  # it would stop all sites for one's large pages; see core/large_answers.py
            "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
            "RETRY_GIVE_UP_LOG_LEVEL": "INFO",  # the closing lines count the failures
            "WARN_ON_GENERATOR_RETURN_VALUE": False,
            "LOG_LEVELS": {"scrapy": settings["LOG_LEVEL"]},  # or a record is built, and dropped, for each page
        },
        "addon",
    )
