"""The keys of rows."""

from hashlib import blake2b


def key_of(*parts: str) -> bytes:
    """A row's identity. A URL's is `key_of(spider, url)`: URLs can be too long for PostgreSQL's indexes."""
    return blake2b(" ".join(parts).encode(errors="replace"), digest_size=16).digest()


def result_key(url_key: bytes, version: int, number: int) -> bytes:
    """Of one of the lines from one fetch of a page."""
    return key_of(url_key.hex(), str(version), str(number))
