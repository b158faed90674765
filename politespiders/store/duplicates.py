"""Pages of one site with the same main content. One of them is the original, and the others name it."""

from collections.abc import Sequence
from typing import NamedTuple

from politespiders.store.collection import Collection
from politespiders.store.database import Database
from politespiders.store.rows import Gist, Outcome, Task

ORIGINAL_URL = "(SELECT url FROM urls WHERE key = u.duplicate_of)"  # of the row `u`


class Original(NamedTuple):
    key: bytes
    url: str
    canonical: str | None  # as it declares

    @classmethod
    def of(cls, task: Task, gist: Gist) -> "Original":
        return cls(task.key, task.url, gist.canonical)

    def outranks(self, first: "Original") -> bool:
        """A canonical URL is believed here, where the content agrees."""
        if first.canonical in (first.url, self.url):
            return first.canonical == self.url
        return self.canonical == self.url


def originals(db: Database, content_keys: Sequence[bytes]) -> dict[bytes, Original]:
    sql = (
        "SELECT content_key, key, url, CASE canonical WHEN '' THEN url ELSE canonical END FROM urls"
        " WHERE content_key IN ({list}) AND duplicate_of IS NULL"
    )
    return {content_key: Original(*rest) for content_key, *rest in db.among(sql, content_keys)}


def update(collection: Collection, outcomes: Sequence[Outcome]) -> None:
    """Inside the outcomes' transaction."""
    db = collection.db
    revised = _leave_groups(db, [outcome for outcome in outcomes if outcome.task.version])
    pages = [(outcome, outcome.gist) for outcome in outcomes if outcome.gist]
    known = originals(db, [gist.content_key for _, gist in pages if gist.content_key])
    rows = {}
    outranked = []
    for outcome, gist in pages:
        page = Original.of(outcome.task, gist)
        original = known.setdefault(gist.content_key, page) if gist.content_key else page
        if gist.content_key and original.key != page.key and page.outranks(original):
            known[gist.content_key] = original = page
            outranked.append(gist.content_key)
        outcome.is_duplicate = original.key != page.key
        named = original.url if outcome.is_duplicate else None
        is_revised = named != gist.duplicate_of if outcome.results else outcome.is_duplicate != outcome.was_duplicate
        revised |= is_revised
        canonical = "" if gist.canonical == page.url else gist.canonical
        rows[page.key] = (page.key, gist.content_key, named and original.key, canonical, int(is_revised))
    blob = db.TYPES["blob"]
    db.bulk(
        f"UPDATE urls SET content_key = CAST(v.column2 AS {blob}), duplicate_of = CAST(v.column3 AS {blob}),"
        " canonical = v.column4, revised = revised | v.column5 FROM (VALUES {rows}) AS v WHERE key = v.column1",
        list(rows.values()),
    )
    for content_key in outranked:
        _elect(db, content_key, known[content_key].key)
    if revised or outranked:
        collection.revise()


def _leave_groups(db: Database, refreshed: Sequence[Outcome]) -> bool:
    """Those that have changed or gone leave theirs. Returns whether another page has become an original."""
    sql = "SELECT key, content_key, duplicate_of FROM urls WHERE key IN ({list}) AND content_key IS NOT NULL"
    before = {key: rest for key, *rest in db.among(sql, [outcome.task.key for outcome in refreshed])}
    has_elected = False
    for outcome in refreshed:
        content_key, duplicate_of = before.get(outcome.task.key, (None, None))
        outcome.was_duplicate = bool(duplicate_of)
        has_other_content = outcome.gist and outcome.gist.content_key != content_key
        if not content_key or not (outcome.is_gone or has_other_content):
            continue
        db.run("UPDATE urls SET content_key = NULL WHERE key = ?", outcome.task.key)
        if duplicate_of:
            continue
        # A mere view of the page is not asked for again, and would keep its old content alive.
        sql = "SELECT key FROM urls WHERE content_key = ? AND COALESCE(dull, '') = '' ORDER BY id LIMIT 1"
        heir = db.value(sql, content_key)
        if heir:
            _elect(db, content_key, heir)
            has_elected = True
    return has_elected


def _elect(db: Database, content_key: bytes, original: bytes) -> None:
    db.run("UPDATE urls SET duplicate_of = NULLIF(?, key), revised = 1 WHERE content_key = ?", original, content_key)
