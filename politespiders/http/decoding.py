"""Takes the Content-Encoding off an answer, for our download handler and for answers that came any other way."""

from scrapy.http import Headers
from scrapy.statscollectors import StatsCollector

from politespiders.readers.compression import Decoder, split_encodings


def take_decoder(headers: Headers) -> Decoder | None:
    """The header keeps only the encodings that the decoder does not undo."""
    if b"Content-Encoding" not in headers:
        return None
    listed = b",".join(headers.getlist("Content-Encoding")).decode("latin-1")
    known, others = split_encodings(listed)
    if not known:
        return None
    del headers["Content-Encoding"]
    if others:
        headers["Content-Encoding"] = ", ".join(others).encode("latin-1")
    return Decoder(*known)


def count_decoded(stats: StatsCollector, size: int) -> None:
    """As Scrapy's compression middleware does."""
    stats.inc_value("httpcompression/response_count")
    stats.inc_value("httpcompression/response_bytes", size)
