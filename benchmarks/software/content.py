"""Made-up articles and PDFs, the same in every run."""

import io
import random
from pathlib import Path

import pypdfium2

# Some are named like actions, as real articles are.
TITLES = (
    "History", "Login", "Register", "Print", "Share", "Diff", "Calendar", "Search", "Harbour", "Orchard", "Bridge",
    "Library", "Market", "Quarry", "Railway", "School", "Theatre", "Vineyard", "Windmill", "Canal",
)  # fmt: skip
ILLUSTRATED = TITLES[8:11]  # each has a PDF
_WORDS = (
    "the", "a", "of", "and", "near", "after", "council", "river", "stone", "winter", "plan", "survey", "roof", "budget",
    "garden", "road", "built", "opened", "repaired", "measured", "closed", "old", "new", "northern", "small", "public",
)  # fmt: skip


def prose(subject: str, paragraphs: int = 3) -> str:
    chance = random.Random(subject)
    return "\n\n".join(" ".join(_sentence(chance) for _ in range(4)) for _ in range(paragraphs))


def _sentence(chance: random.Random) -> str:
    return " ".join(chance.choices(_WORDS, k=12)).capitalize() + "."


def versions(subject: str) -> list[str]:
    """Oldest first, so that there are histories and diffs."""
    return [prose(subject, paragraphs) for paragraphs in (1, 2, 3)]


def write_pdf(folder: Path, title: str) -> Path:
    document = pypdfium2.PdfDocument.new()
    document.new_page(500, 700 + TITLES.index(title))
    body = io.BytesIO()
    document.save(body)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{title.lower()}.pdf"
    path.write_bytes(body.getvalue())
    return path
