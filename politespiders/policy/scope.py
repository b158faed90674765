"""Which links the `site` spider follows."""

import re
from collections.abc import Collection, Mapping
from enum import StrEnum, auto

from politespiders.policy.actions import is_action, may_describe_file
from politespiders.policy.errors import InputError
from politespiders.policy.filetypes import NOT_PAGES, canonical_type
from politespiders.policy.purpose import Purpose
from politespiders.policy.traps import trap_rule
from politespiders.policy.urls import extension_of, path_of, site_of

FILTER_NAME = re.compile(r"(allow|deny)(_[1-9]\d*)?")
_OUR_OWN_RULES = ("same_page", "action", "low_yield")


class Reach(StrEnum):
    SITE = auto()  # with its subdomains
    HOST = auto()
    FOLDER = auto()


class Scope:
    """Judges a URL by its depth, its site and the user's filters. The verdict is the name of the rule that holds it."""

    def __init__(
        self,
        depth: int = 4,
        filters: Mapping[str, str] | None = None,
        external: bool = False,
        files: tuple[str, ...] = (),
        reach: Reach = Reach.SITE,
        take: Collection[str] = (),
    ) -> None:
        """`take` names the skip rules that the user has overruled."""
        if external and reach is not Reach.SITE:
            raise InputError(f"scope={reach} and external=true contradict each other. Clear one, as in -a external=")
        self.reach = reach
        self.take = take
        self.depth = depth
        self.external = external
        self.files = files
        self._filters = {name: _compile(name, pattern) for name, pattern in (filters or {}).items() if pattern}
        self._folders: dict[str, set[str]] = {}  # by site; "" stands for all of it, with its subdomains

    @property
    def varies_by_depth(self) -> bool:
        """Whether a URL held back at one depth may pass at a greater one."""
        return any("_" in name for name in self._filters)

    def roots_of_seed(self, url: str) -> list[tuple[str, str]]:
        """Whether `/2024` is a folder is only known once it has answered."""
        roots = [(site_of(url), "")]
        if self.reach is Reach.FOLDER and (path_of(url).endswith("/") or extension_of(url)):
            roots.append(root_of(url))
        return roots

    def add_root(self, site: str, folder: str = "") -> None:
        self._folders.setdefault(site, set()).add(folder)

    def inside(self, url: str) -> bool:
        site = site_of(url)
        folders = self._folders.get(site, set())
        if "" in folders and self.reach is not Reach.FOLDER:
            return True
        if folders and _lies_in(path_of(url), folders):
            return True
        return self.reach is Reach.SITE and self._is_on_a_seeds_site(site)

    def _is_on_a_seeds_site(self, site: str) -> bool:
        while site:
            if "" in self._folders.get(site, ()):
                return True
            site = site.partition(".")[2]
        return False

    def wanted_type(self, url: str) -> str:
        """The one that its extension names, if that is among `files`."""
        named = canonical_type(extension_of(url)) if self.files else ""
        return named if named in self.files else ""

    def purpose(self, url: str) -> Purpose:
        if self.wanted_type(url) and not may_describe_file(url):
            return Purpose.FILE
        return Purpose.PAGE

    def verdict(self, url: str, depth: int, growth: int = 0, hops: int = 0) -> str | None:
        if depth <= 1:
            return None
        if not self.external and not self.inside(url):
            return "scope" if self._is_on_a_seeds_site(site_of(url)) else "external"
        if rule := self.filtered(url, depth):
            return rule
        if self.purpose(url) is Purpose.PAGE:
            if extension_of(url) in NOT_PAGES and not may_describe_file(url):
                return "media"
            if "action" not in self.take and is_action(url, is_redirect=hops > 0):
                return "action"
        return trap_rule(url, growth) or ("depth" if 0 < self.depth < depth else None)

    def filtered(self, url: str, depth: int) -> str | None:
        """The filter that holds this URL back: `deny`, `allow_2`, ..."""
        if self._filters and depth > 1:
            for kind, holds_on_match in (("deny", True), ("allow", False)):
                name = f"{kind}_{depth}" if f"{kind}_{depth}" in self._filters else kind
                if name in self._filters and bool(self._filters[name].search(url)) == holds_on_match:
                    return name
        return None


def root_of(url: str) -> tuple[str, str]:
    """Its site and its folder."""
    return site_of(url), path_of(url)[:1000].rpartition("/")[0] + "/"


def _lies_in(path: str, folders: set[str]) -> bool:
    while "/" in path:
        path = path.rpartition("/")[0]
        if path + "/" in folders:
            return True
    return False


def rules_to_take(text: str) -> frozenset[str]:
    """From the argument `take`."""
    words = set(text.lower().replace(",", " ").split())
    for word in words - {"all", "nofollow", *_OUR_OWN_RULES}:
        raise InputError(f"take must name {', '.join(_OUR_OWN_RULES)}, all of those, or nofollow; not {word!r}")
    if "all" in words:
        words.update(_OUR_OWN_RULES)
    return frozenset(words)


def reach_of(text: str) -> Reach:
    """From the argument `scope`."""
    try:
        return Reach(text.lower() or Reach.SITE)
    except ValueError:
        raise InputError(f"scope must be site, host or folder, not {text!r}") from None


def _compile(name: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"{name}={pattern} is not a regular expression: {error}") from None
