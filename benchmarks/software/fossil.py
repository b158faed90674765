"""Fossil with a wiki and files, served by `fossil server`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.crawlers import program
from benchmarks.measuring import measure
from benchmarks.software import content, repository
from benchmarks.software.hosting import Site, free_port, listening


@contextmanager
def serving(home: Path, origin: str) -> Iterator[Site]:
    environment = {"FOSSIL_HOME": str(home), "USER": "bench"}
    database = home / "town.fossil"
    work = home / "work"
    work.mkdir()

    def fossil(*words: str | Path) -> str:
        return measure([program("fossil"), *words], work, environment=environment).output

    fossil("init", database)
    fossil("open", database)
    fossil("settings", "backoffice-disable", "1")  # its process would outlive the server
    fossil("user", "capabilities", "nobody", "ghjorz")  # with `h`, links need no JavaScript
    for version in range(3):
        repository.write_version(work, version)
        fossil("add", ".")
        fossil("commit", "--no-warnings", "-m", "Extend the notes")
    page = home / "page.txt"
    for title in content.TITLES:
        for number, text in enumerate(content.versions(title)):
            page.write_text(text)
            fossil("wiki", "commit" if number else "create", title, page)
    page.write_text("".join(f"  *  [{title}]\n" for title in content.TITLES))
    fossil("wiki", "create", "Contents", page)
    for title in content.ILLUSTRATED:
        fossil("attachment", "add", title, content.write_pdf(home, title))
    useful = [rf"/wiki\?name={title}(&p)?" for title in content.TITLES]
    useful += [rf"/attachdownload/{title.lower()}\.pdf\?.*" for title in content.ILLUSTRATED]
    useful += [rf"/file\?name={name}&ci=(tip|trunk)" for name in repository.FILES]
    port = free_port()
    with listening(
        [program("fossil"), "server", database, "--localhost", "--nojail", "-P", str(port)], port, environment
    ):
        yield Site(port, "/wiki?name=Contents", useful)
