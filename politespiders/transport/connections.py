"""What happens between a request's turn and its first byte: the connection to its address, and a last check."""

import socket
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from ssl import SSLObject
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.client_reqrep import ConnectionKey

from politespiders import _compat
from politespiders.core.context import Destination
from politespiders.exceptions import NotSent
from politespiders.http.addresses import Addresses
from politespiders.http.resolver import addresses_of
from politespiders.policy.location import Location
from politespiders.politeness.leases import Leases


@dataclass(slots=True)
class Attempt:
    """The request that the present task is connecting for."""

    addresses: Addresses
    leases: Leases
    host: str
    may_be_private: bool
    by_proxy: bool  # a proxy is the user's own, and looks up the name itself
    turn_at: float | None  # None if it has come past our middlewares
    destination: Destination | None  # with its turn
    refused: str = ""  # the private address that the name led to
    has_connected: bool = False

    @property
    def location(self) -> Location | None:
        return self.destination.location if self.destination else None

    def has_other_address(self) -> bool:
        """After a failure. If so, the next try goes there."""
        if not self.destination or not self.location or self.has_connected:
            return False
        return self.location.pass_over(self.destination.server)

    @property
    def lease_has_lapsed(self) -> bool:
        return self.turn_at is not None and self.leases.lapsed_since(self.turn_at)


attempt: ContextVar[Attempt] = ContextVar("attempt")
_parsed_address = lru_cache(maxsize=1024)(ip_address)


class TurnResolver(AbstractResolver):
    """Gives the address at which the request has its place. Only a proxy's name is still to be looked up."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        numeric = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=address, port=port, family=_family(address), proto=0, flags=numeric)
            for address in await self._addresses(host)
        ]

    async def _addresses(self, host: str) -> list[str]:
        now = attempt.get()
        if not now.destination or not now.location:
            return await addresses_of(host)
        if now.location.error:
            now.location.expires = 0.0  # so that a retry looks it up again
            raise now.location.error
        return [now.destination.server]

    async def close(self) -> None:
        pass


def _family(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def guarded_socket(address_info: Any) -> socket.socket:
    """The private-address rule is applied to the very address that is about to be used."""
    family, kind, protocol, _, (address, *_) = address_info
    now = attempt.get()
    if not now.by_proxy and not now.addresses.may_connect(now.host, address, now.may_be_private):
        now.refused = address
        raise OSError(f"{address} is a private address")
    return socket.socket(family, kind, protocol)


class GuardedRequest(aiohttp.ClientRequest):
    @property
    def connection_key(self) -> ConnectionKey:
        now = attempt.get()
        if now.destination and now.location:
            return _compat.key_for_address(super().connection_key, now.destination.server)
        return super().connection_key

    async def send(self, conn: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        """Connecting takes time. If the process was suspended meanwhile, another crawl may have the site by now."""
        now = attempt.get()
        now.has_connected = True
        if now.location:
            now.location.connected()
        if now.lease_has_lapsed:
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
