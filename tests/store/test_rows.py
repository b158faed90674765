import json
from contextlib import closing

from hypothesis import example, given, settings
from hypothesis import strategies as st

from politespiders.policy.harvests import Progress
from politespiders.policy.redirects import RedirectChain
from politespiders.store import schema
from politespiders.store.database import Sqlite
from politespiders.store.rows import UrlNotes

CHAINS = st.builds(RedirectChain, st.lists(st.text(), min_size=1), st.booleans(), st.booleans())
PROGRESS = st.builds(Progress, page=st.integers(0, 99), gap=st.booleans())


@settings(derandomize=True)
@given(st.builds(UrlNotes, st.booleans(), etag=st.text(), redirects=st.none() | CHAINS, progress=st.none() | PROGRESS))
def test_notes_come_back_as_they_were_stored(notes):
    assert UrlNotes.from_json(notes.to_json()) == notes


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.sampled_from(['"', "date", "local", "trail", ":", " ", "\\", ","])).map("".join))
@example('"date": "local": \\"trail": ')
def test_the_migration_changes_no_value(text):
    memo = {"etag": text, "date": text, "trail": {"urls": [text], "local": True, "cited": False}, "hopped_in": 2}
    with closing(Sqlite(":memory:")) as db:
        schema.migrate(db, schema.COLLECTION[:1])
        columns = "key, spider, url, site, purpose, state, depth, memo"
        db.run(f"INSERT INTO urls ({columns}) VALUES ('', '', '', '', '', '', 1, ?)", json.dumps(memo))
        schema.migrate(db, schema.COLLECTION)
        notes = UrlNotes.from_json(db.value("SELECT notes FROM urls"))
    assert notes == UrlNotes(etag=text, last_modified=text, redirects=RedirectChain([text], True), redirected_in=2)
