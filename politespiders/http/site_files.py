"""Requests for the files in which a site states its rules. They go the way of the page that needs them."""

from scrapy import Request
from scrapy.http import Headers
from scrapy.http.request import NO_CALLBACK

from politespiders.core.context import RequestContext
from politespiders.http.headers import header
from politespiders.policy.urls import origin_of

_FROM_THE_PAGE = ("proxy", "proxy_headers", "_auth_proxy", "cookiejar")
_ABOUT_THE_PAGE = (b"accept", b"content-", b"if-", b"range", b"referer", b"cookie")  # starts of header names


def request_beside(page: Request, url: str, context: RequestContext, accept: str, direct: bool) -> Request:
    """A `direct` one will pass none of the project's own middlewares."""
    route = {name: page.meta[name] for name in _FROM_THE_PAGE if name in page.meta}
    headers = _headers(page, url, direct)
    headers["Accept"] = accept
    return Request(url, NO_CALLBACK, headers=headers, meta=context.meta() | route, dont_filter=True)


def _headers(page: Request, url: str, direct: bool) -> Headers:
    names = [b"User-Agent", b"Proxy-Authorization"]
    if origin_of(url) == origin_of(page.url):
        if direct:  # what the middlewares would have added, such as a login
            names += [name for name in page.headers if not name.lower().startswith(_ABOUT_THE_PAGE)]
        elif header(page, "Authorization").startswith("Basic "):
            names.append(b"Authorization")
    return Headers({name: page.headers.getlist(name) for name in names if name in page.headers})
