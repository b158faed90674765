from politespiders.core.backlog import Backlog
from politespiders.core.context import context_of
from politespiders.core.writer import Writer
from politespiders.scheduler.frontier import Frontier
from politespiders.store.queue import Queue
from politespiders.store.rows import Offer, Outcome, UrlState
from tests.support.clock import in_loop
from tests.support.parts import open_run, own_request
from tests.support.rows import url


class Spider:
    budget = None

    def __init__(self, run):
        self.queue = Queue(run[Writer].db, "site")
        self.built = 0

    def request_for(self, task):
        self.built += 1
        return own_request(task.url, task=task)

    def passed_over(self, task):
        return None

    def record(self, outcomes):
        self.queue.offer([offer for outcome in outcomes for offer in outcome.offers])

    def outcomes_from_pipelines(self):
        return []


def frontier_with(run, offers):
    spider = Spider(run)
    spider.queue.offer(offers)
    spider.queue.take_arrivals()
    run.knows(url(""))
    frontier = Frontier.from_crawler(run, spider)
    frontier.start(spider.queue.waiting())
    return frontier, spider


async def next_request(run, frontier):
    for _ in range(5):
        request = frontier.next_request()
        if request:
            return request
        await run.clock.advance(0)
    return None


async def fetch(run, frontier, *offers):
    request = await next_request(run, frontier)
    frontier.finish(Outcome(context_of(request).task, UrlState.FETCHED, offers=offers))
    await run.clock.advance(0.2)
    return request.url


@in_loop
async def test_each_url_comes_once_and_then_nothing_is_pending(tmp_path):
    async with open_run(tmp_path, DOWNLOAD_DELAY=0) as run:
        urls = [url(number) for number in range(30)]
        frontier, _ = frontier_with(run, map(Offer, urls))
        assert [await fetch(run, frontier) for _ in urls] == urls
        assert await next_request(run, frontier) is None
        assert not frontier.is_pending
        assert not run[Backlog].by_site()


@in_loop
async def test_a_shallower_link_goes_before_what_was_read_ahead(tmp_path):
    async with open_run(tmp_path, DOWNLOAD_DELAY=0) as run:
        frontier, _ = frontier_with(run, [Offer(url("seed")), Offer(url("deep"), 3), Offer(url("deeper"), 4)])
        await fetch(run, frontier, Offer(url("link"), 2))
        assert [await fetch(run, frontier) for _ in range(3)] == [url("link"), url("deep"), url("deeper")]


@in_loop
async def test_a_url_stays_queued_until_its_outcome_is_committed(tmp_path):
    async with open_run(tmp_path, DOWNLOAD_DELAY=0) as run:
        frontier, spider = frontier_with(run, [Offer(url("only"))])
        request = await next_request(run, frontier)
        run.engine.downloader.active.add(request)
        await run.clock.advance(1)
        assert frontier.is_pending
        assert spider.queue.waiting() == {"a.example": 1}
        assert await next_request(run, frontier) is None


@in_loop
async def test_a_retry_goes_first_and_a_long_queue_stays_in_the_database(tmp_path):
    async with open_run(tmp_path, DOWNLOAD_DELAY=0) as run:
        frontier, spider = frontier_with(run, [Offer(url(number)) for number in range(1000)])
        retry = (await next_request(run, frontier)).copy()
        frontier.put_first(retry)
        assert await next_request(run, frontier) is retry
        assert spider.built == 1
