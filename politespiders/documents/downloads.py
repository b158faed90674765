"""Checked downloads: a file streams to a temporary name, is checked and hashed, and only then takes its final name.

The `files` spider, `site -a files=...` and the item pipeline all go through here.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from scrapy.http import Response

from politespiders.core import context as keys
from politespiders.core.state import Run
from politespiders.documents.storage import open_store
from politespiders.exceptions import Stopped
from politespiders.http.failures import tagged_failure
from politespiders.http.headers import header, is_redirect, redirect_target
from politespiders.http.partial_file import Intake
from politespiders.http.redirects import Trail
from politespiders.policy.errors import InputError
from politespiders.policy.failures import Failure
from politespiders.policy.filenames import type_of_url
from politespiders.policy.filetypes import canonical_type
from politespiders.policy.secrets import mask_url
from politespiders.policy.urls import split_login
from politespiders.readers.checks import Checker
from politespiders.readers.html.page import Page, PageTooDeep
from politespiders.store import files
from politespiders.store.files import HeldFile

# Without a Content-Encoding, the bytes on disk are the server's own, and a Range request can continue them.
FILE_HEADERS = {"Accept": "*/*", "Accept-Encoding": "identity"}


def file_types(name: str, value: str) -> tuple[str, ...]:
    """The types in an argument such as `pdf, .XLSX`."""
    types = tuple(dict.fromkeys(map(canonical_type, value.replace(",", " ").split())))
    if not all(kind.isalnum() and kind.isascii() and len(kind) <= 10 for kind in types):
        raise InputError(f"{name} takes file types such as pdf,xlsx, not {value!r}")
    return types


class Downloads:
    def __init__(self, run: Run, *, awaited: bool = False) -> None:
        """Downloads that are `awaited` by an item are in no queue, so they go on after a stop."""
        self._run = run
        self._partial = run.folder.path / ".partial"
        self._checker = Checker()
        self._awaited = awaited
        self.store = open_store(run.crawler, run.folder.path)
        (run.on_halt if awaited else run.on_break_off).extend([self._checker.close, self.store.close])

    def file_meta(self, key: bytes, trail: Trail, expect: Sequence[str]) -> dict[str, Any]:
        """For the request that takes the trail's next hop."""
        implied = "pdf" if trail.cited else type_of_url(trail.asked) or type_of_url(trail.url)
        intake = Intake(self._partial / key.hex(), expect or ([implied] if implied else []))
        return {keys.INTAKE: intake, keys.CHECK: partial(self._check, intake, trail.cited), keys.AWAITED: self._awaited}

    def page_meta(self, key: bytes, types: Sequence[str]) -> dict[str, Any]:
        """For a link that should be a page, but may turn out to be a document of one of these types."""
        if not types:
            return {keys.INTAKE: Intake(self._partial, (), page=True)}
        intake = Intake(self._partial / key.hex(), types, page=True)
        return {keys.INTAKE: intake, keys.CHECK: partial(self._check, intake, False)}

    async def _check(self, intake: Intake, cited: bool, response: Response) -> Failure | None:
        """Runs before the answer is logged or cached."""
        if not 200 <= response.status < 300 or (intake.page and intake.place != "file"):
            return None
        if intake.place == "memory" and "html" not in intake.expect:
            intake.landing, intake.cited = _way_on(response, intake.expect, cited)
            if intake.landing:
                return None
        try:
            if intake.place == "memory":
                with intake.open(response.url, 200, {}) as file:
                    file.write(response.body)
            failure = intake.misfit()
            if not failure:
                intake.checked = await self._checker.check(intake.path, intake.expect, intake.announced)
                failure = intake.checked.failure
            if failure:
                intake.discard()
        except OSError as error:
            if not (self._run.halted if self._awaited else self._run.stopping):
                self._run.fail(error)
            raise Stopped from error
        return failure

    async def follow(self, key: bytes, trail: Trail, response: Response) -> Trail | HeldFile | Failure:
        """What the answer to a hop comes to: a further hop, a stored file for the caller to record, or a failure."""
        intake: Intake = response.meta[keys.INTAKE]
        if failure := tagged_failure(response.meta):
            if failure.kind == "permanent":
                intake.discard()  # what an earlier try left
            return failure
        if target := redirect_target(response) if is_redirect(response) else intake.landing:
            return trail.onward(self._run, split_login(target)[0], intake.cited)
        return await self._keep(key, trail.asked, intake, response)

    async def _keep(self, key: bytes, url: str, intake: Intake, response: Response) -> HeldFile | Failure:
        run, checked = self._run, intake.checked
        if not checked:
            return Failure("client_error", f"HTTP {response.status} holds no file")
        stems = await run.journal.commit(partial(files.claim_stems, run.collection.db, [(key, "", url)]))
        try:
            path = await self.store.put(intake.path, stems[key], checked.type, checked.sha256)
            intake.discard()
        except OSError as error:
            run.fail(error)
            raise Stopped from error
        fetched_at = response.meta.get("cache_timestamp") or run.pacer.wall()
        return HeldFile(mask_url(response.url), path, checked.type, checked.bytes, checked.sha256, fetched_at)

    async def missing(self, path: str, size: int) -> bool:
        if await self.store.holds(path, size):
            return False
        self.store.retire(path)
        return True


def _way_on(response: Response, expect: Sequence[str], cited: bool) -> tuple[str | None, bool]:
    """Where a landing page points, and whether that is its citation_pdf_url.

    A citation is followed once: the page that comes back in place of the PDF is a paywall, and cites it again.
    """
    try:
        page = Page(response.body, response.url, header(response, "Content-Type"))
    except PageTooDeep:
        return None, False
    if not cited and page.citation_pdf_url not in (None, "", response.url) and (not expect or "pdf" in expect):
        return page.citation_pdf_url, True
    return page.refresh, False
