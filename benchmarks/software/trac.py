"""Trac with a wiki, tickets and a Git repository, served by tracd."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.crawlers import Missing
from benchmarks.measuring import measure
from benchmarks.software import content, repository
from benchmarks.software.hosting import HOST, Site, free_port, listening

_TICKETS = range(1, 13)
_SETTINGS = """
[components]
tracopt.versioncontrol.git.* = enabled
[repositories]
.dir = {repository}
.type = git
"""
# trac-admin cannot add a ticket, and the wiki pages that it adds have noindex and nofollow.
_FILL = """
import json, sys
from trac.env import Environment
from trac.ticket import Ticket
from trac.wiki import WikiPage
environment = Environment(sys.argv[1])
for title, texts in json.loads(sys.argv[2]).items():
    for text in texts:
        page = WikiPage(environment, title)
        page.text = text
        page.save("bench", "Extend")
for text in sys.argv[3:]:
    ticket = Ticket(environment)
    ticket.populate({"summary": text[:40], "description": text, "reporter": "bench", "status": "new"})
    ticket.insert()
    ticket.save_changes("bench", "Seen again.")
"""


@contextmanager
def serving(home: Path, origin: str) -> Iterator[Site]:
    admin = shutil.which("trac-admin")
    if not admin:
        raise Missing("trac-admin is not on PATH: pip install Trac 'setuptools<80', in an environment of its own")
    programs = Path(admin).resolve().parent
    project = home / "town"
    (home / "trac.ini").write_text(_SETTINGS.format(repository=repository.make_repository(home / "notes")))
    measure([admin, project, "initenv", "Town", "sqlite:db/trac.db", f"--config={home}/trac.ini"])
    measure([admin, project, "wiki", "remove", "*"])  # Trac's own manual
    pages = {title: content.versions(title) for title in content.TITLES}
    pages["WikiStart"] = ["".join(f" * [wiki:{title}]\n" for title in content.TITLES)]
    tickets = [content.prose(f"ticket {number}", 1) for number in _TICKETS]
    measure([programs / "python", "-c", _FILL, project, json.dumps(pages), *tickets])
    for title in content.ILLUSTRATED:
        measure([admin, project, "attachment", "add", f"wiki:{title}", content.write_pdf(home, title)])
    useful = [f"/wiki/{title}" for title in content.TITLES]
    useful += [rf"/raw-attachment/wiki/{title}/{title.lower()}\.pdf" for title in content.ILLUSTRATED]
    useful += [f"/ticket/{number}" for number in _TICKETS]
    useful += [f"/browser/{name}" for name in repository.FILES]
    port = free_port()
    with listening([programs / "tracd", "--single-env", "--hostname", HOST, "--port", str(port), project], port):
        yield Site(port, "/wiki", useful)
