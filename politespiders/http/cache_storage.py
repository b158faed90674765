"""The HTTP cache's storage: one sealed file for each answer.

An entry is encrypted with a key that only its own request gives. So the folder shows no URL, key, password or
cookie, a form login still replays, and an entry that is cut short or damaged fails its seal and is a miss.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator
from functools import partial
from hashlib import blake2b
from ipaddress import ip_address
from itertools import chain, count
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO
from urllib.parse import quote

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from scrapy import Request, Spider
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings
from scrapy.utils.conf import closest_scrapy_cfg
from scrapy.utils.project import data_path

from politespiders import _compat
from politespiders.core.context import BodyPlace, BodyPlan, context_of
from politespiders.http.partial_file import PartialFile
from politespiders.policy.filenames import safe_stem
from politespiders.policy.urls import host_of

_MAGIC = b"politespiders cache 1\n"
_BLOCK = 1 << 22


class SealedCacheStorage:
    def __init__(self, settings: BaseSettings) -> None:
        # Without a scrapy.cfg, as under scrapyd, Scrapy's data_path would switch the cache off.
        folder = settings["HTTPCACHE_DIR"]
        self.folder = Path(".scrapy", folder)
        if closest_scrapy_cfg():
            self.folder = Path(data_path(folder))
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lifetime = settings.getint("HTTPCACHE_EXPIRATION_SECS")
        self._scope = settings["HTTPCACHE_SCOPE"]

    def open_spider(self, spider: Spider) -> None:
        self._fingerprinter = spider.crawler.request_fingerprinter
        self._spider_folder = safe_stem(spider.name) if self._scope == "spider" else ""

    def close_spider(self, spider: Spider) -> None:
        pass

    def _locate(self, request: Request) -> tuple[Path, bytes]:
        fingerprint = self._fingerprinter.fingerprint(request) + context_of(request).cache_suffix.encode()
        digest = blake2b(fingerprint, digest_size=52).digest()
        scope = self._spider_folder
        if self._scope == "domain":
            scope = quote(host_of(request.url), safe="")
        name = digest[:20].hex()
        return Path(self.folder, scope, name[:2], name), digest[20:]

    def size_of(self, request: Request) -> int:
        """Of its entry, without opening that. 0 if there is none, or it has expired."""
        path, _ = self._locate(request)
        try:
            stat = path.stat()
        except OSError:
            return 0
        if 0 < self._lifetime < time.time() - stat.st_mtime:
            return 0
        return stat.st_size

    def retrieve_response(self, spider: Spider, request: Request) -> Response | None:
        path, key = self._locate(request)
        plan = context_of(request).body
        try:
            with path.open("rb") as file:
                blocks = _unseal(file, key)
                head = json.loads(next(blocks))
                if 0 < self._lifetime < time.time() - head["time"] or not _serves(head, plan):
                    return None
                if plan:
                    plan.place = BodyPlace(head["place"])
                    plan.announced = head["announced"]
                if plan and plan.place is BodyPlace.FILE:
                    with PartialFile(plan.path).open_afresh() as copy:
                        copy.writelines(blocks)
                body = b"".join(blocks)
        except (FileNotFoundError, InvalidTag):
            return None
        request.meta["cache_timestamp"] = head["time"]
        headers = Headers([(name.encode("latin-1"), value.encode("latin-1")) for name, value in head["headers"]])
        address = ip_address(head["address"]) if head["address"] else None
        return _compat.make_response(head["url"], head["status"], headers, body, ip_address=address)

    def store_response(self, spider: Spider, request: Request, response: Response) -> None:
        path, key = self._locate(request)
        head = {
            "time": time.time(),
            "url": response.url,
            "status": response.status,
            "headers": [(k.decode("latin-1"), v.decode("latin-1")) for k, vs in response.headers.items() for v in vs],
            "address": response.ip_address and str(response.ip_address),
            "place": BodyPlace.MEMORY,
            "announced": "",
        }
        body: Iterable[bytes] = [response.body]
        plan = context_of(request).body
        if plan:
            head |= {"place": plan.place, "announced": plan.announced}
        if plan and plan.place is BodyPlace.FILE:
            head["status"] = 200  # it may have come in parts
            body = _blocks(plan.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = path.with_suffix(f".{token_hex(4)}.new")  # other crawls may share the cache
        try:
            with temporary.open("wb") as file:
                _seal(file, key, chain([json.dumps(head).encode()], body))
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def _serves(head: dict[str, str], plan: BodyPlan | None) -> bool:
    """An entry is no use to a request that wants its body elsewhere."""
    if head["place"] == BodyPlace.MEMORY:
        return True
    if not plan:
        return False
    wants_file = not plan.wants_page or head["announced"] in plan.expect
    return wants_file == (head["place"] == BodyPlace.FILE)


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, _BLOCK), b"")


def _seal(file: BinaryIO, key: bytes, blocks: Iterable[bytes]) -> None:
    """Each block is sealed under its number, and an empty one marks the end."""
    cipher = AESGCM(key)
    salt = os.urandom(8)
    file.write(_MAGIC + salt)
    for number, block in enumerate(chain(filter(None, blocks), [b""])):
        sealed = cipher.encrypt(salt + number.to_bytes(4), block, None)
        file.writelines((len(sealed).to_bytes(4), sealed))


def _unseal(file: BinaryIO, key: bytes) -> Iterator[bytes]:
    cipher = AESGCM(key)
    magic = file.read(len(_MAGIC))
    salt = file.read(8)
    if magic != _MAGIC or len(salt) != 8:
        raise InvalidTag
    size = os.fstat(file.fileno()).st_size
    for number in count():
        length = min(int.from_bytes(file.read(4)), size)
        block = cipher.decrypt(salt + number.to_bytes(4), file.read(length), None)
        if not block:
            return
        yield block
