"""Jobs for the pool of processes."""

import os
import time

_kept = []


def pid_after(seconds):
    time.sleep(seconds)
    return os.getpid()


def keep(size):
    """Returns how many blocks this process now keeps."""
    _kept.append(bytearray(size))
    return len(_kept)
