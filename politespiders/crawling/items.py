"""Items as lines of JSON."""

from scrapy.utils.serialize import ScrapyJSONEncoder

_ENCODER = ScrapyJSONEncoder(ensure_ascii=False)


def to_json(item: object) -> str:
    """One line that every database and file takes."""
    text = _ENCODER.encode(item)
    if text.isascii():
        return text
    return text.encode(errors="backslashreplace").decode()
