"""The plain spider, with trafilatura for each page's main text and metadata, and warcio for an archive."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import stock_site
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from trafilatura import bare_extraction
from warcio import StatusAndHeaders, WARCWriter


class Corpus(stock_site.Pages):
    name = "corpus"

    @classmethod
    def from_crawler(cls, crawler: Crawler, archive: str, **options: Any) -> "Corpus":
        spider = super().from_crawler(crawler, **options)
        spider.writer = WARCWriter(Path(archive).open("wb"), warc_version="1.1")  # noqa: SIM115
        crawler.signals.connect(spider.keep, signals.response_received)
        return spider

    def keep(self, request: Request, response: Response) -> None:
        line = f"GET {urlsplit(request.url).path} HTTP/1.1"
        asked = StatusAndHeaders(line, list(request.headers.to_unicode_dict().items()), is_http_request=True)
        answered = StatusAndHeaders(str(response.status), list(response.headers.to_unicode_dict().items()), "HTTP/1.1")
        create = self.writer.create_warc_record
        self.writer.write_request_response_pair(
            create(request.url, "request", http_headers=asked),
            create(request.url, "response", BytesIO(response.body), len(response.body), http_headers=answered),
        )

    def parse_start_url(self, response: Response, **options: Any) -> Iterator[dict[str, Any]]:
        for page in super().parse_start_url(response):
            found = bare_extraction(response.text, url=response.url, include_comments=False, with_metadata=True)
            if found:
                page |= {"content": found.text, "published": found.date, "author": found.author}
            yield page
