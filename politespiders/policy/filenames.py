"""File names that are safe on Linux, macOS and Windows, from ids and URLs."""

import re
from hashlib import sha256
from unicodedata import normalize
from urllib.parse import unquote

from politespiders.policy.filetypes import type_of_extension
from politespiders.policy.urls import extension_of, host_of

MAX_STEM_BYTES = 120

_RESERVED = frozenset('<>:"/\\|?*')
# Windows takes these for devices, whatever extension follows.
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
_DOI_HOSTS = ("doi.org", "dx.doi.org", "www.doi.org")
# The end of a URL that tells no file from another: a script, a verb, or a database's id.
_SAYS_NOTHING = re.compile(
    r".*\.(?:php\d?|phtml|as[phm]x?|axd|jsp[ax]?|jsf|do|action|cf[mc]|f?cgi|pl|py|rb|dll|xsp|s?html?)"
    r"|(?:get|download|view|show|open|fetch|serve|send|dl|at)?[_-]?"
    r"(?:file|doc|document|pdf|attachment|content|download|media|blob|asset|data|bitstream|stream|full[_-]?text)?s?"
    r"|index|default|export|raw|inline|uc|obj|\d+|[\da-f-]{16,}",
    re.IGNORECASE,
)


def safe_stem(text: str) -> str:
    """A file name without extension, never empty, and as close to the text as is safe."""
    stem = "".join(char if char.isprintable() and char not in _RESERVED else "_" for char in text.strip()[:1000])
    stem = _shortened(stem.lstrip(".- "))
    return _shortened("_" + stem) if _DEVICE.match(stem) else stem or "file"


def _shortened(stem: str) -> str:
    return stem.encode()[:MAX_STEM_BYTES].decode(errors="ignore").rstrip(". ")


def stem_for_url(url: str) -> str:
    """The DOI, else the path's last segment without its type, else the host. A query may hold a key, so never that."""
    return safe_stem(_doi_in(url) or _without_type(_last_segment(url)) or host_of(url))


def stem_from_site(url: str, suggested: str) -> str:
    """For the name that the site suggests. Empty if there is none, or the URL has a name of its own."""
    stem = _without_type(re.split(r"[/\\]", suggested)[-1])
    segment = _last_segment(url)
    name = _without_type(segment)
    is_numbered_file = type_of_url(url) and any(map(str.isdigit, name))  # as 1234.pdf
    is_nameless = _SAYS_NOTHING.fullmatch(segment) or (_SAYS_NOTHING.fullmatch(name) and not is_numbered_file)
    if _doi_in(url) or not is_nameless or not stem.strip(".- ") or stem.startswith("."):
        return ""
    return safe_stem(stem)


def _path(url: str) -> str:
    return "".join(re.split("[?#]", url, maxsplit=1)[0].split("/", 3)[3:]).strip("/")


def _doi_in(url: str) -> str:
    return unquote(_path(url)) if host_of(url) in _DOI_HOSTS else ""


def _last_segment(url: str) -> str:
    return unquote(_path(url).rpartition("/")[2].partition(";")[0])


def _without_type(name: str) -> str:
    stem, _, extension = name.rpartition(".")
    return stem if stem and type_of_extension(extension) else name


def type_of_url(url: str) -> str:
    """The type that a URL's extension names, if any. A page may lead to any type, and a DOI ends as it likes."""
    name = "" if host_of(url) in _DOI_HOSTS else type_of_extension(extension_of(url))
    return "" if name == "html" else name


def stem_key(stem: str) -> str:
    """Equal for any two stems that a disk which ignores case and normalises Unicode takes for one."""
    # Through upper case as well, which is how NTFS compares: there a dotless i is an i.
    return normalize("NFD", normalize("NFD", stem).casefold().upper().casefold())


def distinct_stem(stem: str, url: str) -> str:
    """A stem for a URL whose first choice is taken."""
    return f"{stem}-{sha256(url.encode(errors='surrogatepass')).hexdigest()[:8]}"
