"""What differs in a Scrapy Cloud job: its disk is lost at the end, and the platform keeps logs of its own."""

import os
import sys
from typing import Any

from politespiders.policy.secrets import mask


def on_scrapy_cloud() -> bool:
    return "SHUB_JOBKEY" in os.environ


def mask_platform_logs() -> None:
    """The job's list of requests, and whatever is printed, reach the platform without passing through `logging`."""
    module = sys.modules.get("sh_scrapy.writer")
    if not module:
        return
    writer = module.pipe_writer
    write_request = writer.write_request
    write_log = writer.write_log

    def masked_request(url: str, **facts: Any) -> None:
        write_request(url=mask(url), **facts)

    writer.write_request = masked_request
    writer.write_log = lambda level, message: write_log(level=level, message=mask(message))
