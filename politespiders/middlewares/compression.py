"""Asks for compressed answers. Our download handler unpacks them as they arrive; those of others are unpacked here.

Scrapy's middleware would unpack them past the limit on a page's size.
"""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DecompressionError, NotConfigured
from scrapy.http import Response, TextResponse
from scrapy.responsetypes import responsetypes
from scrapy.statscollectors import StatsCollector

from politespiders.core.parts import part
from politespiders.http.decoding import count_decoded, take_decoder
from politespiders.http.failures import lacks_its_end
from politespiders.http.headers import header
from politespiders.http.sizes import Sizes
from politespiders.readers.compression import ACCEPTED, BrokenEncoding, Decoder


class CompressionMiddleware:
    def __init__(self, sizes: Sizes, stats: StatsCollector) -> None:
        self._sizes = sizes
        self._stats = stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COMPRESSION_ENABLED"):
            raise NotConfigured
        return cls(part(crawler, Sizes), crawler.stats)

    def process_request(self, request: Request) -> None:
        if not request.meta.get("body_file"):  # which is written as it comes
            request.headers.setdefault("Accept-Encoding", ACCEPTED)

    def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.get("body_file") or not response.body:
            return response
        decoder = take_decoder(response.headers)
        if not decoder:
            return response
        try:
            body = self._decode(request, response, decoder)
        except BrokenEncoding as error:
            raise DecompressionError(str(error)) from error
        count_decoded(self._stats, len(body))
        kind = responsetypes.from_args(headers=response.headers, url=response.url, body=body)
        if issubclass(kind, TextResponse):
            return response.replace(cls=kind, body=body, encoding=None)
        return response.replace(cls=kind, body=body)

    def _decode(self, request: Request, response: Response, decoder: Decoder) -> bytes:
        limit = self._sizes.limit(request, header(response, "Content-Type"))
        body = b"".join(decoder.unpack(response.body, limit))
        if 0 < limit < len(body):
            raise self._sizes.too_large(request, len(body), limit)
        if not lacks_its_end(response):
            decoder.finish()
        return body
