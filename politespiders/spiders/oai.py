"""`scrapy crawl oai`: the records of an OAI-PMH repository."""

from scrapy import Request

from politespiders.readers.apis.pager import Pager
from politespiders.readers.compression import ACCEPTED
from politespiders.spiders.harvest import HarvestSpider
from politespiders.store.rows import Task


class OaiSpider(HarvestSpider):
    name = "oai"
    arguments = ("url", "prefix", "set", "from", "until", "max_records", "key_param", "key_header", "retry")

    def make_pager(self, url: str) -> Pager:
        from politespiders.readers.apis.oai import oai_pager

        text = self.args.text
        return oai_pager(url, text("prefix"), text("set"), text("from"), text("until"))

    def request_for(self, task: Task) -> Request:
        request = super().request_for(task)
        if self.settings.getbool("COMPRESSION_ENABLED"):  # the protocol demands identity in any such list
            request.headers["Accept-Encoding"] = f"{ACCEPTED}, identity;q=0.5"
        return request
