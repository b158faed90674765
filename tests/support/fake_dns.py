"""Run as a script, this is `politespiders` with a resolver that sends no packet.

FAKE_DNS maps names to loopback addresses, one or a list.
Those in FAKE_PUBLIC count as public, so that a test has public sites.
FAKE_OUTAGE is the error that the first so many look-ups get. Each name that is looked up goes into look-ups.txt.
"""

import json
import os
import socket
import sys
import threading
from pathlib import Path


def use(job, names, public=(), outage=(socket.EAI_AGAIN, 0)):
    job.program = [sys.executable, str(Path(__file__))]
    job.environment |= {"FAKE_DNS": json.dumps(names), "FAKE_PUBLIC": json.dumps(list(public))}
    job.environment["FAKE_OUTAGE"] = json.dumps(outage)


def main():
    from politespiders.policy import urls

    names, public = json.loads(os.environ["FAKE_DNS"]), json.loads(os.environ["FAKE_PUBLIC"])
    error, failures = json.loads(os.environ["FAKE_OUTAGE"])
    outage = iter(range(failures))

    def getaddrinfo(host, port, *kinds, **options):
        with Path("look-ups.txt").open("a") as file:
            print(host, file=file)
        if next(outage, None) is not None:
            raise socket.gaierror(error, "The resolver is away")
        if host not in names:
            if threading.current_thread() is threading.main_thread():
                os._exit(99)  # something is going past the downloader
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        addresses = names[host] if isinstance(names[host], list) else [names[host]]
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (address, port)) for address in addresses]

    is_private = urls.is_private
    urls.is_private = lambda host: host not in public and is_private(host)
    socket.getaddrinfo = getaddrinfo

    from politespiders.__main__ import main

    main()


if __name__ == "__main__":
    sys.path[0] = str(Path.cwd())  # not tests/, whose modules would hide libraries
    main()
