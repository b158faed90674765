"""Whether a page is a thread of a forum, or a question with its answers."""

import re

from selectolax.lexbor import LexborHTMLParser

from politespiders.readers.html.json_ld import Item, types_of

_TYPES = re.compile(r"DiscussionForumPosting|QAPage")
_MICRODATA = '[itemtype$="/DiscussionForumPosting"],[itemtype$="/QAPage"]'
_ADDRESS = re.compile(r"[/.](?:forums?|threads?|questions|discussions?|viewtopic|showthread)[/.]", re.I)


def is_thread(tree: LexborHTMLParser, items: list[Item], url: str) -> bool:
    if any(_TYPES.search(types_of(item)) for item in items):
        return True
    return bool(_ADDRESS.search(url) or tree.css_first(_MICRODATA))
