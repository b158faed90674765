"""A command's few requests, sent by a spider of its own so that every promise holds for them too."""

from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import SETTINGS_PRIORITIES, Settings, default_settings

from politespiders.addon import Addon
from politespiders.core.console import Console
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.exceptions import Stopped
from politespiders.policy.errors import InputError

Work = Callable[[Crawler], Awaitable[None]]
_UNLESS_TYPED = SETTINGS_PRIORITIES["cmdline"] - 1
# The project's proxies and headers stay. Its queue, its outputs and its waivers are no part of a command.
_FORCED = {
    "JOBDIR": None,
    "POLITE_ARCHIVE": False,
    "POLITE_LOG_FILE": None,
    "ROBOTSTXT_OBEY": True,
    "SCHEDULER": default_settings.SCHEDULER,
    "TWISTED_REACTOR": default_settings.TWISTED_REACTOR,
}


class _CommandSpider(Spider):
    keeps_own_log = True  # in SQLite, even if the sites' clocks are in PostgreSQL
    work: Work
    done = False

    async def start(self) -> AsyncIterator[Any]:
        state = part(self.crawler, RunState)
        part(self.crawler, Console).say_only_errors()
        try:
            if state.is_open:
                await self.work(self.crawler)
                self.done = True
        except Stopped:
            pass
        except Exception as error:
            state.fail(error)
        return
        yield  # Scrapy wants a generator


def run_as_crawl(project: Settings, name: str, folder: Path, work: Work) -> None:
    """Do `work` in a run whose log goes to `folder`."""
    settings = project.copy()
    settings.set("LOG_LEVEL", "ERROR", _UNLESS_TYPED)
    settings.setdict(_FORCED | {"POLITE_DIR": str(folder)}, "cmdline")
    for unwanted in ("FEEDS", "ITEM_PIPELINES"):
        del settings[unwanted]
        settings.set(unwanted, {}, "cmdline")
    addons = settings.getdict("ADDONS")
    others = {key: addons[key] for key in addons if key is not Addon and not str(key).startswith("politespiders.")}
    del settings["ADDONS"]
    settings.set("ADDONS", others | {"politespiders.Addon": 0}, "cmdline")

    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(_CommandSpider)
    process.crawl(crawler, name=name, work=work)
    process.start()
    if not isinstance(crawler.spider, _CommandSpider) or process.bootstrap_failed or part(crawler, RunState).problem:
        raise SystemExit(1)  # the run has said why
    if not crawler.spider.done:
        raise InputError("Stopped before the end. Run the same command again.")
