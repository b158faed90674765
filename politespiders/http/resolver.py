"""The system's own look-up, which knows its hosts file and its VPN."""

import socket
from functools import partial

from politespiders.threads import in_daemon_thread


async def addresses_of(host: str) -> list[str]:
    """Each has a thread to itself: in the event loop's small pool, a few dead domains would hold up all the others."""
    found = await in_daemon_thread(partial(socket.getaddrinfo, host, 0, socket.AF_UNSPEC, socket.SOCK_STREAM))
    return [str(address[0]) for *_, address in found]
