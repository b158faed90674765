"""What passes between the crawl and one of its processes: pickles, each after its length."""

import pickle
from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

LENGTH_BYTES = 8


class Job(NamedTuple):
    work: Callable[[], Any]
    cpu_seconds: float = 0.0  # 0 is no limit, here and below
    memory: int = 0  # bytes, beyond what the process held before its first job
    is_setup: bool = False  # what it loads counts against no later job


class Ending(Enum):
    RETURNED = auto()
    RAISED = auto()
    OUT_OF_MEMORY = auto()


class Reply(NamedTuple):
    ending: Ending
    value: Any = None  # the result, or the exception
    seconds: float = 0.0  # that the job took


def pack(message: Job | Reply) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(LENGTH_BYTES) + data
