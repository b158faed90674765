"""Finds the page that a new one repeats, in time for its line and its item."""

from collections import OrderedDict

from politespiders.core.writer import Writer
from politespiders.store import duplicates
from politespiders.store.duplicates import Original
from politespiders.store.rows import Gist, Task

_REMEMBERED = 5000  # more than can wait for their commit


class Originals:
    """The commit has the last word, and corrects pages.jsonl where that differs."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._recent: OrderedDict[bytes, Original] = OrderedDict()

    async def repeated_by(self, task: Task, gist: Gist) -> str | None:
        if not gist.content_key:
            return None
        stored = await self._writer.read(duplicates.originals, self._writer.db, [gist.content_key])
        page = Original.of(task, gist)
        original = stored.get(gist.content_key) or self._recent.get(gist.content_key)
        if original and original.key != task.key and not page.outranks(original):
            return original.url
        self._recent[gist.content_key] = page
        if len(self._recent) > _REMEMBERED:
            self._recent.popitem(last=False)
        return None
