"""DokuWiki, served by `php -S`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.crawlers import program
from benchmarks.measuring import measure
from benchmarks.software import content
from benchmarks.software.hosting import HOST, Site, free_port, installed, listening

_FOLDERS = ("pages", "attic", "media", "media_attic", "meta", "media_meta", "cache", "index", "locks", "tmp", "log")
_SETTINGS = """<?php
$conf['savedir'] = '{home}/data';
$conf['useacl'] = 1;
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
$conf['indexdelay'] = 0;  // or each new page has noindex and nofollow for five days
"""
_SAVE = """<?php
require '{root}/inc/init.php';
foreach (glob('{home}/texts/*', GLOB_ONLYDIR) as $version) {{
    sleep(1);  // a revision is named by its second
    foreach (glob("$version/*") as $file) saveWikiText(basename($file), file_get_contents($file), 'Extend');
}}
"""


@contextmanager
def serving(home: Path, origin: str) -> Iterator[Site]:
    root = installed("/usr/share/dokuwiki", "dokuwiki")
    for folder in _FOLDERS:
        (home / "data" / folder).mkdir(parents=True)
    (home / "local.php").write_text(_SETTINGS.format(home=home))
    (home / "acl.auth.php").write_text("* @ALL 2\n")  # anyone may edit
    (home / "users.auth.php").touch()
    (home / "first.php").write_text(f"<?php define('DOKU_CONF', '{home}/');")
    php = [program("php"), "-d", f"auto_prepend_file={home}/first.php", "-d", "opcache.enable_cli=1"]
    _write_texts(home)
    (home / "save.php").write_text(_SAVE.format(root=root, home=home))
    measure([*php, home / "save.php"])
    useful = [rf"/doku\.php\?id={title.lower()}" for title in content.TITLES]
    useful += [rf"/lib/exe/fetch\.php\?media={title.lower()}\.pdf" for title in content.ILLUSTRATED]
    port = free_port()
    with listening([*php, "-S", f"{HOST}:{port}", "-t", root], port):
        yield Site(port, "/doku.php?id=start", useful)


def _write_texts(home: Path) -> None:
    for title in content.TITLES:
        link = ""
        if title in content.ILLUSTRATED:
            link = "{{" + content.write_pdf(home / "data/media", title).name + "}}"
        for number, text in enumerate(content.versions(title)):
            folder = home / "texts" / str(number)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / title.lower()).write_text(f"====== {title} ======\n{text}\n\n{link}")
    (home / "texts/0/start").write_text("".join(f"  * [[{title}]]\n" for title in content.TITLES))
