"""An extension of the user's hears a run's signals, in order."""

import json

from tests.support.web import Answer, page

LISTENER = """
import json, sqlite3, time
from politespiders import signals

class Listener:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.heard = []
        self.database = f"{crawler.settings['POLITE_DIR']}/collection.db"
        for name in ("run_opened", "request_sent", "exchange_finished", "urls_settled", "run_closing"):
            crawler.signals.connect(getattr(self, name), getattr(signals, name))
        return self

    def run_opened(self):
        self.heard.append(["opened"])

    def request_sent(self, request, exchange):
        stored = sqlite3.connect(self.database).execute("SELECT url FROM open_requests WHERE seq = ?", [exchange.seq])
        self.heard.append(["sent", stored.fetchone() == (request.url,)])

    def exchange_finished(self, response, exchange):
        self.heard.append(["finished", response and response.status, exchange.failure and exchange.failure.reason])

    def urls_settled(self, outcomes):
        self.heard += [["settled", outcome.state] for outcome in outcomes]

    async def run_closing(self):
        json.dump(self.heard, open("heard.json", "w"))

class Freezer:
    frozen = False

    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        crawler.signals.connect(self.request_sent, signals.request_sent)
        return self

    def request_sent(self, exchange):
        if exchange.purpose == "page" and not self.frozen:
            self.frozen = True
            time.sleep(8.5)
"""


def test_each_try_is_announced_once_its_row_is_stored(job, new_site):
    site = new_site("User-agent: *\nDisallow: /no")
    site["/"] = [Answer(status=503), page("/no")]
    (job.home / "mine.py").write_text(LISTENER)
    job.crawl(seeds=site.url(), EXTENSIONS='{"mine.Listener": 1}')
    assert json.loads((job.home / "heard.json").read_text()) == [
        ["opened"],
        ["sent", True],
        ["finished", 200, None],
        ["sent", True],
        ["finished", 503, "server_error"],
        ["sent", True],
        ["finished", 200, None],
        ["settled", "fetched"],
        ["finished", None, "robots_disallowed"],
        ["settled", "failed"],
    ]


def test_a_handler_that_blocks_past_the_lease_costs_no_try_and_no_row(job, site):
    (job.home / "mine.py").write_text(LISTENER)
    said = job.crawl(seeds=site.fan(0).url(), EXTENSIONS='{"mine.Freezer": 1}', RETRY_TIMES=0)
    assert len(job.lines()) == 1
    assert len(job.log) == len(site.visits) == 2
    assert "This run sent 2 requests" in said
