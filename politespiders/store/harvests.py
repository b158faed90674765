"""The pages that harvests have yet to get. Each harvest has one at most. All functions run inside a transaction."""

from collections.abc import Sequence
from typing import NamedTuple

from politespiders.store.queue import Queue
from politespiders.store.rows import UrlNotes, UrlState


class OpenPage(NamedTuple):
    key: bytes
    harvest: str
    state: UrlState
    reason: str | None
    detail: str | None


def open_pages(queue: Queue) -> list[OpenPage]:
    sql = (
        "SELECT key, notes, state, reason, detail FROM urls WHERE spider = ? AND state NOT IN ('fetched', 'redirected')"
    )
    return [
        OpenPage(key, UrlNotes.from_json(notes).harvest, UrlState(state), reason, detail)
        for key, notes, state, reason, detail in queue.db.run(sql, queue.spider)
    ]


def postpone(queue: Queue, keys: Sequence[bytes]) -> None:
    queue.db.among("UPDATE urls SET state = 'deferred' WHERE state = 'queued' AND key IN ({list})", keys)


def drop(queue: Queue, keys: Sequence[bytes]) -> None:
    queue.db.among("DELETE FROM urls WHERE key IN ({list})", keys)


def knows(queue: Queue, url: str) -> bool:
    return bool(queue.db.run("SELECT 1 FROM urls WHERE key = ?", queue.key(url)))
