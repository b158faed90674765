"""What differs in a Scrapy Cloud job: its disk is lost at the end, and the platform keeps logs of its own."""

import os
import sys
from typing import Any

from politespiders.documents.remote.address import is_remote
from politespiders.policy.errors import InputError
from politespiders.policy.secrets import mask


def on_scrapy_cloud() -> bool:
    return "SHUB_JOBKEY" in os.environ


def require_lasting_store(place: str) -> None:
    if on_scrapy_cloud() and not is_remote(place):
        raise InputError(
            "This job downloads files, and Scrapy Cloud deletes a job's disk when it ends."
            " Set FILES_STORE to an s3://, gs:// or ftp:// URI."
        )


def mask_platform_logs() -> None:
    """The job's list of requests, and whatever is printed, reach the platform without passing through `logging`."""
    if not (module := sys.modules.get("sh_scrapy.writer")):
        return
    writer = module.pipe_writer
    write_request, write_log = writer.write_request, writer.write_log

    def masked_request(url: str, **facts: Any) -> None:
        write_request(url=mask(url), **facts)

    writer.write_request = masked_request
    writer.write_log = lambda level, message: write_log(level=level, message=mask(message))
