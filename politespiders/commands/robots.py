"""`scrapy robots URL`: may I, how fast, and is there a better way in?"""

from pathlib import Path
from typing import Any

from scrapy.crawler import Crawler

from politespiders.command import Answer, PoliteCommand
from politespiders.policy.errors import InputError


class Command(PoliteCommand):
    takes = "URL"
    default_settings = {"POLITE_MAX_WAIT": 60}  # somebody is waiting for the answer

    def short_desc(self) -> str:
        return "Say what a site's robots.txt allows, at what pace, and what other ways in it offers"

    def answer(self, args: list[str]) -> Answer:
        from tempfile import TemporaryDirectory

        from politespiders.command_crawls.robots import describe, look_at
        from politespiders.command_crawls.spider import run_as_crawl
        from politespiders.readers.lists.entries import address_of, stripped

        url, bare = address_of(stripped(args[0]))
        if not url:
            raise InputError(f"{args[0][:200]} is not a URL or a domain. Give one such as https://example.org/page")
        facts: dict[str, Any] = {}

        async def work(crawler: Crawler) -> None:
            facts.update(await look_at(crawler, url, bare))

        with TemporaryDirectory(prefix="politespiders-") as folder:
            run_as_crawl(self.settings, "robots", Path(folder), work)
        return facts, describe(facts)
