"""MediaWiki with SQLite, served by `php -S`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.crawlers import program
from benchmarks.measuring import measure
from benchmarks.software import content
from benchmarks.software.hosting import HOST, Site, free_port, installed, listening

_SETTINGS = """
$wgUploadDirectory = '{home}/www/uploads';
$wgUploadPath = '/uploads';
$wgCacheDirectory = '{home}/cache';
$wgFileExtensions[] = 'pdf';
$wgEnableUploads = true;
$wgPingback = false;
$wgJobRunRate = 0;
"""
_REVISION = "<revision><timestamp>{year}-01-01T00:00:00Z</timestamp><text>{text}</text></revision>"


@contextmanager
def serving(home: Path, origin: str) -> Iterator[Site]:
    root = installed("/usr/share/mediawiki", "mediawiki and php-sqlite3")
    php = program("php")
    (home / "www").mkdir()
    for entry in root.iterdir():
        (home / "www" / entry.name).symlink_to(entry)
    settings = home / "LocalSettings.php"
    environment = {"MW_CONFIG_FILE": str(settings)}

    def maintain(script: str, *words: str | Path) -> None:
        measure([php, root / "maintenance" / script, *words], environment=environment)

    database = ("--dbtype=sqlite", f"--dbpath={home}/db")
    address = (f"--server={origin}", "--scriptpath=")
    maintain("install.php", *database, *address, f"--confpath={home}", "--pass=made-up-for-this-run", "Town", "Admin")
    settings.write_text(settings.read_text() + _SETTINGS.format(home=home))
    for title in content.ILLUSTRATED:
        content.write_pdf(home / "pdfs", title)
    maintain("importImages.php", home / "pdfs")
    (home / "dump.xml").write_text(_dump())
    maintain("importDump.php", home / "dump.xml")
    useful = [rf"/index\.php(/|\?title=){title}" for title in content.TITLES]
    useful += [rf"/uploads/\w/\w\w/{title}\.pdf" for title in content.ILLUSTRATED]
    port = free_port()
    with listening([php, "-d", "opcache.enable_cli=1", "-S", f"{HOST}:{port}", "-t", home / "www"], port, environment):
        yield Site(port, "/index.php?title=Contents", useful)


def _dump() -> str:
    pages = []
    for title in content.TITLES:
        link = f"\n\n[[File:{title}.pdf]]" if title in content.ILLUSTRATED else ""
        pages.append(_page(title, [text + link for text in content.versions(title)]))
    # Last, or its links would be kept as links to missing pages.
    pages.append(_page("Contents", ["\n".join(f"* [[{title}]]" for title in content.TITLES)]))
    return f'<mediawiki version="0.11">{"".join(pages)}</mediawiki>'


def _page(title: str, texts: list[str]) -> str:
    revisions = "".join(_REVISION.format(year=year, text=text) for year, text in enumerate(texts, 2020))
    return f"<page><title>{title}</title><ns>0</ns>{revisions}</page>"
