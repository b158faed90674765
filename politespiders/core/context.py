"""Our keys in `request.meta`."""

FAILURE_KIND = "failure_kind"
FAILURE_REASON = "failure_reason"
FAILURE_DETAIL = "failure_detail"

# Only on requests that we build ourselves, which are never serialised.
PURPOSE = "polite_purpose"  # robots, page, file, sitemap, api
LOCAL = "polite_local"  # whether it may go to a private address
REREAD = "polite_reread"  # a robots.txt that has expired
GUESS = "polite_guess"  # a bare domain's first spelling: a definite no to its robots.txt is not tried again
CACHE_AS = "polite_cache_as"  # tells apart answers that one URL gives in turn
TASK = "polite_task"  # the frontier's row
EXCHANGE = "polite_exchange"  # the log's row, which the task's outcome may still amend
INTAKE = "polite_intake"  # decides where the body goes
CHECK = "polite_check"  # async (response) -> Failure | None
AWAITED = "polite_awaited"  # the project's own code waits for it
ROBOTS_DOWNLOAD = "polite_robots_download"  # of which this request is one hop
IGNORED = "polite_ignored"  # by a handler of request_scheduled

# On other people's requests, which may be serialised.
AFTER_PUBLIC = "polite_after_public"  # queued by a spider that had read a public site
AFTER_WEB = "polite_after_web"  # a file: URL, queued by a spider that had read any site
GIVEN_BACK = "polite_given_back"  # to the project's scheduler; holds the request's own priority and dont_filter
QUEUED_IN = "polite_queued_in"  # the pass over that scheduler in which it was queued


def own_meta(purpose: str, local: bool) -> dict[str, object]:
    """For a request whose URL is already normalised and whose redirects we follow ourselves."""
    return {PURPOSE: purpose, LOCAL: local, "verbatim_url": True, "dont_redirect": True, "allow_offsite": True}
