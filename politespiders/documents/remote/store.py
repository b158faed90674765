"""A FILES_STORE on another machine. Nothing that it already holds is overwritten or removed."""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from politespiders.config import Config
from politespiders.core.console import Console
from politespiders.core.parts import part
from politespiders.core.state import RunState
from politespiders.documents.file_store import FileStore
from politespiders.documents.remote.address import Address
from politespiders.documents.remote.backends import Backend, open_backend
from politespiders.exceptions import Stopped
from politespiders.policy.errors import InputError
from politespiders.threads import in_daemon_thread

T = TypeVar("T")
_AT_ONCE = 4
_TRIES = 3


def check_remote(address: Address, settings: BaseSettings) -> None:
    """Do all that a crawl will do, with a small file."""
    name = f".politespiders-{token_hex(8)}"
    try:
        backend = open_backend(address, settings)
        backend.size(name)
        with TemporaryDirectory() as folder:
            Path(folder, name).write_text("A test of this store. It can be deleted.\n")
            backend.upload(Path(folder, name), name)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"FILES_STORE {address.shown} cannot be used: {cause(error)}. Check its address, login and permissions."
        ) from None
    with suppress(Exception):  # a crawl needs no right to delete
        backend.delete(name)


def cause(error: BaseException) -> str:
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__


class RemoteStore:
    def __init__(
        self,
        address: Address,
        elsewhere: FileStore,
        settings: BaseSettings,
        backoff: float,
        state: RunState,
        console: Console,
    ) -> None:
        """`elsewhere` answers for files that earlier runs put in other places."""
        self._address = address
        self._elsewhere = elsewhere
        self._settings = settings
        self._backoff = backoff
        self._state = state
        self._console = console
        self._root = address.shown.rstrip("/") + "/"
        self._backend: Backend | None = None
        self._listed: dict[str, int] | None = None
        self._listing = asyncio.Lock()
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._broken_off: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    @classmethod
    def from_crawler(cls, crawler: Crawler, address: Address, elsewhere: FileStore) -> Self:
        backoff = part(crawler, Config).limits.backoff
        return cls(address, elsewhere, crawler.settings, backoff, part(crawler, RunState), part(crawler, Console))

    async def put(self, source: Path, stem: str, extension: str, sha256: str) -> str:
        name = await self._call(partial(_put, source, stem, extension, sha256))
        self._console.remark(f"The files are at {self._root}")
        return self._root + name

    async def has(self, path: str, size: int) -> bool:
        name = path.removeprefix(self._root)
        if name == path or "/" in name:
            return await self._elsewhere.has(path, size)
        async with self._listing:  # one listing saves a request for each held file
            if self._listed is None:
                self._listed = await self._call(lambda backend: backend.sizes())
        return (self._listed.get(name) or await self._call(lambda backend: backend.size(name)) or 0) >= size

    def retire(self, path: str) -> None:
        """A remote file stays, and its successor's name gets a hash."""
        self._elsewhere.retire(path)

    async def _call(self, work: Callable[[Backend], T]) -> T:
        async with self._turns:
            tries = 0
            while not self._broken_off.done():
                try:
                    self._backend = self._backend or open_backend(self._address, self._settings)
                    return await self._in_thread(partial(work, self._backend))
                except Stopped:
                    break
                except Exception as error:
                    tries += 1
                    if tries == _TRIES:
                        self._state.fail(OSError(f"FILES_STORE {self._root}: {cause(error)}"))
                        break
                await asyncio.wait([self._broken_off], timeout=self._backoff * tries)
        raise Stopped

    async def _in_thread(self, work: Callable[[], T]) -> T:
        answer = in_daemon_thread(work)
        either: list[asyncio.Future[Any]] = [answer, self._broken_off]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if answer.cancel():
            raise Stopped
        return answer.result()

    def close(self) -> None:
        if not self._broken_off.done():
            self._broken_off.set_result(None)


def _put(source: Path, stem: str, extension: str, sha256: str, backend: Backend) -> str:
    name = f"{stem}.{extension}"
    size = backend.size(name)
    if size is not None:
        if size == source.stat().st_size and _sha256(backend, name) == sha256:  # uploaded just before a kill
            return name
        name = f"{stem}-{sha256[:12]}.{extension}"
    backend.upload(source, name)
    return name


def _sha256(backend: Backend, name: str) -> str:
    digest = hashlib.sha256()
    backend.read(name, digest.update)
    return digest.hexdigest()
