"""Short ways to put rows into the store and to look at them."""

from politespiders.store.keys import key_of
from politespiders.store.requests import Exchange, Source
from politespiders.store.rows import Outcome, UrlState


def url(path, site="a.example"):
    return f"https://{site}/{path}"


def take(queue, site="a.example", most=100):
    return queue.next_tasks({site: most})[site]


def queued(queue, site="a.example"):
    """The paths that wait, in their order."""
    return [task.url.removeprefix(url("", site)) for task in take(queue, site)]


def settle(queue, address, state="fetched", **fields):
    (task,) = [task for task in take(queue, queue.site(address)) if task.url == address]
    return queue.settle([Outcome(task, UrlState(state), **fields)], queue.db.now())


def look(queue, address, columns="state, reason"):
    (row,) = queue.db.run(f"SELECT {columns} FROM urls WHERE key = ?", queue.key(address))
    return row


def exchange(seq, address=None, **fields):
    address = address or url(seq)
    usual = {"source": Source.NETWORK, "status": 200}
    return Exchange(seq, 1e9, "a.example", key_of("site", address), "GET", address, "page", 1, 1, "", **usual | fields)
