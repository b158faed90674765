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
from itertools import chain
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
from politespiders.core import context as keys
from politespiders.policy.filenames import safe_stem
from politespiders.policy.urls import host_of

_MAGIC = b"politespiders cache 1\n"
_BLOCK = 1 << 22


class SealedCacheStorage:
    def __init__(self, settings: BaseSettings) -> None:
        # Without a scrapy.cfg, as under scrapyd, Scrapy's data_path would switch the cache off.
        folder = settings["HTTPCACHE_DIR"]
        self.folder = Path(data_path(folder)) if closest_scrapy_cfg() else Path(".scrapy", folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lifetime = settings.getint("HTTPCACHE_EXPIRATION_SECS")
        self._scope = settings["HTTPCACHE_SCOPE"]

    def open_spider(self, spider: Spider) -> None:
        self._fingerprinter = spider.crawler.request_fingerprinter
        self._spider_folder = safe_stem(spider.name) if self._scope == "spider" else ""

    def close_spider(self, spider: Spider) -> None:
        pass

    def _locate(self, request: Request) -> tuple[Path, bytes]:
        fingerprint = self._fingerprinter.fingerprint(request) + request.meta.get(keys.CACHE_AS, "").encode()
        digest = blake2b(fingerprint, digest_size=52).digest()
        scope = quote(host_of(request.url), safe="") if self._scope == "domain" else self._spider_folder
        name = digest[:20].hex()
        return Path(self.folder, scope, name[:2], name), digest[20:]

    def has(self, request: Request) -> bool:
        try:
            age = time.time() - self._locate(request)[0].stat().st_mtime
        except OSError:
            return False
        return not 0 < self._lifetime < age

    def retrieve_response(self, spider: Spider, request: Request) -> Response | None:
        path, key = self._locate(request)
        intake = request.meta.get(keys.INTAKE)
        try:
            with path.open("rb") as file:
                blocks = _unseal(file, key)
                head = json.loads(next(blocks))
                if 0 < self._lifetime < time.time() - head["time"] or not _serves(head, intake):
                    return None
                if intake:
                    intake.place, intake.announced = head["place"], head["announced"]
                if head["place"] == "file" and intake:
                    with intake.open(request.url, 200, {}) as copy:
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
        intake = request.meta.get(keys.INTAKE)
        place = intake.place if intake else "memory"
        head = {
            "time": time.time(),
            "url": response.url,
            "status": 200 if place == "file" else response.status,
            "headers": [(k.decode("latin-1"), v.decode("latin-1")) for k, vs in response.headers.items() for v in vs],
            "address": response.ip_address and str(response.ip_address),
            "place": place,
            "announced": intake.announced if intake else "",
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = path.with_suffix(f".{token_hex(4)}.new")  # other crawls may share the cache
        try:
            with temporary.open("wb") as file:
                body = _blocks(intake.path) if intake and place == "file" else [response.body]
                _seal(file, key, chain([json.dumps(head).encode()], body))
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def _serves(head: dict[str, str], intake: object) -> bool:
    """An entry is no use to a request that wants its body elsewhere."""
    wanted = bool(intake) and (not getattr(intake, "page", False) or head["announced"] in getattr(intake, "expect", ()))
    return {"memory": True, "file": wanted, "nowhere": bool(intake) and not wanted}[head["place"]]


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, _BLOCK), b"")


def _seal(file: BinaryIO, key: bytes, blocks: Iterable[bytes]) -> None:
    """Each block is sealed under its number, and an empty one marks the end."""
    cipher, salt = AESGCM(key), os.urandom(8)
    file.write(_MAGIC + salt)
    for number, block in enumerate(chain(filter(None, blocks), [b""])):
        sealed = cipher.encrypt(salt + number.to_bytes(4), block, None)
        file.writelines((len(sealed).to_bytes(4), sealed))


def _unseal(file: BinaryIO, key: bytes) -> Iterator[bytes]:
    cipher, magic, salt, number = AESGCM(key), file.read(len(_MAGIC)), file.read(8), 0
    size = os.fstat(file.fileno()).st_size
    if magic != _MAGIC or len(salt) != 8:
        raise InvalidTag
    while block := cipher.decrypt(salt + number.to_bytes(4), file.read(min(int.from_bytes(file.read(4)), size)), None):
        yield block
        number += 1
