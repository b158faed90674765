"""What happens between a request's turn and its first byte: the look-up, the choice of address, and a last check."""

import socket
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, partial
from ipaddress import IPv4Address, IPv6Address, ip_address
from ssl import SSLObject
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from politespiders.exceptions import NotSent
from politespiders.http.addresses import Addresses
from politespiders.politeness.leases import Leases
from politespiders.threads import in_daemon_thread


@dataclass(slots=True)
class Attempt:
    """The request that the present task is connecting for."""

    addresses: Addresses
    leases: Leases
    host: str
    may_be_private: bool
    by_proxy: bool  # a proxy is the user's own, and looks up the name itself
    turn_at: float | None  # None if it has come past our middlewares
    refused: str = ""  # the private address that the name led to

    @property
    def lease_has_lapsed(self) -> bool:
        return self.turn_at is not None and self.leases.lapsed_since(self.turn_at)


attempt: ContextVar[Attempt] = ContextVar("attempt")
_parsed_address = lru_cache(maxsize=1024)(ip_address)


class SystemResolver(AbstractResolver):
    """The system's own look-up, which knows its hosts file and its VPN.

    Each has a thread to itself: in the event loop's small pool, a few dead domains would hold up all the others.
    """

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found: list[Any] = await in_daemon_thread(partial(socket.getaddrinfo, host, port, family, socket.SOCK_STREAM))
        numeric = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=address[0], port=address[1], family=kind, proto=protocol, flags=numeric)
            for kind, _, protocol, _, address in found
        ]

    async def close(self) -> None:
        pass


def guarded_socket(address_info: Any) -> socket.socket:
    """The private-address rule is applied to the very address that is about to be used."""
    family, kind, protocol, _, (address, *_) = address_info
    now = attempt.get()
    if not now.by_proxy and not now.addresses.may_connect(now.host, address, now.may_be_private):
        now.refused = address
        raise OSError(f"{address} is a private address")
    return socket.socket(family, kind, protocol)


class GuardedRequest(aiohttp.ClientRequest):
    """Connecting takes time. If the process was suspended meanwhile, another crawl may have the site by now."""

    async def send(self, conn: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        if attempt.get().lease_has_lapsed:
            raise NotSent("the crawl had been suspended")
        return await super().send(conn)


class PeerResponse(aiohttp.ClientResponse):
    """Notes who answered, while the connection is still at hand."""

    address: IPv4Address | IPv6Address | None = None
    tls: SSLObject | None = None
    certificate: bytes | None = None

    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        if connection.transport:
            peer = connection.transport.get_extra_info("peername")
            self.address = peer and _parsed_address(peer[0])
            self.tls = connection.transport.get_extra_info("ssl_object")
        if self.tls:
            self.certificate = self.tls.getpeercert(binary_form=True)
        return await super().start(connection)
