"""Reads a collection's archive with two libraries that did not write it."""

import gzip
import io
from typing import NamedTuple

from fastwarc.warc import ArchiveIterator as FastIterator
from warcio.archiveiterator import ArchiveIterator


class Record(NamedTuple):
    kind: str
    url: str
    fields: dict
    http: object
    body: bytes


def files_of(job):
    return sorted((job.folder / "archive").glob("*.warc.gz"))


def records_in(data):
    """Fails on a cut gzip member or a wrong digest."""
    assert gzip.decompress(data).endswith(b"\r\n\r\n")
    records = []
    for record in ArchiveIterator(io.BytesIO(data), check_digests="raise"):
        body = record.content_stream().read()
        fields = dict(record.rec_headers.headers)
        records.append(Record(record.rec_type, fields.get("WARC-Target-URI"), fields, record.http_headers, body))
    verdicts = [record.verify_block_digest() for record in FastIterator(io.BytesIO(data), parse_http=False)]
    assert verdicts == [True] * len(records)
    return records


def records(job, kind=None):
    found = [record for path in files_of(job) for record in records_in(path.read_bytes())]
    return [record for record in found if kind in (None, record.kind)]


def bodies(job):
    """Of the latest answer from each URL."""
    return {record.url: record.body for record in records(job, "response")}


def everything(job):
    return b"".join(gzip.decompress(path.read_bytes()) for path in files_of(job))
