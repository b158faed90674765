"""`politespiders`, with a resolver that sends no packet: `blog7.127-1-0-2.test` is at 127.1.0.2."""

import socket
import sys
from pathlib import Path


def name_at(address: str, number: int) -> str:
    return f"blog{number}.{address.replace('.', '-')}.test"


def getaddrinfo(host: str, port: int, *kinds: int) -> list[tuple[object, ...]]:
    return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (host.split(".")[1].replace("-", "."), port))]


if __name__ == "__main__":
    sys.path[0] = str(Path.cwd())  # not benchmarks/, whose modules would hide libraries
    socket.getaddrinfo = getaddrinfo

    from politespiders.__main__ import main

    main()
