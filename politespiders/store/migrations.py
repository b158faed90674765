"""Steps of the schema's versions that SQL alone cannot take."""

from politespiders.store.database import Database
from politespiders.store.keys import result_key


def mark_latest_results(db: Database) -> None:
    """Only a result's key said which fetch of its page it came from."""
    for pages in db.pages("SELECT id, key, version FROM urls WHERE version > 1 AND purpose = 'page' AND id > ?"):
        firsts = [result_key(key, version, 0) for _, key, fetches in pages for version in range(fetches)]
        found = db.among("SELECT id, source FROM results WHERE key IN ({list})", firsts)
        latest = {source: number - 1 for number, source in sorted(found)}
        sql = "UPDATE urls SET results_after = v.column2 FROM (VALUES {rows}) AS v WHERE key = v.column1"
        db.bulk(sql, list(latest.items()))
