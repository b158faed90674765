"""What a refresh asks for again. All functions run inside a transaction."""

from collections.abc import Iterable

from politespiders.policy.failures import REASONS, Kind, Reason
from politespiders.store.collection import Collection
from politespiders.store.queue import Queue

_RESUMED_WITHIN = 86400.0  # after that, one site that is never finished must not hold back the others
_UNREADABLE = ", ".join(f"'{reason}'" for reason in REASONS[Kind.PERMANENT] if reason != Reason.NOT_FOUND)
# A page for maintenance may have come in a file's place. A seed has no link by which `GonePages` could find it.
_HELD_BUT_FAILED = (
    f"state = 'failed' AND version > 0 AND (reason IN ({_UNREADABLE}) OR (reason = '{Reason.NOT_FOUND}' AND depth = 1))"
)


def begin(collection: Collection, queue: Queue, seconds: float) -> float:
    """Queue what is older than that, and return that moment. If the last refresh was cut short, this finishes it."""
    db = queue.db
    note = "refresh" if queue.spider == "site" else f"{queue.spider} refresh"
    last = collection.note(note)
    cutoff = db.now() - seconds
    if last and last["age"] == seconds and _has_left_some(queue, last["cutoff"]):
        sql = "SELECT outcome FROM runs WHERE spider = ? ORDER BY id DESC LIMIT 1 OFFSET 1"
        if db.value(sql, queue.spider) != "finished" or last["cutoff"] + seconds > db.now() - _RESUMED_WITHIN:
            return float(last["cutoff"])
    collection.set_note(note, {"age": seconds, "cutoff": cutoff})
    db.run(
        "UPDATE urls SET state = 'queued', reason = NULL, detail = NULL"
        f" WHERE spider = ? AND (state IN ('fetched', 'redirected') OR ({_HELD_BUT_FAILED})) AND answered_at <= ?",
        queue.spider,
        cutoff,
    )
    return float(cutoff)


def _has_left_some(queue: Queue, cutoff: float) -> bool:
    """One that was asked for and failed, or a file on its way through redirects, does not count."""
    sql = "SELECT 1 FROM urls WHERE spider = ? AND state = 'queued' AND version > 0 AND answered_at <= ? LIMIT 1"
    return bool(queue.db.run(sql, queue.spider, cutoff))


class GonePages:
    """Those that earlier runs held and then found gone. One may be back if a page links to it today."""

    def __init__(self, queue: Queue, cutoff: float) -> None:
        self._queue = queue
        self._gone = (
            "spider = ? AND state = 'failed' AND reason = 'not_found' AND version > 0 AND answered_at <= ?",
            queue.spider,
            cutoff,
        )
        condition, *params = self._gone
        self.urls = {url for (url,) in queue.db.run(f"SELECT url FROM urls WHERE {condition}", *params)}

    def ask_again(self, links: Iterable[str]) -> None:
        condition, *params = self._gone
        keys = [self._queue.key(url) for url in self.urls.intersection(links)]
        found = self._queue.db.among(f"SELECT key FROM urls WHERE {condition} AND key IN ({{list}})", keys, *params)
        self._queue.requeue([key for (key,) in found])
