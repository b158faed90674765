"""Sends the folder's requests.csv to a feed URI, through Scrapy's feed storages."""

import asyncio
import shutil
from pathlib import Path
from typing import IO

from scrapy.crawler import Crawler
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import build_from_crawler, load_object

from politespiders.documents.remote.address import Address
from politespiders.documents.remote.backends import quieten_libraries
from politespiders.documents.remote.store import cause
from politespiders.policy.errors import InputError
from politespiders.store.copies import Copies


class LogFeed:
    def __init__(self, crawler: Crawler, uri: str) -> None:
        self._crawler = crawler
        self._uri = uri
        address = Address.parse("POLITE_LOG_FILE", uri)
        self.shown = address.shown
        storages = {name: path for name, path in crawler.settings.getwithbase("FEED_STORAGES").items() if name and path}
        if address.scheme not in storages or not Path(address.path).name or address.path.endswith("/"):
            raise InputError(
                f"POLITE_LOG_FILE must name a file, as a path or a feed URI ({', '.join(storages)}), not {self.shown}"
            )
        self._storage = storages[address.scheme]
        quieten_libraries()

    async def send(self, copies: Copies, *, replace: bool = True) -> None:
        """Raises OSError."""
        options = {"mode": "overwrite" if replace else "create"}
        try:
            storage = build_from_crawler(load_object(self._storage), self._crawler, self._uri, feed_options=options)
            file = await ensure_awaitable(storage.open(self._crawler.spider))
            await asyncio.to_thread(_fill, file, copies)
            await ensure_awaitable(storage.store(file))
        except FileExistsError:
            raise InputError(
                f"POLITE_LOG_FILE {self.shown} exists, and would be overwritten. Put %(time)s in its name."
            ) from None
        except Exception as error:
            raise OSError(f"POLITE_LOG_FILE {self.shown} cannot be written: {cause(error)}") from None


def _fill(file: IO[bytes], copies: Copies) -> None:
    with copies.lock, copies.log_file.open("rb") as log:
        shutil.copyfileobj(log, file)
