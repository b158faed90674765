"""A page's links as they are stored: their URLs, a line each, and after an empty line the words of some of them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from politespiders.policy.text import storable
from politespiders.store.database import Database
from politespiders.store.packing import pack, unpack
from politespiders.store.rows import Outcome, UrlState

_MOST_HOPS = 100


def save(db: Database, outcomes: Sequence[Outcome]) -> None:
    db.bulk(
        "INSERT INTO links (key, from_private, targets, packed) VALUES {rows} ON CONFLICT (key) DO UPDATE"
        " SET from_private = excluded.from_private, targets = excluded.targets, packed = excluded.packed",
        [(outcome.task.key, int(outcome.from_private), *pack(_text_of(outcome))) for outcome in outcomes],
    )


def _text_of(outcome: Outcome) -> str:
    text = "\n".join(outcome.links or ())
    words = [f"{url} {words}" for url, words in outcome.link_texts.items() if words]
    if words:
        text += "\n\n" + storable("\n".join(words))
    return text


def urls_in(targets: str, packed: bytes | None) -> list[str]:
    return unpack(targets, packed).partition("\n\n")[0].split()


class _Page(NamedTuple):
    url: str
    parent: bytes | None
    is_redirect: bool
    words: dict[str, str]  # by link


class LinkingPages:
    """Finds the page that has led to a URL. It remembers the last few, as neighbouring rows share theirs."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._page = lru_cache(maxsize=64)(self._read)

    def of(self, url: str, parent: bytes | None) -> tuple[str | None, str | None]:
        """Its URL and the link's words. Redirects on the way are passed over."""
        for _ in range(_MOST_HOPS):
            page = parent and self._page(parent)
            if not page:
                break
            if not page.is_redirect:
                return page.url, page.words.get(url)
            url = page.url
            parent = page.parent
        return None, None

    def _read(self, key: bytes) -> _Page | None:
        found = self._db.run(
            "SELECT u.url, u.parent, u.state, l.targets, l.packed FROM urls AS u JOIN links AS l ON l.key = u.key"
            " WHERE u.key = ?",
            key,
        )
        if not found:
            return None
        url, parent, state, targets, packed = found[0]
        lines = unpack(targets, packed).partition("\n\n")[2].split("\n")
        return _Page(url, parent, state == UrlState.REDIRECTED, dict(line.partition(" ")[::2] for line in lines))
