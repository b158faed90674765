"""A closed terminal, or a pipe whose reader has gone, ends a run as Ctrl-C does."""

import os
import select
import signal
import stat
import sys
import threading
from types import FrameType
from typing import Self

from scrapy.crawler import Crawler
from scrapy.signals import item_scraped

from politespiders import signals
from politespiders.core.clock import Clock
from politespiders.core.console import Console
from politespiders.core.logs import silence
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.core.ticker import Ticker

_LOOK_EVERY = 0.25


class Terminal:
    def __init__(self, feeds_stdout: bool, state: RunState, console: Console, clock: Clock) -> None:
        self._needs_reader = feeds_stdout or not console.to_log
        self._state = state
        self._console = console
        self._ticker = Ticker(self._tick, _LOOK_EVERY, clock, state.fail)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        feeds_stdout = any(str(uri).startswith("stdout:") for uri in crawler.settings.getdict("FEEDS"))
        terminal = cls(feeds_stdout, part(crawler, RunState), part(crawler, Console), part(crawler, Clock))
        crawler.signals.connect(terminal.run_opened, signals.run_opened)
        crawler.signals.connect(terminal._ticker.stop, signals.run_closing)
        if feeds_stdout:  # before the feed exporter hears of the item, or it would log an error for each
            crawler.signals.connect(terminal.look, item_scraped)
        return terminal

    def run_opened(self) -> None:
        # Under nohup the signal is ignored, and stays so.
        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread and hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
            signal.signal(signal.SIGHUP, _hung_up)
        self._ticker.start()

    async def _tick(self) -> None:
        self.look()

    def look(self) -> None:
        if self._console.pipe_is_broken:
            self._end()
        for descriptor in _without_reader():
            # A job that has outlived its terminal without a SIGHUP was meant to.
            is_terminal = stat.S_ISCHR(os.fstat(descriptor).st_mode)
            silence(descriptor)
            if self._needs_reader and not is_terminal:
                self._end()

    def _end(self) -> None:
        if self._state.is_running:
            self._state.close_spider("shutdown")


def _hung_up(number: int, frame: FrameType | None) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # both the shell and the kernel send one
    signal.raise_signal(signal.SIGTERM)


def _without_reader() -> list[int]:
    if not hasattr(select, "poll"):  # on Windows we hear of it when a line cannot be written
        return []
    poll = select.poll()
    for stream in (sys.__stdout__, sys.__stderr__):
        if stream and not stream.closed:  # else its number may be some other file's by now
            poll.register(stream, 0)
    return [descriptor for descriptor, events in poll.poll(0) if events & (select.POLLERR | select.POLLHUP)]
