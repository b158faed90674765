"""Which links the `site` spider follows."""

import re
from collections.abc import Mapping

from politespiders.policy.errors import InputError
from politespiders.policy.filetypes import NOT_PAGES, canonical_type
from politespiders.policy.purpose import Purpose
from politespiders.policy.traps import trap_rule
from politespiders.policy.urls import extension_of, path_of, site_of

FILTER_NAME = re.compile(r"(allow|deny)(_[1-9]\d*)?")


class Scope:
    """Judges a URL by its depth, its site and the user's filters. The verdict is the name of the rule that holds it."""

    def __init__(
        self,
        depth: int = 4,
        filters: Mapping[str, str] | None = None,
        external: bool = False,
        files: tuple[str, ...] = (),
    ) -> None:
        self.depth = depth
        self.external = external
        self.files = files
        self._filters = {name: _compile(name, pattern) for name, pattern in (filters or {}).items() if pattern}
        self._folders: dict[str, set[str]] = {}  # by site; "" stands for all of it, with its subdomains

    @property
    def varies_by_depth(self) -> bool:
        """Whether a URL held back at one depth may pass at a greater one."""
        return any("_" in name for name in self._filters)

    def add_root(self, site: str, folder: str = "") -> None:
        self._folders.setdefault(site, set()).add(folder)

    def inside(self, url: str) -> bool:
        site = site_of(url)
        folders = self._folders.get(site, ())
        if "" in folders or any(path_of(url).startswith(folder) for folder in folders):
            return True
        while site := site.partition(".")[2]:
            if "" in self._folders.get(site, ()):
                return True
        return False

    def purpose(self, url: str) -> Purpose:
        if self.files and canonical_type(extension_of(url)) in self.files:
            return Purpose.FILE
        return Purpose.PAGE

    def verdict(self, url: str, depth: int, growth: int = 0) -> str | None:
        if depth <= 1:
            return None
        if not self.external and not self.inside(url):
            return "external"
        if rule := self.filtered(url, depth):
            return rule
        if extension_of(url) in NOT_PAGES and self.purpose(url) is Purpose.PAGE:
            return "media"
        return trap_rule(url, growth) or ("depth" if 0 < self.depth < depth else None)

    def filtered(self, url: str, depth: int) -> str | None:
        """The filter that holds this URL back: `deny`, `allow_2`, ..."""
        if self._filters and depth > 1:
            for kind, holds_on_match in (("deny", True), ("allow", False)):
                name = f"{kind}_{depth}" if f"{kind}_{depth}" in self._filters else kind
                if name in self._filters and bool(self._filters[name].search(url)) == holds_on_match:
                    return name
        return None


def _compile(name: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"{name}={pattern} is not a regular expression: {error}") from None
