"""The sites that release 0.1.0 crawled. A store knows a URL by its hash, so their addresses are fixed."""

from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock

from tests.support.samples import pdf
from tests.support.services import OpenAlex
from tests.support.web import Answer, Site, document, moved, page

PORT = 18077  # below the ports that the system hands out
HOSTS = {
    "site": ("127.77.1.1", "127.77.1.2", "127.77.1.3"),
    "files": ("127.77.2.1", "127.77.2.2"),
    "api": ("127.77.3.1",),
    "clocks": ("127.77.4.1", "127.77.4.2", "127.77.4.3"),
    "cache": ("127.77.5.1",),
}
ETAG = '"first"'
LAST_MODIFIED = "Mon, 01 Jan 2024 00:00:00 GMT"
HOUR = 3600


def url(store, path, host=0):
    return f"http://{HOSTS[store][host]}:{PORT}{path}"


@contextmanager
def serving(store):
    """This store's sites, still empty. Tests that want the same ones take turns."""
    with FileLock(Path(gettempdir(), f"politespiders-released-{store}.lock"), timeout=300), ExitStack() as stack:
        yield [stack.enter_context(closing(Site(host=host, port=PORT))) for host in HOSTS[store]]


def validated(text, header, condition, value):
    def answer(visit):
        if visit.headers.get(condition) == value:
            return Answer(status=304)
        return Answer(page(text=text).body, headers={header: value})

    return answer


def landing(target):
    return page(head=f'<meta name="citation_pdf_url" content="{target}">')


def fill_site(main, looping, slow):
    main["/robots.txt"] = document("User-agent: *\nDisallow: /private", "text/plain")
    fetched = ("/etag", "/dated", "/plain", "/news", "/old")
    failed = ("/gone", "/busy", "/private")
    skipped = ("/picture.png", "/denied")
    main["/"] = page(*fetched, *failed, *skipped, slow.url("/later"))
    main["/etag"] = validated("Tagged", "ETag", "if-none-match", ETAG)
    main["/dated"] = validated("Dated", "Last-Modified", "if-modified-since", LAST_MODIFIED)
    main["/plain"] = page(text="Grüße, 100% 'plain'")
    main["/news"] = page(text="Old news")
    main["/old"] = moved("/new", 301)
    main["/new"] = page(text="Moved here")
    main["/busy"] = page(text="Back again")
    looping["/loop"] = moved("/loop")
    slow["/slow"] = page(text="Slow")
    slow["/bare"] = page(text="Bare")
    # Its links meet the stored robots.txt, the stored `deny` and a finished page.
    slow["/later"] = page(main.url("/private/too"), main.url("/denied/too"), main.url("/plain"))


def fill_files(publisher, storage):
    publisher["/held.pdf"] = document(pdf("held"))
    publisher["/moved"] = moved("/hop")
    publisher["/hop"] = moved(storage.url("/moved.pdf"))
    publisher["/landing"] = landing(storage.url("/cited.pdf"))
    publisher["/signed"] = moved(storage.url("/fresh.pdf"))
    publisher["/teaser"] = landing(storage.url("/viewer"))
    for name in ("slow", "moved", "cited", "fresh", "bare", "other"):
        storage[f"/{name}.pdf"] = document(pdf(name))
    storage["/expired.pdf"] = Answer("The link has expired", 403)
    storage["/viewer"] = landing("/other.pdf")
    storage["/circle"] = moved(publisher.url("/circle"))


def fill_api(site, records=10):
    service = OpenAlex(records)

    def answer(visit):
        status, headers, body = service(visit.path, visit.headers)
        return Answer(body, status, headers)

    site.otherwise = answer
    return service
