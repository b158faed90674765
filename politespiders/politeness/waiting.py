"""A request that waits in the downloader for its site."""

from collections.abc import Iterator
from contextlib import contextmanager

from scrapy import Request
from scrapy.crawler import Crawler

from politespiders import _compat
from politespiders.core.context import context_of
from politespiders.politeness.site import Site


@contextmanager
def waiting_for(crawler: Crawler, site: Site, request: Request) -> Iterator[None]:
    """Meanwhile the schedulers hand out no more of this site's requests, and no fewer of the others'."""
    context = context_of(request)
    context.is_in_line = True
    site.waiting += 1
    try:
        with _compat.extra_room(crawler.engine):
            yield
    finally:
        context.is_in_line = False
        site.waiting -= 1
        if not site.waiting:
            site.changed()
