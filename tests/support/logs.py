"""Collections with a made-up log, for what a real crawl must never do or would take too long to."""

from contextlib import closing, contextmanager

from politespiders.store import requests, sites
from politespiders.store.collection import Collection
from politespiders.store.keys import key_of
from politespiders.store.requests import Exchange
from politespiders.store.sites import RobotsCopy

START = 1_800_000_000.0
SETTINGS = {"USER_AGENT": "LabBot/1.0 (lab@example.org)", "DOWNLOAD_DELAY": "2"}


@contextmanager
def made_up(folder, outcome="finished", **settings):
    """A collection with one run, inside a transaction."""
    folder.mkdir(exist_ok=True)
    collection = Collection.open(folder)
    with closing(collection.db), collection.db.writing():
        run = collection.start_run("site", {"settings": SETTINGS | settings, "arguments": {}, "versions": {}})
        yield collection
        if outcome:
            collection.end_run(run, outcome)


def exchanges(site, gaps, required=2.0, first=0):
    """robots.txt, and then a page after each gap. Each answer takes 0.1 s."""
    time = START
    for number, gap in enumerate((0, *gaps)):
        time += gap + 0.1
        url, purpose = f"https://{site}/{number or 'robots.txt'}", "page" if number else "robots"
        yield Exchange(
            *(first + number, time, site, key_of("site", url), "GET", url, purpose, 1, 1, "", "network", 200),
            size=1000,
            seconds=0.1,
            gap=required,
            required_gap=required,
            stated_gap=required,
        )


def log(collection, site, gaps, required=2.0):
    sites.save_robots(collection.db, f"https://{site}", site, RobotsCopy(START - 1, 404, None, b""))
    first = collection.db.value("SELECT max(id) FROM requests") or 0
    requests.log(collection.db, 1, list(exchanges(site, gaps, required, first)))
