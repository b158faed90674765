"""Checks a file, or an API's answer, before it is logged, cached or counted."""

from scrapy import Request
from scrapy.http import Response

from politespiders.core import context as keys
from politespiders.middlewares.base import RunMiddleware


class ContentCheckMiddleware(RunMiddleware):
    async def process_response(self, request: Request, response: Response) -> Response:
        if check := request.meta.get(keys.CHECK):
            self.run.exchange(request).failure = await check(response)
        return response
