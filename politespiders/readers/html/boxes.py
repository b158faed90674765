"""A page as nested boxes of text, each with its measures. The tree is walked once and left as it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborNode

from politespiders.readers.html.names import Job, job_of
from politespiders.readers.html.text import MARKS, is_hidden, text_from

HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
NOT_TEXT = {tag for tag, marks in MARKS.items() if tag and marks is None} | {"rt", "rtc", "svg", "select", "textarea"}
_MARKS = MARKS | dict.fromkeys(NOT_TEXT)
_INLINE = ("", "")
_DEEPEST = 200  # elements below this get no box, so that the climb from any box is short
_MOST_BOXES = 100_000  # nor do those after so many, for a box takes far more memory than a tag
_LABEL_SIZE = 30  # a block's first bytes may be a mere label


@dataclass(slots=True, eq=False, repr=False)
class Box:
    """A block, or a part of a line that has a job of its own. Sizes are in bytes, as a CJK character says more."""

    node: LexborNode
    tag: str
    parent: "Box | None"
    children: list["Box"]
    job: Job
    hidden: bool
    start: int  # its text is Layout.parts[start:end]
    end: int = 0
    own_size: int = 0  # of the text that is in no child
    own_links: int = 0
    size: int = 0
    links: int = 0  # the size of the text that is in links
    prose: float = 0  # the size of what reads as sentences, and a little for the rest
    dropped: bool = False

    @property
    def is_mostly_links(self) -> bool:
        return 2 * self.links > self.size

    def close(self, end: int) -> None:
        """Add its own text to its measures, and those to its parent's."""
        self.end = end
        size = self.own_size
        if size:
            links = self.own_links
            self.size += size
            self.links += links
            self.prose += (2 * size - links) / 20
            sentences = size - 2 * links - _LABEL_SIZE
            if sentences > 0:
                self.prose += sentences
        parent = self.parent
        if parent:
            parent.children.append(self)
            parent.size += self.size
            parent.links += self.links
            parent.prose += self.prose

    def drop(self) -> None:
        """Leave it out of the text, and of the measures of the boxes around it."""
        box = self
        while box.parent and not box.dropped:
            box = box.parent
            box.size -= self.size
            box.links -= self.links
            box.prose -= self.prose
        self.dropped = True

    def lineage(self) -> Iterator["Box"]:
        """This box, and those around it."""
        box: Box | None = self
        while box:
            yield box
            box = box.parent

    def kept_children(self) -> list["Box"]:
        return [child for child in self.children if child.size and not child.dropped]


class Layout:
    """The boxes of an element that have text. To save time, plain furniture is not even read.

    Elements with a job up to `read_up_to` are read in any case, and comments then count as text.
    """

    def __init__(self, top: LexborNode, read_up_to: Job = Job.DETAIL, *, is_thread: bool = False) -> None:
        self.top = Box(top, top.tag or "", None, [], Job.NONE, False, 0)
        self.boxes: list[Box] = []  # those below the top, children before their parent
        self.parts: list[str] = []  # the text, with the marks of text.py
        self.unread: list[LexborNode] = []
        self.read_up_to = read_up_to
        self._is_thread = is_thread
        self._around_titles = ancestors_of(top.css("h1,main"))
        self._around_text = ancestors_of(top.css("p,br,pre,h1,main,article"))
        self._read()

    def __del__(self) -> None:
        # Boxes point both ways, and would keep the whole tree in memory until the next collection of cycles.
        for box in self.boxes:
            box.parent = None

    def text(self, root: Box) -> str:
        """A line for each block, without the boxes that were dropped."""
        kept: list[str] = []
        at = root.start
        waiting = root.children[::-1]
        while waiting:
            box = waiting.pop()
            if box.dropped:
                kept += self.parts[at : box.start]
                kept += MARKS.get(box.tag) or _INLINE
                at = box.end
            elif box.children:
                waiting += reversed(box.children)
        kept += self.parts[at : root.end]
        return text_from("".join(kept))

    def _read(self) -> None:
        # Most of the extractor's time goes here, hence one loop and local names.
        parts = self.parts
        no_job = Job.NONE
        furniture = Job.FURNITURE
        box = self.top
        node = box.node.first_child
        in_link = in_code = False
        above: list[tuple[LexborNode | None, Box, bool, bool, str]] = []
        while node is not None or above:
            if node is None:  # an element ends
                node, parent, in_link, in_code, mark = above.pop()
                if mark:
                    parts.append(mark)
                if box is not parent and (box.own_size or box.size):
                    box.close(len(parts))
                    self.boxes.append(box)
                box = parent
                continue

            text = node.text_content
            if text is not None:
                parts.append(text)
                if not text.isspace():
                    size = len(text.strip().encode())
                    box.own_size += size
                    if in_link:
                        box.own_links += size
                node = node.next
                continue

            tag = node.tag or "-comment"
            marks = _MARKS.get(tag, _INLINE)
            child = node.first_child
            if marks is None or child is None:
                parts += marks or ()
                node = node.next
                continue

            attributes = node.attributes
            job = no_job
            if not in_code:  # where a class such as "comment" is the highlighter's
                job = job_of(tag, attributes)
            if job >= furniture:
                job = self._job_here(node, job, marks is _INLINE)
                if self._is_unread(node, job):
                    self.unread.append(node)
                    parts += marks
                    node = node.next
                    continue

            above.append((node.next, box, in_link, in_code, marks[1]))
            hidden = ("style" in attributes or "hidden" in attributes) and is_hidden(node)
            if marks is not _INLINE or job or hidden or "-" in tag:
                if len(above) < _DEEPEST and len(self.boxes) < _MOST_BOXES:
                    box = Box(node, tag, box, [], job, hidden, len(parts))
                parts.append(marks[0])
            if tag == "a":
                in_link = "href" in attributes
            elif tag in ("pre", "code"):
                in_code = True
            node = child
        box.close(len(parts))

    def _job_here(self, node: LexborNode, job: Job, is_inline: bool) -> Job:
        if node.tag in ("section", "div") and _is_named_for_its_heading(node, job):
            return Job.NONE
        if job is Job.COMMENTS and (self._is_thread or job <= self.read_up_to):
            return Job.NONE
        if job <= Job.COMMENTS and is_inline and node.mem_id not in self._around_text:
            return Job.DETAIL  # it may be part of a sentence
        return job

    def _is_unread(self, node: LexborNode, job: Job) -> bool:
        if job <= self.read_up_to:
            return False
        if job is Job.FURNITURE:
            return node.mem_id not in self._around_text
        return node.mem_id not in self._around_titles


def ancestors_of(nodes: list[LexborNode]) -> set[int]:
    """Their `mem_id`s."""
    found: set[int] = set()
    for start in nodes:
        node = start.parent
        while node and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found


def _is_named_for_its_heading(section: LexborNode, job: Job) -> bool:
    """A section on related work or on cookies has that for its id. In a manual, its heading links to it."""
    heading = next((child for child in islice(section.iter(), 3) if child.tag in HEADINGS), None)
    if heading is None or not section.id:
        return False
    if job is Job.FURNITURE and heading.text(deep=False).lower().split() == section.id.split("-"):
        return "class" not in section.attrs
    return any(link.tag == "a" and link.attrs.get("href") == f"#{section.id}" for link in heading.iter())
