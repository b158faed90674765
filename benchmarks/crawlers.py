"""Each crawler's command line, and what it has left behind."""

import csv
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urldefrag

from benchmarks.measuring import AGENT, Cost, flags

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")  # Debian's python3.11-doc
POSTGRESQL_DOCS = Path("/usr/share/doc/postgresql-doc-15/html")  # Debian's postgresql-doc-15
# Both would listen on a port. The cookie middleware downloads nothing, as no site here sets a cookie.
STOCK_SETTINGS = {
    "USER_AGENT": AGENT,
    "ROBOTSTXT_OBEY": True,
    "LOG_LEVEL": "ERROR",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}
WGET_STATUSES = (0, 8)  # 8 is for a broken link
_RIVALS = Path(__file__).with_name("rivals")


class Missing(Exception):
    """A program or a folder is not on this machine."""


def need(folder: Path) -> Path:
    if not folder.is_dir():
        raise Missing(f"{folder} is missing: install Debian's python3.11-doc and postgresql-doc-15")
    return folder


def program(name: str) -> str:
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if not path:
        raise Missing(f"{name} is not installed")
    return path


def stock(spider: str, **options: object) -> list[str]:
    """To be run outside this project, whose scrapy.cfg would switch the add-on on."""
    file = str(_RIVALS / f"stock_{spider}.py")
    return [sys.executable, "-m", "scrapy", "runspider", file, *flags(STOCK_SETTINGS | options)]


def stock_site(seeds: Path, out: Path, **settings: object) -> list[str]:
    return [*stock("site", seeds=seeds, **settings), "-O", str(out)]


def crawlee_version(python: str) -> str:
    code = "from importlib.metadata import version; print(version('crawlee'))"
    found = shutil.which(python) and subprocess.run([python, "-c", code], capture_output=True, text=True).stdout
    if not found:
        raise Missing("Crawlee is not installed: see benchmarks/requirements.txt and --crawlee")
    return found.strip()


def crawlee(python: str, *words: object) -> list[str]:
    crawlee_version(python)
    return [python, str(_RIVALS / "with_crawlee.py"), *map(str, words)]


def wget(*words: object) -> list[str]:
    return [program("wget"), "--no-config", "--no-proxy", "--no-hsts", "-q", "-U", AGENT, *map(str, words)]


def wget_site(seeds: Path, out: Path, *words: str) -> list[str]:
    return wget("-r", "-l", "inf", "-P", out, "-i", seeds, *words)


def write_list(path: Path, urls: Iterable[str]) -> Path:
    with path.open("w") as file:
        file.writelines(f"{url}\n" for url in urls)
    return path


def urls_in(pages: Path) -> list[str]:
    """The pages in a JSON Lines file that came with some text."""
    with pages.open() as lines:
        return [urldefrag(page["url"]).url for page in map(json.loads, lines) if page.get("text")]


def bytes_received(log: Path) -> int:
    with log.open(newline="") as file:
        return sum(int(row["bytes"] or 0) for row in csv.DictReader(file))


def urls_saved(folder: Path) -> list[str]:
    """The HTML pages that wget has saved."""
    return [f"http://{file.relative_to(folder)}" for file in folder.rglob("*.html")]


def queued(cost: Cost) -> int:
    """How many URLs the crawl's last words say are still waiting."""
    said = re.search(r"(\d[\d,]*) queued", cost.errors)
    return int(said[1].replace(",", "")) if said else 0
