"""Whether a page that is fetched again has changed, and whether it gets new lines."""

from typing import Any, NamedTuple

from politespiders.core.writer import Writer
from politespiders.policy.old_text import has_same_content
from politespiders.store.results import StoredLines
from politespiders.store.rows import Task, UrlNotes


class Comparison(NamedTuple):
    has_changed: bool
    needs_lines: bool


async def compare(task: Task, notes: UrlNotes, fields: dict[str, Any], writer: Writer) -> Comparison:
    """`notes` and `fields` are of today's answer. That it was read in another way is no change."""
    before = task.notes
    if notes.digest and before.read_with in (notes.read_with, ""):  # a parser of the user's; 0.1.0 did not say which
        differs = notes.digest != before.digest
        return Comparison(differs, differs)
    if before.read_with == notes.read_with:
        differs = notes.gist != before.gist
        return Comparison(differs, differs)
    differs = notes.gist != before.gist and await _differs_from_its_line(task, fields, writer)
    return Comparison(differs, needs_lines=differs or bool(before.read_with))


async def _differs_from_its_line(task: Task, fields: dict[str, Any], writer: Writer) -> bool:
    """False where the line cannot tell."""
    old = await writer.read(StoredLines(writer.db).first_of, task.key, task.version)
    if not old or not fields or not isinstance(old.get("text"), str):
        return False
    if old.get("title") != fields["title"]:
        return True
    if "content" not in fields and old.get("content"):
        return not has_same_content(fields["text"], old["text"], old["content"])
    return not has_same_content(old["text"], fields["text"], fields.get("content") or fields["text"])
