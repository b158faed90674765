"""A Git repository of made-up notes, with a history."""

from pathlib import Path

from benchmarks.crawlers import program
from benchmarks.measuring import measure
from benchmarks.software import content

FILES = [f"notes/{title.lower()}.txt" for title in content.TITLES[:10]]


def write_version(folder: Path, version: int) -> None:
    (folder / "notes").mkdir(parents=True, exist_ok=True)
    for name in FILES:
        (folder / name).write_text(content.versions(name)[version] + "\n")


def make_repository(folder: Path) -> Path:
    """Returns its `.git`."""
    git = [program("git"), "-C", str(folder), "-c", "user.name=bench", "-c", "user.email=bench@example.org"]
    folder.mkdir()
    measure([*git, "init", "--initial-branch=main"])
    for version in range(3):
        write_version(folder, version)
        for name in FILES[::3]:
            measure([*git, "add", name])
            measure([*git, "commit", "-m", f"Extend {name}"])
        measure([*git, "add", "."])
        measure([*git, "commit", "-m", "Extend the other notes"])
    return folder / ".git"
