"""A URL's row as typed records: offered to the queue, handed out as a task, and settled by an outcome."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from politespiders.policy.failures import Failure, Kind, Reason
from politespiders.policy.harvests import Progress
from politespiders.policy.purpose import Purpose
from politespiders.policy.redirects import RedirectChain
from politespiders.store.requests import Exchange


class UrlState(StrEnum):
    QUEUED = auto()
    DEFERRED = auto()  # queued, but not for this run
    FETCHED = auto()
    REDIRECTED = auto()
    FAILED = auto()
    SKIPPED = auto()

    @classmethod
    def after(cls, failure: Failure) -> "UrlState":
        if failure.kind is Kind.DEFERRED:
            return cls.DEFERRED
        return cls.FAILED


_GONE = {UrlState.REDIRECTED: (301, 308), UrlState.FAILED: (404, 410)}


class Archived(NamedTuple):
    """What a later WARC record knows an answer's record by."""

    id: str
    date: str
    digest: str


class UrlNotes(NamedTuple):
    """What only some URLs need. It is stored as JSON, without the fields that have their default."""

    bare: bool = False  # the user gave a domain, and we have guessed the rest
    asked_again: bool = False  # because a redirect led back to it

    is_new: bool = False  # on its site, since an earlier run
    is_nofollow: bool = False  # and the user has taken it all the same
    as_linked: str = ""  # with its session id or its view, should the site insist on that

    # Of the last answer.
    read_with: str = ""  # stands for the parser and its arguments
    gist: str = ""  # its digest
    digest: str = ""  # of what a parser of the user's has made of it
    noindex: bool = False
    reserved: str = ""  # its signals that reserve it from some use
    needs_scripts: bool = False
    etag: str = ""
    last_modified: str = ""
    validated: str = ""  # stands for the hop that gave a file with those
    archived: Archived | None = None  # for the record of a 304 to refer to

    # A file or an API's page follows its redirects within its own row.
    redirects: RedirectChain | None = None
    redirected_in: int = 0  # the run

    # Of an API's page.
    harvest: str = ""
    progress: Progress | None = None
    offered_in: int = 0  # the run

    def to_json(self) -> str:
        fields: dict[str, object] = {name: value for name, value in zip(self._fields, self, strict=True) if value}
        if self.redirects:
            fields["redirects"] = self.redirects._asdict()
        if self.progress:
            fields["progress"] = self.progress._asdict()
        return json.dumps(fields)

    @classmethod
    def from_json(cls, text: str | None) -> "UrlNotes":
        if not text:
            return NO_NOTES
        fields = json.loads(text)
        if "archived" in fields:
            fields["archived"] = Archived(*fields["archived"])
        if "redirects" in fields:
            fields["redirects"] = RedirectChain(**fields["redirects"])
        if "progress" in fields:
            fields["progress"] = Progress(**fields["progress"])
        return cls(**fields)


NO_NOTES = UrlNotes()


class Offer(NamedTuple):
    """A URL for the queue, which may know it already."""

    url: str
    depth: int = 1
    parent: bytes | None = None
    purpose: Purpose = Purpose.PAGE
    skip: str | None = None  # the rule that holds it back
    may_be_private: bool = False
    hops: int = 0  # redirects that have led to it
    growth: int = 0  # ever longer URLs that have led to it
    notes: UrlNotes = NO_NOTES
    name: str = ""  # tells apart offers of one URL
    detail: str | None = None  # of its rule
    page_key: bytes | None = None  # see store/twins.py
    ids: Collection[str] = ()  # parameters that only look like a session's, by its page's other links


class Task(NamedTuple):
    """A queued URL, as it is handed out."""

    rank: int  # the lowest goes first: redirect hops, then by depth
    id: int
    key: bytes
    url: str
    site: str
    depth: int
    hops: int
    target: str | None  # where it has led so far
    version: int  # how often it has been fetched
    referrer: str | None
    seed: str
    seed_id: str | None
    was: str | None  # the kind of shape by which it gave nothing new, when it was last fetched
    referrer_was: str | None
    purpose: Purpose
    may_be_private: bool
    notes: UrlNotes


class Gist(NamedTuple):
    """What a page is compared by."""

    digest: str  # of its title and its main text
    content_key: bytes | None = None  # None if it has next to no text
    canonical: str | None = None
    lines: list[str] | None = None  # only for some shapes of URL
    duplicate_of: str | None = None  # as its new lines state


class Result(NamedTuple):
    key: bytes
    kind: str  # names its file: pages, records
    data: str  # JSON
    depth: int | None = None  # as `data` states it


@dataclass(slots=True, eq=False)
class Outcome:
    """What has become of a task. All of it is stored in one transaction."""

    task: Task
    state: UrlState
    reason: str | None = None  # a failure's, or the rule that skipped it
    detail: str = ""
    status: int | None = None
    target: str | None = None
    notes: UrlNotes | None = None  # None keeps them
    purpose: Purpose | None = None  # None keeps it
    results: Sequence[Result] = ()
    replaces_results: bool = False  # those of earlier fetches, even if it has none
    has_changed: bool = False  # on its site
    gist: Gist | None = None
    is_urgent: bool = False  # it may bear on whether its site's next URL is asked for
    offers: Sequence[Offer] = ()
    links: Sequence[str] | None = None  # None keeps those of an earlier fetch
    nofollow: Sequence[str] = ()
    lastmods: Mapping[str, str] = field(default_factory=dict)  # of a sitemap's links
    link_texts: Mapping[str, str] = field(default_factory=dict)
    from_private: bool = False  # whether the answer came from a private address
    exchange: Exchange | None = None

    # Found as it is stored.
    depth: int = field(default=0, init=False)  # which may by then be less than the task's
    growth: int = field(default=0, init=False)
    was_gone: bool = field(default=False, init=False)
    was_duplicate: bool = field(default=False, init=False)
    is_duplicate: bool = field(default=False, init=False)

    @classmethod
    def of(cls, task: Task, failure: Failure) -> "Outcome":
        return cls(task, UrlState.after(failure), failure.reason, failure.detail)

    @property
    def is_gone(self) -> bool | None:
        """None if it proves nothing, as with an outage or a passing redirect."""
        if self.state is UrlState.FETCHED or self.reason == Reason.PARSER_ERROR:
            return False
        if self.status in _GONE.get(self.state, ()) or self.reason == "not_a_page":
            return True
        return None

    def fail(self, failure: Failure) -> None:
        """Its links are still followed. Nothing else of it is stored, so that `retry` gets it whole."""
        self.state = UrlState.FAILED
        self.reason = failure.reason
        self.detail = failure.detail
        self.results = ()
        self.replaces_results = False
        self.has_changed = False
        self.gist = None
        self.notes = None
