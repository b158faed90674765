"""A closed terminal, or a pipe whose reader has gone, ends a run as Ctrl-C does."""

import os
import select
import signal
import stat
import sys
import threading
from types import FrameType
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from politespiders.core.logs import silence
from politespiders.core.state import Run
from politespiders.core.ticker import Ticker


class Terminal:
    def __init__(self, run: Run, feeds_stdout: bool) -> None:
        self.run = run
        self._needs_reader = feeds_stdout or not run.voice.to_log
        run.voice.on_broken_pipe = self._end
        run.on_open.append(self._open)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        feeds_stdout = any(str(uri).startswith("stdout:") for uri in crawler.settings.getdict("FEEDS"))
        extension = cls(Run.of(crawler), feeds_stdout)
        if feeds_stdout:  # before the feed exporter hears of the item, or it would log an error for each
            crawler.signals.connect(extension.look, signals.item_scraped)
        return extension

    def _open(self) -> None:
        # Under nohup the signal is ignored, and stays so.
        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread and hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
            signal.signal(signal.SIGHUP, _hung_up)
        self.run.on_halt.append(Ticker(self._tick, 0.25, self.run.fail).stop)

    async def _tick(self) -> None:
        self.look()

    def look(self) -> None:
        for descriptor in _without_reader():
            # A job that has outlived its terminal without a SIGHUP was meant to.
            is_terminal = stat.S_ISCHR(os.fstat(descriptor).st_mode)
            silence(descriptor)
            if self._needs_reader and not is_terminal:
                self._end()

    def _end(self) -> None:
        if self.run.is_open and not self.run.stopping:
            self.run.close_spider("shutdown")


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
