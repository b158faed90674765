"""Asking whether an answer has changed, in place of asking for it."""

from scrapy import Request
from scrapy.http import Response

from politespiders.http.headers import header
from politespiders.store.rows import UrlNotes


def validators_of(response: Response) -> UrlNotes:
    return UrlNotes(etag=header(response, "ETag"), last_modified=header(response, "Last-Modified"))


def conditions_for(notes: UrlNotes) -> dict[str, str]:
    return {"If-None-Match": notes.etag, "If-Modified-Since": notes.last_modified}


def drop_conditions(request: Request) -> None:
    for name in ("If-None-Match", "If-Modified-Since"):
        request.headers.pop(name, None)
