"""What is taken up again, mostly from earlier runs. All functions run inside a transaction."""

from collections.abc import Sequence

from politespiders.store.database import last_id
from politespiders.store.queue import Queue

_QUEUE = "UPDATE urls SET state = 'queued', reason = NULL, detail = NULL"


def deferred(queue: Queue) -> None:
    queue.db.run(f"{_QUEUE} WHERE spider = ? AND state = 'deferred'", queue.spider)


def failures(queue: Queue, reasons: Sequence[str]) -> int:
    sql = f"{_QUEUE} WHERE spider = ? AND state = 'failed' AND site <> '' AND reason IN ({{list}}) RETURNING 1"
    return len(queue.db.among(sql, reasons, queue.spider))


def without_robots(queue: Queue, site: str) -> None:
    """The site's URLs that failed because its robots.txt could not be read."""
    sql = "SELECT key FROM urls WHERE spider = ? AND state = 'failed' AND reason = 'robots_unreachable' AND site = ?"
    queue.requeue([key for (key,) in queue.db.run(sql, queue.spider, site)])


def taken_nofollow(queue: Queue) -> None:
    """Hold them back again. A link without `nofollow` lets one in when the stored links are judged anew."""
    queue.db.run(
        "UPDATE urls SET state = 'skipped', reason = 'nofollow', status = NULL, notes = NULL"
        " WHERE spider = ? AND state = 'queued' AND notes LIKE '%is_nofollow%'",
        queue.spider,
    )


def documents(queue: Queue, types: Sequence[str]) -> None:
    """Links that turned out to be documents of a type that is wanted now."""
    sql = f"{_QUEUE} WHERE spider = ? AND reason = 'not_a_page' AND detail IN ({{list}})"
    queue.db.among(sql, types, queue.spider)


def rename_sites(queue: Queue, after: int) -> int:
    """One part of a walk that follows a change of POLITE_PACE_BY."""
    rows = queue.db.page(
        "SELECT id, CASE WHEN state = 'queued' AND purpose IN ('file', 'api') THEN COALESCE(target, url) ELSE url END"
        " FROM urls WHERE site <> '' AND spider || '' = ? AND id > ?",
        queue.spider,
        after=after,
    )
    queue.db.bulk(
        "UPDATE urls SET site = v.column2 FROM (VALUES {rows}) AS v WHERE id = v.column1",
        [(row_id, queue.site(url)) for row_id, url in rows],
    )
    return last_id(rows)
