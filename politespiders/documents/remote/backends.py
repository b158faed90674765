"""A remote folder of files, set up with Scrapy's settings. Calls block, and raise their library's errors.

Scrapy's own file stores take a whole file in memory, and its FTP store writes under the final name.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from ftplib import FTP, all_errors, error_perm
from mimetypes import guess_type
from pathlib import Path
from secrets import token_hex
from typing import Protocol
from urllib.parse import unquote

from scrapy.settings import BaseSettings

from politespiders.documents.remote.address import Address
from politespiders.policy.errors import InputError

_BLOCK = 1 << 20
_PART = 8 << 20
_TIMEOUT = 60.0


class Backend(Protocol):
    def upload(self, source: Path, name: str) -> None:
        """The name shows the whole file or none of it."""

    def size(self, name: str) -> int | None: ...

    def sizes(self) -> dict[str, int]:
        """Of as many files as the server will list."""

    def read(self, name: str, take: Callable[[bytes], object]) -> None: ...

    def delete(self, name: str) -> None: ...


def open_backend(address: Address, settings: BaseSettings) -> Backend:
    if address.scheme not in _BACKENDS:
        raise InputError(f"FILES_STORE must be a folder or an s3://, gs:// or ftp:// URI, not {address.shown}")
    make, extra = _BACKENDS[address.scheme]
    quieten_libraries()
    try:
        return make(address, settings, settings.getfloat("UPLOAD_TIMEOUT") or _TIMEOUT)
    except ImportError:
        raise InputError(f"FILES_STORE on {address.scheme}:// needs an extra: install politespiders[{extra}]") from None


def quieten_libraries() -> None:
    """At DEBUG they log signed headers and session tokens."""
    for name in ("boto3", "botocore", "s3transfer", "google"):
        logging.getLogger(name).setLevel(logging.WARNING)


def _prefix(address: Address) -> str:
    return address.path.rstrip("/") + "/" if address.path else ""


def _content_type(name: str) -> str:
    kind, packing = guess_type(name)
    return kind if kind and not packing else "application/octet-stream"


class _S3:
    def __init__(self, address: Address, settings: BaseSettings, timeout: float) -> None:
        from boto3.s3.transfer import TransferConfig
        from boto3.session import Session
        from botocore.config import Config

        self._client = Session().client(
            "s3",
            aws_access_key_id=address.user or settings["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=address.password or settings["AWS_SECRET_ACCESS_KEY"],
            aws_session_token=settings["AWS_SESSION_TOKEN"],
            endpoint_url=settings["AWS_ENDPOINT_URL"] or None,
            region_name=settings["AWS_REGION_NAME"] or None,
            use_ssl=settings.getbool("AWS_USE_SSL", True),
            verify=settings["AWS_VERIFY"],
            config=Config(connect_timeout=min(timeout, 10), read_timeout=timeout, retries={"total_max_attempts": 2}),
        )
        self._transfer = TransferConfig(multipart_chunksize=_PART, use_threads=False)
        self._bucket, self._prefix = address.host, _prefix(address)
        self._acl = {"ACL": acl} if (acl := settings["FILES_STORE_S3_ACL"]) else {}

    def upload(self, source: Path, name: str) -> None:
        extra = self._acl | {"ContentType": _content_type(name)}
        self._client.upload_file(str(source), self._bucket, self._prefix + name, extra, Config=self._transfer)

    def size(self, name: str) -> int | None:
        try:
            return int(self._client.head_object(Bucket=self._bucket, Key=self._prefix + name)["ContentLength"])
        except self._client.exceptions.ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] == 404:
                return None
            raise

    def sizes(self) -> dict[str, int]:
        listing = self._client.get_paginator("list_objects_v2")
        pages = listing.paginate(Bucket=self._bucket, Prefix=self._prefix, Delimiter="/")
        return {f["Key"].removeprefix(self._prefix): f["Size"] for page in pages for f in page.get("Contents", ())}

    def read(self, name: str, take: Callable[[bytes], object]) -> None:
        for block in self._client.get_object(Bucket=self._bucket, Key=self._prefix + name)["Body"].iter_chunks(_BLOCK):
            take(block)

    def delete(self, name: str) -> None:
        self._client.delete_object(Bucket=self._bucket, Key=self._prefix + name)


class _Gcs:
    def __init__(self, address: Address, settings: BaseSettings, timeout: float) -> None:
        from google.cloud.storage import Client

        self._bucket = Client(project=settings["GCS_PROJECT_ID"]).bucket(address.host)
        self._prefix, self._timeout = _prefix(address), timeout
        self._acl = settings["FILES_STORE_GCS_ACL"] or None

    def upload(self, source: Path, name: str) -> None:
        blob = self._bucket.blob(self._prefix + name, chunk_size=_PART)
        blob.upload_from_filename(str(source), _content_type(name), predefined_acl=self._acl, timeout=self._timeout)

    def size(self, name: str) -> int | None:
        blob = self._bucket.get_blob(self._prefix + name, timeout=self._timeout)
        return int(blob.size) if blob else None

    def sizes(self) -> dict[str, int]:
        blobs = self._bucket.list_blobs(prefix=self._prefix, delimiter="/", timeout=self._timeout)
        return {blob.name.removeprefix(self._prefix): blob.size for blob in blobs}

    def read(self, name: str, take: Callable[[bytes], object]) -> None:
        with self._bucket.blob(self._prefix + name).open("rb", chunk_size=_PART, timeout=self._timeout) as file:
            while block := file.read(_BLOCK):
                take(block)

    def delete(self, name: str) -> None:
        self._bucket.delete_blob(self._prefix + name, timeout=self._timeout)


class _Ftp:
    def __init__(self, address: Address, settings: BaseSettings, timeout: float) -> None:
        self._address, self._timeout = address, timeout
        self._login = address.user or settings["FTP_USER"], address.password or settings["FTP_PASSWORD"]
        self._passive = not settings.getbool("FEED_STORAGE_FTP_ACTIVE")

    @contextmanager
    def _session(self) -> Iterator[FTP]:
        """In our folder. One for each job, since servers drop idle connections."""
        with closing(FTP(timeout=self._timeout)) as ftp:
            ftp.connect(self._address.host, self._address.port or 21)
            ftp.login(*self._login)
            ftp.set_pasv(self._passive)
            ftp.voidcmd("TYPE I")
            folder = ""
            for part in filter(None, unquote(self._address.path).split("/")):
                folder += "/" + part
                with suppress(error_perm):  # it exists, or the next command says why not
                    ftp.mkd(folder)
            ftp.cwd(folder or "/")
            yield ftp

    def upload(self, source: Path, name: str) -> None:
        temporary = f".{token_hex(8)}.part"
        try:
            with self._session() as ftp, source.open("rb") as file:
                ftp.storbinary(f"STOR {temporary}", file, _BLOCK)
                if (arrived := ftp.size(temporary)) != file.tell():  # FTP takes a closed connection for the end
                    raise OSError(f"only {arrived} of {file.tell()} bytes arrived")
                ftp.rename(temporary, name)
        except all_errors:
            with suppress(*all_errors):
                self.delete(temporary)
            raise

    def size(self, name: str) -> int | None:
        with self._session() as ftp:
            try:
                return ftp.size(name)
            except error_perm as error:
                if str(error).startswith("550"):
                    return None
                raise

    def sizes(self) -> dict[str, int]:
        with self._session() as ftp, suppress(error_perm):  # not every server has MLSD
            return {name: int(facts["size"]) for name, facts in ftp.mlsd() if "size" in facts}
        return {}

    def read(self, name: str, take: Callable[[bytes], object]) -> None:
        with self._session() as ftp:
            ftp.retrbinary(f"RETR {name}", take, _BLOCK)

    def delete(self, name: str) -> None:
        with self._session() as ftp:
            ftp.delete(name)


_BACKENDS: dict[str, tuple[Callable[[Address, BaseSettings, float], Backend], str]] = {
    "s3": (_S3, "s3"),
    "gs": (_Gcs, "gcs"),
    "ftp": (_Ftp, ""),
}
