"""A command's few requests, sent by a spider of its own so that every promise holds for them too."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import SETTINGS_PRIORITIES, Settings, default_settings

from politespiders.addon import Addon
from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.exceptions import Stopped
from politespiders.http.headers import take_login
from politespiders.policy.errors import InputError
from politespiders.politeness.bare_domains import other_spelling
from politespiders.politeness.robots import Reading

_UNLESS_TYPED = SETTINGS_PRIORITIES["cmdline"] - 1
# The project's proxies and headers stay. Its queue, its outputs and its waivers are no part of an errand.
_FORCED = {
    "JOBDIR": None,
    "POLITE_LOG_FILE": None,
    "ROBOTSTXT_OBEY": True,
    "SCHEDULER": default_settings.SCHEDULER,
    "TWISTED_REACTOR": default_settings.TWISTED_REACTOR,
}


class _Errand(Spider):
    keeps_own_log = True  # in SQLite, even if the sites' clocks are in PostgreSQL
    work: Callable[[Run], Awaitable[None]]
    done = False

    async def start(self) -> AsyncIterator[Any]:
        run = Run.of(self.crawler)
        run.voice.silent = True
        try:
            if run.is_open:
                await self.work(run)
                self.done = True
        except Stopped:
            pass
        except Exception as error:
            run.fail(error)
        nothing: list[Request] = []
        for item in nothing:  # Scrapy wants a generator
            yield item


def run_errand(project: Settings, name: str, folder: Path, work: Callable[[Run], Awaitable[None]]) -> None:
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
    crawler = process.create_crawler(_Errand)
    process.crawl(crawler, name=name, work=work)
    process.start()
    if not isinstance(crawler.spider, _Errand) or process.bootstrap_failed or Run.of(crawler).problem:
        raise SystemExit(1)  # the run has said why
    if not crawler.spider.done:
        raise InputError("Stopped before the end. Run the same command again.")


def typed_request(url: str) -> Request:
    """For an address that the user gave, which may therefore be a private one."""
    url, headers = take_login(url)
    return Request(url, headers=headers, meta=keys.own_meta("page", True), dont_filter=True)


async def read_robots(run: Run, url: str, bare: bool) -> tuple[Request, Reading]:
    """The request for the spelling that answered, and its rules. Raises Failed if the site may not be asked yet."""
    request = typed_request(url)
    request.meta[keys.GUESS] = bare
    reading = await run.robots.read(request)
    if bare and reading.problem and (other := await other_spelling(run, request, reading.problem)):
        request = typed_request(other)
        reading = await run.robots.read(request)
    return request, reading


async def side_by_side(count: int, worker: Callable[[], Awaitable[None]]) -> None:
    """Run that many copies of `worker`. The first error ends them all."""
    tasks = [asyncio.ensure_future(worker()) for _ in range(count)]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
