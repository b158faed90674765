"""Which pages are too small to do harm, and which have too much in their links."""

MAX_LINK_CHARACTERS = 50_000_000

# At worst the parser copies all of a page for each of its tags, as it reopens unclosed formatting.
# Within these that takes about 0.3 s and 200 MB.
_SMALL_BYTES = 32_000
_SMALL_BYTES_TIMES_TAGS = 4_000_000


class PageTooLarge(ValueError):
    """The message names the limit."""


class NotSmall(Exception):
    """The page must be read where its time and memory can be limited."""


def is_small(markup: bytes) -> bool:
    return len(markup) <= _SMALL_BYTES and len(markup) * markup.count(b"<") <= _SMALL_BYTES_TIMES_TAGS


def check_link_size(characters: int) -> None:
    if characters > MAX_LINK_CHARACTERS:
        raise PageTooLarge(f"the page's links add up to more than {MAX_LINK_CHARACTERS:,} characters")
