"""Asks for compressed answers. Our download handler unpacks them as they arrive; those of others are unpacked here.

Scrapy's middleware would unpack them past the limit on a page's size.
"""

from io import BytesIO

from scrapy import Request
from scrapy.exceptions import DecompressionError, NotConfigured
from scrapy.http import Response, TextResponse
from scrapy.responsetypes import responsetypes

from politespiders.core.state import Run
from politespiders.http.decoding import count_decoded, take_decoder
from politespiders.http.headers import header
from politespiders.http.sizes import Sizes
from politespiders.middlewares.base import RunMiddleware
from politespiders.readers.compression import ACCEPTED, BrokenEncoding, Decoder


class CompressionMiddleware(RunMiddleware):
    def __init__(self, run: Run) -> None:
        if not run.crawler.settings.getbool("COMPRESSION_ENABLED"):
            raise NotConfigured
        super().__init__(run)
        self._sizes = Sizes(run)

    def process_request(self, request: Request) -> None:
        if not request.meta.get("body_file"):  # which is written as it comes
            request.headers.setdefault("Accept-Encoding", ACCEPTED)

    def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.get("body_file") or not response.body or not (decoder := take_decoder(response.headers)):
            return response
        try:
            body = self._decode(request, response, decoder)
        except BrokenEncoding as error:
            raise DecompressionError(str(error)) from error
        count_decoded(self.run.crawler.stats, len(body))
        kind = responsetypes.from_args(headers=response.headers, url=response.url, body=body)
        if issubclass(kind, TextResponse):
            return response.replace(cls=kind, body=body, encoding=None)
        return response.replace(cls=kind, body=body)

    def _decode(self, request: Request, response: Response, decoder: Decoder) -> bytes:
        limit = self._sizes.limit(request, header(response, "Content-Type"))
        body = BytesIO()
        for piece in decoder.feed(response.body):
            body.write(piece)
            if 0 < limit < body.tell():
                raise self._sizes.too_large(request, body.tell(), limit)
        if not {"dataloss", "download_stopped"} & set(response.flags):
            decoder.finish()
        return body.getvalue()
