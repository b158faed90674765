"""The private-address rule: a public site cannot lead us, by link, redirect or DNS, to a private address."""

from ipaddress import ip_address

from scrapy import Request, Spider
from scrapy.http import Response

from politespiders.core import context as keys
from politespiders.policy.urls import host_of, is_private, needs_no_network


class Addresses:
    def __init__(self, own_file_handler: bool) -> None:
        self.seen_public = False
        self._seen_web = False
        self._own_file_handler = own_file_handler
        self._private: set[str] = set()  # hosts that have answered from a private address
        self._public: set[str] = set()
        self._named: set[str] = set()  # by the user

    def name_hosts(self, spider: Spider) -> None:
        self._named.update(str(domain).lower() for domain in getattr(spider, "allowed_domains", None) or ())

    def note(self, request: Request, response: Response) -> None:
        host, address = host_of(request.url), response.ip_address
        self._seen_web |= response.url.startswith("http")
        if not host or is_private(host) or needs_no_network(request.url):
            return
        # Behind a proxy the address is the proxy's, and says nothing of the site.
        if address and not request.meta.get("proxy"):
            (self._private if is_private(str(address)) else self._public).add(host)
        self.seen_public |= host not in self._private

    def note_scheduled(self, request: Request) -> None:
        """So that a queue which outlives the run remembers what its spider had read."""
        if self.seen_public:
            request.meta[keys.AFTER_PUBLIC] = True
        if self._seen_web and request.url.startswith("file:"):
            request.meta[keys.AFTER_WEB] = True
        self.trusts(request)  # notes the host of a start request

    def is_local(self, url: str) -> bool:
        """Whether this URL's host is itself private, and so may lead to other private ones."""
        host = host_of(url)
        return is_private(host) or (host in self._private and host not in self._public)

    def trusts(self, request: Request) -> bool:
        """Whether the user, or a private site, led us to this request."""
        meta = request.meta
        if keys.LOCAL in meta:
            return bool(meta[keys.LOCAL])
        # Where other people's spiders found a URL is not known. It is safe while they have read nothing public.
        host = host_of(request.url)
        if _is_start(request):
            self._named.add(host)
        return host in self._named or not (self.seen_public or meta.get(keys.AFTER_PUBLIC))

    def may_read_file(self, request: Request) -> bool:
        """Whether the user named this file: URL. No site, not even a private one, may lead to one."""
        if request.meta.get("redirect_urls"):
            return False
        maybe_from_a_site = self._seen_web or request.meta.get(keys.AFTER_WEB)
        return self._own_file_handler or _is_start(request) or not maybe_from_a_site

    def may_connect(self, host: str, address: str, trusted: bool) -> bool:
        if not is_private(address):
            return True
        # No name may move from a public address to a private one, or stand for a cloud's metadata service.
        return trusted and (is_private(host) or not (host in self._public or ip_address(address).is_link_local))


def _is_start(request: Request) -> bool:
    meta = request.meta
    return bool(meta.get("is_start_request") and not meta.get("redirect_urls") and not meta.get("depth"))
