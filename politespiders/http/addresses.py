"""The private-address rule: a public site cannot lead us, by link, redirect or DNS, to a private address."""

from ipaddress import ip_address
from typing import Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from politespiders.config import Config
from politespiders.core.context import context_of
from politespiders.core.parts import part
from politespiders.policy.urls import host_of, is_private, needs_no_network

# In the meta of other people's requests, so that a queue which outlives the run remembers what its spider had read.
_AFTER_PUBLIC = "polite_after_public"
_AFTER_WEB = "polite_after_web"  # on a file: URL, and for any site


class Addresses:
    def __init__(self, own_file_handler: bool) -> None:
        self._own_file_handler = own_file_handler
        self._seen_public = False
        self._seen_web = False
        self._private: set[str] = set()  # hosts that have answered from a private address
        self._public: set[str] = set()
        self._named: set[str] = set()  # by the user

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        addresses = cls(own_file_handler=bool(crawler.settings.getdict("DOWNLOAD_HANDLERS").get("file")))
        if not part(crawler, Config).built_in:
            crawler.signals.connect(addresses.request_scheduled, signals.request_scheduled)
        return addresses

    def name_hosts(self, spider: Spider) -> None:
        self._named.update(str(domain).lower() for domain in getattr(spider, "allowed_domains", None) or ())

    def note(self, request: Request, response: Response) -> None:
        host = host_of(request.url)
        self._seen_web |= response.url.startswith("http")
        if not host or is_private(host) or needs_no_network(request.url):
            return
        # Behind a proxy the address is the proxy's, and says nothing of the site.
        if response.ip_address and not request.meta.get("proxy"):
            if is_private(str(response.ip_address)):
                self._private.add(host)
            else:
                self._public.add(host)
        self._seen_public |= host not in self._private

    def request_scheduled(self, request: Request) -> None:
        if self._seen_public:
            request.meta[_AFTER_PUBLIC] = True
        if self._seen_web and request.url.startswith("file:"):
            request.meta[_AFTER_WEB] = True
        if _is_start(request):
            self._named.add(host_of(request.url))

    def is_private(self, url: str) -> bool:
        """Whether this URL's host is itself private, and so may lead to other private ones."""
        host = host_of(url)
        return is_private(host) or (host in self._private and host not in self._public)

    def may_be_private(self, request: Request) -> bool:
        """Whether the user, or a private site, led us to this request."""
        context = context_of(request)
        if context.is_ours:
            return context.may_be_private
        host = host_of(request.url)
        if _is_start(request):
            self._named.add(host)
        # Where other people's spiders found a URL is not known. It is safe while they have read nothing public.
        return host in self._named or not (self._seen_public or request.meta.get(_AFTER_PUBLIC))

    def may_read_file(self, request: Request) -> bool:
        """Whether the user named this file: URL. No site, not even a private one, may lead to one."""
        if request.meta.get("redirect_urls"):
            return False
        maybe_from_a_site = self._seen_web or request.meta.get(_AFTER_WEB)
        return self._own_file_handler or _is_start(request) or not maybe_from_a_site

    def may_connect(self, host: str, address: str, may_be_private: bool) -> bool:
        if not is_private(address):
            return True
        if not may_be_private:
            return False
        # No name may move from a public address to a private one, or stand for a cloud's metadata service.
        return is_private(host) or not (host in self._public or ip_address(address).is_link_local)


def _is_start(request: Request) -> bool:
    meta = request.meta
    return bool(meta.get("is_start_request") and not meta.get("redirect_urls") and not meta.get("depth"))
