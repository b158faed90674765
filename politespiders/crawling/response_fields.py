"""A response as plain data, for another process."""

from typing import Any

from scrapy.http import Response, TextResponse
from scrapy.utils.python import global_object_name
from scrapy.utils.response import response_from_dict

from politespiders import _compat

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
    return response_from_dict(fields).text
