"""pyftpdlib, with faults on request. Arguments: root, port, password."""

import sys
import time
from pathlib import Path

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import ThreadedFTPServer

root, port, password = sys.argv[1:]


class Handler(FTPHandler):
    auth_failed_timeout = 0.01
    authorizer = DummyAuthorizer()

    def ftp_STOR(self, file, mode="w"):
        if Path(root, "refuse").exists():
            return self.respond("452 The disk is full.")
        return super().ftp_STOR(file, mode)

    def on_file_received(self, file):
        while Path(root, "stall").exists():
            time.sleep(0.05)


Handler.authorizer.add_user("writer", password, root, perm="elradfmw")
Handler.authorizer.add_user("reader", password, root)
ThreadedFTPServer(("127.0.0.1", int(port)), Handler).serve_forever()
