"""A relay between a worker and its PostgreSQL server, which a test can make fail as a network does."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, database):
        self.flowing = threading.Event()  # cleared, the server seems to have gone silent
        self.flowing.set()
        self.on_message = lambda message: False  # from the worker; True hangs up once the server has answered it
        self._port = urlsplit(database).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self.url = database.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                worker, doomed = self._listener.accept()[0], threading.Event()
                self._sockets.append(worker)
                self._sockets.append(server := socket.create_connection(("127.0.0.1", self._port)))
                for ends in ((worker, server, True), (server, worker, False)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pump, args=(*ends, doomed), daemon=True).start()

    def _pump(self, source, sink, from_worker, doomed):
        with suppress(OSError):
            while (data := source.recv(1 << 20)) and not doomed.is_set():
                self.flowing.wait()
                if from_worker and self.on_message(data):
                    doomed.set()
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.flowing.set()
        for end in self._sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()
