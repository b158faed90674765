"""Judges the answer to a request for a document, in a process that a hostile file can hang or crash at no cost."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from scrapy.http import Response

from politespiders.core.context import BodyPlace, BodyPlan
from politespiders.core.readers import Readers
from politespiders.core.state import RunState
from politespiders.exceptions import Stopped
from politespiders.http.headers import header
from politespiders.http.partial_file import PartialFile
from politespiders.policy.failures import Failure, Reason
from politespiders.processes.process import Limits, Overrun
from politespiders.readers.checks.files import check_file, presumed_type
from politespiders.readers.checks.verdicts import Checked
from politespiders.readers.html.facts import Markup, landing_facts
from politespiders.readers.html.limits import PageTooLarge

_SECONDS = 30.0
_SECONDS_PER_MB = 2.0
_MEMORY = 768 << 20


async def check_within_limits(readers: Readers, path: Path, expect: Sequence[str], announced: str) -> Checked:
    """A file that overruns is `invalid_content`, with no hash."""
    size = path.stat().st_size
    limits = Limits(seconds=_SECONDS + _SECONDS_PER_MB * size / 1e6, memory=_MEMORY)
    try:
        return await readers.run(partial(check_file, path.absolute(), expect, announced), limits)
    except Overrun as overrun:
        failure = Failure(Reason.INVALID_CONTENT, f"checking it {overrun}")
        return Checked(presumed_type(expect, announced), size, "", failure)


class FileCheck:
    """Of one request. It keeps what it has found in the last answer."""

    def __init__(self, readers: Readers, state: RunState, plan: BodyPlan, may_follow_citation: bool) -> None:
        self.plan = plan
        self.checked: Checked | None = None
        self.landing: str | None = None  # where a page that came in place of the file points
        self.is_citation = False  # whether by its citation_pdf_url
        self._readers = readers
        self._state = state
        self._may_follow_citation = may_follow_citation

    async def judge(self, response: Response) -> Failure | None:
        plan = self.plan
        self.checked = None
        self.landing = None
        self.is_citation = False
        if not 200 <= response.status < 300 or (plan.wants_page and plan.place is not BodyPlace.FILE):
            return None
        if plan.place is BodyPlace.MEMORY and "html" not in plan.expect:
            await self._read_landing_page(response)
            if self.landing:
                return None
        try:
            return await self._check(response)
        except OSError as error:
            self._state.fail(error)
            raise Stopped from error

    async def _check(self, response: Response) -> Failure | None:
        plan = self.plan
        if plan.place is BodyPlace.MEMORY:
            with PartialFile(plan.path).open_afresh() as file:
                file.write(response.body)
        self.checked = await check_within_limits(self._readers, plan.path, plan.expect, plan.announced)
        if self.checked.failure:
            PartialFile(plan.path).discard()
        return self.checked.failure

    async def _read_landing_page(self, response: Response) -> None:
        """A citation is followed once: a page that comes in place of the PDF is a paywall, and cites it again."""
        markup = Markup(response.body, response.url, header(response, "Content-Type"))
        try:
            page = await self._readers.read_html(markup, landing_facts)
        except PageTooLarge:
            return
        wants_pdf = not self.plan.expect or "pdf" in self.plan.expect
        if self._may_follow_citation and wants_pdf and page.citation_pdf_url not in (None, "", response.url):
            self.landing = page.citation_pdf_url
            self.is_citation = True
        else:
            self.landing = page.refresh
