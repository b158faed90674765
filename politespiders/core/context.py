"""All that we know of a request, in one typed place.

On the requests that we build it is `meta["polite"]`. Other people's may be pickled into a queue, so theirs is kept
beside them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from weakref import WeakKeyDictionary, ref

from scrapy import Request
from scrapy.http import Response

from politespiders.policy.failures import Failure
from politespiders.policy.location import Location
from politespiders.policy.purpose import Purpose
from politespiders.policy.robots import RobotsRules
from politespiders.policy.wishes import NO_SIGNALS
from politespiders.store.requests import Exchange
from politespiders.store.rows import Archived, Task

META_KEY = "polite"


class BodyPlace(StrEnum):
    MEMORY = auto()
    FILE = auto()
    NOWHERE = auto()  # it is not wanted, and its download is broken off


@dataclass(slots=True)
class BodyPlan:
    """For an answer that may be a document. The download handler, or the cache, says what it turned out to be."""

    path: Path  # a document's temporary name
    expect: Sequence[str]  # its acceptable types
    wants_page: bool = False  # then a document is taken only if its type is expected
    named: str = ""  # the expected type that such a page's URL names, and that any other answer is taken for
    place: BodyPlace = BodyPlace.MEMORY
    announced: str = ""  # the type that the answer claims


class ContentCheck(Protocol):
    async def judge(self, response: Response) -> Failure | None:
        """Runs before the answer is logged or cached, so that bad content counts as a failure."""


class Destination(NamedTuple):
    server: str  # the address, or the registered domain where we do not connect ourselves; empty if it has none
    location: Location | None  # where we do


@dataclass(slots=True)
class Transfer:
    """One try's time on the network, by the monotonic clock. Our download handler adds what only it can see."""

    started: float
    destination: Destination | None = None
    ended: float | None = None
    status: int | None = None
    size: int | None = None
    is_cut: bool = False  # at the limit on its size, and taken all the same


@dataclass(slots=True)
class MiddlewareWatch:
    """Shared by the requests of one robots.txt, which a middleware of the project's may hold up."""

    since: float  # when the project's middlewares got it; infinite while it is with ours
    withdrawn: bool = False  # it has been asked for past them


@dataclass(slots=True, eq=False)
class RequestContext:
    # Set by whoever builds the request. A retry has the same.
    purpose: Purpose = Purpose.PAGE
    may_be_private: bool = False
    task: Task | None = None  # its row in the collection's queue
    body: BodyPlan | None = None
    check: ContentCheck | None = None
    watch: MiddlewareWatch | None = None
    cache_suffix: str = ""  # tells apart the answers that one URL gives in turn
    is_guess: bool = False  # a bare domain's spelling, after which another can be tried
    is_reread: bool = False  # a robots.txt that has expired
    is_awaited: bool = False  # the project's own code waits for it
    is_ours: bool = True

    # Set by the scheduler.
    is_ignored: bool = False  # by a handler of request_scheduled
    can_go_back: bool = False  # its queue would keep it for a later run

    # Set on its way through the middlewares.
    allowed_by: RobotsRules | None = None  # so that it is judged once, while they last
    is_in_line: bool = False  # in the downloader, and counted among its site's `waiting`
    exchange: Exchange | None = None  # the row of the try that is under way
    transfer: Transfer | None = None  # once it has its turn
    failure: Failure | None = None  # of its last try
    signals: frozenset[str] = NO_SIGNALS  # by its site's files, and then by its answer's headers
    reservation: Failure | None = None  # why that answer must be kept nowhere
    will_retry: bool = False
    archived: Archived | None = None  # its last answer

    _request: ref[Request] | None = field(default=None, repr=False)

    def meta(self) -> dict[str, Any]:
        """For a request whose URL is already normalised, and whose redirects we follow ourselves."""
        return {META_KEY: self, "verbatim_url": True, "dont_redirect": True, "allow_offsite": True}


_of_others: WeakKeyDictionary[Request, RequestContext] = WeakKeyDictionary()


def context_of(request: Request) -> RequestContext:
    context: RequestContext | None = request.meta.get(META_KEY)
    if context is None:
        return _context_of_other(request)
    if context._request is None:
        context._request = ref(request)
    elif context._request() is not request:  # a retry, or a middleware's copy, has a way of its own to go
        context = replace(
            context, can_go_back=False, allowed_by=None, exchange=None, transfer=None, _request=ref(request)
        )
        request.meta[META_KEY] = context
    return context


def context_of_answer(response: Response) -> RequestContext:
    assert response.request
    return context_of(response.request)


def _context_of_other(request: Request) -> RequestContext:
    context = _of_others.get(request)
    if context is None:
        context = RequestContext(is_ours=False)
        _of_others[request] = context
    return context
