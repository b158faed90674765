"""Stand-ins for OpenAlex, Crossref and an OAI-PMH repository, written from their documentation.

Each is a callable `(target, headers) -> (status, headers, body)`: `target` is a path with its query, and
request header names are lower-case. Records are made up and numbered from 0. docs/apis.md names the sources.
"""

import json
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape


class Service:
    """Holds `count` records and gives at most `page_size` in a page.

    `announce` is the total it claims, `key` the key it requires, and `link(n)` the URL of record n's PDF.
    `requests` lists the (target, headers) that it was sent.
    """

    def __init__(self, count, page_size=3, key=None, announce=None, link="https://papers.example/{}.pdf".format):
        self.count, self.page_size, self.key, self.link = count, page_size, key, link
        self.announce = count if announce is None else announce
        self.requests = []
        self._cursors = {}
        self._issued = 0

    def __call__(self, target, headers):
        self.requests.append((target, headers))
        return self.answer(dict(parse_qsl(urlsplit(target).query, keep_blank_values=True)), headers)

    def expire(self):
        """Invalidate every cursor given out so far."""
        self._cursors.clear()

    def _issue(self, state):
        self._issued += 1
        cursor = f"c+{self._issued}/&%41=="  # survives only if the client escapes it
        self._cursors[cursor] = state
        return cursor

    def _page(self, start, size):
        return range(start, min(start + min(size, self.page_size), self.count))


def _json(status, body, headers=None):
    return status, {"Content-Type": "application/json", **(headers or {})}, json.dumps(body).encode()


class OpenAlex(Service):
    """Takes its key as `api_key`. A page uses one of `credits`, back in `reset` seconds, or else of `prepaid`."""

    def __init__(self, count, credits=100_000, reset=43_200, prepaid=0, **options):
        super().__init__(count, **options)
        self.limit = self.credits = credits
        self.reset = reset
        self.prepaid = prepaid

    def answer(self, query, headers):
        size = int(query.get("per_page") or query.get("per-page") or 25)
        cursor = query.get("cursor")
        if self.key and query.get("api_key") != self.key:
            return _json(401, {"error": "Unauthorized", "message": "A valid API key is required."})
        if self.credits < 1 and self.prepaid < 1:
            limits = self._limits("Credits-Required") | {"Retry-After": str(self.reset)}
            return _json(429, {"error": "Rate limit exceeded", "message": "No credits are left."}, limits)
        if not 1 <= size <= 100:
            return _json(400, {"error": "Pagination error.", "message": "per_page must be from 1 to 100."})
        if cursor not in (None, "*", *self._cursors):
            return _json(400, {"error": "Pagination error.", "message": "Invalid cursor value"})
        if self.credits:
            self.credits -= 1
        else:
            self.prepaid -= 1
        page = self._page(self._cursors.get(cursor, 0), size)
        meta = {"count": self.announce, "per_page": size}
        if cursor:
            meta["next_cursor"] = self._issue(page.stop) if page else None
        return _json(200, {"meta": meta, "results": [self.record(n) for n in page], "group_by": []}, self._limits())

    def record(self, n):
        return {
            "id": f"https://openalex.org/W{n}",
            "doi": f"https://doi.org/10.5555/{n}",
            "title": f"Work {n}",
            "best_oa_location": {"pdf_url": self.link(n)},
        }

    def _limits(self, cost="Credits-Used"):
        values = {"Limit": self.limit, "Remaining": self.credits, cost: 1, "Reset": self.reset}
        values["Onetime-Remaining"] = self.prepaid
        return {f"X-RateLimit-{name}": str(value) for name, value in values.items()}


class Crossref(Service):
    """Takes its key in a header, and states a limit of `rate` requests a second.

    Each page gives a new cursor, even past the last record, which holds for one order. Sorted by score, the last
    record is the best match. With `moving`, as before August 2026, one cursor serves a whole list and moves on
    with each use, so an answer that is lost cannot be asked for again.
    """

    def __init__(self, count, rate=50, moving=False, **options):
        super().__init__(count, **options)
        self.rate = rate
        self.moving = moving

    def answer(self, query, headers):
        size = int(query.get("rows", 20))
        cursor = query.get("cursor")
        limits = {"X-Rate-Limit-Limit": str(self.rate), "X-Rate-Limit-Interval": "1s"}
        if self.key and headers.get("crossref-plus-api-token") != f"Bearer {self.key}":
            return 401, {"Content-Type": "text/plain"}, b"Unauthorized"
        if size > 1000 or (cursor and ("offset" in query or "sample" in query)):
            problem = {"type": "parameter-not-allowed", "message": "rows is over 1000, or a cursor is not allowed"}
            return _json(400, {"status": "failed", "message-type": "validation-failure", "message": [problem]}, limits)
        best_first = query.get("sort") == "score" and query.get("order") != "asc"
        if cursor in (None, "*"):
            start = 0
        elif cursor in self._cursors and self._cursors[cursor][0] == best_first:
            start = self._cursors[cursor][1]
        else:
            problem = {"type": "cursor-invalid", "message": "No such cursor"}
            return _json(404, {"status": "failed", "message-type": "resource-failure", "message": [problem]}, limits)
        page = self._page(start, size)
        items = [self.record(self.count - 1 - n if best_first else n) for n in page]
        message = {"total-results": self.announce, "items-per-page": size, "items": items}
        if cursor:
            if cursor == "*" or not self.moving:
                cursor = self._issue(None)
            self._cursors[cursor] = (best_first, page.stop)
            message["next-cursor"] = cursor
        return _json(200, {"status": "ok", "message-type": "work-list", "message": message}, limits)

    def record(self, n):
        return {"DOI": f"10.5555/{n}", "title": [f"Work {n}"], "link": [{"URL": self.link(n)}]}


class OaiRepository(Service):
    """Record n is in the set `even` or `odd`, and dated n % 28 days after 2024-01-01.

    The records numbered in `deleted` are withdrawn. The protocol has no keys; this takes one as `api_key`.
    """

    def __init__(self, count, deleted=(), **options):
        super().__init__(count, **options)
        self.deleted = deleted

    def answer(self, query, headers):
        if self.key and query.pop("api_key", None) != self.key:
            return 401, {"Content-Type": "text/plain"}, b"Unauthorized"
        if query.pop("verb", None) != "ListRecords":
            return self._error("badVerb")
        if "resumptionToken" in query:
            if len(query) > 1:
                return self._error("badArgument")
            state = self._cursors.get(query["resumptionToken"])
            return self._list(*state) if state else self._error("badResumptionToken")
        if "metadataPrefix" not in query or query.keys() - {"metadataPrefix", "set", "from", "until"}:
            return self._error("badArgument")
        if query["metadataPrefix"] != "oai_dc":
            return self._error("cannotDisseminateFormat")
        chosen = [
            n
            for n in range(self.count)
            if query.get("set") in (None, self._set(n))
            and query.get("from", "")[:10] <= self._date(n) <= query.get("until", "9")
        ]
        return self._list(chosen, 0) if chosen else self._error("noRecordsMatch")

    def record(self, n):
        header = (
            f"<identifier>oai:repository.example:{n}</identifier>"
            f"<datestamp>{self._date(n)}</datestamp><setSpec>{self._set(n)}</setSpec>"
        )
        if n in self.deleted:
            return f'<record><header status="deleted">{header}</header></record>'
        return (
            f"<record><header>{header}</header><metadata>"
            '<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"'
            ' xmlns:dc="http://purl.org/dc/elements/1.1/">'
            f"<dc:title>Work {n}</dc:title><dc:identifier>local:{n}</dc:identifier>"
            f"<dc:identifier>{escape(self.link(n))}</dc:identifier></oai_dc:dc></metadata></record>"
        )

    def _list(self, chosen, start):
        end = start + self.page_size
        token = escape(self._issue((chosen, end))) if end < len(chosen) else ""
        size = len(chosen) + self.announce - self.count
        content = "".join(self.record(n) for n in chosen[start:end])
        if token or start or size != len(chosen):
            content += f'<resumptionToken completeListSize="{size}" cursor="{start}">{token}</resumptionToken>'
        return 200, {"Content-Type": "text/xml"}, oai_page(f"<ListRecords>{content}</ListRecords>")

    def _error(self, code):
        return 200, {"Content-Type": "text/xml"}, oai_page(f'<error code="{code}">No list can be given.</error>')

    def _set(self, n):
        return "odd" if n % 2 else "even"

    def _date(self, n):
        return f"2024-01-{n % 28 + 1:02}"


def oai_page(content):
    """An OAI-PMH answer around this XML."""
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
        "<responseDate>2024-02-01T00:00:00Z</responseDate><request>https://repository.example/oai</request>"
        f"{content}</OAI-PMH>"
    ).encode()


def header_of(headers):
    """The look-up that pagers and rate limits take."""
    lowered = {name.lower(): value for name, value in headers.items()}
    return lambda name: lowered.get(name.lower(), "")


def ask(pager, service, url, headers=None):
    """One page of the service, as the pager reads it."""
    status, answered, body = service("/" + url.split("/", 3)[3], headers or {})
    return pager.read(url, status, header_of(answered), body)


def harvest(pager, service, headers=None):
    """Every batch, up to the end of the list or the first failure."""
    batches = [ask(pager, service, pager.first_url, headers)]
    while batches[-1].next_url:
        assert len(batches) < 1000, "the list never ends"
        batches.append(ask(pager, service, batches[-1].next_url, headers))
    return batches
