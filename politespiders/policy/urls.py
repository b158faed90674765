"""URLs as a browser reads them, and the names we give their parts."""

import re
from functools import cache, lru_cache
from ipaddress import IPv6Address, ip_address
from typing import TYPE_CHECKING
from urllib.parse import unquote

from ada_url import join_url

if TYPE_CHECKING:
    from tldextract import TLDExtract

_ORIGIN = re.compile(r"([^:/?#]*://)(?:([^/?#]*)@)?([^/?#]*)")
_LONGEST_HOST = 260  # DNS allows 253 characters; the rest is for a port
_DEFAULT_PORTS = {"http://": ":80", "https://": ":443"}


def resolve(href: str, base: str = "about:blank") -> str | None:
    """The absolute URL without its fragment, or None if it is not a valid http(s) URL."""
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    too_long = len(url) > _LONGEST_HOST and len(url.split("/", 3)[2].rpartition("@")[2]) > _LONGEST_HOST
    return None if too_long else url.partition("#")[0]


def needs_no_network(url: str) -> bool:
    return url.startswith(("data:", "file:"))


def split_login(url: str) -> tuple[str, tuple[str, str] | None]:
    """The URL without `user:password@`, and that pair if it had one."""
    parts = _ORIGIN.match(url) if "@" in url else None
    if not parts or not parts[2]:
        return url, None
    user, _, password = parts[2].partition(":")
    return parts[1] + url[parts.start(3) :], (unquote(user), unquote(password))


@lru_cache(maxsize=1024)  # each middleware asks, for the same few URLs
def origin_of(url: str) -> str:
    """Scheme, host and port: what one robots.txt speaks for."""
    parts = _ORIGIN.match(url)
    if not parts:
        return ""
    scheme = parts[1].lower()
    return scheme + parts[3].lower().removesuffix(_DEFAULT_PORTS.get(scheme, ""))


@lru_cache(maxsize=1024)
def host_of(url: str) -> str:
    """The host name or address, in its one canonical spelling."""
    return _host(origin_of(url))


@lru_cache(maxsize=16384)
def _host(origin: str) -> str:
    # Through the URL parser, so that 0x7f.1 and 127.0.0.1 are one host.
    authority = (resolve(origin) or origin).partition("://")[2].rstrip("/")
    return authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0].rstrip(".")


@lru_cache(maxsize=1024)
def site_of(url: str, by: str = "host") -> str:
    """The name under which a URL is paced: its host without `www.`, or its registered domain."""
    host = host_of(url)
    return _domain(host) if by == "domain" else host.removeprefix("www.")


@lru_cache(maxsize=16384)
def _domain(host: str) -> str:
    return public_suffixes(private=False)(host).top_domain_under_public_suffix or host.removeprefix("www.")


@lru_cache(maxsize=16384)
def registered_domain(host: str) -> str:
    """An address stands for itself. An ending that is not on the list counts as a public suffix, as the list asks."""
    parts = public_suffixes(private=False)(host)
    if parts.suffix or parts.ipv4 or ":" in host:
        return parts.top_domain_under_public_suffix or host
    return ".".join(host.split(".")[-2:])


@cache
def public_suffixes(private: bool) -> "TLDExtract":
    """The bundled public suffix list. tldextract's default downloads it, outside every promise."""
    from tldextract import TLDExtract  # slow to import, and most crawls never need it

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=private)


def path_of(url: str) -> str:
    return "/" + "".join(url.partition("?")[0].split("/", 3)[3:])


def extension_of(url: str) -> str:
    """The lower-case extension of the URL's path, without the dot; empty if it has none."""
    name = path_of(url).rpartition("/")[2].partition(";")[0]
    return name.rpartition(".")[2].lower() if "." in name else ""


@lru_cache(maxsize=16384)
def is_private(host: str) -> bool:
    """Whether an address, or a name that needs no look-up, lies outside the public internet."""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    if isinstance(address, IPv6Address):
        translated = ip_address(address.packed[12:]) if address.packed[:4] == b"\x00\x64\xff\x9b" else None  # NAT64
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return not address.is_global or address.is_multicast
