"""The main text of a page: its title, its lead, and the smallest box that holds nearly all of its prose."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from politespiders.readers.html.boxes import HEADINGS, Box, Layout
from politespiders.readers.html.furniture import drop_by_name, drop_within
from politespiders.readers.html.names import Job

_TEXT_BLOCKS = {"p", "pre", "ul", "ol", "dl", "blockquote", "details"}
_ROWS = {"tr", "thead", "tbody", "tfoot"}
_NOT_LETTERS = re.compile(r"\W+")
_NEARLY_ALL = 0.8
_NEARLY_ALL_OF_A_THREAD = 0.95
_DOUBT_ABOVE_TITLE = 0.7  # the share of the prose above the title that is not counted
_MAIN_SHARE = 0.2  # a <main> with less of the prose is misplaced
# Sizes, in bytes.
_LONGEST_TITLE = 400
_LONGEST_LEAD = 1500
_PHRASE = 30
_SENTENCE = 100
_PARAGRAPH = 200


class Content:
    """In a thread, what is named like comments is the text."""

    def __init__(self, tree: LexborHTMLParser, *, is_thread: bool) -> None:
        title = tree.css_first("title")
        body = tree.body or tree.create_node("body")  # a frameset has none
        self._page_title = _letters(title.text() if title else "")
        self._is_thread = is_thread

        # Look further only while too little is found.
        main = body.css_first("main,[role=main]")
        has_main = main is not None and main.css_first("h1") is not None
        if main and has_main:
            self._read(main)
        if not has_main or self._layout.top.prose < _SENTENCE:
            self._read(body)
        if self._layout.top.prose < _PARAGRAPH and not self._is_a_post():
            self._read(body, Job.COMMENTS)
        if not self._layout.top.size:
            self._read(body, Job.SURROUND)

        root = self._root()
        drop_within(self._layout, root, self._spared)
        self._kept = [*self._lead(root), root]

    @property
    def heading(self) -> LexborNode | None:
        return self._heading.node if self._heading else None

    def text(self) -> str:
        return "\n".join(filter(None, map(self._layout.text, self._kept)))

    def cut_out(self) -> list[LexborNode]:
        """The elements that hold the text. Their furniture is taken out of the tree."""
        dropped = [box.node for box in self._layout.boxes if box.dropped]
        for node in self._layout.unread + dropped:
            node.decompose(recursive=False)
        return [box.node for box in self._kept]

    def _read(self, top: LexborNode, read_up_to: Job = Job.DETAIL) -> None:
        self._layout = Layout(top, read_up_to, is_thread=self._is_thread)
        self._heading = self._find_heading()
        mains = (box for box in self._layout.boxes if box.tag == "main")
        self._main = max(mains, key=lambda box: box.prose, default=None)
        # What is around these two is no furniture, whatever its name.
        self._spared = {box for start in (self._heading, self._main) if start for box in start.lineage()}
        drop_by_name(self._layout, self._spared)

    def _find_heading(self) -> Box | None:
        """The heading that the page's title repeats, or else the first <h1>."""
        best = None
        best_score = 0
        half = self._layout.top.prose / 2
        for box in self._layout.boxes:
            if box.tag not in ("h1", "h2") or box.size > _LONGEST_TITLE:
                continue
            score = self._heading_score(box)
            if score <= best_score:
                continue
            if not any(up.hidden or (up.job >= Job.COMMENTS and up.prose < half) for up in box.lineage()):
                best = box
                best_score = score
        return best

    def _heading_score(self, box: Box) -> int:
        letters = _letters("".join(self._layout.parts[box.start : box.end]))
        repeated = len(letters) if letters in self._page_title else 0
        if box.tag == "h2":
            return repeated if repeated > 0.4 * len(self._page_title) else 0
        return repeated + (5 if box.links else 15)  # a linked <h1> is often the site's name

    def _is_a_post(self) -> bool:
        """However short a post is, the comments under it are not its text."""
        return any(box.tag == "article" or "hentry" in box.node.attrs.sget("class") for box in self._spared)

    def _root(self) -> Box:
        root = self._layout.top
        if self._main and self._main.prose > _MAIN_SHARE * root.prose:
            root = self._main
        while inner := self._inner(root) or self._article_in(root):
            root = inner
        while root.tag in _ROWS and root.parent:  # rows are nothing without their table
            root = root.parent
        return root

    def _inner(self, box: Box) -> Box | None:
        """The child that holds nearly all the prose, if it can stand alone."""
        children = box.kept_children()
        if not children:
            return None
        best = max(children, key=lambda child: child.prose)
        prose = box.prose
        if self._heading and self._heading.start < best.end:
            above_title = sum(child.prose for child in children if child.end <= self._heading.start)
            prose -= _DOUBT_ABOVE_TITLE * above_title
        share = _NEARLY_ALL_OF_A_THREAD if self._is_thread else _NEARLY_ALL
        if best.prose <= share * prose or best.hidden or best.tag in _TEXT_BLOCKS or best.tag in HEADINGS:
            return None
        if best.tag == "table" and best.node.css_first("th"):  # of data, and not for layout
            return None
        if self._needs_its_siblings(best, box):
            return None
        return best

    def _needs_its_siblings(self, best: Box, parent: Box) -> bool:
        others = [child for child in parent.kept_children() if child is not best]
        if others and best.is_mostly_links and best not in self._spared:  # it may be a long menu
            return True
        before = [other for other in others if other.start < best.start]
        if before and before[-1].tag in HEADINGS and before[-1] is not self._heading:
            return True
        text_beside = sum(other.prose for other in others if other.tag in _TEXT_BLOCKS or other.job is Job.PANEL)
        if text_beside + parent.own_size - parent.own_links > _PHRASE:
            return True
        return any(_are_alike(best, other) for other in others)

    def _article_in(self, box: Box) -> Box | None:
        """The <article> around the title, if it holds half the prose and is not one of a row."""
        if not self._heading or self._is_thread:
            return None
        article = next((up for up in self._heading.lineage() if up.tag == "article"), None)
        if not article or not article.parent or box not in article.parent.lineage():
            return None
        is_alone = sum(child.tag == "article" for child in article.parent.children) == 1
        return article if is_alone and 2 * article.prose > box.prose else None

    def _lead(self, root: Box) -> list[Box]:
        """The title and the paragraphs after it, where they stand above the root."""
        heading = self._heading
        if not heading or heading.end > root.start:
            return []
        lead = [heading]
        for box in self._layout.boxes:
            is_between = lead[-1].end <= box.start and box.end <= root.start
            is_prose = is_between and box.own_size - 2 * box.own_links > _SENTENCE
            if is_prose and not any(up.dropped or up.hidden for up in box.lineage()):
                lead.append(box)
        if sum(box.size for box in lead) > _LONGEST_LEAD:
            return lead[:2]
        return lead


def _are_alike(box: Box, other: Box) -> bool:
    """Whether they are two of a kind, such as the sections of a chapter or the posts of a thread."""
    if other.tag != box.tag:
        return False
    classes = box.node.attrs.get("class")
    if other.node.attrs.get("class") != classes:
        return False
    return box.tag in ("section", "article") or (bool(classes) and other.size > _PHRASE and not other.is_mostly_links)


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text[: 10 * _LONGEST_TITLE].lower())
