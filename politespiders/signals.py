"""Our signals. Connect to them as to Scrapy's: `crawler.signals.connect(handler, signals.run_opened)`.

A handler takes any of the arguments that its signal names. Only where it says so may the handler be a coroutine.
"""

run_opened = object()
"""The collection is open, and requests may be sent. It does not come if the run is refused."""

run_stopping = object()
"""The run has begun to stop, or to halt. Whatever waits for a turn should give up."""

run_failed = object()
"""An error is ending the run.

error: the exception.
"""

run_breaking_off = object()
"""A moment after `run_stopping`, and at the end of each run: slow work should end now. Takes coroutines.

halted: whether even the requests that the project's code awaits are given up. The last time it is true.
"""

run_closing = object()
"""The last chance to use the collection, or to add to the closing lines. Takes coroutines."""

request_sent = object()
"""A request has its turn, and its row is stored. It goes to the download handler next.

request: the Scrapy request.
exchange: its row of requests.csv so far, a `store.requests.Exchange`.
"""

exchange_finished = object()
"""One try of a request has been answered, by the site or the cache, has failed, or was held back.

request: the Scrapy request.
response: its answer, or None.
exchange: what happened, a `store.requests.Exchange`.
"""

urls_settled = object()
"""A built-in spider has committed what became of some URLs, with their results.

outcomes: a list of `store.rows.Outcome`.
"""

robots_wait_over = object()
"""A site's robots.txt had told us to wait, and that time has passed.

site: its name.
"""

leases_lapsed = object()
"""This worker has been cut off from the database for so long that others may take over its sites."""
