"""`scrapy crawl oai`: the records of an OAI-PMH repository."""

from politespiders.readers.apis.pager import Pager
from politespiders.spiders.harvest import HarvestSpider


class OaiSpider(HarvestSpider):
    name = "oai"
    arguments = ("url", "prefix", "set", "from", "until", "max_records", "key_param", "key_header", "retry")

    def make_pager(self, url: str) -> Pager:
        from politespiders.readers.apis.oai import oai_pager

        text = self.args.text
        return oai_pager(url, text("prefix"), text("set"), text("from"), text("until"))
