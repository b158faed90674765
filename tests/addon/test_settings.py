import logging

import pytest
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import RetryMiddleware

from politespiders import Addon


@pytest.fixture
def settings_with(monkeypatch):
    monkeypatch.delenv("POLITE_USER_AGENT", raising=False)
    factory = logging.getLogRecordFactory()

    def apply(**theirs):
        crawler = Crawler(type("Theirs", (Spider,), {"name": "theirs"}), theirs)
        before = crawler.settings.copy_to_dict()
        Addon(crawler).update_settings(crawler.settings)
        return {name: value for name, value in crawler.settings.copy_to_dict().items() if value != before.get(name)}

    yield apply
    logging.setLogRecordFactory(factory)


def test_exactly_these_settings_change(settings_with):
    changed = settings_with()
    assert changed == {
        "DOWNLOADER_MIDDLEWARES": {
            "scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": None,
            "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": None,
            "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
            "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
            "politespiders.middlewares.retry.RetryMiddleware": 550,
            "politespiders.middlewares.compression.CompressionMiddleware": 590,
            "politespiders.middlewares.httpcache.HttpCacheMiddleware": 900,
            "politespiders.middlewares.requeue.RequeueMiddleware": 9000,
            "politespiders.middlewares.wishes.DropReservedMiddleware": 9005,
            "politespiders.middlewares.requestlog.RequestLogMiddleware": 9010,
            "politespiders.middlewares.failures.FailureMiddleware": 9020,
            "politespiders.middlewares.useragent.RequiredUserAgentMiddleware": 9040,
            "politespiders.middlewares.robotstxt.AddonRobotsTxtMiddleware": 9050,
            "politespiders.middlewares.wishes.WishesMiddleware": 9055,
            "politespiders.middlewares.pace.PaceMiddleware": 9060,
        },
        "DOWNLOAD_HANDLERS": {
            "http": "politespiders.transport.handler.HttpHandler",
            "https": "politespiders.transport.handler.HttpHandler",
            "ftp": None,
            "s3": None,
        },
        "EXTENSIONS": {
            "politespiders.extensions.lifecycle.Lifecycle": -100,
            "politespiders.extensions.archive.Archive": -97,
            "politespiders.extensions.watchdog.Watchdog": -95,
            "politespiders.extensions.terminal.Terminal": -90,
            "politespiders.extensions.progress.Progress": 0,
        },
        "HTTPCACHE_STORAGE": "politespiders.http.cache_storage.SealedCacheStorage",
        "SCHEDULER_PRIORITY_QUEUE": "politespiders.scheduler.priority_queue.DueSitePriorityQueue",
        "AUTOTHROTTLE_ENABLED": True,
        "AUTOTHROTTLE_START_DELAY": 0,
        "AUTOTHROTTLE_TARGET_CONCURRENCY": 0.25,
        "CONCURRENT_REQUESTS": 100,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
        "CONNECTION_KEEPALIVE_TIMEOUT": 4,
        "DOWNLOAD_DELAY": 2,
        "DOWNLOAD_DELAY_JITTER": 0,
        "DOWNLOAD_MAXSIZE": 4_000_000_000,
        "DOWNLOAD_TIMEOUT": 300,
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "POLITE_BACKOFF": 5,
        "POLITE_CONNECT_TIMEOUT": 15,
        "POLITE_MAX_PAGE_SIZE": 10_000_000,
        "POLITE_MAX_WAIT": 300,
        "POLITE_PACE_BY": "host",
        "POLITE_PARSER_MEMORY": 512_000_000,
        "POLITE_PARSER_TIMEOUT": 60,
        "POLITE_ROBOTS_UNREACHABLE": "disallow",
        "POLITE_SITES_PER_SERVER": 6,
        "POLITE_TEST_MODE": False,
        "REMOTE_CONTROL_ENABLED": False,
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
        "UPLOAD_TIMEOUT": 60,
    }


def test_the_users_choices_are_kept(settings_with):
    theirs = {"DOWNLOAD_DELAY": 9, "SCHEDULER_PRIORITY_QUEUE": "their.Queue", "HTTPCACHE_STORAGE": "their.Storage"}
    changed = settings_with(**theirs, DOWNLOADER_MIDDLEWARES={RetryMiddleware: None, "scrapy.Spider": 550})
    assert not theirs.keys() & changed.keys()
    assert changed["DOWNLOADER_MIDDLEWARES"]["scrapy.Spider"] == 550
    assert changed["DOWNLOADER_MIDDLEWARES"]["politespiders.middlewares.retry.RetryMiddleware"] is None
