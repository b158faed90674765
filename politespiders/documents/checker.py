"""Judges the answer to a request for a document, in a process that a hostile file can hang or crash at no cost."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from scrapy.http import Response

from politespiders.core.context import BodyPlace, BodyPlan
from politespiders.core.readers import Readers
from politespiders.core.state import RunState
from politespiders.documents.refusals import SMALL_BYTES, Refusals
from politespiders.exceptions import Stopped
from politespiders.http.headers import header
from politespiders.http.partial_file import PartialFile
from politespiders.policy.failures import Failure, Reason
from politespiders.policy.redirects import RedirectChain
from politespiders.processes.process import Limits, Overrun
from politespiders.readers.checks.files import check_file, presumed_type
from politespiders.readers.checks.verdicts import Checked
from politespiders.readers.html.facts import Markup
from politespiders.readers.html.landing import Landing, landing_of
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
    """Of one request. It keeps what it has found in the last answer. A request for a page has no `chain`."""

    def __init__(
        self,
        readers: Readers,
        state: RunState,
        refusals: Refusals,
        key: bytes,
        plan: BodyPlan,
        chain: RedirectChain | None,
    ) -> None:
        self.plan = plan
        self.checked: Checked | None = None
        self.landing = Landing()  # of a page that came in place of the file
        self.refused_alike: list[bytes] = []  # the files in whose place that same page came, if they are many
        self._readers = readers
        self._state = state
        self._refusals = refusals
        self._key = key
        self._chain = chain

    async def judge(self, response: Response) -> Failure | None:
        plan = self.plan
        self.checked = None
        self.landing = Landing()
        self.refused_alike = []
        if not 200 <= response.status < 300:
            return None
        if plan.wants_page and plan.place is not BodyPlace.FILE:
            self._refusals.forget(response.url)
            return None
        if self._chain and plan.place is BodyPlace.MEMORY and "html" not in plan.expect:
            self.landing = await self._read_landing_page(response, self._chain)
            if self.landing.pdf or self.landing.refresh:
                return None
        try:
            self.checked = await self._check(response)
        except OSError as error:
            self._state.fail(error)
            raise Stopped from error
        return self._as_refusal(response.url, self.checked) or self._with_doubt(self.checked.failure)

    async def _check(self, response: Response) -> Checked:
        plan = self.plan
        if plan.place is BodyPlace.MEMORY:
            with PartialFile(plan.path).open_afresh() as file:
                file.write(response.body)
        checked = await check_within_limits(self._readers, plan.path, plan.expect, plan.announced)
        if checked.failure:
            PartialFile(plan.path).discard()
        return checked

    async def _read_landing_page(self, response: Response, chain: RedirectChain) -> Landing:
        markup = Markup(
            response.body, response.url, header(response, "Content-Type"), refresh=header(response, "Refresh")
        )
        try:
            return await self._readers.read_html(markup, partial(landing_of, chain=chain, expect=self.plan.expect))
        except PageTooLarge:
            return Landing()

    def _as_refusal(self, url: str, checked: Checked) -> Failure | None:
        """If many other files have had this very answer."""
        is_wrong = checked.failure and checked.failure.reason is Reason.INVALID_CONTENT
        if not is_wrong or checked.bytes > SMALL_BYTES or not checked.sha256:
            self._refusals.forget(url)
            return None
        answer = self._refusals.note(url, self._key, self.landing.digest or checked.sha256)
        if answer.failure:
            self.refused_alike = list(answer.files)
        return answer.failure

    def _with_doubt(self, failure: Failure | None) -> Failure | None:
        if failure and self.landing.doubt:
            return replace(failure, detail=f"{failure.detail}: {self.landing.doubt}")
        return failure
