"""The rows of the lists of seeds, and which seed each URL belongs to. All functions run inside a transaction.

`urls.seed` is that seed's key. It is null for a seed itself, and may be for a URL that is held back.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from politespiders.policy.seeds import folder_of, places_of, seed_of_link
from politespiders.policy.text import storable
from politespiders.store.database import Database

# Of the row `u`.
SEED_URL = "COALESCE((SELECT url FROM urls WHERE key = u.seed), u.url)"
SEED_ID = "(SELECT NULLIF(name, '') FROM seed_rows WHERE key = COALESCE(u.seed, u.key) ORDER BY id LIMIT 1)"


class Link(NamedTuple):
    key: bytes
    url: str
    parent: bytes
    hops: int  # redirects, which stay with their seed wherever they lead


def add_rows(db: Database, run: int, rows: Sequence[tuple[bytes, str, dict[str, str]]]) -> None:
    """Of a list: each URL's key, its id and its other columns. They replace an earlier list's rows for those URLs."""
    db.among("DELETE FROM seed_rows WHERE run < ? AND key IN ({list})", [key for key, _, _ in rows], run)
    db.bulk(
        "INSERT INTO seed_rows (key, run, name, columns) VALUES {rows}",
        [(key, run, storable(name), json.dumps(columns)) for key, name, columns in rows],
    )


def claim_places(db: Database, seeds: Iterable[tuple[bytes, str]]) -> None:
    """Each seed, given as its key and its URL, gets its folder and its site unless another has them."""
    places: dict[str, bytes] = {}
    for key, url in seeds:
        folder = folder_of(url)
        if folder not in places:
            places[folder] = key
            places.setdefault(folder.partition("/")[0], key)
    db.bulk("INSERT INTO seed_places VALUES {rows} ON CONFLICT DO NOTHING", list(places.items()))


def claim_target(db: Database, key: bytes, target: str) -> None:
    """A seed, or one of its hops, redirects to `target`."""
    sql = "INSERT INTO seed_places SELECT ?, COALESCE(seed, key) FROM urls WHERE key = ? ON CONFLICT DO NOTHING"
    db.run(sql, folder_of(target), key)


def of_links(db: Database, links: Sequence[Link]) -> Mapping[bytes, bytes]:
    """Each link's seed, by its key."""
    sql = "SELECT key, url, COALESCE(seed, key) FROM urls WHERE key IN ({list})"
    parents = db.among(sql, list({link.parent for link in links}))
    seed_of = {key: seed for key, _, seed in parents}
    places = {key: places_of(url) for key, url, _ in parents}
    places |= {link.key: places_of(link.url) for link in links}
    sql = "SELECT place, seed FROM seed_places WHERE place IN ({list})"
    claimed: dict[str, bytes] = dict(db.among(sql, list(set(chain.from_iterable(places.values())))))
    found = {}
    for link in links:
        seed = seed_of.get(link.parent, link.parent)
        if not link.hops:
            seed = seed_of_link(places[link.key], places.get(link.parent, []), seed, claimed)
        found[link.key] = seed
    return found
