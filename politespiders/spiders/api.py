"""`scrapy crawl api`: the records of a JSON API."""

from politespiders.readers.apis.pager import Pager
from politespiders.spiders.harvest import HarvestSpider

_PAGING = ("source", "records", "next", "cursor_param", "total", "id")


class ApiSpider(HarvestSpider):
    name = "api"
    arguments = ("url", *_PAGING, "max_records", "key_param", "key_header", "retry")

    def make_pager(self, url: str) -> Pager:
        from politespiders.readers.apis.json_api import json_pager

        return json_pager(url, **{name: self.args.text(name) for name in _PAGING})
