"""The URI of a remote place, with its login kept apart."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from politespiders.policy.errors import InputError
from politespiders.policy.secrets import remember

_REMOTE = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)


def is_remote(place: str) -> bool:
    return bool(_REMOTE.match(place))


def hide_password(uri: str) -> None:
    """All between the user's name and the last @, so that even a malformed URI shows none when settings are logged."""
    remember(uri.partition("://")[2].rpartition("@")[0].partition(":")[2])


class Address(NamedTuple):
    scheme: str
    host: str
    port: int | None
    path: str  # without its first slash
    user: str
    password: str
    shown: str  # the URI without its login

    @classmethod
    def parse(cls, setting: str, uri: str) -> "Address":
        """The message does not quote a malformed URI, as nobody can tell where its password ends."""
        malformed = InputError(
            f"{setting} is not a valid URI. Write it as s3://bucket/path or ftp://user:password@host/path,"
            " and percent-encode any / ? # or @ in the password."
        )
        try:
            parts = urlsplit(uri)
            port = parts.port
        except ValueError:
            raise malformed from None
        if not parts.hostname or "@" in parts.path or "?" in uri or "#" in uri or not uri.isprintable():
            raise malformed
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        remember(password)
        shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        return cls(parts.scheme, parts.hostname, port, parts.path[1:], user, password, shown)
