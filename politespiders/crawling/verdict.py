"""What a spider makes of an answer, or of its absence."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from politespiders.store.rows import Outcome


class Verdict(NamedTuple):
    outcome: Outcome
    items: Sequence[Any] = ()  # for Scrapy's pipelines and feeds
