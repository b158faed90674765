"""Which seed a page belongs to, where several sites or folders of a list link to each other.

A *place* is a site's name, such as `uni.example`, or a folder on it, such as `uni.example/lab/`.
"""

from collections.abc import Mapping
from typing import TypeVar

from politespiders.policy.urls import path_of, site_of

Seed = TypeVar("Seed")
_DEEPEST = 8  # folders
_LONGEST = 500  # characters of a path


def folder_of(url: str) -> str:
    """`/lab` counts as a folder, and `/lab.html` does not."""
    names = path_of(url)[:_LONGEST].split("/", _DEEPEST + 1)
    if not names[-1] or "." in names[-1] or len(names) > _DEEPEST + 1:
        names.pop()
    return site_of(url) + "/".join(names) + "/"


def places_of(url: str) -> list[str]:
    """Those that hold the URL, the narrowest first: its folders, its site, and the domains above that."""
    places = []
    place = folder_of(url)
    while "/" in place:
        place = place.rpartition("/")[0]
        places.append(place + "/")
    while place:
        places.append(place)
        place = place.partition(".")[2]
    return places


def seed_of_link(link: list[str], page: list[str], seed_of_page: Seed, seeds: Mapping[str, Seed]) -> Seed:
    """A link keeps its page's seed, unless it leads into another's folder or site.

    `link` and `page` are their places, and `seeds` has the first seed of each place that has one.
    """
    target = _narrowest(link, seeds)
    if not target or target == _narrowest(page, seeds):
        return seed_of_page
    if "/" not in target and target in page:  # the same site, outside every seed's folder
        return seed_of_page
    return seeds[target]


def _narrowest(places: list[str], seeds: Mapping[str, Seed]) -> str | None:
    for place in places:
        if place in seeds:
            return place
    return None
