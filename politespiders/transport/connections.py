"""What happens between the gate and the first byte sent: the look-up, the choice of address, and a last check."""

import asyncio
import socket
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Thread
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from politespiders.core.state import Run
from politespiders.store.requests import Exchange


@dataclass(slots=True)
class Attempt:
    """The request that the present task is connecting for."""

    run: Run
    exchange: Exchange
    host: str
    trusted: bool
    by_proxy: bool  # a proxy is the user's own, and looks up the name itself
    refused: str = ""  # the private address that the name led to


attempt: ContextVar[Attempt] = ContextVar("attempt")


class SystemResolver(AbstractResolver):
    """The system's own look-up, which knows its hosts file and its VPN.

    Each has a thread to itself: in the event loop's small pool, a few dead domains would hold up all the others,
    and the end of the process too.
    """

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found: Future[list[Any]] = Future()

        def look_up() -> None:
            if found.set_running_or_notify_cancel():
                try:
                    found.set_result(socket.getaddrinfo(host, port, family, socket.SOCK_STREAM))
                except Exception as error:
                    found.set_exception(error)

        Thread(target=look_up, daemon=True).start()
        numeric = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=address[0], port=address[1], family=kind, proto=protocol, flags=numeric)
            for kind, _, protocol, _, address in await asyncio.wrap_future(found)
        ]

    async def close(self) -> None:
        pass


def guarded_socket(address_info: Any) -> socket.socket:
    """The private-address rule is applied to the very address that is about to be used."""
    family, kind, protocol, _, (address, *_) = address_info
    now = attempt.get()
    if not now.by_proxy and not now.run.addresses.may_connect(now.host, address, now.trusted):
        now.refused = address
        raise OSError(f"{address} is a private address")
    return socket.socket(family, kind, protocol)


class GuardedRequest(aiohttp.ClientRequest):
    """Connecting takes time. If the process was suspended meanwhile, another crawl may have the site by now."""

    async def send(self, conn: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        now = attempt.get()
        if now.exchange.source == "network" and now.run.pacer.leases.lapsed_since(now.exchange.started):
            now.exchange.source = "none"
            raise aiohttp.ClientConnectionError("not sent: the crawl had been suspended")
        return await super().send(conn)
