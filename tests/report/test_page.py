"""report.html as a browser shows it."""

from politespiders.policy.failures import Failure
from politespiders.store import sites
from politespiders.store.queue import Queue
from politespiders.store.sites import RobotsCopy
from tests.support.browser import ask
from tests.support.logs import START, log, made_up

HOSTILE = "</pre></title></svg>\"'><img src=x onerror=alert(1)><script>document.title='owned'</script>\u202e"
OVERFLOW = "page.documentElement.scrollWidth - page.documentElement.clientWidth"


def test_a_violation_shows(job):
    with made_up(job.folder) as collection:
        log(collection, "calm.example", [2.1] * 2000)
        log(collection, "rushed.example", [2.1] * 700 + [0.5] + [2.1] * 300)
    report = job.ask("report")
    assert [(site["site"], site["violations"], site["min_gap"]) for site in report["sites"]] == [
        ("rushed.example", 1, 0.5),
        ("calm.example", 0, 2.1),
    ]
    headline, first, dots, floor = ask(
        job.folder / "report.html",
        """[all('.verdict.bad h1')[0].innerText, all('.site')[0].innerText,
            all('svg .broken').map(dot => dot.getBBox().y), all('svg .floor')[0].getBBox().y]""",
    )
    assert headline == "The pace was broken: 1 request to 1 site came too soon."
    assert "rushed.example" in first
    assert "0.5 s\t2 s" in first
    assert len(dots) == 1
    assert dots[0] > floor  # below the line


def test_hostile_text_stays_text(job):
    name = "a.example" + HOSTILE
    with made_up(job.folder, USER_AGENT=HOSTILE) as collection:
        db = collection.db
        log(collection, name, [2] * 101)
        sites.save_robots(db, HOSTILE, name, RobotsCopy(START, 200, None, HOSTILE.encode() + b"\xff\0"))
        sites.set_terms(db, name, "javascript:alert(1)")
        sites.set_hold(db, name, Failure("site_down", HOSTILE))
        collection.set_note("in JOBDIR", 1)
        Queue(db, "site").refuse([HOSTILE, "https://a.example/" + HOSTILE, "https://a.example/" + "x" * 400], "page")
    job.succeed("report")
    title, added, links, text, overflow = ask(
        job.folder / "report.html",
        f"""(all('details').forEach(fold => fold.open = true),
            [page.title, all('img, script, [onerror], [src], link').length, all('a').map(a => a.protocol),
             page.body.innerText, {OVERFLOW}])""",
    )
    assert (title, added, set(links), overflow) == ("Crawl report", 0, {"https:"}, 0)
    assert text.count("<img src=x onerror=alert(1)>") >= 8
    assert "\u202e" not in text


def test_secrets_are_masked_in_text_and_links(job):
    url = "https://a.example/terms?api_key=abcdefgh"
    with made_up(job.folder, USER_AGENT=f"LabBot/1.0 ({url})") as collection:
        log(collection, "a.example", [2])
        sites.set_terms(collection.db, "a.example", url)
        sites.save_robots(collection.db, "https://a.example", "a.example", RobotsCopy(START, 200, None, url.encode()))
    job.succeed("report")
    page = (job.folder / "report.html").read_text("utf-8")
    assert 'href="https://a.example/terms?api_key=***"' in page
    assert "abcdefgh" not in page


def test_two_thousand_sites_stay_readable(job):
    with made_up(job.folder) as collection:
        for number in range(2000):
            name = f"site{number}.example"
            log(collection, name, [2.1] * 4 + [1 if number == 1234 else 2.1])
            copy = RobotsCopy(START, 200, None, b"User-agent: *\n" + b"Disallow: /private/\n" * 20)
            sites.save_robots(collection.db, f"https://{name}", name, copy)
    assert len(job.succeed("report").stdout.splitlines()) < 20
    charts, first, height, overflow = ask(
        job.folder / "report.html",
        f"[all('.site svg').length, all('.site span')[0].innerText, page.body.scrollHeight, {OVERFLOW}]",
    )
    assert (charts, first, overflow) == (2000, "site1234.example", 0)
    assert height < 4000
    assert (job.folder / "report.html").stat().st_size < 5_000_000
