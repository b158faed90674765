"""What this machine lets a process use."""

import os
from pathlib import Path

_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def container_memory() -> int:
    """In bytes; 0 without a container, or a limit."""
    try:
        return int(_CONTAINER_MEMORY.read_text())
    except (OSError, ValueError):
        return 0
