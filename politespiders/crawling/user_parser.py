"""Runs the user's parser within its limits."""

from functools import partial
from typing import Self

from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders.config import Config
from politespiders.core.console import level_of
from politespiders.core.context import META_KEY
from politespiders.core.parts import part
from politespiders.core.readers import Readers
from politespiders.crawling import parser_job
from politespiders.crawling.parser_job import ParserJob
from politespiders.crawling.parsers import Parsed, parse
from politespiders.processes.process import Limits, Overrun, TooSlow


class UserParser:
    def __init__(self, name: str, readers: Readers | None, limits: Limits, log_level: int) -> None:
        """Without `readers` it runs on the event loop, and without limits."""
        self._name = name
        self._readers = readers
        self._limits = limits
        self._log_level = log_level

    @classmethod
    def from_crawler(cls, crawler: Crawler, name: str) -> Self:
        config = part(crawler, Config)
        readers = None
        if config.processes != 0:
            readers = part(crawler, Readers)
        limits = Limits(seconds=config.parser_timeout, memory=config.parser_memory)
        return cls(name, readers, limits, level_of(crawler.settings["LOG_LEVEL"]))

    async def parse(self, response: Response) -> Parsed:
        if not self._readers:
            return parse(self._name, response)
        meta = {name: value for name, value in response.meta.items() if name != META_KEY}
        job = ParserJob.of(self._name, response, meta, self._log_level)
        try:
            reply = await self._readers.run(job.run, self._limits, setup=partial(parser_job.set_up, self._name))
        except TooSlow as overrun:
            return Parsed([], [], f"the parser {overrun}; the limit is POLITE_PARSER_TIMEOUT")
        except Overrun as overrun:
            return Parsed([], [], f"the parser {overrun}; the limit on memory is POLITE_PARSER_MEMORY")
        reply.repeat_output()
        return reply.parsed()
