"""Steps of the schema's versions that SQL alone cannot take."""

from politespiders.policy.same_page import ids_among
from politespiders.store import seeds
from politespiders.store.database import Database
from politespiders.store.keys import result_key
from politespiders.store.queue import Queue
from politespiders.store.twins import Twins

_HAS_CHILDREN = "EXISTS (SELECT 1 FROM urls WHERE parent = u.key)"


def give_urls_their_seeds(db: Database) -> None:
    """Along the paths by which they were reached."""
    db.run("CREATE INDEX urls_parent ON urls (parent, id)")
    parents = []
    for rows in db.pages(
        f"SELECT id, key, url, {_HAS_CHILDREN} FROM urls AS u"
        " WHERE spider || '' = 'site' AND depth = 1 AND parent IS NULL AND site <> '' AND id > ?"
    ):
        seeds.claim_places(db, [(key, url) for _, key, url, _ in rows])
        parents += [key for _, key, _, has_children in rows if has_children]
    while parents:
        parents += _pass_down(db, parents.pop())
    db.run("DROP INDEX urls_parent")


def _pass_down(db: Database, parent: bytes) -> list[bytes]:
    """Returns those of its children that have their own."""
    parents = []
    sql = (
        f"SELECT id, key, url, hops, depth, {_HAS_CHILDREN} FROM urls AS u"
        " WHERE (state <> 'skipped' OR status IS NOT NULL) AND parent = ? AND id > ?"
    )
    for rows in db.pages(sql, parent):
        links = []
        for _, key, url, hops, depth, has_children in rows:
            links.append(seeds.Link(key, url, parent, hops))
            if hops and depth == 1:
                seeds.claim_target(db, parent, url)
            if has_children:
                parents.append(key)
        found = list(seeds.of_links(db, links).items())
        db.bulk("UPDATE urls SET seed = v.column2 FROM (VALUES {rows}) AS v WHERE key = v.column1", found)
    return parents


def mark_latest_results(db: Database) -> None:
    """Only a result's key said which fetch of its page it came from."""
    for pages in db.pages("SELECT id, key, version FROM urls WHERE version > 1 AND purpose = 'page' AND id > ?"):
        firsts = [result_key(key, version, 0) for _, key, fetches in pages for version in range(fetches)]
        found = db.among("SELECT id, source FROM results WHERE key IN ({list})", firsts)
        latest = {source: number - 1 for number, source in sorted(found)}
        sql = "UPDATE urls SET results_after = v.column2 FROM (VALUES {rows}) AS v WHERE key = v.column1"
        db.bulk(sql, list(latest.items()))


def give_urls_their_page_keys(db: Database) -> None:
    twins = Twins(Queue(db, "site"))
    sql = "SELECT id, url FROM urls WHERE spider || '' = 'site' AND state <> 'skipped' AND id > ?"
    for rows in db.pages(sql):
        ids = ids_among(url for _, url in rows)
        keys = [(number, twins.page_key(url, ids)) for number, url in rows]
        update = "UPDATE urls SET page_key = v.column2 FROM (VALUES {rows}) AS v WHERE id = v.column1"
        db.bulk(update, [(number, key) for number, key in keys if key])
