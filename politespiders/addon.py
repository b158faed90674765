"""The one add-on that wires everything. It keeps the user's choices, except those that would break a promise."""

import os
import warnings
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, Settings, default_settings

from politespiders import config
from politespiders.config import Config, SettingError
from politespiders.core import logs
from politespiders.core.cloud import on_scrapy_cloud
from politespiders.core.state import Run
from politespiders.core.tuning import tune
from politespiders.extensions.unused_settings import unused_settings
from politespiders.policy.errors import InputError
from politespiders.spiders.base import PoliteSpider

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
    _OURS + "contentcheck.ContentCheckMiddleware": 9030,
    _OURS + "useragent.RequiredUserAgentMiddleware": 9040,
    _OURS + "pace.GateMiddleware": 9060,
}
_ROBOTS_ORDER = 9050
_REPLACED = {
    _STOCK + "robotstxt.RobotsTxtMiddleware": None,
    _STOCK + "retry.RetryMiddleware": _OURS + "retry.RetryMiddleware",
    _STOCK + "httpcompression.HttpCompressionMiddleware": _OURS + "compression.CompressionMiddleware",
    _STOCK + "httpcache.HttpCacheMiddleware": _OURS + "httpcache.HttpCacheMiddleware",
}
# The frontier does their work for the built-in spiders.
_IDLE_MIDDLEWARES = (
    *("offsite.OffsiteMiddleware", "uriuserinfo.UriUserInfoMiddleware"),
    *("redirect.RedirectMiddleware", "redirect.MetaRefreshMiddleware"),
)
_COOKIES = _OURS + "cookies.CookiesMiddleware"
_CONSOLES = {
    "scrapy.extensions.telnet.TelnetConsole": "TELNETCONSOLE_ENABLED",
    "scrapy.extensions.remote_control.RemoteControl": "REMOTE_CONTROL_ENABLED",
}
_PRIORITY_QUEUE = "politespiders.scheduler.priority_queue.DueSitePriorityQueue"
HANDLER = "politespiders.transport.handler.HttpHandler"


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
        unused = list(unused_settings(settings, built_in))  # before we overrule some of them
        settings.setdict(DEFAULTS, "addon")
        if agent := settings["POLITE_USER_AGENT"] or os.environ.get("POLITE_USER_AGENT"):
            settings.set("USER_AGENT", agent, "addon")
        if agent := getattr(self.crawler.spider, "user_agent", None):  # Scrapy still prefers it to the setting
            settings.set("USER_AGENT", agent, _ABOVE_ALL)
        settings.set("DOWNLOAD_DELAY_JITTER", 0, _ABOVE_ALL)  # the gate alone decides when a request goes
        if on_scrapy_cloud():  # there the console would listen on every interface
            settings.set("TELNETCONSOLE_ENABLED", False, _ABOVE_ALL)
        read, problem = _read_config(settings)
        Run.attach(self.crawler, read, built_in, problem)
        Run.of(self.crawler).warnings += unused

        _add(settings, "EXTENSIONS", {"politespiders.extensions.lifecycle.Lifecycle": -100})
        _add(settings, "EXTENSIONS", {"politespiders.extensions.progress.Progress": 0})
        _add(settings, "EXTENSIONS", {"politespiders.extensions.terminal.Terminal": -90})
        _add(settings, "DOWNLOAD_HANDLERS", {"http": HANDLER, "https": HANDLER, "ftp": None, "s3": None})
        robots = "robotstxt.RobotsTxtMiddleware" if built_in else "robotstxt.AddonRobotsTxtMiddleware"
        _add(settings, "DOWNLOADER_MIDDLEWARES", MIDDLEWARES | {_OURS + robots: _ROBOTS_ORDER})
        _replace_middlewares(settings)
        settings.set("HTTPCACHE_ENABLED", read.cache != "off", _ABOVE_ALL)
        settings.set("HTTPCACHE_IGNORE_MISSING", False, _ABOVE_ALL)  # the gate names the miss
        if settings["HTTPCACHE_STORAGE"] == default_settings.HTTPCACHE_STORAGE:
            settings.set("HTTPCACHE_STORAGE", "politespiders.http.cache_storage.SealedCacheStorage", _ABOVE_ALL)
        if built_in:
            _use_frontier(settings)
        elif settings["SCHEDULER_PRIORITY_QUEUE"] == default_settings.SCHEDULER_PRIORITY_QUEUE:
            settings.set(
                "SCHEDULER_PRIORITY_QUEUE", "politespiders.scheduler.priority_queue.DueSitePriorityQueue", _ABOVE_ALL
            )


def _read_config(settings: Settings) -> tuple[Config, InputError | None]:
    """Raising here would print a traceback. So a bad setting gets a harmless value, and the run refuses to start."""
    try:
        return Config.read(settings), None
    except SettingError as error:
        settings.set(error.name, DEFAULTS.get(error.name, getattr(default_settings, error.name, None)), _ABOVE_ALL)
        return _read_config(settings)[0], error
    except InputError as error:
        return Config.read(Settings(DEFAULTS)), error


def _add(settings: Settings, name: str, components: dict[str, Any]) -> None:
    """Add what the user has not named. A dict from the command line arrives as JSON text."""
    settings.set(name, components | settings.getdict(name), _ABOVE_ALL)


def _replace_middlewares(settings: Settings) -> None:
    enabled = settings.get_component_priority_dict_with_base("DOWNLOADER_MIDDLEWARES")
    orders = {key if isinstance(key, str) else f"{key.__module__}.{key.__name__}": enabled[key] for key in enabled}
    middlewares = {
        key: order
        for key, order in settings.getdict("DOWNLOADER_MIDDLEWARES").items()
        if isinstance(key, str) or f"{key.__module__}.{key.__name__}" not in _REPLACED
    }
    for stock, ours in _REPLACED.items():
        middlewares[stock] = None
        if ours:  # where the user has switched Scrapy's off, they have their own
            middlewares.setdefault(ours, orders.get(stock))
    settings.set("DOWNLOADER_MIDDLEWARES", middlewares, _ABOVE_ALL)


def _use_frontier(settings: Settings) -> None:
    tune()
    settings.set("SCHEDULER", "politespiders.scheduler.frontier.Frontier", _ABOVE_ALL)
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
            "RESPONSE_MAX_ACTIVE_SIZE": 0,  # each page is limited, and is parsed and dropped as it arrives
            "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
            "RETRY_GIVE_UP_LOG_LEVEL": "INFO",  # the closing lines count the failures
            "WARN_ON_GENERATOR_RETURN_VALUE": False,
            "LOG_LEVELS": {"scrapy": settings["LOG_LEVEL"]},  # or a record is built, and dropped, for each page
        },
        "addon",
    )
