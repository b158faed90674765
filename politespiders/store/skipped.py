"""What each rule has skipped, by site and shape."""

from typing import NamedTuple

from politespiders.policy.secrets import mask_url
from politespiders.policy.shapes import outline
from politespiders.store.database import Database

OTHERS = "others"
_MOST_GROUPS = 2000  # of one rule
_MOST_SHAPES = 20  # of one rule on one site
_MOST_EXAMPLES = 3


class Skipped(NamedTuple):
    rule: str
    site: str
    shape: str
    urls: int
    examples: list[str]


def by_shape(db: Database) -> list[Skipped]:
    """The largest groups first."""
    groups: dict[str, dict[str, dict[str, Skipped]]] = {}  # by rule, site and shape
    for rows in db.pages(
        "SELECT id, reason, site, url, detail FROM urls WHERE state = 'skipped' AND id > ?", size=5000
    ):
        for _, rule, site, url, detail in rows:
            sites = groups.setdefault(rule, {})
            if site not in sites and len(sites) >= _MOST_GROUPS:
                site = OTHERS
            shapes = sites.setdefault(site, {})
            shape = _shape(rule, url, detail)
            if shape not in shapes and len(shapes) >= _MOST_SHAPES:
                shape = OTHERS
            _, _, _, urls, examples = shapes.get(shape) or Skipped(rule, site, shape, 0, [])
            if urls < _MOST_EXAMPLES:
                examples.append(mask_url(url))
            shapes[shape] = Skipped(rule, site, shape, urls + 1, examples)
    found = [group for sites in groups.values() for shapes in sites.values() for group in shapes.values()]
    return sorted(found, key=lambda group: -group.urls)


def _shape(rule: str, url: str, detail: str | None) -> str:
    if rule == "low_yield" and detail:  # the one that was given up
        return detail
    if rule == "external":
        return "/*"
    return outline(url)
