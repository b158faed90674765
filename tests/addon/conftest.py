import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture
def theirs(job):
    """Another project, with the one line added."""
    shutil.copy(Path(__file__).parents[1] / "support/their_spiders.py", job.home / "their_spiders.py")
    (job.home / "their_settings.py").write_text(
        'SPIDER_MODULES = ["their_spiders"]\nLOG_LEVEL = "WARNING"\nFEEDS = {"items.jsonl": {"format": "jsonl"}}\n'
        'FEED_MODE = "append"\nADDONS = {"politespiders.Addon": 0}\n'
    )
    (job.home / "scrapy.cfg").write_text("[settings]\ndefault = their_settings\n")
    job.program = [sys.executable, "-m", "scrapy"]
    return job


def items(job):
    return job.lines("../items.jsonl")
