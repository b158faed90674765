"""A run's real parts on real SQLite files, with a fake clock and without Scrapy's engine."""

from contextlib import asynccontextmanager, closing
from types import SimpleNamespace

from scrapy import Request, Spider
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager

from politespiders.addon import DEFAULTS
from politespiders.config import Config
from politespiders.core.clock import Clock
from politespiders.core.context import RequestContext
from politespiders.core.parts import part, start_with
from politespiders.core.state import RunState
from politespiders.core.writer import Writer
from politespiders.policy.urls import origin_of
from politespiders.politeness.known_rules import KnownRules
from politespiders.politeness.leases import Leases
from politespiders.politeness.pacer import Pacer
from politespiders.store.clocks import Clocks
from politespiders.store.collection import Collection
from politespiders.store.sites import RobotsCopy
from tests.support.clock import FakeClock
from tests.support.job import AGENT


class FakeEngine:
    running = True

    def __init__(self):
        self.wakes = 0
        self.downloader = SimpleNamespace(active=set(), middleware=SimpleNamespace(middlewares=()))
        self.scraper = SimpleNamespace(slot=None)
        self._slot = SimpleNamespace(nextcall=self)

    def schedule(self):
        self.wakes += 1


class FakeCrawler:
    def __init__(self, settings):
        self.settings = Settings(DEFAULTS | {"USER_AGENT": AGENT} | settings)
        self.signals = SignalManager(self)
        self.engine = FakeEngine()
        self.spider = Spider("site")
        self.clock = FakeClock()
        start_with(self, {Config: Config.read(self.settings), Clock: self.clock})

    def __getitem__(self, kind):
        return part(self, kind)

    def get_downloader_middleware(self, kind):
        return None

    def knows(self, url, robots=""):
        """As if its robots.txt had just been read."""
        copy = RobotsCopy(self.clock.wall(), 200, None, robots.encode())
        self[KnownRules].learn(Request(url), origin_of(url), copy)

    def send(self, url):
        """What the pace middleware does for a request that is answered at once."""
        clocks = self[Pacer].clocks(url)
        self[Pacer].send(clocks)
        self[Pacer].answered(clocks, self.clock.now, reread=False)
        clocks[0].changed()


def own_request(url, **context):
    return Request(url, meta=RequestContext(**context).meta())


@asynccontextmanager
async def open_run(home, name="run", **settings):
    """Runs with one `home` share their sites' clocks."""
    crawler = FakeCrawler(settings)
    folder = home / name
    folder.mkdir()
    collection = Collection.open(folder)
    with closing(collection.db):
        crawler[Writer].open(collection, collection.start_run("site", {}), "site")
        crawler[Leases].open(Clocks.open("", home / "state", folder))
        crawler[RunState].open()
        try:
            yield crawler
        finally:
            await crawler[Leases].close()
            await crawler[Writer].close("finished")
