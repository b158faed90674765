"""How a request ends without an answer. Errbacks receive these, or Scrapy's own with our failure attached."""

from math import inf

from scrapy.exceptions import IgnoreRequest

from politespiders.policy.failures import Failure

_ATTRIBUTE = "polite_failure"


class Failed(IgnoreRequest):
    """We held the request back for a reason that has a name. If it is deferred, it may go after `wait` seconds."""

    def __init__(self, failure: Failure, wait: float = inf) -> None:
        super().__init__(str(failure))
        self.failure = failure
        self.wait = wait


class Stopped(IgnoreRequest):
    """The crawl is ending. Nothing is wrong with the URL."""

    def __init__(self) -> None:
        super().__init__("the crawl is stopping")


class NotSent(IgnoreRequest):
    """The request had its turn but could not leave, through no fault of the site's. It waits for another."""


def with_failure(error: Exception, failure: Failure) -> Exception:
    """Errbacks check for Scrapy's exception types, which have no place for a reason."""
    vars(error)[_ATTRIBUTE] = failure
    return error


def failure_in(error: BaseException) -> Failure | None:
    if isinstance(error, Failed):
        return error.failure
    return vars(error).get(_ATTRIBUTE)
