"""Spiders as other people write them, knowing nothing of politespiders."""

import asyncio
import json
import pickle
import sqlite3
from pathlib import Path

import scrapy
from scrapy.core.scheduler import BaseScheduler
from scrapy.exceptions import CloseSpider, IgnoreRequest, StopDownload
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule, SitemapSpider
from scrapy.utils.request import request_from_dict


class Links(CrawlSpider):
    name = "links"
    rules = (Rule(LinkExtractor(), callback="page", follow=True, errback="failed"),)

    def __init__(self, first, **arguments):
        super().__init__(**arguments)
        self.start_urls = first.split()

    def page(self, response):
        yield {"url": response.url}

    def failed(self, failure):
        meta = failure.request.meta
        yield {"url": failure.request.url, "failure": [meta["failure_kind"], meta["failure_reason"]]}


class Maps(SitemapSpider):
    name = "maps"

    def __init__(self, first, **arguments):
        super().__init__(**arguments)
        self.sitemap_urls = first.split()

    def parse(self, response):
        yield {"url": response.url}


class Login(scrapy.Spider):
    name = "login"

    async def start(self):
        yield scrapy.Request(self.first, method="POST", body="password=hunter2")

    async def parse(self, response):
        for href in response.css("a::attr(href)").getall():
            yield {"text": (await scrapy.Request(response.urljoin(href))).css("p::text").get()}


class Each(scrapy.Spider):
    """Asks for the requests that its argument describes."""

    name = "each"

    async def start(self):
        for options in json.loads(self.requests):
            yield scrapy.Request(**options)

    def parse(self, response):
        yield {"url": response.url}


class OwnScheduler(BaseScheduler):
    supports_skip_dupefilter_once = True

    def __init__(self):
        self.requests = []

    def has_pending_requests(self):
        return bool(self.requests)

    def enqueue_request(self, request):
        self.requests.append(request)
        return True

    def next_request(self):
        return self.requests.pop(0) if self.requests else None


class Watched(scrapy.Spider):
    """Follows every link, says what its errback got, and leaves its stats in a file."""

    name = "watched"
    only_html = False

    async def start(self):
        self.crawler.signals.connect(self.headers_received, scrapy.signals.headers_received)
        for url in self.first.split():
            yield scrapy.Request(url, errback=self.failed, meta={"account": "mine"})

    def headers_received(self, headers):
        if self.only_html and b"html" not in headers.get("Content-Type", b""):
            raise StopDownload(fail=False)

    def parse(self, response):
        yield {"url": response.url}
        for href in response.css("a::attr(href)").getall():
            yield response.follow(href, errback=self.failed, meta={"account": "mine"})

    def failed(self, failure):
        reason = failure.request.meta.get("failure_reason")
        yield {"url": failure.request.url, "error": failure.type.__name__, "reason": reason}

    def closed(self, reason):
        Path("stats.json").write_text(json.dumps(self.crawler.stats.get_stats() | {"reason": reason}, default=str))


class Papers(scrapy.Spider):
    name = "papers"

    async def start(self):
        yield scrapy.Request(self.first)

    def parse(self, response):
        for href in response.css("a::attr(href)").getall():
            yield {"file_urls": [response.urljoin(href)]}


class WithCrawler:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.crawler = crawler
        return self


class TokenMiddleware(WithCrawler):
    """Holds every other request until it has its token."""

    def __init__(self):
        self.token, self.lock = None, asyncio.Lock()

    async def process_request(self, request):
        url = self.crawler.settings["LOGIN_URL"]
        if request.url != url:
            async with self.lock:
                self.token = self.token or (await self.crawler.engine.download_async(scrapy.Request(url))).text
            request.headers["X-Token"] = self.token


class QueuedLoginMiddleware(WithCrawler):
    """Sends its login through the scheduler, and holds every other request until that is answered."""

    def __init__(self):
        self.asked, self.answered = False, asyncio.Event()

    async def process_request(self, request):
        url = self.crawler.settings["LOGIN_URL"]
        if request.url == url:
            return
        if not self.asked:
            self.asked = True
            self.crawler.engine.crawl(scrapy.Request(url, lambda response: self.answered.set()))
        await self.answered.wait()


class AccountMiddleware:
    """Has never met a request that its spider did not make."""

    def process_request(self, request):
        request.headers["X-Account"] = request.meta["account"]


class OnlyAccountsMiddleware:
    def process_request(self, request):
        if "account" not in request.meta:
            raise IgnoreRequest


class ClosingMiddleware:
    def process_response(self, request, response):
        raise CloseSpider("enough")


class FileHandler:
    lazy = True

    async def download_request(self, request):
        return scrapy.http.HtmlResponse(request.url, body=b"<p>From my own handler")

    async def close(self):
        pass


class SharedScheduler:
    """Like scrapy-redis's: each request leaves the queue on disk as it is taken, and a URL is let in once."""

    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.order = crawler.settings["QUEUE_ORDER"]
        self.db = sqlite3.connect("queue.db", isolation_level=None)
        self.db.execute("PRAGMA synchronous = OFF")
        self.db.execute("CREATE TABLE IF NOT EXISTS queue (id INTEGER PRIMARY KEY, priority, url, data)")
        self.db.execute("CREATE TABLE IF NOT EXISTS seen (url PRIMARY KEY)")
        return self

    def open(self, spider):
        self.spider = spider

    def __len__(self):
        return self.db.execute("SELECT count(*) FROM queue").fetchone()[0]

    def has_pending_requests(self):
        return len(self) > 0

    def enqueue_request(self, request):
        new = self.db.execute("INSERT OR IGNORE INTO seen VALUES (?)", [request.url]).rowcount
        if not new and not request.dont_filter:
            return False
        data = pickle.dumps(request.to_dict(spider=self.spider))
        self.db.execute("INSERT INTO queue VALUES (NULL, ?, ?, ?)", [request.priority, request.url, data])
        return True

    def next_request(self):
        first = f"SELECT id FROM queue ORDER BY {self.order} LIMIT 1"
        rows = self.db.execute(f"DELETE FROM queue WHERE id = ({first}) RETURNING data").fetchall()
        return request_from_dict(pickle.loads(rows[0][0]), spider=self.spider) if rows else None
