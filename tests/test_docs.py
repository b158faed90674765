"""The examples in docs/architecture.md work as they stand."""

import re
from pathlib import Path

from tests.support.web import Answer

MANUAL = (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")
SPIDER, EXTENSION = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


def test_the_spider(job, site):
    site["/"] = [Answer(status=503), Answer("12345")]
    (job.home / "mine.py").write_text(SPIDER)
    for _ in range(2):
        job.crawl("size", url=site.url(), SPIDER_MODULES="mine")
    assert job.lines("sizes.jsonl") == [{"url": site.url(), "status": 200, "bytes": 5}]
    assert site.paths == ["/", "/"]


def test_the_extension(job, site):
    site["/"] = Answer("slow", wait=1.2)
    (job.home / "mine.py").write_text(EXTENSION)
    done = job.succeed("crawl", "site", seeds=site.url(), EXTENSIONS='{"mine.SlowAnswers": 0}')
    assert f"Slow: {site.url()}\n" in done.stdout
