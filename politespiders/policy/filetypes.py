"""File types, each known by one name: the extension that a saved file gets."""

from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.message import Message
from email.utils import collapse_rfc2231_value
from urllib.parse import unquote

from politespiders.policy.errors import InputError

_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."

# A table of our own, because the answers of `mimetypes` differ from one machine to the next.
_CONTENT_TYPES = {
    "html": "text/html application/xhtml+xml",
    "pdf": "application/pdf application/x-pdf application/acrobat text/pdf",
    "ps": "application/postscript",
    "rtf": "application/rtf text/rtf",
    "doc": "application/msword",
    "xls": "application/vnd.ms-excel",
    "ppt": "application/vnd.ms-powerpoint",
    "docx": _OFFICE + "wordprocessingml.document",
    "xlsx": _OFFICE + "spreadsheetml.sheet",
    "pptx": _OFFICE + "presentationml.presentation",
    "odt": _OPEN_DOCUMENT + "text",
    "ods": _OPEN_DOCUMENT + "spreadsheet",
    "odp": _OPEN_DOCUMENT + "presentation",
    "odg": _OPEN_DOCUMENT + "graphics",
    "epub": "application/epub+zip",
    "txt": "text/plain",
    "md": "text/markdown",
    "bib": "application/x-bibtex text/x-bibtex",
    "ris": "application/x-research-info-systems",
    "ics": "text/calendar",
    "csv": "text/csv application/csv text/comma-separated-values",
    "tsv": "text/tab-separated-values",
    "json": "application/json text/json",
    "jsonl": "application/jsonl application/x-ndjson",
    "xml": "application/xml text/xml",
    "yaml": "application/yaml text/yaml",
    "parquet": "application/vnd.apache.parquet",
    "zip": "application/zip application/x-zip-compressed",
    "gz": "application/gzip application/x-gzip",
    "bz2": "application/x-bzip2",
    "xz": "application/x-xz",
    "zst": "application/zstd",
    "tar": "application/x-tar",
    "7z": "application/x-7z-compressed",
    "rar": "application/vnd.rar application/x-rar-compressed",
    "jpg": "image/jpeg image/jpg image/pjpeg",
    "png": "image/png",
    "gif": "image/gif",
    "webp": "image/webp",
    "avif": "image/avif",
    "tif": "image/tiff",
    "bmp": "image/bmp",
    "ico": "image/x-icon image/vnd.microsoft.icon",
    "svg": "image/svg+xml",
    "mp3": "audio/mpeg",
    "m4a": "audio/mp4",
    "wav": "audio/wav audio/x-wav",
    "flac": "audio/flac",
    "ogg": "audio/ogg application/ogg",
    "mp4": "video/mp4",
    "mpg": "video/mpeg",
    "mov": "video/quicktime",
    "webm": "video/webm",
    "css": "text/css",
    "js": "text/javascript application/javascript",
}
_TYPES = {content_type: name for name, listed in _CONTENT_TYPES.items() for content_type in listed.split()}
_ALIASES = {
    "htm": "html",
    "xhtml": "html",
    "jpeg": "jpg",
    "jpe": "jpg",
    "jfif": "jpg",
    "tiff": "tif",
    "tgz": "gz",
    "gzip": "gz",
    "tbz2": "bz2",
    "txz": "xz",
    "mpeg": "mpg",
    "midi": "mid",
    "ndjson": "jsonl",
    "yml": "yaml",
}
_MORE_TYPES = (
    "docm dotx xlsm xlsb xltx pptm ppsx pps potx djvu dvi eps mobi tex",  # documents
    "heic psd jp2 aac aiff mid opus wma 3gp avi flv m4v mkv ogv swf wmv",  # media
    "apk bin cab deb dmg exe iso jar lz4 msi rpm whl",  # archives and programs
    "dta sav sas7bdat rds rdata npy npz h5 hdf5 nc sqlite dbf shp geojson gpx kml kmz ipynb warc",  # data
    "rss atom mjs wasm woff woff2 ttf otf eot",  # feeds, scripts and fonts
)
_FILE_TYPES = frozenset(_CONTENT_TYPES).union(*map(str.split, _MORE_TYPES))


def canonical_type(name: str) -> str:
    """The one spelling of a type: `.PDF` is `pdf`, `jpeg` is `jpg`, `tar.gz` is `gz`."""
    name = name.strip().lower().rpartition(".")[2]
    return _ALIASES.get(name, name)


def type_of_extension(ext: str) -> str:
    """The type that an extension names; empty for `php`, or the `12345` of `2101.12345`."""
    name = canonical_type(ext)
    return name if name in _FILE_TYPES else ""


# Wikis and code hosts serve pages under names that end in .md.
NOT_PAGES: frozenset[str] = frozenset(
    ext for ext in (*_FILE_TYPES, *_ALIASES) if canonical_type(ext) not in ("html", "md")
)


def type_of_content_type(header: str) -> str:
    """The type that a Content-Type header names; empty if it names none that we know."""
    content_type = header.partition(";")[0].partition(",")[0].strip().lower()
    suffix = content_type.partition("+")[2]
    return _TYPES.get(content_type, suffix if suffix in ("xml", "json", "zip") else "")


def announced_type(content_type: str, content_disposition: str) -> str:
    """What the server says a file is. The name it suggests goes first, as Content-Type is often a default."""
    name = suggested_name(content_disposition)
    return ("." in name and type_of_extension(name)) or type_of_content_type(content_type)


def suggested_name(content_disposition: str) -> str:
    """Empty if it has none. `filename*` goes before `filename`, which is then only its ASCII stand-in."""
    message = Message()
    message["Content-Disposition"] = content_disposition[:2000]
    try:
        names = [value for name, value in message.get_params([], "Content-Disposition") if name == "filename"]
        if not names:
            return ""
        if isinstance(names[-1], str):
            return _decoded(collapse_rfc2231_value(names[-1]).strip('"')).strip()  # a quote may be left unclosed
        return collapse_rfc2231_value(names[-1]).strip()
    except (TypeError, ValueError):  # a malformed `filename*`
        return ""


def _decoded(name: str) -> str:
    """Servers escape a plain `filename` as in a URL or as in an e-mail, and browsers undo both."""
    try:
        if name.startswith("=?"):
            return str(make_header(decode_header(name)))
        return unquote(name, errors="strict")
    except (HeaderParseError, LookupError, ValueError):
        return name


def file_types(name: str, value: str) -> tuple[str, ...]:
    """The types in an argument such as `pdf, .XLSX`."""
    types = tuple(dict.fromkeys(map(canonical_type, value.replace(",", " ").split())))
    if not all(kind.isalnum() and kind.isascii() and len(kind) <= 10 for kind in types):
        raise InputError(f"{name} takes file types such as pdf,xlsx, not {value!r}")
    return types
