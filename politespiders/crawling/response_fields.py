"""A response as plain data, for another process."""

from typing import Any

from scrapy.http import Response, TextResponse
from scrapy.utils.python import global_object_name
from scrapy.utils.response import response_from_dict

from politespiders import _compat
from politespiders.http.headers import header
from politespiders.readers.decoding import is_cut_utf8

_SET_APART = ("request", "certificate", "headers", "encoding")


def fields_of(response: Response) -> dict[str, Any]:
    """As `Response.to_dict`, which would hold up the event loop to detect a large page's encoding."""
    fields = {name: getattr(response, name) for name in response.attributes if name not in _SET_APART}
    fields["headers"] = dict(response.headers.items())
    fields["_class"] = global_object_name(type(response))
    if isinstance(response, TextResponse):
        fields["encoding"] = _compat.given_encoding(response)
    return fields


def text_of(fields: dict[str, Any]) -> str:
    return with_its_encoding(response_from_dict(fields)).text


def with_its_encoding(response: Response) -> Response:
    """So that its text is that of the built-in parser."""
    if not isinstance(response, TextResponse) or response.encoding.startswith("utf"):
        return response
    if is_cut_utf8(header(response, "Content-Type"), response.body):
        return response.replace(encoding="utf-8")
    return response
