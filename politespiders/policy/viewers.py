"""The document that a viewer's URL names."""

import re
from urllib.parse import parse_qs

from politespiders.policy.urls import extension_of, path_of, resolve, split_login

_VIEWER = re.compile(r"(?:viewer(?:\.\w+)?|/gview)/?$|pdf[._-]?js", re.I)


def file_of_viewer(url: str) -> str | None:
    """None if this is no viewer. pdf.js takes it as `file`, and Google's viewer as `url`."""
    if "?" not in url or not _VIEWER.search(path_of(url)):
        return None
    query = parse_qs(url.partition("?")[2].replace("+", "%2B"))
    given = (query.get("file") or query.get("url") or [""])[0]
    # To a script that is called a viewer, a bare name or number may mean anything.
    is_address = given.startswith(("/", "../", "http://", "https://")) or extension_of(url) == "html"
    file = resolve(given, url) if given and is_address else None
    return file and split_login(file)[0]
