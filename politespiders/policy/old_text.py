"""Whether a page's main text has changed, where only its whole text was kept."""

_PROSE = 80  # characters of a line that is more likely a paragraph than a link


def has_same_content(old_text: str, text: str, content: str) -> bool:
    """`text` and `content` are today's."""
    if old_text == text:
        return True
    old = old_text.split("\n")
    new = text.split("\n")
    visible = set(new)
    lines = [line for line in content.split("\n") if line in visible]
    places = _places(lines, old)
    if not places:
        return False
    # Whatever has vanished from among those lines, or from next to them, may have been part of them.
    start, end = places[0], places[-1] + 1
    between = _tightest(lines, old[start:end])
    beside = old[max(start - 1, 0) : start] + old[end : end + 1]
    return visible.issuperset(between) and all(line in visible or len(line) < _PROSE for line in beside)


def _places(lines: list[str], text: list[str]) -> list[int]:
    """Where they stand in it, in their order. Empty unless all do."""
    places: list[int] = []
    try:
        for line in lines:
            places.append(text.index(line, places[-1] + 1 if places else 0))
    except ValueError:
        return []
    return places


def _tightest(lines: list[str], text: list[str]) -> list[str]:
    """The end of `text` that holds them. A heading may stand in a menu too, long before."""
    backwards = _places(lines[::-1], text[::-1])
    return text[len(text) - 1 - backwards[-1] :]
