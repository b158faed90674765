"""The tables. Each entry of a list is one version; a change is a new entry, so that old stores migrate."""

from collections.abc import Callable, Sequence

from politespiders.policy.errors import InputError
from politespiders.store.database import Database, patiently
from politespiders.store.migrations import give_urls_their_page_keys, give_urls_their_seeds, mark_latest_results

Step = str | Callable[[Database], None]  # statements, or a function
Versions = Sequence[Step | tuple[Step, ...]]

_REQUEST = """
    run BIGINT NOT NULL, seq BIGINT NOT NULL, time DOUBLE PRECISION NOT NULL, site TEXT NOT NULL, key {blob} NOT NULL,
    method TEXT, url TEXT, purpose TEXT, attempt INTEGER, source TEXT, status INTEGER, reason TEXT, detail TEXT,
    bytes BIGINT, content_type TEXT, seconds DOUBLE PRECISION, gap DOUBLE PRECISION, required_gap DOUBLE PRECISION,
    stated_gap DOUBLE PRECISION, pace_rule TEXT, depth INTEGER, referrer TEXT, UNIQUE (run, seq)
"""

COLLECTION: Versions = [
    """
    CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE runs (
        id {id}, spider TEXT NOT NULL, started DOUBLE PRECISION NOT NULL, alive_until DOUBLE PRECISION NOT NULL,
        ended DOUBLE PRECISION, outcome TEXT, details TEXT NOT NULL, commits BIGINT NOT NULL DEFAULT 0
    );
    CREATE TABLE claims (spider TEXT NOT NULL, site TEXT NOT NULL, run BIGINT NOT NULL, PRIMARY KEY (spider, site));
    CREATE TABLE urls (
        id {id}, key {blob} NOT NULL UNIQUE, spider TEXT NOT NULL, url TEXT NOT NULL, site TEXT NOT NULL,
        purpose TEXT NOT NULL, state TEXT NOT NULL, reason TEXT, detail TEXT, parent {blob},
        depth INTEGER NOT NULL, rank INTEGER NOT NULL DEFAULT 0, inlinks INTEGER NOT NULL DEFAULT 0,
        hops INTEGER NOT NULL DEFAULT 0, growth INTEGER NOT NULL DEFAULT 0, local INTEGER NOT NULL DEFAULT 0,
        target TEXT, status INTEGER, attempts INTEGER NOT NULL DEFAULT 0, version INTEGER NOT NULL DEFAULT 0,
        answered_at DOUBLE PRECISION, memo TEXT
    );
    CREATE INDEX urls_queued ON urls (spider, site, rank, inlinks DESC, id) WHERE state = 'queued';
    CREATE INDEX urls_deferred ON urls (spider, site, depth) WHERE state = 'deferred';
    CREATE INDEX urls_failed ON urls (spider, reason) WHERE state = 'failed';
    CREATE INDEX urls_external ON urls (site) WHERE reason = 'external';
    CREATE TABLE links (key {blob} PRIMARY KEY, local INTEGER NOT NULL, targets TEXT NOT NULL);
    CREATE TABLE roots (id {id}, site TEXT NOT NULL, folder TEXT NOT NULL, UNIQUE (site, folder));
    CREATE TABLE results (
        id {id}, key {blob} NOT NULL UNIQUE, kind TEXT NOT NULL, source {blob} NOT NULL, depth INTEGER,
        data TEXT NOT NULL
    );
    CREATE INDEX results_kind ON results (kind, id);
    CREATE TABLE files (
        key {blob} PRIMARY KEY, stem TEXT NOT NULL, stem_key TEXT NOT NULL UNIQUE, final_url TEXT, path TEXT,
        type TEXT, bytes BIGINT, sha256 TEXT, fetched_at DOUBLE PRECISION
    );
    CREATE TABLE file_rows (
        id {id}, spider TEXT NOT NULL, key {blob}, name TEXT NOT NULL, url TEXT NOT NULL, columns TEXT NOT NULL
    );
    CREATE INDEX file_rows_key ON file_rows (key);
    CREATE TABLE robots (
        id {id}, origin TEXT NOT NULL, site TEXT NOT NULL, fetched_at DOUBLE PRECISION NOT NULL, status INTEGER,
        problem TEXT, body {blob} NOT NULL, UNIQUE (origin, fetched_at)
    );
    CREATE TABLE sites (
        site TEXT PRIMARY KEY, terms_url TEXT, waived INTEGER NOT NULL DEFAULT 0,
        hold TEXT, hold_detail TEXT, hold_until DOUBLE PRECISION
    );
    """
    f"""
    CREATE TABLE requests (id {{id}}, {_REQUEST});
    CREATE INDEX requests_key ON requests (key);
    CREATE TABLE flights ({_REQUEST})
    """,
    # In JSON, a quotation mark and a colon follow only a key. So no value is touched.
    """
    ALTER TABLE flights RENAME TO open_requests;
    ALTER TABLE links RENAME COLUMN local TO from_private;
    ALTER TABLE urls RENAME COLUMN local TO may_be_private;
    ALTER TABLE urls RENAME COLUMN memo TO notes;
    UPDATE urls SET notes = replace(replace(replace(replace(replace(notes,
        '"again": ', '"asked_again": '),
        '"date": ', '"last_modified": '),
        '"trail": ', '"redirects": '),
        '"local": ', '"may_be_private": '),
        '"hopped_in": ', '"redirected_in": ')
    WHERE notes IS NOT NULL
    """,
    (
        """
        ALTER TABLE urls ADD COLUMN seed {blob};
        ALTER TABLE urls ADD COLUMN results_after BIGINT NOT NULL DEFAULT 0;
        ALTER TABLE urls ADD COLUMN gone INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE results ADD COLUMN packed {blob};
        ALTER TABLE links ADD COLUMN packed {blob};
        ALTER TABLE files ADD COLUMN name TEXT;
        ALTER TABLE files ADD COLUMN signals TEXT;
        ALTER TABLE requests ADD COLUMN archive_file INTEGER;
        ALTER TABLE requests ADD COLUMN archive_offset BIGINT;
        ALTER TABLE open_requests ADD COLUMN archive_file INTEGER;
        ALTER TABLE open_requests ADD COLUMN archive_offset BIGINT;
        CREATE TABLE seed_rows (
            id {id}, key {blob} NOT NULL, run BIGINT NOT NULL, name TEXT NOT NULL, columns TEXT NOT NULL
        );
        CREATE INDEX seed_rows_key ON seed_rows (key);
        CREATE TABLE seed_places (place TEXT PRIMARY KEY, seed {blob} NOT NULL);
        UPDATE urls SET gone = 1 WHERE version > 0 AND (status IN (301, 308, 404, 410) OR reason = 'not_a_page');
        ALTER TABLE urls ADD COLUMN page_key {blob};
        ALTER TABLE urls ADD COLUMN content_key {blob};
        ALTER TABLE urls ADD COLUMN canonical TEXT;
        ALTER TABLE urls ADD COLUMN duplicate_of {blob};
        ALTER TABLE urls ADD COLUMN revised INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE urls ADD COLUMN dull TEXT;
        CREATE INDEX urls_page ON urls (page_key) WHERE page_key IS NOT NULL;
        CREATE INDEX urls_content ON urls (content_key, duplicate_of) WHERE content_key IS NOT NULL;
        CREATE INDEX urls_low_yield ON urls (site, detail) WHERE reason = 'low_yield';
        CREATE TABLE shapes (key {blob} PRIMARY KEY, record TEXT NOT NULL);
        CREATE TABLE shape_lines (key {blob} PRIMARY KEY, url BIGINT NOT NULL);
        CREATE TABLE lessons (
            id {id}, site TEXT NOT NULL, kind TEXT NOT NULL, shape TEXT NOT NULL, record TEXT NOT NULL
        );
        CREATE TABLE changes (
            id {id}, run BIGINT NOT NULL, time DOUBLE PRECISION NOT NULL, change TEXT NOT NULL, kind TEXT NOT NULL,
            url TEXT NOT NULL, seed_id TEXT
        );
        CREATE TABLE lastmods (
            key {blob} PRIMARY KEY, sitemap {blob} NOT NULL, lastmod TEXT NOT NULL, has_moved INTEGER NOT NULL DEFAULT 0
        );
        CREATE INDEX lastmods_sitemap ON lastmods (sitemap);
        CREATE TABLE lastmod_trust (
            site TEXT PRIMARY KEY, announced BIGINT NOT NULL, unchanged BIGINT NOT NULL, missed BIGINT NOT NULL
        )
        """,
        give_urls_their_seeds,
        give_urls_their_page_keys,
        mark_latest_results,
    ),
    """
    ALTER TABLE requests ADD COLUMN server TEXT;
    ALTER TABLE requests ADD COLUMN agent TEXT;
    ALTER TABLE requests ADD COLUMN signals TEXT;
    ALTER TABLE open_requests ADD COLUMN server TEXT;
    ALTER TABLE open_requests ADD COLUMN agent TEXT;
    ALTER TABLE open_requests ADD COLUMN signals TEXT;
    CREATE TABLE tdm_files (
        origin TEXT NOT NULL, fetched_at DOUBLE PRECISION NOT NULL, body {blob} NOT NULL, UNIQUE (origin, fetched_at)
    )
    """,
]

# Crawls of different releases share these while they run, so a new version would stop the older ones.
# `heir` is the crawl that gets the site next.
CLOCKS = [
    """
    CREATE TABLE owners (id TEXT PRIMARY KEY, alive_until DOUBLE PRECISION NOT NULL, missed_at DOUBLE PRECISION);
    CREATE TABLE clocks (
        site TEXT PRIMARY KEY, owner TEXT, heir TEXT, heir_since DOUBLE PRECISION,
        last_end DOUBLE PRECISION NOT NULL DEFAULT 0, paused_until DOUBLE PRECISION NOT NULL DEFAULT 0,
        pause_rule TEXT NOT NULL DEFAULT '', delay DOUBLE PRECISION NOT NULL DEFAULT 0,
        delay_origin TEXT NOT NULL DEFAULT '', delay_until DOUBLE PRECISION NOT NULL DEFAULT 0
    );
    CREATE INDEX clocks_owner ON clocks (owner);
    CREATE INDEX clocks_wanted ON clocks (owner) WHERE heir IS NOT NULL
    """
]


def is_outdated(db: Database, versions: Versions) -> bool:
    """Whether an earlier release has made this database."""
    return 0 < _version(db, versions) < len(versions)


def migrate(db: Database, versions: Versions) -> None:
    """Bring the database up to the last version, all at once or not at all."""
    if _version(db, versions) == len(versions):
        return
    patiently(lambda: _upgrade(db, versions))


def _upgrade(db: Database, versions: Versions) -> None:
    with db.writing():
        db.prepare()
        done = _version(db, versions)
        if not done:
            db.run("CREATE TABLE schema_version (version INTEGER NOT NULL)")
            db.run("INSERT INTO schema_version VALUES (0)")
        for version in versions[done:]:
            _apply(db, version)
        db.run("UPDATE schema_version SET version = ?", len(versions))


def _apply(db: Database, change: Step | tuple[Step, ...]) -> None:
    if isinstance(change, tuple):
        for step in change:
            _apply(db, step)
    elif isinstance(change, str):
        for statement in change.format(**db.TYPES).split(";"):
            db.run(statement)
    else:
        change(db)


def _version(db: Database, versions: Versions) -> int:
    version: int = db.value("SELECT version FROM schema_version") if db.has_table("schema_version") else 0
    if version > len(versions):
        raise InputError(f"The database has schema version {version}, from a newer politespiders. Please upgrade.")
    return version
