"""Refuses markup on which the HTML parser would take quadratic time or memory.

A parse cannot be interrupted, so the tags are counted first. The count follows the HTML Standard only roughly:
where it is unsure whether a tag closes an element, it leaves the element open.
"""

import re

MAX_TAGS = 500_000
MAX_DEPTH = 512  # always allowed; a page may go deeper while depth times tags stays within MAX_DEPTH_WORK
MAX_DEPTH_WORK = 200_000_000
MAX_NAMES = 10_000  # distinct names of elements and attributes
MAX_ATTRIBUTES = 1_000  # on one element
MAX_REOPENED = 1_000_000  # copies of unclosed formatting elements and their attributes in later blocks
MAX_PASSED_OVER = 10_000_000  # open elements that tags look past, in search of one to close
MAX_LINK_CHARACTERS = 50_000_000

# A page within both is too small to do harm, whatever it holds, and is not counted.
_SMALL_BYTES = 50_000
_SMALL_WORK = 8_000_000  # tags times bytes
_SAME_UNCLOSED = 3  # the most equal formatting elements that the parser reopens


def _set(names: str) -> frozenset[bytes]:
    return frozenset(names.encode().split())


_VOID = _set("area base body br col embed frame head hr html img input link meta param source track wbr")
_SHAPES = _set("svg path circle ellipse g line polygon polyline rect stop use text mspace")  # may end in />
_FORMATTING = _set("a b big code em font i nobr s small strike strong tt u")
_CELLS = _set("td th caption object applet marquee template")  # formatting ends with them
_TABLE_PARTS = _set("table tbody thead tfoot tr td th caption colgroup")
_BARRIERS = _CELLS | _set("table select button foreignobject desc mi mo mn ms mtext annotation-xml")
_BLOCKS = _set(
    "address article aside blockquote center dd details dir div dl dt fieldset figcaption figure footer form "
    "h1 h2 h3 h4 h5 h6 header hgroup li listing main menu nav ol p pre search section summary ul"
)
_SPECIAL = _BLOCKS | _BARRIERS | _TABLE_PARTS
_PARAGRAPH = _set("p")
_NOT_IN_PARAGRAPH = _SPECIAL - _PARAGRAPH
_ITEM_STOPS = _SPECIAL - _set("address div p")
# For a start tag: the elements that it closes, and those that it does not look past.
_IMPLIED_END = {
    b"a": (_set("a"), _SPECIAL),
    b"option": (_set("option"), _SPECIAL),
    b"li": (_set("li"), _ITEM_STOPS),
    **dict.fromkeys((b"dd", b"dt"), (_set("dd dt"), _ITEM_STOPS)),
    **dict.fromkeys((b"td", b"th"), (_set("td th"), _set("table template tr"))),
    b"tr": (_set("tr"), _set("table template")),
}

_VALUE = rb"""=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+)"""
_REST = rb"[^>=]*+(?:%b[^>=]*+)*+" % _VALUE
# Most tags of a large page are plain inline elements, closed at once. The regex steps over runs of them.
_PLAIN = rb'(?: (?:class|href|id|title)="[^"]{0,2000}+"){0,4}+>'
_TEXT_AROUND = rb"[^<]*+(?:(?:%b)[^<]*+)*+"  # a quarter faster than (?:[^<]++|...)*+
_SPANS = _TEXT_AROUND % (rb"<span%b[^<]*+</span>" % _PLAIN)
_INLINE = b"<(?:%b)" % b"|".join(b"%b%b%b</%b>" % (name, _PLAIN, _SPANS, name) for name in (b"span", b"code", b"em"))
_SKIPPED = _TEXT_AROUND % (rb"%b|<a%b%b</a>|<!(?=--).*?(?:--!?>|\Z)" % (_INLINE, _PLAIN, _TEXT_AROUND % _INLINE))
_RAW_TEXT = b"|".join(rb"%b[\s>].*?(?=</%b|\Z)" % (name, name) for name in (b"script", b"style"))
_TAG = re.compile(rb"%b(?:<(?i:%b)|<(/?[a-zA-Z]%b)|<|\Z)" % (_SKIPPED, _RAW_TEXT, _REST), re.S)
_VALUES = re.compile(_VALUE)
_NAME = re.compile(rb"/?[^\s/]*")


class PageTooDeep(ValueError):
    """The page is past a limit on its structure. The message names the limit."""


def check_link_size(characters: int) -> None:
    if characters > MAX_LINK_CHARACTERS:
        raise PageTooDeep(f"the page's links add up to more than {MAX_LINK_CHARACTERS:,} characters")


def check_markup(html: bytes) -> None:
    """Raise `PageTooDeep` if this UTF-8 markup is past a limit."""
    count = html.count(b"<")
    if count > MAX_TAGS:
        raise PageTooDeep(f"the page has more than {MAX_TAGS:,} tags")
    if len(html) <= _SMALL_BYTES and count * len(html) <= _SMALL_WORK:
        return
    tags: list[bytes] = list(filter(None, _TAG.findall(html)))
    distinct = set(tags)
    if any(len(tag) > 2 * MAX_ATTRIBUTES and len(_words(tag)) > MAX_ATTRIBUTES + 1 for tag in distinct):
        raise PageTooDeep(f"an element has more than {MAX_ATTRIBUTES:,} attributes")
    joined = b" ".join(distinct)
    if len(joined) > _SMALL_BYTES and len(set(_words(joined))) > MAX_NAMES:
        raise PageTooDeep(f"the page has more than {MAX_NAMES:,} distinct names of elements and attributes")
    names = {tag: name[0].lower() for tag in distinct if (name := _NAME.match(tag))}
    max_depth = max(MAX_DEPTH, MAX_DEPTH_WORK // max(count, 1))
    if _could_pass_a_limit(len(tags), names, max_depth):
        _Nesting(max_depth).follow(tags, names)


def _could_pass_a_limit(count: int, names: dict[bytes, bytes], max_depth: int) -> bool:
    """In the worst order of these tags. For most pages that spares following the real one."""
    if count > max_depth or count * count > MAX_PASSED_OVER:
        return True
    unclosed = _SAME_UNCLOSED * sum(_copy_cost(tag) for tag, name in names.items() if name in _FORMATTING)
    return count * unclosed > MAX_REOPENED


def _copy_cost(tag: bytes) -> int:
    return len(_words(tag)) + len(tag) // 100


def _words(tags: bytes) -> list[bytes]:
    """The names of the elements and attributes in the insides of tags."""
    return _VALUES.sub(b" ", tags).replace(b"/", b" ").split()


class _Nesting:
    """An estimate of the parser's open elements, and of the formatting that it reopens."""

    def __init__(self, max_depth: int) -> None:
        self._max_depth = max_depth
        self._names = [b""]
        self._tags = [b""]
        self._unclosed: list[tuple[bytes, bytes, int, int]] = []  # name, tag, depth, cost of a copy
        self._reopened = self._passed_over = 0

    def follow(self, tags: list[bytes], name_of: dict[bytes, bytes]) -> None:
        names, open_tags = self._names, self._tags
        for tag in tags:
            name = name_of[tag]
            if self._unclosed:
                self._reopen(name)
            if name[0] == 0x2F:  # the slash of an end tag
                if name[1:] == names[-1] and not self._unclosed:
                    del names[-1], open_tags[-1]
                else:
                    self._end(name[1:])
            elif name not in _VOID and not (name in _SHAPES and tag.endswith(b"/")):
                in_paragraph = name in _BLOCKS and names[-1] not in _NOT_IN_PARAGRAPH
                if in_paragraph and (place := self._find(_PARAGRAPH, _SPECIAL)):
                    self._close(place)
                if name in _IMPLIED_END and (place := self._find(*_IMPLIED_END[name])):
                    self._close(place)
                names.append(name)
                open_tags.append(tag)
                if len(names) > self._max_depth + 1:
                    raise PageTooDeep(f"elements nest more than {self._max_depth:,} deep")

    def _reopen(self, name: bytes) -> None:
        self._reopened += sum(size for _, _, _, size in self._unclosed)
        if self._reopened > MAX_REOPENED:
            raise PageTooDeep(f"unclosed formatting would be copied more than {MAX_REOPENED:,} times")
        if name == b"a":
            self._forget(name)

    def _forget(self, name: bytes) -> None:
        if last := next((entry for entry in reversed(self._unclosed) if entry[0] == name), None):
            self._unclosed.remove(last)

    def _end(self, name: bytes) -> None:
        if name in _TABLE_PARTS:
            stops = _IMPLIED_END[b"tr"][1]
        else:
            stops = _BARRIERS if name in _SPECIAL or name in _FORMATTING else _SPECIAL
        place = self._find(frozenset((name,)), stops)
        if not place:
            self._forget(name)
        elif name in _FORMATTING or name == b"form":  # these leave the blocks inside them open
            del self._names[place], self._tags[place]
        else:
            self._close(place)

    def _find(self, wanted: frozenset[bytes], stops: frozenset[bytes]) -> int:
        """The place of the innermost wanted element, or 0."""
        names = self._names
        for place in range(len(names) - 1, 0, -1):
            if names[place] in wanted:
                return place
            if names[place] in stops:
                break
            self._passed_over += 1
        if self._passed_over > MAX_PASSED_OVER:
            raise PageTooDeep(f"tags that close nothing look past more than {MAX_PASSED_OVER:,} nested elements")
        return 0

    def _close(self, place: int) -> None:
        for name, tag in zip(self._names[place:], self._tags[place:], strict=True):
            if name in _CELLS:
                self._unclosed = [entry for entry in self._unclosed if entry[2] <= place]
                break
            if name in _FORMATTING and sum(entry[1] == tag for entry in self._unclosed) < _SAME_UNCLOSED:
                self._unclosed.append((name, tag, place, _copy_cost(tag)))
        if self._names[place] == b"a":  # closed by the next link
            self._forget(b"a")
        del self._names[place:], self._tags[place:]
