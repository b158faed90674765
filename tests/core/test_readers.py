"""Heavy pages are read beside the crawl, within limits."""

import asyncio
import time
from functools import partial
from pathlib import Path

import pytest

from politespiders.config import Config
from politespiders.core import readers
from politespiders.core.parts import part
from politespiders.core.readers import Readers, process_count
from politespiders.processes.pool import ProcessPool
from politespiders.processes.process import Limits
from politespiders.readers.html import facts
from politespiders.readers.html.facts import Markup
from politespiders.readers.html.limits import PageTooLarge, is_small
from tests.support.clock import in_loop
from tests.support.crawls import endless, seeds
from tests.support.markup import HOSTILE, SLOPPY, numbered
from tests.support.parts import FakeCrawler
from tests.support.web import Answer, page

FIELDS = partial(facts.page_facts, choice=facts.FieldChoice(), with_terms=True)


async def read(reader, markup):
    return await reader.read_html(Markup(markup.encode(), "https://a.test/"), FIELDS)


@in_loop
async def test_a_process_reads_large_pages_as_the_crawl_itself_would():
    reader = Readers(ProcessPool(1), None)
    assert (await read(reader, "<a href=x>small</a>")).follow == ["https://a.test/x"]
    assert not reader.pool.processes
    for markup in SLOPPY.values():
        found = await read(reader, markup + "<p>end" * 2000)
        assert found == facts.read(Markup(markup.encode() + b"<p>end" * 2000, "https://a.test/"), FIELDS)
        assert found.fields["text"].endswith("end")
    await reader.close()


@in_loop
async def test_markup_that_only_grows_when_it_is_decoded_is_not_read_inline():
    reader = Readers(ProcessPool(1), None)
    markup = "<svg><noscript>&lt;a href=x>" + "&lt;p>x" * 4000
    assert is_small(markup.encode())
    assert (await read(reader, markup)).follow == ["https://a.test/x"]
    assert reader.pool.processes
    await reader.close()


@in_loop
async def test_want_of_memory_never_gives_part_of_a_page(monkeypatch):
    markup = numbered("<p><a href=/%d>a few words</a>", 20_000)
    whole = facts.read(Markup(markup.encode(), "https://a.test/"), FIELDS)
    results = []
    for megabytes in range(2, 80, 6):
        monkeypatch.setattr(readers, "page_limits", lambda size, most=megabytes: Limits(memory=most << 20))
        reader = Readers(ProcessPool(1), None)
        results += await asyncio.gather(read(reader, markup), return_exceptions=True)
        await reader.close()
    assert isinstance(results[0], PageTooLarge)
    assert results[-1] == whole
    assert all(isinstance(result, PageTooLarge) or result == whole for result in results)


@pytest.mark.parametrize(
    ("settings", "container", "count"),
    [({}, 0, 64), ({"MEMUSAGE_LIMIT_MB": 950}, 0, 1), ({}, 4 << 30, 7), ({"POLITE_PROCESSES": 5}, 1 << 30, 5)],
)
def test_there_is_a_process_for_each_core_as_far_as_the_memory_goes(monkeypatch, settings, container, count):
    monkeypatch.setattr(readers, "usable_cores", lambda: 64)
    monkeypatch.setattr(readers, "container_memory", lambda: container)
    crawler = FakeCrawler(settings)
    assert process_count(part(crawler, Config), crawler.settings) == count


def test_a_page_that_takes_too_long_fails_alone(job, new_site):
    heavy = new_site()
    heavy["/"] = Answer("<title><!--</title>" + HOSTILE["nested"])
    other = endless(new_site(), lambda: heavy.paths and time.time() > heavy.visits[-1].came + 4)
    job.crawl(seeds=seeds([heavy, other]), depth=0, DOWNLOAD_DELAY=0.1)
    assert job.reason(heavy.url()) == "too_large"
    assert len(job.lines()) == len(other.paths) > 5
    assert max(other.gaps) < 2


def test_a_large_text_file_is_read_as_a_small_one(job, site):
    line = "Grüße aus Köln\n"
    site["/"] = page("/small", "/large")
    site["/small"] = Answer(line.encode(), headers={"Content-Type": "text/plain"})
    site["/large"] = Answer(line.encode() * 50_000, headers={"Content-Type": "text/plain"})
    job.crawl(seeds=site.url())
    texts = {found["url"]: found["text"] for found in job.lines()}
    assert texts[site.url("/small")] == line
    assert texts[site.url("/large")] == line * 50_000


def peak_megabytes(crawl):
    peak = 0
    while crawl.poll() is None:
        for line in Path(f"/proc/{crawl.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                peak = int(line.split()[1]) / 1024
        time.sleep(0.02)
    return peak


def test_many_large_pages_at_once_take_little_memory_from_the_network_or_the_cache(new_job, new_site):
    sites = [new_site() for _ in range(40)]
    large = Answer(page(text="start").body.encode() + b"<!--" + b"x" * 9_000_000 + b"--><p>end")
    for site in sites:
        site["/"] = large
    for mode in ("use", "only"):
        job = new_job(mode)
        crawl = job.start("crawl", "site", seeds=seeds(sites), POLITE_CACHE=mode, POLITE_PROCESSES=1)
        assert peak_megabytes(crawl) < 340, mode  # the bodies alone are 360 MB
        assert [line["text"] for line in job.lines()] == ["start\nend"] * 40
