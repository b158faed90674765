"""The rules that drop boxes from a page's main text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from politespiders.readers.html.boxes import HEADINGS, Box, Layout
from politespiders.readers.html.names import Job, is_authors_box
from politespiders.readers.html.text import MARKS

_LONGEST_DETAIL = 300
_LONGEST_NOTICE = 100
_LONGEST_LABEL = 30
_SHORT_PAGE = 500
_CELLS = {"td", "th"}
_LINK_LIST_SHARE = 0.7
_QUESTIONS = {"dt", "summary", "button", "label", *HEADINGS}
_QUESTION_MARKS = "?？؟"
_PAGER = re.compile(r"\W{0,3}(?:prev|previous|next|older|newer)(?: \w+)?\s*(?:[:»→›>\n]|$)|[«←‹]|.*[»→›]$", re.I)
_LAST_CHANGE = re.compile(r"\W?(?:this \w+ was |page )?last (?:updated|modified|edited|changed|reviewed)\b.*\d", re.I)


def drop_by_name(layout: Layout, spared: set[Box]) -> None:
    """Drop what is named like furniture, unless the boxes of that name hold half of the page's prose."""
    named = [box for box in layout.boxes if box.job >= Job.DETAIL and box not in spared and not _is_in_the_text(box)]
    prose: defaultdict[tuple[str, str | None], float] = defaultdict(float)
    for box in named:
        if box.job is Job.DETAIL or not box.is_mostly_links:
            prose[_name(box)] += box.prose
    half = layout.top.prose / 2
    for box in named:
        if prose[_name(box)] <= half or box.job > max(Job.FURNITURE, layout.read_up_to):
            box.drop()


def drop_within(layout: Layout, root: Box, spared: set[Box]) -> None:
    """Drop the furniture that only its shape gives away."""
    inside = [box for box in layout.boxes if root.start <= box.start and box.end <= root.end and box not in spared]
    is_listing = root.is_mostly_links
    for box in inside:
        if box is root or box.dropped:
            continue
        is_link_list = box.links > _LINK_LIST_SHARE * box.size and not is_listing and _is_link_list(box, root)
        is_short = box.own_size and box.size < _LONGEST_NOTICE and box.tag in ("p", "div", "li")
        if is_link_list or (is_short and _is_page_note(layout, box)):
            box.drop()
    if any(box.hidden or box.job is Job.COPY for box in inside):
        _drop_notices_and_copies(layout, root)
    _drop_last_headings(root, spared)


def _name(box: Box) -> tuple[str, str | None]:
    return box.tag, box.node.attrs.get("class") or box.node.id


def _is_in_the_text(box: Box) -> bool:
    """A date or an author may be a cell of a table or part of a sentence, and a button a question."""
    if box.job is not Job.DETAIL or not box.parent:
        return False
    if box.parent.job is Job.DETAIL and box.is_mostly_links:  # they stay or go together
        return True
    if box.size > _LONGEST_DETAIL or box.tag in _CELLS or box.tag in ("tr", "h2", "h3"):
        return True
    if box.tag in ("button", "label") and (box.size > _LONGEST_LABEL or box.node.text().rstrip().endswith("?")):
        return True
    if box.tag == "button" and ("aria-controls" in box.node.attrs or "aria-expanded" in box.node.attrs):
        return True
    if box.tag != "button" and MARKS.get(box.tag):
        return False
    return box.parent.own_size > _LONGEST_LABEL or box.parent.tag in _CELLS or box.parent.tag in _QUESTIONS


def _is_link_list(box: Box, root: Box) -> bool:
    """A bare list among the paragraphs is the author's. One in a box of its own is the site's."""
    if box.tag not in ("div", "section") or box.size <= _LONGEST_LABEL or 2 * box.prose >= root.prose:
        return False
    return not is_authors_box(box.tag, box.node.attrs.sget("class"))


def _is_page_note(layout: Layout, box: Box) -> bool:
    """Whether it leads to the previous or next page, or says when this one last changed."""
    text = "".join(layout.parts[box.start : box.end]).strip("\0 \t\n")
    is_labelled_link = box.links and box.size - box.links <= _LONGEST_LABEL / 2
    return bool(_LAST_CHANGE.match(text) or (is_labelled_link and _PAGER.match(text)))


def _drop_notices_and_copies(layout: Layout, root: Box) -> None:
    """Hidden text stays, but not "Thanks for signing up", nor a second copy for another size of screen."""
    doubtful = []
    for box, before in _maybe_unseen(layout, root):
        if box.hidden and box.size < _LONGEST_NOTICE and not _continues(box, before):
            box.drop()
        elif box.size > _LONGEST_LABEL:
            doubtful.append(box)
    if not doubtful:
        return
    lines = Counter(layout.text(root).splitlines())
    for box in sorted(doubtful, key=lambda box: not box.hidden):
        own = Counter(layout.text(box).splitlines())
        if all(lines[line] > count for line, count in own.items()):
            box.drop()
            lines.subtract(own)


def _maybe_unseen(layout: Layout, root: Box) -> Iterator[tuple[Box, Box]]:
    """The outermost boxes that may be hidden, other than answers, each with the box before it."""
    waiting = [root]
    while waiting:
        parent = waiting.pop()
        for before, box in pairwise([parent, *parent.children]):
            if box.dropped:
                continue
            is_candidate = box.hidden or (box.job is Job.COPY and box.size < 0.6 * root.size)
            if is_candidate and not _is_answer(layout, box, before):
                yield box, before
            elif box.children:
                waiting.append(box)


def _continues(box: Box, before: Box) -> bool:
    """Whether it is one more row, item, paragraph or tab, or the rest of a sentence."""
    if box.tag in ("tr", "li") or (before is box.parent and before.own_size > _LONGEST_LABEL):
        return True
    is_alike = before.tag == box.tag and before.node.attrs.get("class") == box.node.attrs.get("class")
    return is_alike and before is not box.parent


def _is_answer(layout: Layout, box: Box, before: Box) -> bool:
    if box.job is Job.PANEL or box.tag == "dd" or (box.parent and box.parent.job is Job.PANEL):
        return True
    if box.size >= _LONGEST_NOTICE and before.tag == "h1":
        return False
    if before.tag in _QUESTIONS:
        return True
    words_before = "".join(layout.parts[max(before.start, box.start - 8) : box.start])[-_LONGEST_NOTICE:]
    return any(mark in words_before for mark in _QUESTION_MARKS)


def _drop_last_headings(root: Box, spared: set[Box]) -> None:
    """A heading with nothing after it stood over furniture."""
    if root.prose < _SHORT_PAGE:
        return
    for _ in range(5):
        box = root
        while box.tag not in HEADINGS and not box.own_size and box.kept_children():
            box = box.kept_children()[-1]
        if box.tag not in HEADINGS or box in spared or box.links:
            return
        box.drop()
