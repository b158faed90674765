"""Reads an API's answer before it is logged or cached, so that an error inside a 200 counts as one."""

from functools import partial

from scrapy.http import Response

from politespiders.http.headers import header, is_redirect
from politespiders.policy.failures import Failure, Reason
from politespiders.readers.apis.pager import Batch, Pager

EXPIRED = Failure(Reason.INVALID_CONTENT, "the cursor has expired")


class ApiCheck:
    def __init__(self, pager: Pager, url: str) -> None:
        """`url` is without the user's keys."""
        self.batch: Batch | None = None  # of the last answer, for the spider
        self._pager = pager
        self._url = url

    async def judge(self, response: Response) -> Failure | None:
        self.batch = None
        if is_redirect(response) or response.status >= 500:
            return None
        self.batch = self._pager.read(self._url, response.status, partial(header, response), response.body)
        if self.batch.expired:
            return EXPIRED
        return self.batch.failure
