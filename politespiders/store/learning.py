"""What each site's shapes of URL have given so far, and which of them are given up.

`urls.dull` is the kind of shape by which a page gave nothing new, or '' if it gave something.
Each giving up, and each taking back, is a row of `lessons`, from which every worker keeps its own copy.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from politespiders.policy.queries import join_query, split_query
from politespiders.policy.shapes import (
    PAID,
    Kind,
    Record,
    Shape,
    is_more_of_the_same,
    lies_deeper,
    series_of,
    shapes_of,
)
from politespiders.policy.urls import site_of
from politespiders.store.keys import key_of
from politespiders.store.queue import Queue
from politespiders.store.requests import clean_detail
from politespiders.store.rows import Gist, Outcome, Task, UrlNotes, UrlState
from politespiders.store.twins import Twins

RULE = "low_yield"
_HEADING = 100  # characters with which a list may name its filters
_LEADS_NOWHERE = ("external", "scope", "action", "same_page", "nofollow")


class _Page(NamedTuple):
    content_key: bytes | None
    notes: UrlNotes
    dull: str | None


class Learning:
    """All but `given_up` runs inside a transaction."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._db = queue.db
        self._twins = Twins(queue)
        self._lessons: dict[tuple[str, Kind, str], Record] = {}  # by site and shape
        self._sites: set[str] = set()
        self._last_lesson = 0
        self._rollbacks = self._db.rollbacks

    def given_up(self, task: Task) -> Shape | None:
        """The shape for which this URL is not worth its request."""
        site = site_of(task.url)
        if site not in self._sites:
            return None
        for shape in _shapes(task):
            record = self._lessons.get((site, shape.kind, shape.name))
            if record and record.is_given_up(shape.kind) and record.covers(shape) and _may_skip(task, shape):
                return shape
        return None

    def catch_up(self) -> None:
        if self._rollbacks != self._db.rollbacks:
            self._rollbacks = self._db.rollbacks
            self._lessons = {}
            self._last_lesson = 0
        sql = "SELECT id, site, kind, shape, record FROM lessons WHERE id > ?"
        for rows in self._db.pages(sql, after=self._last_lesson):
            for _, site, kind, name, record in rows:
                self._lessons[site, Kind(kind), name] = _from_json(record)
                self._sites.add(site)
            self._last_lesson = rows[-1][0]

    def learn(self, outcomes: Sequence[Outcome]) -> None:
        """Once their links have been offered."""
        if self._db.shared or self._rollbacks != self._db.rollbacks:
            self.catch_up()
        cases = [outcome for outcome in outcomes if _is_a_case(outcome)]
        keys = {self._queue.key(url) for outcome in cases for url in _compared_urls(outcome.task)}
        sql = "SELECT key, content_key, notes, dull FROM urls WHERE key IN ({list})"
        pages = {
            key: _Page(content_key, UrlNotes.from_json(notes), dull)
            for key, content_key, notes, dull in self._db.among(sql, list(keys))
        }
        verdicts = []
        marks = []
        for outcome in cases:
            itself, referrer, bare = (pages.get(self._queue.key(url)) for url in _compared_urls(outcome.task))
            if itself and referrer:
                judged = self._judge(outcome, referrer, bare)
                marks.append((outcome.task.key, self._mark(outcome, referrer, judged)))
                is_first_time = itself.dull is None
                verdicts += [(outcome.task, *each) for each in judged.items() if is_first_time or not each[1]]
        self._db.bulk("UPDATE urls SET dull = v.column2 FROM (VALUES {rows}) AS v WHERE key = v.column1", marks)
        self._count(verdicts + self._credits(verdicts))

    def _judge(self, outcome: Outcome, referrer: _Page, bare: _Page | None) -> dict[Shape, bool]:
        """For each of its shapes on which it bears, whether it gave nothing new."""
        judged = {}
        for shape in _shapes(outcome.task):
            is_dull = self._says_nothing_new(outcome, shape, referrer, bare)
            if is_dull is not None:
                judged[shape] = is_dull and not self._leads_on(outcome, shape.kind)
        return judged

    def _says_nothing_new(self, outcome: Outcome, shape: Shape, referrer: _Page, bare: _Page | None) -> bool | None:
        gist = outcome.gist
        task = outcome.task
        if not gist or not outcome.notes:  # it redirects
            return shape.kind is Kind.VIEW and outcome.target == task.referrer
        if shape.kind is Kind.ECHO:
            return gist.digest == referrer.notes.gist
        if shape.kind is Kind.SERIES:
            return gist.lines is not None and not self._own_text(task, shape, gist)
        if shape.kind is Kind.FACETS:
            if not self._combines_filters(task.url):
                return None
            return gist.lines is not None and self._own_text(task, shape, gist) < _HEADING
        without_it = referrer if shape.kind is Kind.VIEW else bare
        if gist.content_key and without_it and gist.content_key == without_it.content_key:
            return True
        is_unknown = without_it and without_it.notes.gist in ("", gist.digest)
        if is_unknown and not outcome.notes.noindex:
            return None  # the other is unread, or both say too little to tell
        # Where the linking page has `noindex` too, the site may have it everywhere.
        return outcome.notes.noindex and (not referrer.notes.noindex or bool(referrer.dull))

    def _own_text(self, task: Task, shape: Shape, gist: Gist) -> int:
        """The characters of those lines that no earlier page of its shape had."""
        lines = {key_of(site_of(task.url), shape.name, line): len(line) for line in gist.lines or ()}
        self._db.bulk("INSERT INTO shape_lines VALUES {rows} ON CONFLICT DO NOTHING", [(key, task.id) for key in lines])
        own = self._db.among("SELECT key FROM shape_lines WHERE url = ? AND key IN ({list})", list(lines), task.id)
        return sum(lines[key] for (key,) in own)

    def _combines_filters(self, url: str) -> bool:
        """Filters can be added in any order. `?shelf=1&book=2` can be reached in only one."""
        address, pairs = split_query(url)
        with_one_less = [join_query(address, pairs[:number] + pairs[number + 1 :]) for number in range(len(pairs))]
        return self._twins.are_known(with_one_less) >= 2

    def _leads_on(self, outcome: Outcome, kind: Kind) -> bool:
        """Whether it was the first to link to something of another shape."""
        task = outcome.task
        every = [*(outcome.links or ()), *outcome.nofollow]
        links = [link for link in every if not is_more_of_the_same(link, task.url, kind)]
        sql = "SELECT reason FROM urls WHERE parent = ? AND key IN ({list})"
        found = self._db.among(sql, list(map(self._queue.key, links)), task.key)
        return any(reason not in _LEADS_NOWHERE for (reason,) in found)

    def _mark(self, outcome: Outcome, referrer: _Page, judged: dict[Shape, bool]) -> str:
        if outcome.gist and outcome.gist.digest == referrer.notes.gist and _lies_deeper(outcome.task):
            return Kind.ECHO
        return next((shape.kind for shape, is_dull in judged.items() if is_dull), "")

    def _credits(self, verdicts: list[tuple[Task, Shape, bool]]) -> list[tuple[Task, Shape, bool]]:
        """A month that only lists days was worth its request, if one of those has something."""
        paid = [task for task, _, is_dull in verdicts if not is_dull and task.referrer_was == Kind.SERIES]
        self._db.among(
            "UPDATE urls SET dull = '' WHERE key IN ({list})", [self._queue.key(task.referrer or "") for task in paid]
        )
        above = [(task, series_of(task.referrer or "")) for task in paid]
        return [(task, shape, False) for task, shape in above if shape]

    def _count(self, verdicts: list[tuple[Task, Shape, bool]]) -> None:
        keys = [key_of(site_of(task.url), shape.kind, shape.name) for task, shape, _ in verdicts]
        stored = self._db.among("SELECT key, record FROM shapes WHERE key IN ({list})", keys)
        before = {key: _from_json(record) for key, record in stored}
        records = dict(before)
        for key, (task, shape, is_dull) in zip(keys, verdicts, strict=True):
            old = records.get(key, Record())
            records[key] = old.after_dull(shape) if is_dull else PAID
            if old.is_given_up(shape.kind) or records[key].is_given_up(shape.kind):
                self._note_lesson(task, shape, records[key])
        self._db.bulk(
            "INSERT INTO shapes VALUES {rows} ON CONFLICT (key) DO UPDATE SET record = excluded.record",
            [(key, _to_json(record)) for key, record in records.items() if record != before.get(key)],
        )

    def _note_lesson(self, task: Task, shape: Shape, record: Record) -> None:
        """If the shape has paid after all, what was skipped for it is queued again."""
        lesson = (site_of(task.url), shape.kind, shape.name, _to_json(record))
        self._db.run("INSERT INTO lessons (site, kind, shape, record) VALUES (?, ?, ?, ?)", *lesson)
        self.catch_up()
        if not record.is_given_up(shape.kind):
            sql = f"SELECT key FROM urls WHERE reason = '{RULE}' AND site = ? AND detail = ?"
            self._queue.requeue([key for (key,) in self._db.run(sql, task.site, clean_detail(shape.name))])


def _shapes(task: Task) -> tuple[Shape, ...]:
    """None for a seed, or for where a redirect leads."""
    if task.depth == 1 or task.hops or not task.referrer:
        return ()
    return shapes_of(task.url, task.referrer, task.referrer_was)


def _may_skip(task: Task, shape: Shape) -> bool:
    """A series is only cut where it runs on from an empty page, and an empty month may have filled since."""
    if shape.kind is Kind.SERIES:
        return bool(task.referrer_was) and not task.version
    return not task.version or bool(task.was)


def _is_a_case(outcome: Outcome) -> bool:
    is_read = bool(outcome.gist) or outcome.state is UrlState.REDIRECTED
    return is_read and (_lies_deeper(outcome.task) or bool(_shapes(outcome.task)))


def _lies_deeper(task: Task) -> bool:
    return bool(task.referrer) and not task.hops and lies_deeper(task.url, task.referrer or "")


def _compared_urls(task: Task) -> tuple[str, str, str]:
    return task.url, task.referrer or "", split_query(task.url)[0]


def _to_json(record: Record) -> str:
    return json.dumps([record.dull, record.has_paid, sorted(record.details)])


def _from_json(text: str) -> Record:
    dull, has_paid, details = json.loads(text)
    return Record(dull, has_paid, frozenset(details))
