"""Our settings, read and checked once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import TypeVar

from platformdirs import user_state_path
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from politespiders.policy.errors import InputError
from politespiders.policy.identity import has_contact, product_token
from politespiders.policy.pace import Limits
from politespiders.policy.urls import site_of
from politespiders.policy.wishes import Use, uses_of

T = TypeVar("T")
DEFAULTS: dict[str, object] = {
    "POLITE_API_KEY": None,
    "POLITE_ARCHIVE": None,
    "POLITE_BACKOFF": 5,
    "POLITE_CACHE": None,
    "POLITE_COLLECTION": None,
    "POLITE_CONNECT_TIMEOUT": 15,
    "POLITE_DATABASE": None,
    "POLITE_DIR": None,
    "POLITE_EXPECT": None,
    "POLITE_LOG_FILE": None,
    "POLITE_MAX_PAGE_SIZE": 10_000_000,
    "POLITE_MAX_REQUESTS": None,
    "POLITE_MAX_WAIT": 300,
    "POLITE_PACE_BY": "host",
    "POLITE_PARSER_MEMORY": 512_000_000,
    "POLITE_PARSER_TIMEOUT": 60,
    "POLITE_PROCESSES": None,
    "POLITE_ROBOTS_UNREACHABLE": "disallow",
    "POLITE_SITES_PER_SERVER": 6,
    "POLITE_STATE_DIR": None,
    "POLITE_TEST_MODE": False,
    "POLITE_USE": None,
    "POLITE_USER_AGENT": None,
}
_TEST_MODE_REQUESTS = 10
_TLS_VERSIONS = ("TLSv1.0", "TLSv1.1", "TLSv1.2", "TLSv1.3")


class CacheMode(StrEnum):
    OFF = auto()
    USE = auto()
    REFRESH = auto()
    ONLY = auto()


@dataclass(frozen=True)
class Config:
    user_agent: str
    robots_agent: str  # ROBOTSTXT_USER_AGENT; empty if each request's own agent counts
    obey_robots: bool
    allow_unreachable: bool
    limits: Limits
    pace_by: str
    uses: frozenset[Use]
    concurrency: int
    connect_timeout: float
    retries: int
    max_redirects: int
    cap: int | None
    cache: CacheMode
    archive: bool | None  # None leaves it to the kind of spider
    max_page_size: int
    processes: int | None  # None leaves it to the machine; with 0 a user's parser runs in the crawl's own
    parser_timeout: float
    parser_memory: int
    folder: str
    state_dir: Path
    log_file: str
    database: str
    collection: str

    # The add-on knows these.
    built_in: bool = False  # whether the spider is one of ours
    problem: InputError | None = None  # for which the run refuses to start
    warnings: tuple[str, ...] = ()

    @classmethod
    def read(cls, settings: BaseSettings) -> "Config":
        read = _Reader(settings)
        for name in settings:
            if name.startswith("POLITE_") and name not in DEFAULTS:
                raise InputError(f"{name} is not a setting. Ours are: {', '.join(DEFAULTS)}")
        if read.flag("TWISTED_REACTOR_ENABLED") and settings["TWISTED_REACTOR"] != default_settings.TWISTED_REACTOR:
            raise InputError(
                "politespiders needs Scrapy's default, asyncio reactor. Remove the TWISTED_REACTOR setting."
            )
        cap = read.count_if_given("POLITE_MAX_REQUESTS")
        if cap is None and read.flag("POLITE_TEST_MODE"):
            cap = _TEST_MODE_REQUESTS
        # Scrapy reads these itself, and would answer a mistake with a traceback.
        read.flag("AUTOTHROTTLE_ENABLED")
        for name in ("DOWNLOAD_TIMEOUT", "CLOSESPIDER_TIMEOUT"):
            read.number(name)
        for name in ("DOWNLOAD_MAXSIZE", "DOWNLOAD_WARNSIZE", "DEPTH_LIMIT"):
            read.count(name)
        for name in ("DOWNLOAD_TLS_MIN_VERSION", "DOWNLOAD_TLS_MAX_VERSION"):
            if settings[name] not in (None, *_TLS_VERSIONS):
                raise SettingError(name, settings[name], " or ".join(_TLS_VERSIONS))
        return cls(
            user_agent=read.text("USER_AGENT"),
            robots_agent=read.text("ROBOTSTXT_USER_AGENT"),
            obey_robots=read.flag("ROBOTSTXT_OBEY"),
            allow_unreachable=read.choice("POLITE_ROBOTS_UNREACHABLE", "disallow", "allow") == "allow",
            limits=Limits(
                delay=read.number("DOWNLOAD_DELAY"),
                per_site=max(read.count("CONCURRENT_REQUESTS_PER_DOMAIN"), 1),
                backoff=read.number("POLITE_BACKOFF"),
                max_wait=read.number("POLITE_MAX_WAIT", endless=True),
                places=read.count("POLITE_SITES_PER_SERVER"),
                site_delays=read.site_delays(),
            ),
            pace_by=read.choice("POLITE_PACE_BY", "host", "domain"),
            uses=read.uses(),
            concurrency=read.count("CONCURRENT_REQUESTS"),
            connect_timeout=read.number("POLITE_CONNECT_TIMEOUT"),
            retries=read.count("RETRY_TIMES") if read.flag("RETRY_ENABLED") else 0,
            max_redirects=read.count("REDIRECT_MAX_TIMES"),
            cap=cap,
            cache=read.cache_mode(),
            archive=read.flag_if_given("POLITE_ARCHIVE"),
            max_page_size=read.count("POLITE_MAX_PAGE_SIZE"),
            processes=read.count_if_given("POLITE_PROCESSES"),
            parser_timeout=read.number("POLITE_PARSER_TIMEOUT"),
            parser_memory=read.count("POLITE_PARSER_MEMORY"),
            folder=read.text("POLITE_DIR"),
            state_dir=Path(read.text("POLITE_STATE_DIR") or user_state_path("politespiders")).expanduser(),
            log_file=read.text("POLITE_LOG_FILE"),
            database=read.text("POLITE_DATABASE"),
            collection=read.text("POLITE_COLLECTION"),
        )

    @property
    def token(self) -> str:
        """Our name in robots.txt, unless a request has a user agent of its own."""
        return product_token(self.robots_agent or self.user_agent)

    def check_identity(self) -> None:
        if not has_contact(self.user_agent):
            raise InputError(
                "USER_AGENT must hold a contact address (e-mail or URL), so that a site's owner can reach you."
                ' Add -s USER_AGENT="LabBot/1.0 (you@example.org)", or set POLITE_USER_AGENT in the environment.'
            )


def is_named(settings: BaseSettings, name: str) -> bool:
    """Whether the user has given this setting a value: in the project, the spider or the command."""
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["addon"]


class SettingError(InputError):
    def __init__(self, name: str, value: object, wanted: str) -> None:
        super().__init__(f"{name} must be {wanted}, not {value!r}")
        self.name = name


class _Reader:
    def __init__(self, settings: BaseSettings) -> None:
        self.settings = settings

    def _read(self, name: str, get: Callable[[str], T], valid: Callable[[T], bool], wanted: str) -> T:
        try:
            value = get(name)
            if valid(value):
                return value
        except (TypeError, ValueError, OverflowError):
            pass
        raise SettingError(name, self.settings[name], wanted)

    def text(self, name: str) -> str:
        value = self.settings[name]
        return "" if value is None else str(value)

    def flag(self, name: str) -> bool:
        return self._read(name, self.settings.getbool, lambda value: True, "True or False")

    def flag_if_given(self, name: str) -> bool | None:
        word = self.text(name).lower()
        if not word:
            return None
        if word in ("on", "off"):
            return word == "on"
        return self.flag(name)

    def count(self, name: str) -> int:
        return self._read(name, self.settings.getint, lambda value: value >= 0, "a whole number, 0 or more")

    def count_if_given(self, name: str) -> int | None:
        if not self.text(name):
            return None
        return self.count(name)

    def number(self, name: str, endless: bool = False) -> float:
        def valid(value: float) -> bool:
            return value >= 0 and (endless or math.isfinite(value))

        return self._read(name, self.settings.getfloat, valid, "a number of seconds, 0 or more")

    def choice(self, name: str, *choices: str) -> str:
        return self._read(name, lambda name: self.text(name).lower(), choices.__contains__, " or ".join(choices))

    def uses(self) -> frozenset[Use]:
        def read(name: str) -> frozenset[Use]:
            return uses_of(",".join(self.settings.getlist(name)))

        return self._read("POLITE_USE", read, lambda uses: True, f"one or more of {', '.join(Use)}")

    def site_delays(self) -> dict[str, float]:
        return self._read("DOWNLOAD_SLOTS", self._slot_delays, lambda _: True, 'like {"example.org": {"delay": 0.5}}')

    def _slot_delays(self, name: str) -> dict[str, float]:
        """By site. Where `www.` has another than the bare name, the longer holds."""
        delays: dict[str, float] = {}
        for host, options in self.settings.getdict(name).items():
            delay = dict(options).get("delay")
            if delay is None:
                continue
            if not 0 <= delay < math.inf:
                raise ValueError(delay)
            site = site_of(f"http://{host}")
            delays[site] = max(float(delay), delays.get(site, 0.0))
        return delays

    def cache_mode(self) -> CacheMode:
        if self.text("POLITE_CACHE"):
            return CacheMode(self.choice("POLITE_CACHE", *CacheMode))
        if not self.flag("HTTPCACHE_ENABLED"):
            return CacheMode.OFF
        if self.flag("HTTPCACHE_IGNORE_MISSING"):
            return CacheMode.ONLY
        return CacheMode.USE
