"""On Scrapy Cloud, whose disk is lost, moves each complete file of the archive to archive/ in FILES_STORE."""

import asyncio
from contextlib import suppress
from pathlib import Path

from scrapy.crawler import Crawler

from politespiders.documents.local_store import sha256_of
from politespiders.documents.storage import open_store
from politespiders.exceptions import Stopped
from politespiders.store.archive import FOLDER_NAME, SUFFIX


class ArchiveUploads:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._under_way: set[asyncio.Task[None]] = set()

    def start(self, path: Path) -> None:
        task = asyncio.create_task(self._move(path))
        self._under_way.add(task)
        task.add_done_callback(self._under_way.discard)

    async def _move(self, path: Path) -> None:
        store = open_store(self._crawler, path.parent, below=FOLDER_NAME)
        sha256 = await asyncio.to_thread(sha256_of, path)
        with suppress(Stopped):  # the store has ended the run, and said why
            await store.put(path, path.name.removesuffix(SUFFIX), SUFFIX[1:], sha256)
            path.unlink()

    async def finish(self) -> None:
        await asyncio.gather(*self._under_way)
